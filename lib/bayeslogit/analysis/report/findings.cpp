#include "bayeslogit/analysis/report/findings.hpp"

#include <algorithm>
#include <set>

#include "bayeslogit/analysis/misfit/checks.hpp"
#include "bayeslogit/data/design/checks/diagnosis.hpp"
#include "bayeslogit/data/design/coordinates.hpp"
#include "bayeslogit/data/design/studies/case_counts.hpp"
#include "bayeslogit/inference/diagnostics/leave_one_out.hpp"
#include "bayeslogit/inference/diagnostics/outcomes_left_out.hpp"
#include "bayeslogit/inference/laplace/quasi_newton.hpp"
#include "bayeslogit/inference/likelihood/binomial.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"
#include "bayeslogit/support/math/normal.hpp"

namespace bayeslogit {
namespace {

constexpr std::size_t most_risk_curves = 18;
constexpr std::size_t most_interaction_curves = 6;

// From 1/16 to 8, by doubling or in thirds of that.
std::vector<double> scale_factors(bool is_coarse) {
  std::vector<double> factors;
  for (int thirds = -12; thirds <= 9; thirds += is_coarse ? 3 : 1) factors.push_back(std::exp2(thirds / 3.0));
  return factors;
}

ScaleCurve scale_curve(const Study& study, const RefitMethod& how, const Context& context) {
  const Model& model = study.model;
  if (model.encoding.terms.size() == 1) return {};
  const bool is_costly =
      how.method == Method::sample || model.posterior.groups || is_large(EncodedRows(study.data, model.encoding));
  ScaleCurve curve{scale_factors(is_costly)};
  const bool is_comparable = how.method == model.method && !model.training.is_updated();
  curve.log_evidence = evidence_curve(study.data, model.prior, {model.posterior, model.log_evidence.value_or(0)},
                                      is_comparable, curve.factors, how, context);
  return curve;
}

// Holds the rows of two models at most: the best so far, and the one in hand. Sets `how` to the method of the best.
Findings compare(std::vector<ReportedModel> models, const StudyOpener& open, const CommandLine& command,
                 RefitMethod& how, const Context& context) {
  for (const auto& [name, model, curve] : models) {
    require_evidence(name, model);
    require_same_counts(models.front().name, models.front().model.training.totals(), name, model.training.totals());
  }
  Notes warnings;
  std::vector<RefitSummary> summaries;
  std::optional<Study> best;
  double best_evidence = 0;
  for (ReportedModel& each : models) {
    Study study = open(each.name, each.model);
    const RefitMethod own = method_for_terms(study, command, warnings, context);
    const double evidence = summaries.emplace_back(summarise_refit(study, own, warnings, context)).log_evidence;
    each.curve = scale_curve(study, own, context);
    if (best && evidence <= best_evidence) continue;
    how = own;
    best.emplace(std::move(study));
    best_evidence = evidence;
  }
  Findings findings{std::move(*best)};
  findings.warnings = std::move(warnings);
  findings.comparison = compare_models(std::move(summaries), with_method(command));
  for (const RankedModel& ranked : findings.comparison->models) {
    const auto found = std::ranges::find(models, ranked.summary.name, &ReportedModel::name);
    findings.models.push_back(std::move(*found));
    models.erase(found);
  }
  return findings;
}

Findings alone(ReportedModel only, const StudyOpener& open, const CommandLine& command, RefitMethod& how,
               const Context& context) {
  Findings findings{open(only.name, only.model)};
  if (!why_no_evidence(only.name, only.model)) {
    how = method_for_terms(findings.study, command, findings.warnings, context);
    only.curve = scale_curve(findings.study, how, context);
  }
  findings.models.push_back(std::move(only));
  return findings;
}

// Those whose terms hold the coefficients that are furthest from 0 in sds, in the model's order.
std::vector<std::size_t> clearest_columns(const Encoding& encoding, std::span<const Estimate> coefficients) {
  std::vector<double> clarity(encoding.columns.size());
  for (const Estimate& estimate : coefficients) {
    for (const std::size_t v : encoding.terms[estimate.term].variables) {
      for (const std::size_t c : encoding.inputs_of(v))
        clarity[c] = std::fmax(clarity[c], std::abs(estimate.mean) / estimate.sd);
    }
  }
  // A curve is all that can be said of a column whose risk may turn.
  for (std::size_t c = 0; c < clarity.size(); ++c) clarity[c] += may_turn(encoding, c) ? 1e6 : 0;
  std::vector<std::size_t> columns = movable_columns(encoding);
  std::vector<std::size_t> chosen = columns;
  std::ranges::stable_sort(chosen, std::greater(), [&](std::size_t c) { return clarity[c]; });
  chosen.resize(std::min(chosen.size(), most_risk_curves));
  std::erase_if(columns, [&](std::size_t c) { return std::ranges::count(chosen, c) == 0; });
  return columns;
}

std::vector<std::array<std::size_t, 2>> clearest_pairs(const Encoding& encoding,
                                                       std::span<const Estimate> coefficients) {
  std::map<std::array<std::size_t, 2>, double> clarity;
  for (const Estimate& estimate : coefficients) {
    const std::vector<std::size_t>& variables = encoding.terms[estimate.term].variables;
    if (variables.size() != 2) continue;
    for (const std::size_t a : encoding.inputs_of(variables[0])) {
      for (const std::size_t b : encoding.inputs_of(variables[1]))
        clarity[{a, b}] = clarity[{b, a}] = std::fmax(clarity[{a, b}], std::abs(estimate.mean) / estimate.sd);
    }
  }
  std::vector<std::array<std::size_t, 2>> pairs = interacting_columns(encoding);
  std::ranges::stable_sort(pairs, std::greater(), [&](const auto& pair) { return clarity[pair]; });
  pairs.resize(std::min(pairs.size(), most_interaction_curves));
  return pairs;
}

bool has_few_values(const InputColumn& column) { return column.is_categorical() || column.spread.two_valued; }

// Of each level of a column, or of its only two numbers, in the rows where other columns have the `held` values.
std::vector<LevelCount> count_values(const Dataset& data, const OutcomeReader& outcomes, std::size_t c,
                                     std::span<const HeldColumn> held = {}) {
  const Encoding& encoding = data.encoding;
  const InputColumn& column = encoding.columns[c];
  const auto is_a_level = [&](const HeldColumn& each) { return has_few_values(encoding.column_of(each.variable)); };
  if (!has_few_values(column) || !std::ranges::all_of(held, is_a_level)) return {};
  if (column.is_categorical() && held.empty() && data.response.study.is_plain()) return data.level_counts[c];
  std::vector<LevelCount> counts(column.is_categorical() ? column.levels.size() : 2);
  std::vector<std::size_t> wanted{data.bindings[c].position};
  for (const HeldColumn& each : held)
    wanted.push_back(data.bindings[encoding.variables[each.variable].column].position);
  wanted = outcomes.columns_with(std::move(wanted));
  std::vector<double> scratch;
  RowValues events;
  RowValues trials;
  for (std::size_t b = 0; b < data.table.blocks.size(); ++b) {
    const TableBlock block = data.table.load(b, wanted, scratch);
    outcomes.read(block, events.data(), trials.data());
    for (std::size_t n = 0; n < block.rows; ++n) {
      const auto is_there = [&](const HeldColumn& each) {
        return value_in_row(data, encoding.variables[each.variable].column, block, n) == each.value;
      };
      const double value = value_in_row(data, c, block, n);
      if (std::isnan(value) || !std::ranges::all_of(held, is_there)) continue;
      LevelCount& count = counts.at(column.is_categorical()        ? static_cast<std::size_t>(value)
                                    : value == column.spread.least ? 0
                                                                   : 1);
      count = {count.trials + trials[n], count.events + events[n]};
    }
  }
  for (LevelCount& count : counts) count = {in_one_table(data, count.trials), in_one_table(data, count.events)};
  return counts;
}

void add_counts(Findings& findings) {
  const Dataset& data = findings.study.data;
  for (std::size_t c = 0; c < data.encoding.columns.size(); ++c)
    findings.counts.push_back(count_values(data, data.outcomes, c));
  const OutcomeReader real_cases(data.table, data.response.without_sampling_weights());
  findings.term_counts.resize(data.encoding.terms.size());
  for (const Contrast& contrast : findings.contrasts) {
    std::vector<LevelCount>& counts = findings.term_counts[contrast.term];
    if (contrast.changes.size() > 1 || !counts.empty()) continue;
    const std::size_t c = data.encoding.variables[contrast.changes.front().variable].column;
    counts = count_values(data, real_cases, c, contrast.held);
  }
}

void note_unused_labels(const Findings& findings, const Labels& labels, Notes& notes) {
  std::vector<InputColumn> columns = findings.study.model.encoding.columns;
  for (const ReportedModel& other : findings.models)
    std::ranges::copy(other.model.encoding.columns, std::back_inserter(columns));
  const Response& response = findings.study.model.response;
  columns.push_back({.name = response.target, .levels = risk_classes(response)});
  columns.back().levels.insert(columns.back().levels.end(), {response.positive, response.negative});
  labels.note_unused(columns, notes);
}

void estimate(Findings& findings, const Labels& labels, const RiskOptions& options, const Context& context) {
  const auto& [name, model, data] = findings.study;
  findings.coefficients = estimate_coefficients(model.encoding, model.posterior, options.level, context);
  findings.spreads = estimate_spreads(model, options.level);
  for (std::size_t t = 0; t < model.encoding.groups.size(); ++t)
    findings.levels.push_back(estimate_levels(model, t, options.level, context));
  findings.contrasts = estimate_term_contrasts(model.encoding, model.posterior, options.level, context);
  add_counts(findings);
  const std::vector<std::array<std::size_t, 2>> pairs = clearest_pairs(model.encoding, findings.coefficients);
  for (const std::array<std::size_t, 2>& columns : pairs) findings.pairs.push_back({columns});
  if (model.response.is_matched()) return;  // it has no risks
  std::vector<Move> moves;
  for (const std::size_t c : movable_columns(model.encoding)) {
    const InputColumn& column = model.encoding.columns[c];
    moves.push_back({c, column.is_categorical() || column.spread.two_valued ? std::nullopt : labels.step(column.name)});
  }
  findings.effects = average_effects(data, Subgroups(data), model.posterior, moves, {}, options, context);
  findings.risks = risk_curves(data, model.posterior, clearest_columns(model.encoding, findings.coefficients), pairs,
                               options, context);
}

void add_checks(Findings& findings, const Context& context) {
  const auto& [name, model, data] = findings.study;
  if (model.is_study()) return;
  if (model.training.has_forgotten() || model.posterior.groups) return;  // the latter gets its checks with its evidence
  context.report("checking", 0);
  const EncodedRows rows(data, model.encoding);
  if (model.is_average()) {
    const BinomialLikelihood& likelihood = *model.response.link;
    const Gaussian& moments = model.posterior.gaussian;
    FitChecks& checks = findings.checks.emplace();
    checks.left_out = left_out_from_draws(rows, likelihood, model.posterior.draws, context);
    checks.pairs =
        leave_pair_out(rows, moments, RowMarginals(rows, moments, context), laplace_cavities(likelihood), context);
    return;
  }
  const Prior prior = make_prior(model.prior, model.encoding, rows.layout());
  const Problem problem{rows, model.response.likelihood(), prior};
  const LinearMap quantities = checked_quantities(model.encoding, rows.layout());
  Fit fit = fit_model(problem, model.posterior.gaussian.mean, {.checks = CheckSettings{quantities}}, context);
  const Gaussian& laplace = fit.laplace.gaussian;
  if (!model.prior.is_flat()) diagnose(data, rows, laplace, findings.warnings, context);
  misfit::note_misfit(model, data, laplace, findings.warnings, context);
  findings.checks = std::move(fit.checks);
  findings.slice = worst_slice(problem, model.encoding, laplace, findings.checks->mean_shift, context);
  if (!model.training.is_updated()) return;
  const Vector drifts = quantities * (model.posterior.gaussian.mean - laplace.mean);
  findings.drift = drifts.cwiseQuotient(laplace.covariance->sds(quantities, context)).cwiseAbs().maxCoeff();
}

// Of the saved estimates, whatever method the evidence uses.
void warn_of_accuracy(Findings& findings) {
  const auto& [name, model, data] = findings.study;
  if (!findings.slice && !(model.posterior.groups && findings.checks)) return;
  const auto fault = accuracy_fault(model.relies_on_laplace() ? Method::laplace : model.method, *findings.checks);
  if (!fault) return;
  const Message remedy =
      with_method(retraining_command(model, name, data.table.files), remedy_for(model, model.method));
  // The new fit also mends the Bayes factors, whose own warning has the same opening.
  std::erase_if(findings.warnings, [&](const Message& warning) { return warning.text().starts_with(*fault); });
  findings.inaccuracy = {*fault, remedy,
                         message("{}. For accurate estimates and intervals, train on all the rows{} with {}.", *fault,
                                 model.prior.is_flat() ? " under the default prior" : "", remedy)};
}

void add_evidence(Findings& findings, const CommandLine& command, const RefitMethod& how, const Context& context) {
  const auto& [name, model, data] = findings.study;
  if (model.is_study()) findings.term_tests = test_terms_in_posterior(model, context);
  if (why_no_evidence(name, model)) return;
  findings.evidence = model_evidence(findings.study, command, findings.warnings, context, how);
  findings.checks = findings.evidence->summary.checks;
  if (model.encoding.is_bare()) return;
  std::size_t refits = findings.evidence->refitted ? findings.pairs.size() : 0;
  for (PairEvidence& pair : findings.pairs)
    pair.log_bf = joint_log_bf(findings.study, *findings.evidence, pair.columns, how, refits, context);
  std::vector<bool> kept(model.encoding.terms.size());
  kept.front() = true;
  SubModel bare = keep_terms(model.encoding, model.prior, kept);
  bare.prior.widening = 1;  // it has no scale to pay for
  const Fit fit = refit(data, bare.encoding, bare.prior, starting_point(data, Layout(bare.encoding)), how,
                        RefitChecks::none, context);
  findings.log_bayes_factor = findings.evidence->summary.log_evidence - fit.log_evidence;
}

void warn_of_data(const Model& model, const Totals& totals, Notes& warnings) {
  const auto dropped = static_cast<double>(totals.rows_with_missing);
  if (const double share = dropped / static_cast<double>(totals.rows_read - totals.rows_excluded); share > 0.05) {
    warnings.push_back(
        message("{:.0f}% of the rows were dropped ({}). If they differ from the rest, the results may be biased.",
                100 * share, with_commas(dropped)));
  }
  // Each class of a multinomial outcome has weights of its own, whereas grades share theirs.
  const std::vector<double> classes = model.training.class_trials();
  const bool is_ordered = model.response.is_ordered();
  const double rarer = classes.empty() ? std::min(totals.events, totals.trials - totals.events)
                       : is_ordered    ? totals.trials - std::ranges::max(classes)
                                       : std::ranges::min(classes);
  const auto size = static_cast<double>(Layout(model.encoding).shape.features() - (model.response.strata ? 0 : 1));
  // A proper prior keeps estimates sound with far fewer events than maximum likelihood needs.
  if (rarer < (model.prior.is_flat() ? 10 : 4) * size) {
    warnings.push_back(message("with only {} for {}, {}.",
                               classes.empty() ? counted(rarer, rarer == totals.events ? "event" : "non-event")
                                               : counted(rarer, "case") + (is_ordered ? " outside the commonest grade"
                                                                                      : " of the rarest outcome"),
                               counted(size, "coefficient"),
                               model.prior.is_flat() ? "maximum likelihood tends to overstate effects"
                                                     : "the prior has a large say in the results"));
  }
  if (totals.trials != std::floor(totals.trials))
    warnings.push_back(
        message("the weights are fractions, and are read as counts. A survey's need {}.", Option{"sampling-weights"}));
}

// A term is supported under one width of the prior and opposed under another, or strongly supported and not at all.
bool changes_conclusion(const TermEvidence::Factors& factors) {
  const auto [least, most] = std::minmax({factors.log_bf, factors.half, factors.twice});
  return (most >= std::log(3) && least < 0) || (most >= std::log(20) && least < std::log(3));
}

void warn_of_fit(Findings& findings) {
  const Model& model = findings.study.model;
  Notes& warnings = findings.warnings;

  std::vector<std::string> sensitive;
  for (const TermEvidence& term : findings.evidence ? findings.evidence->terms : std::span<TermEvidence>()) {
    if (term.factors && changes_conclusion(*term.factors) && !is_straight_part(model.encoding, term.term))
      sensitive.push_back(term.term);
  }
  if (!sensitive.empty()) {
    warnings.push_back(message(
        "whether the data support {} depends on the prior: halving or doubling its scale changes the conclusion.",
        quoted_list(sensitive)));
  }
  if (!findings.checks || model.encoding.terms.size() == 1) return;
  const Scores scores = findings.checks->scores();
  if (const auto slope = scores.calibration_slope;
      slope && std::abs(*slope - 1) > std::max(0.1, central_z(0.95) * scores.calibration_slope_se)) {
    warnings.push_back(message("predictions of rows left out are too {}: the calibration slope is {:.2f}, not 1.",
                               *slope < 1 ? "extreme" : "cautious", *slope));
  }
}

void warn_of_prior(Findings& findings) {
  const ReportedModel& best = findings.models.front();
  if (best.curve.factors.empty()) return;
  const auto peak = std::ranges::max_element(best.curve.log_evidence);
  if (const double gain = *peak - best.curve.at(1); gain > std::log(20)) {
    const Message remedy = findings.study.model.posterior.groups
                               ? message("you can set the priors of the weights and sds with {}", Option{"prior"})
                               : message("{} finds its scale", Option{"prior-scale", "learn"});
    findings.warnings.push_back(
        message("the data favour a {} prior than this one, by {:.1f} in log evidence; {}.",
                best.curve.factors[peak - best.curve.log_evidence.begin()] > 1 ? "wider" : "narrower", gain, remedy));
  }
  for (const double factor : {0.5, 2.0}) {
    for (std::size_t i = 1; i < findings.models.size(); ++i) {
      if (against_best(findings, i).at(factor) <= 0) continue;
      findings.warnings.push_back(message("the ranking depends on the prior: at {} the scale, {} passes {}.",
                                          factor < 1 ? "half" : "double", printable(findings.models[i].name),
                                          printable(best.name)));
      break;
    }
  }
}

}  // namespace

double ScaleCurve::at(double factor) const {
  return log_evidence.at(std::ranges::find(factors, factor) - factors.begin());
}

ScaleCurve against_best(const Findings& findings, std::size_t rank) {
  const ScaleCurve& own = findings.models[rank].curve;
  const ScaleCurve& best = findings.models.front().curve;
  const auto is_coarse = [](const ScaleCurve& curve) { return curve.factors == scale_factors(true); };
  const auto evidence = [&](const ScaleCurve& curve, std::size_t i, double factor) {
    return curve.factors.empty() ? findings.comparison->models[i].summary.log_evidence : curve.at(factor);
  };
  ScaleCurve differences{scale_factors(is_coarse(own) || is_coarse(best))};
  for (const double factor : differences.factors)
    differences.log_evidence.push_back(evidence(own, rank, factor) - evidence(best, 0, factor));
  return differences;
}

Findings gather_findings(std::vector<ReportedModel> models, const StudyOpener& open, const ReportOptions& options,
                         Notes& notes, const Context& context) {
  const CommandLine& command = options.command;
  RefitMethod how;
  Findings findings = models.size() == 1 ? alone(std::move(models.front()), open, command, how, context)
                                         : compare(std::move(models), open, command, how, context);
  findings.level = options.level;
  estimate(findings, options.labels, {options.level, *command.spec.whole("seed")}, context);
  add_checks(findings, context);
  add_evidence(findings, command, how, context);
  warn_of_accuracy(findings);
  warn_of_fit(findings);
  warn_of_prior(findings);
  warn_of_data(findings.study.model, count_cases(findings.study.data).totals, findings.warnings);
  std::set<std::string> seen;
  std::erase_if(findings.warnings, [&](const Message& warning) { return !seen.insert(warning.text()).second; });
  if (findings.inaccuracy) notes.push_back(findings.inaccuracy->warning);
  notes.insert(notes.end(), findings.warnings.begin(), findings.warnings.end());
  note_unused_labels(findings, options.labels, notes);
  return findings;
}

}  // namespace bayeslogit
