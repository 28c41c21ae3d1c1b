#include "bayeslogit/output/html/verdicts.hpp"

#include <fmt/format.h>
#include "bayeslogit/analysis/effects/column_editor.hpp"
#include "bayeslogit/output/html/sections.hpp"
#include "bayeslogit/output/number_text.hpp"
#include "bayeslogit/output/results/odds_ratios.hpp"
#include "bayeslogit/output/results/shared.hpp"
#include "bayeslogit/support/base/text.hpp"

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
  return draft.risk_name(risk_classes(draft.model.response)[outcome]);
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

// The greatest Bayes factor among the terms that hold both columns.
std::optional<double> interaction_log_bf(const Draft& draft, const RiskCurve& curve) {
  std::optional<double> greatest;
  for (const TermEvidence& tested :
       draft.findings.evidence ? draft.findings.evidence->terms : std::span<const TermEvidence>()) {
    const auto term = std::ranges::find(draft.encoding.terms, tested.term, &Term::name);
    if (!tested.factors || term == draft.encoding.terms.end() || !uses_column(draft.encoding, *term, curve.column) ||
        !uses_column(draft.encoding, *term, *curve.partner))
      continue;
    greatest = std::max(greatest.value_or(-HUGE_VAL), tested.factors->log_bf);
  }
  return greatest;
}

Verdict interaction_verdict(const Draft& draft, const RiskCurve& curve) {
  return reconcile(excludes_zero(curve.modification.difference), interaction_log_bf(draft, curve));
}

std::string interaction_sentence(const Draft& draft, const RiskCurve& curve) {
  const auto [change, outcome, difference] = curve.modification;
  const std::string name = draft.column_name(curve.column);
  const std::string partner = draft.column_name(*curve.partner);
  const std::string noun = risk_noun(draft, outcome);
  const std::string to =
      draft.value_name(curve.column, curve.is_continuous ? curve.landmarks[1] : curve.values[change + 1]);
  const std::string from = draft.value_name(curve.column, curve.is_continuous ? curve.landmarks[0] : curve.values[0]);
  std::string text =
      fmt::format("The effect of {} {} by {}.", name,
                  interaction_verdict(draft, curve) == Verdict::suggestive ? "may differ" : "differs", partner);
  for (std::size_t p = 0; p < curve.partner_values.size(); ++p) {
    const RiskSeries& series = curve.series(outcome, p);
    text += fmt::format(" Where {} is {}, the {} ", partner, draft.value_name(*curve.partner, curve.partner_values[p]),
                        noun);
    if (may_turn(draft.encoding, curve.column)) {
      text += shape_phrase(draft, curve, series) + ".";
      continue;
    }
    text += fmt::format("is {} {}{}", points_phrase(series.changes[change]),
                        p == 0 ? fmt::format("when {} is {} rather than {} ", name, to, from) : "",
                        interval_phrase(draft, series.changes[change]));
    text += curve.is_continuous ? "."
                                : fmt::format(": {} against {}.", percent_text(series.risks[change + 1].mean),
                                              percent_text(series.risks[0].mean));
  }
  return text;
}

// Each of the following fills in the sentence where it can, and says whether an interval excludes no effect.

// Of an ordinal outcome, the highest grade is told.
bool is_told(const Draft& draft, std::size_t outcome) {
  return !outcome_words(draft.model.response).is_ordinal || outcome + 1 == risk_classes(draft.model.response).size();
}

