#include "bayeslogit/report/evaluation_report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "bayeslogit/base/text.hpp"
#include "bayeslogit/math/normal.hpp"
#include "bayeslogit/report/json.hpp"
#include "bayeslogit/report/model_text.hpp"
#include "bayeslogit/report/text_table.hpp"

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

}  // namespace

std::string evaluation_summary(const Model& model, const Evaluation& evaluation, double level) {
  return fmt::format("Scored {}; the model expected {}.\n\n{}\n{}", events_text(model.response, evaluation.totals),
                     expected_text(evaluation.expected_events), score_table(model, evaluation, level),
                     calibration_table(evaluation));
}

std::string evaluation_json(const Evaluation& evaluation, const Notes& notes) {
  const Totals& totals = evaluation.totals;
  const Scores scores = evaluation.score_sums.scores();
  const std::optional<ValueWithError> intercept = evaluation.score_sums.calibration_intercept();
  return json_text({{"rows", totals.rows_used},
                    {"trials", count_json(totals.trials)},
                    {"events", count_json(totals.events)},
                    {"expected_events", evaluation.expected_events},
                    {"log_loss", evaluation.log_loss()},
                    {"auc", or_null(scores.auc)},
                    {"brier", scores.brier},
                    {"calibration_slope", or_null(scores.calibration_slope)},
                    {"calibration_intercept", intercept ? Json(intercept->value) : Json()},
                    {"notes", notes_json(notes)}});
}

std::string batch_score_line(const Response& response, const Evaluation& evaluation) {
  return fmt::format("New batch: {}. Before learning, the model expected {}; log loss {}.\n",
                     events_text(response, evaluation.totals), expected_text(evaluation.expected_events),
                     rate_text(evaluation.log_loss()));
}

}  // namespace bayeslogit
