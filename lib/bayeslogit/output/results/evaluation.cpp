#include <fmt/format.h>

#include "bayeslogit/analysis/services/evaluate.hpp"
#include "bayeslogit/output/results/shared.hpp"
#include "bayeslogit/support/base/text.hpp"
#include "bayeslogit/support/math/normal.hpp"

namespace bayeslogit {
namespace {

constexpr double trials_a_group = 20;

using Range = std::array<double, 2>;
constexpr Range any_value{-HUGE_VAL, HUGE_VAL};
constexpr Range not_negative{0, HUGE_VAL};

// A table of scores with intervals, each of which has a value beside it and perhaps an ideal.
struct ScoreTable {
  ScoreTable(const std::string& title, double level, const ResultField& beside)
      : table({{"name", title, Holds::words},
               {"value", "model", rate_text},
               {"lower", interval_title(level), rate_text},
               {"upper", Holds::upper},
               beside,
               {"", "ideal"}}),
        z(central_z(level)) {}

  // An interval of no width is left out.
  void add(const char* name, ValueWithError score, Range range, const ResultValue& beside, const char* ideal = "",
           const ResultField::Format& format = rate_text) {
    const double reach = z * score.se;
    const auto shown = [&](double x) { return value_if(!std::isnan(x), shown_as(x, format(x))); };
    const auto end = [&](double x) { return value_if(reach > 1e-9, shown(std::clamp(x, range[0], range[1]))); };
    table.add({name, shown(score.value), end(score.value - reach), end(score.value + reach), beside, ideal});
  }

