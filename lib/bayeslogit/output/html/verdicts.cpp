#include "bayeslogit/output/html/verdicts.hpp"

#include <fmt/format.h>

#include "bayeslogit/analysis/effects/column_editor.hpp"
#include "bayeslogit/analysis/report/new_groups.hpp"
#include "bayeslogit/inference/likelihood/binomial.hpp"

namespace bayeslogit::html {

namespace {

bool excludes_zero(const Risk& change) { return change.lower > 1e-14 || change.upper < -1e-14; }

// "4.1 percentage points lower"
std::string points_phrase(const Risk& change) {
  std::string points = points_text(change.mean, change.lower, change.upper)[0];
  if (points != "0") points.erase(0, 1);
  return fmt::format("{} percentage points {}", points, change.mean < 0 ? "lower" : "higher");
}

// "(95% interval 0.3 to 7.9)", for a change that points_phrase has told.
std::string interval_phrase(const Draft& draft, const Risk& change) {
  std::array<std::string, 3> texts = points_text(change.mean, change.lower, change.upper);
  for (std::string& text : texts) text.erase(0, text == "0" ? 0 : 1);
  if (change.lower < -1e-14 && change.upper > 1e-14)
    return fmt::format("({} interval {} lower to {} higher)", draft.level_text(), texts[1], texts[2]);
  return fmt::format("({} interval {} to {})", draft.level_text(), texts[change.mean < 0 ? 2 : 1],
                     texts[change.mean < 0 ? 1 : 2]);
}

std::string risk_noun(const Draft& draft, std::size_t outcome) {
  const Response& response = draft.model.response;
  return response.has_classes() ? draft.probability_name(risk_classes(response)[outcome]) : "probability";
}

const RiskCurve* curve_of(const Draft& draft, std::size_t column) {
  const auto found = std::ranges::find(draft.findings.risks.curves, column, &RiskCurve::column);
  return found == draft.findings.risks.curves.end() ? nullptr : &*found;
}

std::string effect_sentence(const Draft& draft, const Effect& effect, std::size_t outcome) {
  const InputColumn& column = draft.encoding.columns[effect.column];
  const std::string name = draft.column_name(effect.column);
  const std::string opening =
      fmt::format("The {} is {} when {} is", risk_noun(draft, outcome), points_phrase(effect.change), name);
  const std::string interval = interval_phrase(draft, effect.change);
  if (effect.from.empty() && effect.step)
    return fmt::format("{} greater by {} {}.", opening,
                       draft.labels.amount(column.name, rounded_text(*effect.step, 10)), interval);
  std::string text = fmt::format("{} {} rather than {} {}", opening, draft.labels.value(column.name, effect.to),
                                 draft.labels.value(column.name, effect.from), interval);
  const RiskCurve* curve = curve_of(draft, effect.column);
  for (std::size_t i = 0; curve != nullptr && i < curve->values.size(); ++i) {
    const std::vector<Risk>& risks = curve->series(outcome).risks;
    if (value_text(column, curve->values[i]) == effect.to)
      text += fmt::format(": {} against {}", percent_text(risks[i].mean), percent_text(risks.front().mean));
  }
  return text + (column.levels.size() > 2
                     ? fmt::format(". Of its {} levels, that one differs most clearly from the reference.",
                                   with_commas(column.levels.size()))
                     : ".");
}

// "is U-shaped: it is lowest near 25 (12%), ..."
std::string shape_phrase(const Draft& draft, const RiskCurve& curve, const RiskSeries& series) {
  const std::size_t last = curve.values.size() - 1;
  const auto place = [&](std::size_t i) {
    const double value = round_value(draft.encoding.columns[curve.column].spread, curve.values[i]);
    return fmt::format("near {} ({})", draft.value_name(curve.column, value), percent_text(series.risks[i].mean));
  };
  if (series.dips && !series.peaks)
    return fmt::format("is U-shaped: it is lowest {}, and higher {} and {}", place(series.lowest), place(0),
                       place(last));
  if (series.peaks && !series.dips)
    return fmt::format("rises and then falls: it is highest {}, and lower {} and {}", place(series.highest), place(0),
                       place(last));
  const std::string ends = fmt::format("lowest {} and highest {}", place(series.lowest), place(series.highest));
  if (series.dips) return "turns more than once: it is " + ends;
  if (!excludes_zero(series.span)) return "shows no clear shape: it is " + ends + ", but may be flat";
  return fmt::format("{}: it is {}", series.lowest < series.highest ? "mostly rises" : "mostly falls", ends);
}

// "is 25% (95% interval 19% to 32%) where x is 0, and ...". Of many bins, it tells the lowest and the highest.
std::string bins_phrase(const Draft& draft, const RiskCurve& curve, const RiskSeries& series) {
  constexpr std::size_t most_bins = 6;
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < curve.values.size(); ++i) {
    if (curve.values.size() > most_bins && i != series.lowest && i != series.highest) continue;
    const Risk& risk = series.risks[i];
    parts.push_back(fmt::format("{} ({}{} to {}) where {} is {}", percent_text(risk.mean),
                                parts.empty() ? draft.level_text() + " interval " : "", percent_text(risk.lower),
                                percent_text(risk.upper), parts.empty() ? draft.column_name(curve.column) : "it",
                                draft.curve_value_name(curve, i)));
  }
  return "is " + listed(parts) +
         (parts.size() < curve.values.size()
              ? fmt::format(", which are the extremes of its {} bins", curve.values.size())
              : "");
}

// The effect of the curve's column at each value of its partner.
std::string interaction_sentence(const Draft& draft, const RiskCurve& curve, bool is_sure) {
  const auto [change, outcome, difference] = curve.modification;
  const std::string name = draft.column_name(curve.column);
  const std::string partner = draft.column_name(*curve.partner);
  const auto end_name = [&](std::size_t landmark, std::size_t index) {
    return curve.is_continuous ? draft.value_name(curve.column, curve.landmarks[landmark])
                               : draft.curve_value_name(curve, index);
  };
  const std::string move = fmt::format("when {} is {} rather than {} ", name, end_name(1, change + 1), end_name(0, 0));
  std::string text = fmt::format("The effect of {} {} by {}.", name, is_sure ? "differs" : "may differ", partner);
  for (std::size_t p = 0; p < curve.partner_values.size(); ++p) {
    const RiskSeries& series = curve.series(outcome, p);
    text += fmt::format(" Where {} is {}, {} ", partner, draft.curve_value_name(curve, p, true),
                        p == 0 ? "the " + risk_noun(draft, outcome) : "it");
    if (curve.is_continuous && may_turn(draft.encoding, curve.column)) {
      text += shape_phrase(draft, curve, series) + ".";
      continue;
    }
    text += fmt::format("is {} {}{}", points_phrase(series.changes[change]), p == 0 ? move : "",
                        interval_phrase(draft, series.changes[change]));
    text += curve.is_continuous ? "."
                                : fmt::format(": {} against {}.", percent_text(series.risks[change + 1].mean),
                                              percent_text(series.risks[0].mean));
  }
  if (curve.is_continuous || curve.values.size() == 2) return text;
  return text + fmt::format(" Of the values of {}, the effect of {} differs most.", name, end_name(1, change + 1));
}

// Of an ordinal outcome, the highest grade is told.
bool is_told(const Draft& draft, std::size_t outcome) {
  return !draft.model.response.is_ordered() || outcome + 1 == risk_classes(draft.model.response).size();
}

// This and tell_shape fill in the sentence where they can, and say whether an interval excludes no effect.
bool tell_effect(const Draft& draft, std::size_t column, Finding& finding) {
  const std::vector<std::string> outcomes = risk_classes(draft.model.response);
  double clearest = -1;
  bool excludes = false;
  for (const Effect& effect : draft.findings.effects.effects) {
    if (effect.column != column) continue;
    const std::size_t outcome = index_of(outcomes, effect.where.outcome);
    if (!is_told(draft, outcome)) continue;
    excludes = excludes || excludes_zero(effect.change);
    const double clarity = std::fmax(std::abs(effect.change.mean) / (effect.change.upper - effect.change.lower), 0) +
                           (excludes_zero(effect.change) ? 1e6 : 0);
    if (clarity <= clearest) continue;
    clearest = clarity;
    finding.effect = &effect;
    finding.outcome = outcome;
    finding.size = std::abs(effect.change.mean);
  }
  if (finding.effect != nullptr) finding.sentences = {effect_sentence(draft, *finding.effect, finding.outcome)};
  return excludes;
}

bool tell_shape(const Draft& draft, const RiskCurve& curve, Finding& finding) {
  for (std::size_t outcome = 0; outcome < curve.outcomes; ++outcome) {
    if (!is_told(draft, outcome) || curve.series(outcome).span.mean < finding.size) continue;
    finding.outcome = outcome;
    finding.size = curve.series(outcome).span.mean;
  }
  const RiskSeries& series = curve.series(finding.outcome);
  finding.curve = &curve;
  const std::string noun = risk_noun(draft, finding.outcome);
  finding.sentences = {curve.is_continuous ? fmt::format("As {} rises, the {} {}.", draft.column_name(curve.column),
                                                         noun, shape_phrase(draft, curve, series))
                                           : fmt::format("The {} {}.", noun, bins_phrase(draft, curve, series))};
  return excludes_zero(series.span);
}

// The odds ratios of the terms that hold all of some columns.
std::vector<OddsRatio> ratios_of(const Draft& draft, std::span<const std::size_t> columns) {
  std::vector<OddsRatio> own;
  std::ranges::copy_if(draft.ratios, std::back_inserter(own), [&](const OddsRatio& ratio) {
    return uses_columns(draft.encoding, draft.encoding.terms[ratio.contrast->term], columns);
  });
  return own;
}

bool any_excludes_zero(std::span<const OddsRatio> ratios) {
  return std::ranges::any_of(ratios, [](const OddsRatio& ratio) { return ratio.lower() > 0 || ratio.upper() < 0; });
}

// Whether the interval lies within 0.8 to 1.25, the usual margin of equivalence, in every group. A number's step is the
// usual one, since a small one from the labels would make any effect look small.
bool is_small(const Draft& draft, const Contrast& contrast) {
  const double margin = std::log(1.25) * draft.model.response.link->prior_factor();
  const auto range = range_in_new_group(draft.model, contrast, draft.level);
  const double reach =
      range ? std::max(-range->lower, range->upper) : std::max(-contrast.estimate.lower, contrast.estimate.upper);
  return reach * typical_odds_ratios(draft.model, {&contrast, 1}, {}).front().step < margin;
}

// For columns whose effect differs between groups, or that have no average risks, as in matched sets. It tells the
// clearest ratio, among those with no further column if there are any.
void tell_ratio(const Draft& draft, std::span<const OddsRatio> ratios, std::size_t columns, Finding& finding) {
  if (ratios.empty()) return;
  const OddsRatio& row = *std::ranges::max_element(ratios, {}, [&](const OddsRatio& each) {
    return std::pair(each.contrast->changes.size() <= columns, each.clarity());
  });
  const std::optional<NewGroupRange> range = range_in_new_group(draft.model, *row.contrast, draft.level);
  if (!range && !finding.sentences.empty()) return;
  const std::string ratio = row.contrast->changes.size() > 1 ? "ratio of " + draft.ratio_name + "s" : draft.ratio_name;
  finding.sentences = {fmt::format("The {}{} for {} ({}) is {} ({} interval {} to {}).", range ? "pooled " : "",
                                   draft.ratio_name.empty() ? "coefficient" : ratio, row.name, row.change_and_where(),
                                   draft.effect_text(row.mean()), draft.level_text(), draft.effect_text(row.lower()),
                                   draft.effect_text(row.upper()))};
  finding.is_pooled = range.has_value();
  if (!range) return;
  finding.sentences.front() +=
      fmt::format(" Each {0} has its own, and that of a new {0} would lie between {1} and {2}, with probability {3}.",
                  draft.group_names(range->groups), draft.effect_text(range->lower * row.step),
                  draft.effect_text(range->upper * row.step), draft.level_text());
}

// `excludes`: an interval excludes no effect. Without a Bayes factor, that alone decides.
Weight reconcile(bool excludes, std::optional<double> log_bf) {
  if (!log_bf) return excludes ? Weight::clear : Weight::unclear;
  if (*log_bf >= std::log(20)) return Weight::strong;
  if (*log_bf >= std::log(3)) return Weight::moderate;
  if (*log_bf > -std::log(3)) return excludes ? Weight::suggestive : Weight::unclear;
  return excludes ? Weight::unclear : Weight::little;
}

std::string weighing_text(bool excludes, std::optional<double> log_bf) {
  const std::string intervals = excludes ? "An interval excludes zero" : "The intervals include zero";
  if (!log_bf) return intervals + ".";
  const std::string odds =
      std::abs(*log_bf) < 0.14
          ? "about as probable without it as with it"
          : fmt::format("{}{} times as probable {}", std::abs(*log_bf) < std::log(3) ? "only " : "",
                        typeset(factor_text(std::abs(*log_bf))),
                        *log_bf > 0 ? "with it as without it" : "without it as with it");
  return fmt::format("{}, {} the data are {}.", intervals, excludes == (*log_bf >= std::log(3)) ? "and" : "but", odds);
}

void judge(const Draft& draft, std::span<const std::size_t> columns, bool excludes, std::optional<double> log_bf,
           Finding& finding) {
  finding.reason = weighing_text(excludes, log_bf);
  if (draft.model.is_average()) {
    double p = 0;
    for (std::size_t t = 1; t < draft.model.inclusion.size(); ++t)
      p = std::max(p, uses_columns(draft.encoding, draft.encoding.terms[t], columns) ? draft.model.inclusion[t] : 0);
    log_bf = std::log(p) - std::log1p(-std::min(p, 1.0));
    finding.reason = fmt::format("The probability that it belongs in the model is {}.", probability_text(p));
  }
  if (finding.is_pooled) finding.reason += " That is for the pooled effect.";
  finding.weight = reconcile(excludes, log_bf);
  if (finding.weight != Weight::little) return;
  const std::vector<OddsRatio> ratios = ratios_of(draft, columns);
  if (!ratios.empty() &&
      std::ranges::all_of(ratios, [&](const OddsRatio& each) { return is_small(draft, *each.contrast); }))
    return;
  finding.weight = Weight::unclear;
  finding.reason += " An effect that matters is not ruled out.";
}

// It is told in both directions, since only the reader knows which of the two columns is the treatment.
Finding interaction_finding(const Draft& draft, const PairEvidence& pair) {
  const std::vector<OddsRatio> ratios = ratios_of(draft, pair.columns);
  const auto [a, b] = pair.columns;
  Finding finding{draft.column_name(a) + " × " + draft.column_name(b)};
  judge(draft, pair.columns, any_excludes_zero(ratios), pair.log_bf, finding);
  if (finding.weight > Weight::suggestive) return finding;
  for (const auto* curves : {&draft.findings.risks.interactions, &draft.findings.risks.mirrored}) {
    for (const RiskCurve& curve : *curves) {
      if (std::minmax(curve.column, *curve.partner) != std::minmax(pair.columns[0], pair.columns[1])) continue;
      finding.sentences.push_back(interaction_sentence(draft, curve, finding.weight < Weight::suggestive));
      if (curve.is_mirrored) continue;
      finding.curve = &curve;
      finding.outcome = curve.modification.outcome;
      finding.size = curve.modification.difference.mean;
    }
  }
  tell_ratio(draft, ratios, 2, finding);
  return finding;
}

std::optional<double> column_log_bf(const Findings& findings, std::size_t column) {
  if (!findings.evidence) return std::nullopt;
  const auto found = std::ranges::find(findings.evidence->columns, column, &ColumnEvidence::column);
  return found == findings.evidence->columns.end() ? std::nullopt : found->log_bf;
}

}  // namespace