bool tell_effect(const Draft& draft, ColumnFinding& finding) {
  const std::vector<std::string> outcomes = risk_classes(draft.model.response);
  double clearest = -1;
  bool excludes = false;
  for (const Effect& effect : draft.findings.effects.effects) {
    if (effect.column != finding.column) continue;
    const std::size_t outcome = std::ranges::find(outcomes, effect.where.outcome) - outcomes.begin();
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
  if (finding.effect != nullptr) finding.sentence = effect_sentence(draft, *finding.effect, finding.outcome);
  return excludes;
}

bool tell_shape(const Draft& draft, const RiskCurve& curve, ColumnFinding& finding) {
  for (std::size_t outcome = 0; outcome < curve.outcomes; ++outcome) {
    if (!is_told(draft, outcome) || curve.series(outcome).span.mean < finding.size) continue;
    finding.outcome = outcome;
    finding.size = curve.series(outcome).span.mean;
  }
  const RiskSeries& series = curve.series(finding.outcome);
  finding.curve = &curve;
  finding.sentence = fmt::format("As {} rises, the {} {}.", draft.column_name(curve.column),
                                 risk_noun(draft, finding.outcome), shape_phrase(draft, curve, series));
  return excludes_zero(series.span);
}

// For a column that has no average risks, as in matched sets.
bool tell_ratio(const Draft& draft, ColumnFinding& finding) {
  const std::string ratio = outcome_words(draft.model.response).ratio;
  bool excludes = false;
  double clearest = -1;
  for (const OddsRatio& row : typical_odds_ratios(draft.model, draft.findings.contrasts, draft.labels)) {
    const Estimate& estimate = row.contrast->estimate;
    if (!uses_column(draft.encoding, draft.encoding.terms[estimate.term], finding.column)) continue;
    excludes = excludes || estimate.lower > 0 || estimate.upper < 0;
    if (std::abs(estimate.mean) / estimate.sd <= clearest) continue;
    clearest = std::abs(estimate.mean) / estimate.sd;
    const auto text = [&](double x) {
      return ratio.empty() ? rounded_text(x * row.step) : typeset(ratio_text(x * row.step));
    };
    finding.sentence = fmt::format("The {} for {} ({}) is {} ({} interval {} to {}).",
                                   ratio.empty() ? "coefficient" : ratio, row.name, row.change_and_where(),
                                   text(estimate.mean), draft.level_text(), text(estimate.lower), text(estimate.upper));
  }
  return excludes;
}

// An interaction that the data support takes the place of the column's average.
bool tell_interactions(const Draft& draft, ColumnFinding& finding) {
  bool excludes = false;
  std::vector<std::string> unsure;
  std::vector<std::string> partners;
  for (const RiskCurve& curve : draft.findings.risks.interactions) {
    if (curve.column != finding.column && curve.partner != finding.column) continue;
    const std::string other = draft.column_name(curve.column == finding.column ? *curve.partner : curve.column);
    if (interaction_verdict(draft, curve) > Verdict::suggestive) {
      unsure.push_back(other);
      continue;
    }
    excludes = excludes || excludes_zero(curve.modification.difference);
    if (finding.curve != nullptr && finding.curve->partner) {
      partners.push_back(other);
      continue;
    }
    finding = {.column = finding.column,
               .sentence = interaction_sentence(draft, curve),
               .size = std::max(finding.size, curve.modification.difference.mean),
               .curve = &curve,
               .outcome = curve.modification.outcome};
  }
  if (!partners.empty())
    finding.sentence +=
        fmt::format(" The effect of {} may also differ by {}.", draft.column_name(finding.column), listed(partners));
  if (!unsure.empty())
    finding.sentence += fmt::format(" The data do not show that the effect of {} differs by {}.",
                                    draft.column_name(finding.column), listed(unsure));
  return excludes;
}

void judge(const Draft& draft, bool excludes, ColumnFinding& finding) {
  if (draft.model.is_average()) {
    double p = 0;
    for (std::size_t t = 1; t < draft.model.inclusion.size(); ++t)
      p = std::max(p,
                   uses_column(draft.encoding, draft.encoding.terms[t], finding.column) ? draft.model.inclusion[t] : 0);
    finding.verdict = reconcile(excludes, std::log(p) - std::log1p(-std::min(p, 1.0)));
    finding.reason = fmt::format("The probability that it belongs in the model is {}.", probability_text(p));
    return;
  }
  const auto found = draft.findings.column_log_bfs.find(finding.column);
  const std::optional<double> log_bf =
      found == draft.findings.column_log_bfs.end() ? std::nullopt : std::optional(found->second);
  finding.verdict = reconcile(excludes, log_bf);
  finding.reason = excludes ? "An interval excludes zero" : "The intervals include zero";
  if (!log_bf) {
    finding.reason += ".";
    return;
  }
  const bool agree = excludes == (*log_bf >= std::log(3));
  const std::string times = bayes_factor(std::abs(*log_bf));
  const std::string odds =
      std::abs(*log_bf) < 0.14
          ? "about as probable without it as with it"
          : fmt::format("{}{} times as probable {}", std::abs(*log_bf) < std::log(3) ? "only " : "", times,
                        *log_bf > 0 ? "with it as without it" : "without it as with it");
  finding.reason += fmt::format(", {} the data are {}.", agree ? "and" : "but", odds);
}

}  // namespace

std::string verdict_name(Verdict verdict) {
  constexpr std::array names{"Strong evidence", "Moderate evidence", "Clear",
                             "Suggestive",      "Unclear",           "Probably little or no effect"};
  return names[static_cast<std::size_t>(verdict)];
}

Verdict reconcile(bool excludes_none, std::optional<double> log_bf) {
  if (!log_bf) return excludes_none ? Verdict::clear : Verdict::unclear;
  if (*log_bf >= std::log(20)) return Verdict::strong;
  if (*log_bf >= std::log(3)) return Verdict::moderate;
  if (*log_bf > -std::log(3)) return excludes_none ? Verdict::suggestive : Verdict::unclear;
  return excludes_none ? Verdict::unclear : Verdict::little;
}

std::vector<ColumnFinding> find_for_columns(const Draft& draft) {
  std::vector<ColumnFinding> findings;
  for (const std::size_t column : movable_columns(draft.encoding)) {
    ColumnFinding finding{column};
    const bool turns = may_turn(draft.encoding, column);
    const RiskCurve* curve = turns ? curve_of(draft, column) : nullptr;
    bool excludes = curve != nullptr ? tell_shape(draft, *curve, finding) : !turns && tell_effect(draft, finding);
    if (finding.sentence.empty()) excludes = tell_ratio(draft, finding);
    if (finding.sentence.empty()) continue;
    excludes = tell_interactions(draft, finding) || excludes;
    judge(draft, excludes, finding);
    findings.push_back(std::move(finding));
  }
  return findings;
}

}  // namespace bayeslogit::html
