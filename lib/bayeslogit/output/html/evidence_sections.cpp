// The comparison of models, the evidence for terms, and the checks.
#include <fmt/core.h>

#include "bayeslogit/data/design/groups/names.hpp"
#include "bayeslogit/inference/diagnostics/accuracy.hpp"
#include "bayeslogit/inference/likelihood/binomial.hpp"
#include "bayeslogit/output/flags.hpp"
#include "bayeslogit/output/html/sections.hpp"
#include "bayeslogit/output/number_text.hpp"
#include "bayeslogit/support/base/text.hpp"
#include "bayeslogit/support/math/normal.hpp"

namespace bayeslogit::html {
namespace {

constexpr std::size_t line_styles = 5;

// `scale` is the prior scale that all the terms share, if they do.
Chart scale_frame(std::span<const double> factors, std::optional<double> scale, Axis y, const std::string& y_title) {
  return {ratio_axis(std::log(factors.front() * scale.value_or(1)), std::log(factors.back() * scale.value_or(1))),
          scale ? "Prior scale (log scale)" : "Multiple of the prior’s width (log scale)", std::move(y), y_title};
}

void add_scale_line(Chart& chart, const ScaleCurve& curve, std::optional<double> scale, const std::string& style,
                    const std::string& name) {
  const auto position = [&](double factor) { return std::log(factor * scale.value_or(1)); };
  std::vector<double> x(curve.factors.size());
  std::ranges::transform(curve.factors, x.begin(), position);
  chart.line(x, curve.log_evidence, style, name);
  chart.dot(position(1), curve.at(1), style);
}

// Under a narrow prior the evidence can fall by thousands, which would flatten the part that matters.
Axis evidence_axis(std::span<const ScaleCurve> curves) {
  double lowest = HUGE_VAL;
  double highest = -HUGE_VAL;
  double lowest_dot = HUGE_VAL;
  for (const ScaleCurve& curve : curves) {
    lowest = std::min(lowest, std::ranges::min(curve.log_evidence));
    highest = std::max(highest, std::ranges::max(curve.log_evidence));
    lowest_dot = std::min(lowest_dot, curve.at(1));
  }
  lowest = std::max(lowest, lowest_dot - std::max(20.0, highest - lowest_dot));
  return rounded_axis(std::min(lowest, highest - 1), highest);
}

// A model's log evidence less that of the best, at the factors that both have. One without terms has no prior to widen.
ScaleCurve against_best(const Findings& findings, std::size_t rank) {
  ScaleCurve differences;
  const std::array<std::size_t, 2> pair{rank, 0};
  for (int thirds = -12; thirds <= 9; ++thirds) {
    const double factor = std::exp2(thirds / 3.0);
    const auto has_it = [&](std::size_t i) {
      return findings.models[i].curve.factors.empty() ||
             std::ranges::count(findings.models[i].curve.factors, factor) > 0;
    };
    if (!std::ranges::all_of(pair, has_it)) continue;
    const auto evidence = [&](std::size_t i) {
      return findings.models[i].curve.factors.empty() ? findings.comparison->models[i].summary.log_evidence
                                                      : findings.models[i].curve.at(factor);
    };
    differences.factors.push_back(factor);
    differences.log_evidence.push_back(evidence(rank) - evidence(0));
  }
  return differences;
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

View differences_figure(Draft& draft) {
  const auto leading = std::span(draft.findings.models).first(std::min(draft.findings.models.size(), line_styles));
  std::vector<ScaleCurve> curves;
  for (std::size_t i = 0; i < leading.size(); ++i) curves.push_back(against_best(draft.findings, i));
  const std::optional<double> scale = shared_scale(leading);
  Chart chart =
      scale_frame(curves.front().factors, scale, evidence_axis(curves), "Log evidence, less that of the leading model");
  for (std::size_t i = 0; i < leading.size(); ++i)
    add_scale_line(chart, curves[i], scale, series_style(i),
                   shortened(draft.without_folders(leading[i].name), label_width));
  return draft.figure("model-differences", chart.y_title, chart)
      .set("only_leading", leading.size() < draft.findings.models.size());
}

void add_scale_curve(Draft& draft, View& view) {
  const ReportedModel& model = draft.findings.models.front();
  const auto& [factors, values] = model.curve;
  if (factors.empty()) return;
  const std::optional<double> scale = shared_scale({&model, 1});
  const std::size_t best = std::ranges::max_element(values) - values.begin();
  Chart chart = scale_frame(factors, scale, evidence_axis({&model.curve, 1}), "Log evidence");
  add_scale_line(chart, model.curve, scale, "s0", "");
  view.set("scale_chart", draft.figure("prior-scale", "Log evidence against the prior scale", chart))
      .set("rising", best > 0);
  if (best == 0 || best + 1 == values.size()) return;
  const std::string peak = rounded_text(factors[best] * scale.value_or(1), 2);
  view.set("peak", scale ? "a scale of " + peak : peak + " times that width")
      .set("peak_gain", factors[best] == 1 ? "" : fixed(values[best] - model.curve.at(1), 1));
}

View terms_view(Draft& draft, const ModelEvidence& evidence) {
  if (evidence.terms.empty()) return {};
  std::vector<ForestRow> plotted;
  std::vector<TermEvidence> shown;
  std::vector<std::size_t> straight;
  bool any_sensitive = false;
  const auto support = [](const TermEvidence& term) { return term.factors ? term.factors->log_bf : -HUGE_VAL; };
  for (const TermEvidence* own : greatest(evidence.terms, most_rows, support)) {
    const bool is_straight = own->factors && is_straight_part(draft.encoding, own->term);
    if (is_straight) straight.push_back(shown.size());
    TermEvidence& term = shown.emplace_back(is_straight ? TermEvidence() : *own);
    term.term = draft.term_name(own->term);
    if (!term.factors) continue;
    const auto [log_bf, half, twice] = *term.factors;
    any_sensitive = any_sensitive || term.factors->label_changes();
    plotted.push_back({shortened(term.term, label_width), "", log_bf, std::min({log_bf, half, twice}),
                       std::max({log_bf, half, twice}), bayes_factor(log_bf), std::string(bayes_factor_label(log_bf))});
  }
  ResultTable table = with_capitals(bayes_factor_table(shown));
  for (const std::size_t row : straight) table.column("label").show(row, "part of a curve");
  const auto [least, most] = extent(plotted, 0);
  const double limit = std::log(1000);
  const Axis axis = ratio_axis(std::clamp(least, -limit, -std::log(3)), std::clamp(most, std::log(3), limit), true);
  return {{"plot", plotted.empty() ? View()
                                   : draft.figure("bayes-factors", "Bayes factors",
                                                  Forest{plotted, axis, 0, "Bayes factor for the term (log scale)",
                                                         "Bars span half and double the prior scale"})},
          {"clipped", least < axis.least || most > axis.greatest},
          {"refitted", evidence.refitted},
          {"table", draft.table("bayes-factors", table)},
          {"any_sensitive", any_sensitive},
          {"shown", std::to_string(table.rows())},
          {"of", total_if_cut(table.rows(), evidence.terms.size())}};
}

View roc_chart(Draft& draft, const PairRanking& pairs) {
  std::vector<double> x;
  std::vector<double> y;
  for (const RocPoint& point : pairs.roc_curve()) {
    x.push_back(point.false_positive_rate);
    y.push_back(point.true_positive_rate);
  }
  Chart chart{probability_axis(0, 1), "False positive rate (1 − specificity)", probability_axis(0, 1),
              "True positive rate (sensitivity)"};
  chart.line(std::array{0.0, 1.0}, std::array{0.0, 1.0}, "guide");
  chart.line(x, y, "s0");
  return draft.figure("roc", "ROC curve", chart);
}

}  // namespace

std::string ranking_sentence(const Draft& draft) {
  const Findings& findings = draft.findings;
  constexpr std::array<std::pair<double, const char*>, 4> widths{
      {{0.5, "half"}, {2, "twice"}, {0.25, "a quarter"}, {4, "four times"}}};
  for (const auto& [factor, words] : widths) {
    std::size_t leader = 0;
    for (std::size_t i = 1; i < findings.models.size(); ++i) {
      if (against_best(findings, i).at(factor) > against_best(findings, leader).at(factor)) leader = i;
    }
    if (leader > 0)
      return fmt::format(
          "The ranking depends on the prior, which is the size of effect expected beforehand: with priors {} as wide, "
          "{} comes first.",
          words, draft.without_folders(findings.models[leader].name));
  }
  return "Its lead survives other priors: it stays first whether the effects expected beforehand are a quarter or four "
         "times as large.";
}

View comparison_view(Draft& draft) {
  const Findings& findings = draft.findings;
  if (!findings.comparison) return {};
  constexpr std::array methods{"Laplace", "corrected Laplace", "EP", "sampling"};
  ResultTable ranks = with_capitals(ranking_table(*findings.comparison));
  ranks.hide("Weights");
  ResultTable contents({{"", "Model", Holds::heading},
                        {"", "Terms", Holds::words},
                        {"", "Kind", Holds::words},
                        {"", "Prior", Holds::words},
                        {"", "Method", Holds::words}});
  bool any_learned = false;
  for (const RankedModel& ranked : findings.comparison->models) {
    const Model& model = findings.models[contents.rows()].model;
    std::vector<std::string> terms;
    for (std::size_t t = 1; t < model.encoding.terms.size(); ++t) terms.push_back(draft.labels.term(model.encoding, t));
    std::ranges::copy(group_term_texts(model.encoding), std::back_inserter(terms));
    any_learned = any_learned || model.prior.is_learned();
    const std::string name = draft.without_folders(ranked.summary.name);
    ranks.column("model").show(contents.rows(), name + (model.prior.is_learned() ? " †" : ""));
    contents.add({name, terms.empty() ? "none" : listed(terms, terms.size()), outcome_words(model.response).model,
                  prior_sentence(model), methods[static_cast<std::size_t>(ranked.summary.method)]});
  }
  for (const char* title : {"Kind", "Prior", "Method"}) {
    const auto& texts = std::get<ResultColumn::Texts>(contents.column(title).values);
    if (std::ranges::count(texts, texts.front()) == std::ssize(texts)) contents.drop(title);
  }
  return {{"count", std::to_string(ranks.rows())},
          {"conclusion", draft.without_folders(joined(render(findings.comparison->conclusions, as_flag), " "))},
          {"ranks", draft.table("models", ranks)},
          {"contents", draft.table("model-terms", contents)},
          {"any_learned", any_learned},
          {"fitted_alike", contents.columns.size() == 2},
          {"side_by_side", side_by_side_view(draft)},
          {"differences", differences_figure(draft)}};
}

View evidence_view(Draft& draft) {
  const Findings& findings = draft.findings;
  if (!findings.evidence) return {};
  const ModelEvidence& evidence = *findings.evidence;
  View view{{"log_evidence", fixed(evidence.summary.log_evidence, 2)},
            {"log_likelihood", fixed(evidence.log_likelihood, 2)},
            {"log_occam", fixed(evidence.log_occam_factor(), 2)},
            {"bic", fixed(evidence.bic, 1)},
            {"terms", terms_view(draft, evidence)}};
  add_scale_curve(draft, view);
  return view;
}

View inclusion_view(Draft& draft) {
  const Model& model = draft.model;
  if (!model.is_average()) return {};
  std::vector<ForestRow> all;
  for (std::size_t t = 1; t < model.inclusion.size(); ++t) {
    const double p = model.inclusion[t];
    all.push_back({shortened(draft.labels.term(model.encoding, t), label_width), "", p, 0, p, probability_text(p)});
  }
  std::vector<ForestRow> rows;
  for (const ForestRow* row : greatest(all, most_rows, [](const ForestRow& each) { return each.estimate; }))
    rows.push_back(*row);
  return draft
      .figure("inclusion", "Probabilities of inclusion",
              Forest{rows, linear_axis(0, 1), 0.5, "Probability of inclusion"})
      .set("shown", std::to_string(rows.size()))
      .set("of", total_if_cut(rows.size(), all.size()));
}

View prediction_view(Draft& draft) {
  const Findings& findings = draft.findings;
  if (!findings.checks) return {};
  const Scores scores = findings.checks->scores();
  const Totals& totals = findings.study.data.totals;
  const double rate = totals.events / totals.trials;
  const double z = central_z(findings.level);
  const OutcomeKind& outcome = draft.model.response;
  View view{{"brier", outcome.is_matched() ? "" : fmt::format("{:#.3g}", scores.brier)},
            {"base_brier", outcome.is_binary() ? fmt::format("{:#.3g}", rate * (1 - rate)) : ""},
            {"elpd", fixed(scores.elpd, 1)},
            {"elpd_se", fixed(scores.elpd_se, 1)}};
  if (draft.encoding.is_bare() || !outcome.is_binary()) return view;
  const std::array scored{ScoredRows{"the model", &findings.checks->left_out}};
  const Chart calibration = calibration_chart(scored, totals, findings.level);
  view.set(
      "calibration",
      draft.figure("calibration", "Calibration", calibration).set("bins", std::to_string(calibration.dots.size())));
  if (rate > 0 && rate < 1)
    view.set("decision", draft.figure("decision-curve", "Decision curve", decision_chart(scored, totals)));
  if (const auto slope = scores.calibration_slope) {
    const double half = z * scores.calibration_slope_se;
    view.set("slope",
             {{"value", fixed(*slope, 2)}, {"bounds", range_text(fixed(*slope - half, 2), fixed(*slope + half, 2))}});
  }
  if (const auto auc = scores.auc) {
    const double half = z * scores.auc_se;
    view.set("roc", roc_chart(draft, *findings.checks->pairs))
        .set("auc",
             {{"value", fixed(*auc, 3)},
              {"percent", percent_text(*auc)},
              {"bounds", range_text(fixed(std::max(0.0, *auc - half), 3), fixed(std::min(1.0, *auc + half), 3))}});
  }
  return view;
}

View laplace_view(Draft& draft) {
  const Findings& findings = draft.findings;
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
  const bool is_logit = model.response.link->link_name() == "logit";
  const std::string scale = is_logit ? "Log-odds" : "Linear predictor";
  Chart chart{linear_axis(x.front(), x.back()),
              slice.name.empty() ? scale + " at the means"
                                 : shortened(slice.name, label_width) + (is_logit ? " (log-odds)" : ""),
              rounded_axis(-8, std::ranges::max(slice.log_density)), "Log " + density + ", less its peak"};
  chart.line(x, slice.log_density, "s0", "true log " + density);
  chart.line(x, gaussian, "s1", "Gaussian");
  const Accuracy& check = findings.checks->laplace;
  return {{"measured", std::isfinite(check.shift + check.sd_error + check.evidence_error)},
          {"shift", fixed(std::max(check.shift, 0.01), 2)},
          {"sd_error", fixed(std::max(100 * check.sd_error, 1.0), 0)},
          {"evidence_error", model.prior.is_flat() ? "" : fixed(std::max(check.evidence_error, 0.01), 2)},
          {"verdict", std::string(name_of(check.verdict()))},
          {"faults", check.faults(good_limits)},
          {"relied_on", model.relies_on_laplace()},
          {"drift", fixed(std::max(findings.drift, 0.01), 2)},
          {"name", slice.name},
          {"chart", draft.figure("laplace-check", "The Gaussian over the true log " + density, chart)}};
}

}  // namespace bayeslogit::html