  ResultTable table;
  double z;
};

// `base` is what the base rate predicts for every row.
ResultTable event_score_table(const Evaluation& evaluation, double base, double level) {
  const double rate = evaluation.totals.events / evaluation.totals.trials;
  const Scores scores = evaluation.score_sums.scores();
  ScoreTable rows("", level, {"base_rate", "base rate", rate_text});
  rows.add("log loss", {evaluation.log_loss(), scores.elpd_se / evaluation.totals.trials}, not_negative,
           -rate * std::log(base) - (1 - rate) * std::log1p(-base), "0");
  rows.add("Brier score", {scores.brier, scores.brier_se}, {0, 1}, rate * (1 - rate) + std::pow(rate - base, 2), "0");
  if (scores.auc) rows.add("AUC", {*scores.auc, scores.auc_se}, {0, 1}, 0.5, "1");
  if (const auto slope = scores.calibration_slope)
    rows.add("calibration slope", {*slope, scores.calibration_slope_se}, any_value, {}, "1", with_decimals(2));
  if (const auto intercept = evaluation.score_sums.calibration_intercept())
    rows.add("calibration intercept", *intercept, any_value, {}, "0", with_decimals(2));
  return rows.table;
}

ResultTable calibration_table(const Evaluation& evaluation) {
  ResultTable table({{"least_p", "p", rate_text},
                     {"greatest_p", Holds::upper},
                     {"trials", "trials", Holds::count},
                     {"events", "events", Holds::count},
                     {"expected_events", "expected", expected_text},
                     {"rate", "rate", rate_text},
                     {"mean_p", "mean p", rate_text}});
  const int count = static_cast<int>(std::clamp(evaluation.totals.trials / trials_a_group, 1.0, 10.0));
  for (const auto [least, most, trials, events, expected] : evaluation.score_sums.calibration_groups(count))
    table.add({least, most, trials, events, expected, events / trials, expected / trials});
  return table;
}

void add_threshold(Result& result, const ThresholdCounts& counts, double level) {
  const ThresholdRates rates(counts);
  ScoreTable rows(fmt::format("event if p >= {:g}", counts.threshold), level, {"", "from"});
  result.set("threshold.value", counts.threshold);
  const auto add = [&](const std::string& key, const char* name, const Proportion& rate) {
    const auto [lower, upper] = rate.interval(rows.z);
    const bool is_known = rate.value().has_value();
    rows.table.add({name, is_known ? ResultValue(rate.value()) : "none", value_if(is_known, lower),
                    value_if(is_known, upper), with_commas(rate.count) + " of " + with_commas(rate.total)});
    result.set("threshold." + key, rate.value());
  };
  add("sensitivity", "sensitivity", rates.sensitivity);
  add("specificity", "specificity", rates.specificity);
  add("ppv", "positive predictive value", rates.ppv);
  add("npv", "negative predictive value", rates.npv);
  rows.add("net benefit", counts.net_benefit(), any_value, {});
  rows.table.drop("ideal");
  result.set("threshold.net_benefit", counts.net_benefit().value).set("threshold.rates", std::move(rows.table));
}

// A model keeps the real counts of its training rows, which under sampling weights are not the population's shares.
bool takes_base_from_scored_rows(const Model& model) { return model.response.study.sampling_weights.has_value(); }

// This and add_class_scores give what the summary needs of their own tables.
View add_event_scores(Result& result, const Model& model, const Evaluation& evaluation, double level) {
  const Totals trained = takes_base_from_scored_rows(model) ? evaluation.totals : model.training.totals();
  const double base =
      std::clamp(trained.events, 0.5, std::max(trained.trials - 0.5, 0.5)) / std::max(trained.trials, 1.0);
  const Scores scores = evaluation.score_sums.scores();
  const std::optional<ValueWithError> intercept = evaluation.score_sums.calibration_intercept();
  result.set_all("", {{"events", count_value(evaluation.totals.events)},
                      {"expected_events", evaluation.expected_events},
                      {"log_loss", evaluation.log_loss()},
                      {"auc", scores.auc},
                      {"brier", scores.brier},
                      {"calibration_slope", scores.calibration_slope},
                      {"calibration_intercept", intercept ? intercept->value : ResultValue()}});
  result.sheet = event_score_table(evaluation, base, level);
  result.set("scores", result.sheet).set("calibration", calibration_table(evaluation));
  View view{{"base", base}, {"calibration", table_text(*result.table("calibration"))}};
  if (const auto& counts = evaluation.at_threshold) {
    add_threshold(result, *counts, level);
    view.set("rates", table_text(*result.table("threshold.rates"))).set("benefit_of_all", counts->net_benefit_of_all());
  }
  return view;
}

ResultTable class_score_table(const Model& model, const Evaluation& evaluation, double level) {
  const bool is_matched = model.response.strata.has_value();
  const Scores scores = evaluation.score_sums.scores();
  const double units = evaluation.scored_units();
  const double accuracy = evaluation.accuracy();
  std::array<double, 3> by_base{};
  if (!is_matched) {
    const std::vector<double> trained = model.training.class_trials();
    const Vector shares = evaluation.confusion.rowwise().sum() / units;
    Vector base = Vector::Map(trained.data(), std::ssize(trained)) / model.training.totals().trials;
    if (takes_base_from_scored_rows(model)) base = shares.cwiseMax(1e-300);
    by_base = {-shares.dot(base.array().log().matrix()), 1 - 2 * shares.dot(base) + base.squaredNorm(),
               shares[std::max_element(base.begin(), base.end()) - base.begin()]};
  }
  ScoreTable rows("", level, {"base_rate", "base rates", rate_text});
  rows.add("log loss", {evaluation.log_loss(), scores.elpd_se / units}, not_negative, by_base[0]);
  rows.add("Brier score", {scores.brier, scores.brier_se}, not_negative, by_base[1]);
  rows.add("accuracy", {accuracy, is_matched ? 0 : std::sqrt(accuracy * (1 - accuracy) / units)}, {0, 1}, by_base[2]);
  rows.table.drop("ideal");
  if (is_matched) rows.table.drop("base_rate");
  return rows.table;
}

ResultTable confusion_table(const std::vector<std::string>& labels, const Matrix& confusion) {
  std::vector<ResultField> fields{{"", "observed \\ predicted", Holds::words}};
  for (const std::string& label : labels)
    fields.emplace_back(
        label, shortened(label, 12), [](double x) { return with_commas(std::round(10 * x) / 10); }, Holds::count);
  ResultTable table(std::move(fields));
  table.is_matrix = true;
  for (Index k = 0; k < confusion.rows(); ++k) {
    std::vector<ResultValue> row{shortened(labels[k], 24)};
    for (const double count : confusion.row(k)) row.emplace_back(count);
    table.add(std::move(row));
  }
  return table;
}

View add_class_scores(Result& result, const Model& model, const Evaluation& evaluation, double level) {
  const Response& response = model.response;
  const std::vector<std::string> labels =
      response.strata ? std::vector{response.negative, response.positive} : response.classes;
  if (response.strata) result.set("strata", evaluation.totals.strata);
  result.set_all("", {{"log_loss", evaluation.log_loss()},
                      {"brier", evaluation.score_sums.scores().brier},
                      {"accuracy", evaluation.accuracy()},
                      {"classes", labels}});
  result.sheet = class_score_table(model, evaluation, level);
  result.set("confusion", confusion_table(labels, evaluation.confusion)).set("scores", result.sheet);
  return {{"confusion", table_text(*result.table("confusion"))}};
}

}  // namespace

Result describe_evaluation(const Model& model, const Evaluation& evaluation, double level) {
  Result result;
  result.set("rows", evaluation.totals.rows_used).set("trials", count_value(evaluation.totals.trials));
  View view = (model.response.is_binary() ? add_event_scores : add_class_scores)(result, model, evaluation, level);
  view.set({{"totals", totals_view(evaluation.totals)},
            {"scores", table_text(result.sheet)},
            {"is_weighted", takes_base_from_scored_rows(model)}});
  result.summary = summary_text("evaluation", result, model, std::move(view));
  return result;
}

Result describe_rivals(const Model& model, std::span<const NamedEvaluation> rivals, double level) {
  Result result = describe_evaluation(model, rivals.front().evaluation, level);
  if (rivals.size() == 1) return result;
  const std::vector<ResultField> candidates{{"expected_events", "expected", expected_text},
                                            {"log_loss", "log loss", rate_text},
                                            {"brier", "Brier", rate_text},
                                            {"accuracy", "accuracy", rate_text},
                                            {"auc", "AUC", rate_text},
                                            {"calibration_slope", "slope", with_decimals(2)},
                                            {"calibration_intercept", "intercept", with_decimals(2)},
                                            {"threshold.sensitivity", "sensitivity", rate_text},
                                            {"threshold.specificity", "specificity", rate_text},
                                            {"threshold.net_benefit", "net benefit", rate_text}};
  std::vector<ResultField> fields{{"name", "", Holds::name}};
  std::vector<std::string> keys;
  for (const ResultField& field : candidates) {
    if (result.value(field.key) == nullptr) continue;
    keys.push_back(field.key);
    fields.emplace_back(field).key.erase(0, field.key.find('.') + 1);
  }
  result.sheet = ResultTable(std::move(fields));
  for (const auto& [name, evaluation] : rivals) {
    const Result own = describe_evaluation(model, evaluation, level);
    std::vector<ResultValue> row{name};
    for (const std::string& key : keys) row.push_back(*own.value(key));
    result.sheet.add(std::move(row));
  }
  result.set("models", result.sheet);
  const View totals = totals_view(rivals.front().evaluation.totals);
  result.summary = summary_text("rivals", result, model, {{"totals", totals}, {"table", table_text(result.sheet)}});
  return result;
}

}  // namespace bayeslogit
