// The comparison of models, the evidence for terms, and the checks.
#include "bayeslogit/data/design/groups/names.hpp"
#include "bayeslogit/inference/diagnostics/accuracy.hpp"
#include "bayeslogit/output/html/sections.hpp"
#include "bayeslogit/support/math/normal.hpp"

namespace bayeslogit::html {
namespace {

constexpr std::size_t line_styles = 5;

// A line for each curve, with a dot at the prior used. `scale` is the prior scale that all the terms share, if they do.
Chart scale_chart(std::span<const ScaleCurve> curves, std::span<const std::string> names, std::optional<double> scale,
                  const std::string& y_title) {
  double lowest = HUGE_VAL;
  double highest = -HUGE_VAL;
  double lowest_dot = HUGE_VAL;
  for (const ScaleCurve& curve : curves) {
    lowest = std::min(lowest, std::ranges::min(curve.log_evidence));
    highest = std::max(highest, std::ranges::max(curve.log_evidence));
    lowest_dot = std::min(lowest_dot, curve.at(1));
  }
  // Under a narrow prior the evidence can fall by thousands, which would flatten the part that matters.
  lowest = std::max(lowest, lowest_dot - std::max(20.0, highest - lowest_dot));
  const auto position = [&](double factor) { return std::log(factor * scale.value_or(1)); };
  Chart chart{ratio_axis(position(curves[0].factors.front()), position(curves[0].factors.back())),
              scale ? "Prior scale (log scale)" : "Multiple of the prior’s width (log scale)",
              rounded_axis(std::min(lowest, highest - 1), highest), y_title};
  for (std::size_t i = 0; i < curves.size(); ++i) {
    chart.line(mapped(curves[i].factors, position), curves[i].log_evidence, series_style(i), names[i]);
    chart.dot(position(1), curves[i].at(1), series_style(i));
  }
  return chart;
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
  const auto name = [&](const ReportedModel& each) { return shortened(draft.without_folders(each.name), label_width); };
  const Chart chart =
      scale_chart(mapped(indices(0, leading.size()), [&](std::size_t i) { return against_best(draft.findings, i); }),
                  mapped(leading, name), shared_scale(leading), "Log evidence, less that of the leading model");
  return draft.figure("model-differences", chart.y_title, chart)
      .set("only_leading", leading.size() < draft.findings.models.size());
}

View scale_figure(Draft& draft) {
  const ReportedModel& model = draft.findings.models.front();
  const auto& [factors, values] = model.curve;
  if (factors.empty()) return {};
  const std::optional<double> scale = shared_scale({&model, 1});
  const std::size_t best = std::ranges::max_element(values) - values.begin();
  const Chart chart = scale_chart({&model.curve, 1}, std::array{std::string()}, scale, "Log evidence");
  return draft.figure("prior-scale", "Log evidence against the prior scale", chart)
      .set({{"rising", best > 0},
            {"is_scale", scale.has_value()},
            {"peak", best > 0 && best + 1 < values.size() ? factors[best] * scale.value_or(1) : View()},
            {"peak_gain", factors[best] == 1 ? View() : values[best] - model.curve.at(1)}});
}

View terms_view(Draft& draft, const ModelEvidence& evidence) {
  if (evidence.terms.empty()) return {};
  std::vector<TermEvidence> shown = greatest(evidence.terms, support_for, most_rows);
  std::vector<ForestRow> plotted;
  std::vector<std::size_t> straight;
  for (TermEvidence& term : shown) {
    if (term.factors && is_straight_part(draft.encoding, term.term)) {
      straight.push_back(&term - shown.data());
      term = {term.term};
    }
    term.term = draft.term_name(term.term);
    if (!term.factors) continue;
    const auto [log_bf, half, twice] = *term.factors;
    const auto [lower, upper] = std::minmax({log_bf, half, twice});
    plotted.push_back({shortened(term.term, label_width), "", log_bf, lower, upper, typeset(factor_text(log_bf)),
                       std::string(bayes_factor_label(log_bf))});
  }
  ResultTable table = with_capitals(bayes_factor_table(shown));
  for (const std::size_t row : straight) table.column("label").show(row, "part of a curve");
  const auto [least, most] = extent(plotted, 0);
  const double limit = std::log(1000);
  const Axis axis = ratio_axis(std::clamp(least, -limit, -std::log(3)), std::clamp(most, std::log(3), limit), true);
  const Forest forest{plotted, axis, 0, "Bayes factor for the term (log scale)",
                      "Bars span half and double the prior scale"};
  return {{"plot", plotted.empty() ? View() : draft.figure("bayes-factors", "Bayes factors", forest)},
          {"refitted", evidence.refitted},
          {"table", draft.table("bayes-factors", table)},
          {"any_sensitive", std::ranges::any_of(shown, label_is_sensitive)},
          {"cut", cut_view(shown.size(), evidence.terms.size())}};
}

}  // namespace

// Its `upset` is the first of several narrower and wider priors under which another model would lead.
View contest_view(Draft& draft) {
  const Findings& findings = draft.findings;
  if (!findings.comparison) return {};
  const RankedModel& second = findings.comparison->models[1];
  View view{{"rival", draft.without_folders(second.summary.name)},
            {"lead", -second.log_bf},
            {"is_close", -second.log_bf < std::log(3)}};
  for (const auto& width : {std::pair{0.5, "half"}, {2, "twice"}, {0.25, "a quarter"}, {4, "four times"}}) {
    const auto lead = [&](std::size_t i) { return against_best(findings, i).at(width.first); };
    if (const std::size_t leader = std::ranges::max(indices(0, findings.models.size()), {}, lead); leader > 0)
      return view.set("upset",
                      {{"width", width.second}, {"leader", draft.without_folders(findings.models[leader].name)}});
  }
  return view;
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
    std::vector<std::string> terms = draft.term_names(model.encoding);
    append(terms, group_term_texts(model.encoding));
    any_learned = any_learned || model.prior.is_learned();
    const std::string name = draft.without_folders(ranked.summary.name);
    ranks.column("model").show(contents.rows(), name + (model.prior.is_learned() ? " †" : ""));
    contents.add({name, terms.empty() ? "none" : listed_whole(terms), regression_name(model.response),
                  joined(prior_clauses(model), "; ") + ".", methods[static_cast<std::size_t>(ranked.summary.method)]});
  }
  for (const char* title : {"Kind", "Prior", "Method"}) {
    const auto& texts = std::get<ResultColumn::Texts>(contents.column(title).values);
    if (std::ranges::count(texts, texts.front()) == std::ssize(texts)) contents.drop(title);
  }
  return {{"count", ranks.rows()},
          {"conclusion", draft.without_folders(joined(render(findings.comparison->conclusions, as_flag), " "))},
          {"ranks", draft.table("models", ranks)},
          {"contents", draft.table("model-terms", contents)},
          {"any_learned", any_learned},
          {"fitted_alike", contents.columns.size() == 2},
          {"side_by_side", side_by_side_view(draft)},
          {"differences", differences_figure(draft)}};
}

