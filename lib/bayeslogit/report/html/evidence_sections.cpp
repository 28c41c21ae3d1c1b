// The comparison of models, the evidence for terms, and the checks.
#include <fmt/core.h>

#include "bayeslogit/base/text.hpp"
#include "bayeslogit/diagnostics/accuracy.hpp"
#include "bayeslogit/math/normal.hpp"
#include "bayeslogit/report/flags.hpp"
#include "bayeslogit/report/html/sections.hpp"
#include "bayeslogit/report/text_table.hpp"

namespace bayeslogit::html {
namespace {

constexpr std::size_t term_label_width = 120;
constexpr std::size_t line_styles = 5;

std::string gain_text(const ValueWithError& gain) {
  return typeset(fmt::format("{:+.1f} ({:.1f})", gain.value, gain.se));
}

// `scale` is the prior scale that all the models' terms share, if they do.
View scale_chart(std::span<const ReportedModel> models, std::optional<double> scale, bool with_names) {
  std::vector<const ReportedModel*> drawn;
  double lowest = HUGE_VAL;
  double highest = -HUGE_VAL;
  double lowest_dot = HUGE_VAL;
  for (const ReportedModel& model : models) {
    if (model.curve.factors.empty()) continue;
    drawn.push_back(&model);
    lowest = std::min(lowest, std::ranges::min(model.curve.log_evidence));
    highest = std::max(highest, std::ranges::max(model.curve.log_evidence));
    lowest_dot = std::min(lowest_dot, model.curve.at(1));
  }
  if (drawn.empty()) return {};
  // Under a narrow prior the evidence can fall by thousands, which would flatten the part that matters.
  lowest = std::max(lowest, lowest_dot - std::max(20.0, highest - lowest_dot));
  const auto position = [&](double factor) { return std::log(factor * scale.value_or(1)); };
  const std::vector<double>& factors = drawn.front()->curve.factors;
  Chart chart(ratio_axis(position(factors.front()), position(factors.back())),
              scale ? "Prior scale (log scale)" : "Multiple of the prior’s width (log scale)",
              rounded_axis(std::min(lowest, highest - 1), highest), "Log evidence");
  for (std::size_t i = 0; i < drawn.size(); ++i) {
    const ScaleCurve& curve = drawn[i]->curve;
    std::vector<double> x(curve.factors.size());
    std::ranges::transform(curve.factors, x.begin(), position);
    chart.line(x, curve.log_evidence, fmt::format("s{}", i), with_names ? drawn[i]->name : "");
    chart.dot(position(1), curve.at(1), fmt::format("s{}", i));
  }
  return chart.view();
}

std::optional<double> shared_scale(std::span<const ReportedModel> models) {
  const double scale = models.front().model.prior.scale;
  for (const ReportedModel& each : models) {
    const PriorSettings& prior = each.model.prior;
    for (std::size_t t = 1; t < prior.terms.size(); ++t) {
      if (!prior.terms[t].is_scaled() || prior.width(t) != scale) return std::nullopt;
    }
  }
  return scale;
}

void add_scale_curve(const ReportedModel& model, View& view) {
  const auto& [factors, values] = model.curve;
  if (factors.empty()) return;
  const std::optional<double> scale = shared_scale({&model, 1});
  const std::size_t best = std::ranges::max_element(values) - values.begin();
  view.set("scale_chart", scale_chart({&model, 1}, scale, false)).set("rising", best > 0);
  if (best == 0 || best + 1 == values.size()) return;
  const std::string peak = rounded_text(factors[best] * scale.value_or(1), 2);
  view.set("peak", scale ? "a scale of " + peak : peak + " times that width")
      .set("peak_gain", factors[best] == 1 ? "" : fixed(values[best] - model.curve.at(1), 1));
}

View terms_view(const ModelEvidence& evidence) {
  if (evidence.terms.empty()) return {};
  std::vector<ForestRow> plotted;
  std::vector<View> rows;
  bool any_sensitive = false;
  const auto support = [](const TermEvidence& term) { return term.factors ? term.factors->log_bf : -HUGE_VAL; };
  for (const TermEvidence* term : greatest(evidence.terms, most_rows, support)) {
    View& row = rows.emplace_back(View{{"name", term->term}});
    if (!term->factors) continue;
    const auto [log_bf, half, twice] = *term->factors;
    const std::string label(bayes_factor_label(log_bf));
    any_sensitive = any_sensitive || term->factors->label_changes();
    row.set("factor", bayes_factor(log_bf))
        .set("label", label)
        .set("sensitive", term->factors->label_changes())
        .set("half", bayes_factor(half))
        .set("double", bayes_factor(twice))
        .set("gain", term->loo_gain ? gain_text(*term->loo_gain) : "");
    plotted.push_back({shortened(term->term, term_label_width), "", log_bf, std::min({log_bf, half, twice}),
                       std::max({log_bf, half, twice}), bayes_factor(log_bf), label});
  }
  const auto [least, most] = extent(plotted, 0);
  const double limit = std::log(1000);
  const Axis axis = ratio_axis(std::clamp(least, -limit, -std::log(3)), std::clamp(most, std::log(3), limit), true);
  return {{"plot", forest(plotted, axis, 0, "Bayes factor for the term (log scale)")},
          {"clipped", least < axis.least || most > axis.greatest},
          {"refitted", evidence.refitted},
          {"rows", rows},
          {"any_sensitive", any_sensitive},
          {"shown", std::to_string(rows.size())},
          {"of", total_if_cut(rows.size(), evidence.terms.size())}};
}

std::pair<double, double> wilson_interval(double events, double trials, double z) {
  const double centre = (events + z * z / 2) / (trials + z * z);
  const double half = z * std::sqrt(std::max(0.0, events * (trials - events) / trials) + z * z / 4) / (trials + z * z);
  return {std::max(0.0, centre - half), std::min(1.0, centre + half)};
}

View calibration_chart(const ScoreSums& score_sums, double trials, double z) {
  const std::vector<CalibrationGroup> groups =
      score_sums.calibration_groups(static_cast<int>(std::clamp(trials / 30, 3.0, 10.0)));
  double highest = 0;
  for (const CalibrationGroup& group : groups)
    highest = std::max({highest, group.expected / group.trials, wilson_interval(group.events, group.trials, z).second});
  const Axis axis = probability_axis(0, highest);
  Chart chart(axis, "Predicted risk", axis, "Observed rate");
  chart.line(std::array{0.0, axis.greatest}, std::array{0.0, axis.greatest}, "guide");
  for (const CalibrationGroup& group : groups) {
    const auto [lower, upper] = wilson_interval(group.events, group.trials, z);
    chart.whisker(group.expected / group.trials, lower, upper);
    chart.dot(group.expected / group.trials, group.events / group.trials, "s0");
  }
  return chart.view().set("groups", std::to_string(groups.size()));
}

View roc_chart(const PairRanking& pairs) {
  std::vector<double> x;
  std::vector<double> y;
  for (const RocPoint& point : pairs.roc_curve()) {
    x.push_back(point.false_positive_rate);
    y.push_back(point.true_positive_rate);
  }
  Chart chart(probability_axis(0, 1), "False positive rate (1 − specificity)", probability_axis(0, 1),
              "True positive rate (sensitivity)");
  chart.line(std::array{0.0, 1.0}, std::array{0.0, 1.0}, "guide");
  chart.line(x, y, "s0");
  return chart.view();
}

}  // namespace

View comparison_view(const Findings& findings) {
  if (!findings.comparison) return {};
  constexpr std::array methods{"Laplace", "EP", "sampling"};
  std::vector<View> rows;
  bool any_learned = false;
  for (const RankedModel& ranked : findings.comparison->models) {
    const Model& model = findings.models[rows.size()].model;
    const std::vector<std::string> terms = model.encoding.term_names();
    any_learned = any_learned || model.prior.is_learned();
    rows.push_back({{"name", ranked.summary.name},
                    {"log_evidence", fixed(ranked.summary.log_evidence, 2)},
                    {"maximised", model.prior.is_learned()},
                    {"factor", rows.empty() ? "1" : bayes_factor(ranked.log_bf)},
                    {"probability", probability_text(ranked.probability)},
                    {"elpd", fixed(ranked.elpd, 1)},
                    {"difference", rows.empty() ? "" : gain_text(ranked.elpd_diff)},
                    {"terms", terms.size() == 1 ? "none" : listed(std::span(terms).subspan(1), 20)},
                    {"prior_text", prior_sentence(model)},
                    {"method", methods[static_cast<std::size_t>(ranked.summary.method)]}});
  }
  const auto is_alike = [&best = findings.study.model](const ReportedModel& other) {
    return other.model.method == best.method && prior_sentence(other.model) == prior_sentence(best);
  };
  const auto leading = std::span(findings.models).first(std::min(rows.size(), line_styles));
  return {{"count", std::to_string(rows.size())},
          {"conclusion", joined(render(findings.comparison->conclusions, as_flag), " ")},
          {"models", rows},
          {"any_learned", any_learned},
          {"fitted_alike", std::ranges::all_of(findings.models, is_alike)},
          {"side_by_side", side_by_side_view(findings)},
          {"only_leading", leading.size() < rows.size()},
          {"scale_chart", scale_chart(leading, shared_scale(leading), true)}};
}

View evidence_view(const Findings& findings) {
  if (!findings.evidence) return {};
  const ModelEvidence& evidence = *findings.evidence;
  View view{{"log_evidence", fixed(evidence.summary.log_evidence, 2)},
            {"log_likelihood", fixed(evidence.log_likelihood, 2)},
            {"log_occam", fixed(evidence.log_occam_factor(), 2)},
            {"bic", fixed(evidence.bic, 1)},
            {"terms", terms_view(evidence)}};
  add_scale_curve(findings.models.front(), view);
  return view;
}

View inclusion_view(const Model& model) {
  if (!model.is_average()) return {};
  std::vector<ForestRow> all;
  for (std::size_t t = 1; t < model.inclusion.size(); ++t) {
    const double p = model.inclusion[t];
    all.push_back({shortened(model.encoding.terms[t].name, term_label_width), "", p, 0, p, probability_text(p)});
  }
  std::vector<ForestRow> rows;
  for (const ForestRow* row : greatest(all, most_rows, [](const ForestRow& each) { return each.estimate; }))
    rows.push_back(*row);
  return forest(rows, linear_axis(0, 1), 0.5, "Probability of inclusion")
      .set("shown", std::to_string(rows.size()))
      .set("of", total_if_cut(rows.size(), all.size()));
}

View prediction_view(const Findings& findings) {
  if (!findings.checks) return {};
  const Scores scores = findings.checks->scores();
  const Totals& totals = findings.study.data.totals;
  const double rate = totals.events / totals.trials;
  const double z = central_z(findings.level);
  View view{{"brier", fmt::format("{:#.3g}", scores.brier)},
            {"base_brier", fmt::format("{:#.3g}", rate * (1 - rate))},
            {"elpd", fixed(scores.elpd, 1)},
            {"elpd_se", fixed(scores.elpd_se, 1)}};
  if (findings.study.model.encoding.is_bare()) return view;
  view.set("calibration", calibration_chart(findings.checks->left_out, totals.trials, z));
  if (const auto slope = scores.calibration_slope) {
    const double half = z * scores.calibration_slope_se;
    view.set("slope",
             {{"value", fixed(*slope, 2)}, {"bounds", range_text(fixed(*slope - half, 2), fixed(*slope + half, 2))}});
  }
  if (const auto auc = scores.auc) {
    const double half = z * scores.auc_se;
    view.set("roc", roc_chart(*findings.checks->pairs))
        .set("auc",
             {{"value", fixed(*auc, 3)},
              {"percent", percent_text(*auc)},
              {"bounds", range_text(fixed(std::max(0.0, *auc - half), 3), fixed(std::min(1.0, *auc + half), 3))}});
  }
  return view;
}

View laplace_view(const Findings& findings) {
  if (!findings.slice) return {};
  const PosteriorSlice& slice = *findings.slice;
  const Model& model = findings.study.model;
  std::vector<double> x;
  std::vector<double> gaussian;
  for (const double z : slice.z) {
    x.push_back(slice.mode + z * slice.sd);
    gaussian.push_back(-z * z / 2);
  }
  const std::string density = model.prior.is_flat() ? "likelihood" : "posterior";
  Chart chart(linear_axis(x.front(), x.back()),
              slice.name.empty() ? "Log-odds at the means" : shortened(slice.name, term_label_width) + " (log-odds)",
              rounded_axis(-8, std::ranges::max(slice.log_density)), "Log " + density + ", less its peak");
  chart.line(x, slice.log_density, "s0", "true log " + density);
  chart.line(x, gaussian, "s1", "Gaussian");
  const Accuracy& check = findings.checks->laplace;
  return {{"shift", fixed(std::max(check.shift, 0.01), 2)},
          {"sd_error", fixed(std::max(100 * check.sd_error, 1.0), 0)},
          {"evidence_error", model.prior.is_flat() ? "" : fixed(std::max(check.evidence_error, 0.01), 2)},
          {"verdict", std::string(name_of(check.verdict()))},
          {"faults", check.faults(good_limits)},
          {"relied_on", model.relies_on_laplace()},
          {"drift", fixed(std::max(findings.drift, 0.01), 2)},
          {"name", slice.name},
          {"chart", chart.view()}};
}

}  // namespace bayeslogit::html