std::string weight_name(Weight weight) {
  constexpr std::array names{"Strong evidence", "Moderate evidence", "Clear",
                             "Suggestive",      "Unclear",           "Probably little or no effect"};
  return names[static_cast<std::size_t>(weight)];
}

std::vector<Finding> list_findings(const Draft& draft) {
  const std::vector<PairEvidence>& pairs = draft.findings.pairs;
  std::vector<Finding> interactions =
      mapped(pairs, [&](const PairEvidence& pair) { return interaction_finding(draft, pair); });
  std::vector<Finding> findings;
  for (const std::size_t column : movable_columns(draft.encoding)) {
    Finding finding{draft.column_name(column)};
    const std::vector<OddsRatio> ratios = ratios_of(draft, {&column, 1});
    const bool turns = may_turn(draft.encoding, column);
    const RiskCurve* curve = turns ? curve_of(draft, column) : nullptr;
    bool excludes =
        curve != nullptr ? tell_shape(draft, *curve, finding) : !turns && tell_effect(draft, column, finding);
    const bool has_risks = !finding.sentences.empty();
    tell_ratio(draft, ratios, 1, finding);
    if (finding.sentences.empty()) continue;
    if (!has_risks || finding.is_pooled) excludes = any_excludes_zero(ratios);
    // An interaction that the data support takes the place of the column's average.
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      if (!contains(pairs[i].columns, column) || interactions[i].weight >= Weight::suggestive) continue;
      excludes = excludes || any_excludes_zero(ratios);
      interactions[i].size = std::max(interactions[i].size, finding.size);
      if (interactions[i].curve != nullptr && !finding.is_pooled) finding.sentences.clear();
    }
    judge(draft, {&column, 1}, excludes, column_log_bf(draft.findings, column), finding);
    findings.push_back(std::move(finding));
  }
  append(findings, interactions);
  return findings;
}

}  // namespace bayeslogit::html