View evidence_view(Draft& draft) {
  const std::optional<ModelEvidence>& evidence = draft.findings.evidence;
  if (!evidence) return {};
  return {{"log_evidence", evidence->summary.log_evidence}, {"log_likelihood", evidence->log_likelihood},
          {"log_occam", evidence->log_occam_factor()},      {"bic", evidence->bic},
          {"terms", terms_view(draft, *evidence)},          {"scale_chart", scale_figure(draft)}};
}

View term_tests_view(Draft& draft) {
  if (!draft.model.is_study()) return {};
  std::vector<TermTest> tests = draft.findings.term_tests;
  for (TermTest& test : tests) test.term = draft.term_name(test.term);
  return {{"meaning", trimmed(fill_template(Medium::terminal, "term_tests_meaning", model_view(draft.model)))},
          {"savage_dickey", std::ranges::any_of(tests, [](const TermTest& test) { return test.log_bf.has_value(); })},
          {"table", tests.empty() ? View() : draft.table("term-tests", with_capitals(term_test_table(tests)))}};
}

View inclusion_view(Draft& draft) {
  const Model& model = draft.model;
  if (!model.is_average()) return {};
  std::vector<ForestRow> all;
  for (std::size_t t = 1; t < model.inclusion.size(); ++t) {
    const double p = model.inclusion[t];
    all.push_back({shortened(draft.labels.term(model.encoding, t), label_width), "", p, 0, p, probability_text(p)});
  }
  const Forest forest{greatest(all, &ForestRow::estimate, most_rows), linear_axis(0, 1), 0.5,
                      "Probability of inclusion"};
  return draft.figure("inclusion", "Probabilities of inclusion", forest).set("cut", cut_view(most_rows, all.size()));
}

