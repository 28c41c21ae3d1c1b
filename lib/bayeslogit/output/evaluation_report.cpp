#include "bayeslogit/output/evaluation_report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "bayeslogit/output/json.hpp"
#include "bayeslogit/output/model_text.hpp"
#include "bayeslogit/output/text_table.hpp"
#include "bayeslogit/support/base/text.hpp"
#include "bayeslogit/support/math/normal.hpp"

namespace bayeslogit {
namespace {

constexpr double trials_a_group = 20;

std::string expected_text(double count) {
  return count < 1000 ? fmt::format("{:.1f}", count) : with_commas(std::round(count));
}

// Three significant digits, so that rare events can be read.
std::string rate_text(double p) { return p == 0 ? "0" : fmt::format("{:#.3g}", p); }

std::string score_table(const Model& model, const Evaluation& evaluation, double level) {
  const Totals& totals = evaluation.totals;
  const Totals trained = model.training.totals();
  const double base =
      std::clamp(trained.events, 0.5, std::max(trained.trials - 0.5, 0.5)) / std::max(trained.trials, 1.0);
  const double rate = totals.events / totals.trials;
  const Scores scores = evaluation.score_sums.scores();
  TextRows cells{{"", "model", fmt::format("{:g}% interval", 100 * level), "base rate", "ideal"}};
  const auto add = [&](const char* name, ValueWithError score, double least, double most, const std::string& by_base,
                       const char* ideal) {
    const auto text = [&](double x) {
      return least < 0 ? fmt::format("{:.2f}", x) : rate_text(std::clamp(x, least, most));
    };
    const double reach = central_z(level) * score.se;
    cells.push_back({name, text(score.value),
                     reach > 1e-9 ? text(score.value - reach) + " to " + text(score.value + reach) : " ", by_base,
                     ideal});
  };
  add("log loss", {evaluation.log_loss(), scores.elpd_se / totals.trials}, 0, HUGE_VAL,
      rate_text(-rate * std::log(base) - (1 - rate) * std::log1p(-base)), "0");
  add("Brier score", {scores.brier, scores.brier_se}, 0, 1, rate_text(rate * (1 - rate) + std::pow(rate - base, 2)),
      "0");
  if (scores.auc) add("AUC", {*scores.auc, scores.auc_se}, 0, 1, "0.500", "1");
  if (scores.calibration_slope)
    add("calibration slope", {*scores.calibration_slope, scores.calibration_slope_se}, -1, 0, "", "1");
  if (const auto intercept = evaluation.score_sums.calibration_intercept())
    add("calibration intercept", *intercept, -1, 0, "", "0");
  align_intervals(cells, 2);
  return lay_out(cells, "lrlrr") +
         fmt::format("  The base rate predicts {} for every row, as in the training data.\n", rate_text(base));
}

std::string calibration_table(const Evaluation& evaluation) {
  TextRows cells{{"p", "trials", "events", "expected", "rate", "mean p"}};
  const int count = static_cast<int>(std::clamp(evaluation.totals.trials / trials_a_group, 1.0, 10.0));
  for (const CalibrationGroup& group : evaluation.score_sums.calibration_groups(count)) {
    cells.push_back({rate_text(group.least_p) + " to " + rate_text(group.greatest_p), with_commas(group.trials),
                     with_commas(group.events), expected_text(group.expected), rate_text(group.events / group.trials),
                     rate_text(group.expected / group.trials)});
  }
  align_intervals(cells, 0);
  return lay_out(cells, "lrrrrr");
}

// Of a confusion table.
std::vector<std::string> class_labels(const Response& response) {
  return response.strata ? std::vector{response.negative, response.positive} : response.classes;
}

std::string class_score_table(const Model& model, const Evaluation& evaluation, double level) {
  const Scores scores = evaluation.score_sums.scores();
  TextRows cells{{"", "model", fmt::format("{:g}% interval", 100 * level)}};
  const auto add = [&](const char* name, double value, double se, double most) {
    const double reach = central_z(level) * se;
    cells.push_back({name, rate_text(value),
                     reach > 1e-9
                         ? rate_text(std::max(value - reach, 0.0)) + " to " + rate_text(std::min(value + reach, most))
                         : " "});
  };
  const double units = evaluation.scored_units();
  const double accuracy = evaluation.accuracy();
  add("log loss", evaluation.log_loss(), scores.elpd_se / units, HUGE_VAL);
  add("Brier score", scores.brier, scores.brier_se, HUGE_VAL);
  add("accuracy", accuracy, model.response.strata ? 0 : std::sqrt(accuracy * (1 - accuracy) / units), 1);
  align_intervals(cells, 2);
  if (model.response.strata)
    return lay_out(cells, "lrl") +
           "  The first two are per set. A set's likeliest rows are predicted to be its events.\n";

  const std::vector<double> trained = model.training.class_trials();
  const Vector base = Vector::Map(trained.data(), std::ssize(trained)) / model.training.totals().trials;
  const Vector shares = evaluation.confusion.rowwise().sum() / units;
  Index commonest = 0;
  base.maxCoeff(&commonest);
  cells[0].emplace_back("base rates");
  cells[1].push_back(rate_text(-shares.dot(base.array().log().matrix())));
  cells[2].push_back(rate_text(1 - 2 * shares.dot(base) + base.squaredNorm()));
  cells[3].push_back(rate_text(shares[commonest]));
  return lay_out(cells, "lrlr") + "  The base rates predict the training data's shares for every row.\n";
}

std::string confusion_table(const Response& response, const Matrix& confusion) {
  const std::vector<std::string> labels = class_labels(response);
  TextRows cells{{"observed \\ predicted"}};
  for (Index k = 0; k < confusion.rows(); ++k) {
    cells.front().push_back(shortened(labels[k], 12));
    std::vector<std::string>& row = cells.emplace_back(1, shortened(labels[k], 24));
    for (const double count : confusion.row(k)) row.push_back(with_commas(std::round(10 * count) / 10));
  }
  return lay_out(cells, "l" + std::string(labels.size(), 'r'));
}

std::string class_evaluation_json(const Response& response, const Evaluation& evaluation, const Notes& notes) {
  Json confusion = Json::array();
  for (Index k = 0; k < evaluation.confusion.rows(); ++k) {
    Json& row = confusion.emplace_back();
    for (const double count : evaluation.confusion.row(k)) row.push_back(count_json(count));
  }
  Json json{{"rows", evaluation.totals.rows_used}, {"trials", count_json(evaluation.totals.trials)}};
  if (response.strata) json["strata"] = evaluation.totals.strata;
  json.update({{"log_loss", evaluation.log_loss()},
               {"brier", evaluation.score_sums.scores().brier},
               {"accuracy", evaluation.accuracy()},
               {"classes", class_labels(response)},
               {"confusion", confusion},
               {"notes", notes_json(notes)}});
  return json_text(json);
}

std::string threshold_table(const ThresholdCounts& counts, double level) {
  const double z = central_z(level);
  const ThresholdRates rates(counts);
  TextRows cells{{fmt::format("event if p >= {:g}", counts.threshold), "model",
                  fmt::format("{:g}% interval", 100 * level), "from"}};
  for (const auto& [name, rate] :
       {std::pair{"sensitivity", rates.sensitivity}, std::pair{"specificity", rates.specificity},
        std::pair{"positive predictive value", rates.ppv}, std::pair{"negative predictive value", rates.npv}}) {
    const auto [lower, upper] = rate.interval(z);
    cells.push_back({name, rate.value() ? rate_text(*rate.value()) : "none",
                     rate.value() ? rate_text(lower) + " to " + rate_text(upper) : " ",
                     with_commas(rate.count) + " of " + with_commas(rate.total)});
  }
  const auto [benefit, se] = counts.net_benefit();
  cells.push_back({"net benefit", rate_text(benefit),
                   se > 0 ? rate_text(benefit - z * se) + " to " + rate_text(benefit + z * se) : " ", ""});
  align_intervals(cells, 2);
  return lay_out(cells, "lrlr") +
         fmt::format("  The net benefit of calling every row an event is {}, and of calling none 0.\n",
                     rate_text(counts.net_benefit_of_all()));
}

Json threshold_json(const ThresholdCounts& counts) {
  const ThresholdRates rates(counts);
  return {{"value", counts.threshold},
          {"sensitivity", or_null(rates.sensitivity.value())},
          {"specificity", or_null(rates.specificity.value())},
          {"ppv", or_null(rates.ppv.value())},
          {"npv", or_null(rates.npv.value())},
          {"net_benefit", counts.net_benefit().value}};
}

}  // namespace

std::string evaluation_summary(const Model& model, const Evaluation& evaluation, double level) {
  if (model.response.family != Family::binomial) {
    return fmt::format("Scored {}.\n\n{}\n{}", events_text(model.response, evaluation.totals),
                       class_score_table(model, evaluation, level),
                       confusion_table(model.response, evaluation.confusion));
  }
  return fmt::format("Scored {}; the model expected {}.\n\n{}\n{}", events_text(model.response, evaluation.totals),
                     expected_text(evaluation.expected_events), score_table(model, evaluation, level),
                     calibration_table(evaluation)) +
         (evaluation.at_threshold ? "\n" + threshold_table(*evaluation.at_threshold, level) : "");
}

std::string evaluation_json(const Response& response, const Evaluation& evaluation, const Notes& notes) {
  if (response.family != Family::binomial) return class_evaluation_json(response, evaluation, notes);
  const Totals& totals = evaluation.totals;
  const Scores scores = evaluation.score_sums.scores();
  const std::optional<ValueWithError> intercept = evaluation.score_sums.calibration_intercept();
  Json json{{"rows", totals.rows_used},
            {"trials", count_json(totals.trials)},
            {"events", count_json(totals.events)},
            {"expected_events", evaluation.expected_events},
            {"log_loss", evaluation.log_loss()},
            {"auc", or_null(scores.auc)},
            {"brier", scores.brier},
            {"calibration_slope", or_null(scores.calibration_slope)},
            {"calibration_intercept", intercept ? Json(intercept->value) : Json()}};
  if (evaluation.at_threshold) json["threshold"] = threshold_json(*evaluation.at_threshold);
  json["notes"] = notes_json(notes);
  return json_text(json);
}

std::string batch_score_line(const Response& response, const Evaluation& evaluation) {
  if (response.family != Family::binomial) {
    return fmt::format("New batch: {}. Before learning, the model had log loss {} and accuracy {}.\n",
                       events_text(response, evaluation.totals), rate_text(evaluation.log_loss()),
                       rate_text(evaluation.accuracy()));
  }
  return fmt::format("New batch: {}. Before learning, the model expected {}; log loss {}.\n",
                     events_text(response, evaluation.totals), expected_text(evaluation.expected_events),
                     rate_text(evaluation.log_loss()));
}

}  // namespace bayeslogit