View prediction_view(Draft& draft) {
  const std::optional<FitChecks>& checks = draft.findings.checks;
  if (!checks) return {};
  const Scores scores = checks->scores();
  const Totals& totals = draft.findings.study.data.totals;
  const double rate = totals.events / totals.trials;
  View view{
      {"brier", scores.brier}, {"base_brier", rate * (1 - rate)}, {"elpd", scores.elpd}, {"elpd_se", scores.elpd_se}};
  if (const auto& left_out = checks->new_levels) {
    const Scores& own = left_out->scores;
    view.set("new_levels", {{"group", draft.group_names({&left_out->term, 1})},
                            {"auc", own.auc},
                            {"brier", own.brier},
                            {"elpd", own.elpd}});
  }
  if (draft.encoding.is_bare() || !draft.model.response.is_binary()) return view;
  const std::array scored{ScoredRows{"the model", &checks->left_out}};
  const Chart calibration = calibration_chart(scored, totals, draft.level);
  view.set("calibration", draft.figure("calibration", "Calibration", calibration).set("bins", calibration.dots.size()));
  if (rate > 0 && rate < 1)
    view.set("decision", draft.figure("decision-curve", "Decision curve", decision_chart(scored, totals)));
  const double z = central_z(draft.level);
  if (const auto slope = scores.calibration_slope) {
    const double half = z * scores.calibration_slope_se;
    view.set("slope", {{"value", slope}, {"lower", *slope - half}, {"upper", *slope + half}});
  }
  if (!scores.auc) return view;
  const std::vector<RocPoint> roc = checks->pairs->roc_curve();
  Chart chart{probability_axis(0, 1), "False positive rate (1 − specificity)", probability_axis(0, 1),
              "True positive rate (sensitivity)"};
  chart.line(std::array{0.0, 1.0}, std::array{0.0, 1.0}, "guide");
  chart.line(mapped(roc, &RocPoint::false_positive_rate), mapped(roc, &RocPoint::true_positive_rate), "s0");
  return view.set({{"roc", draft.figure("roc", "ROC curve", chart)},
                   {"auc", scores.auc},
                   {"auc_lower", std::max(0.0, *scores.auc - z * scores.auc_se)},
                   {"auc_upper", std::min(1.0, *scores.auc + z * scores.auc_se)}});
}

View laplace_view(Draft& draft) {
  const Findings& findings = draft.findings;
  if (!findings.slice) return {};
  const PosteriorSlice& slice = *findings.slice;
  const std::vector<double> x = mapped(slice.z, [&](double z) { return slice.mode + z * slice.sd; });
  const std::string density = draft.model.prior.is_flat() ? "likelihood" : "posterior";
  Chart chart{linear_axis(x.front(), x.back()),
              slice.name.empty() ? capitalised(draft.predictor_name()) + " at the means"
                                 : shortened(slice.name, label_width) + (draft.is_logit ? " (log-odds)" : ""),
              rounded_axis(-8, std::ranges::max(slice.log_density)), "Log " + density + ", less its peak"};
  chart.line(x, slice.log_density, "s0", "true log " + density);
  chart.line(x, mapped(slice.z, [](double z) { return -z * z / 2; }), "s1", "Gaussian");
  return accuracy_view(findings.checks->laplace, good_limits)
      .set({{"drift", std::max(findings.drift, 0.01)},
            {"name", slice.name},
            {"chart", draft.figure("laplace-check", "The Gaussian over the true log " + density, chart)}});
}

}  // namespace bayeslogit::html
