// The first screen: the warnings, the findings and the main figure; and then a verdict for each column.
#include <set>
#include <utility>
#include "bayeslogit/output/flags.hpp"
#include "bayeslogit/output/html/sections.hpp"
#include "bayeslogit/output/html/verdicts.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit::html {

namespace {

constexpr std::size_t most_findings = 4;
constexpr std::size_t most_finding_letters = 620;  // past these, a further finding would leave the first screen
constexpr std::size_t most_main_rows = 8;

// In pieces, so that flags can be set as code and are not broken after their dashes.
View warning_view(const std::string& text) {
  std::vector<View> pieces;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t flag = std::min(text.find(" --", at), text.size() - 1) + 1;
    const std::size_t end = std::min(text.find_first_not_of("-abcdefghijklmnopqrstuvwxyz", flag), text.size());
    pieces.push_back({{"words", text.substr(at, flag - at)}, {"flag", text.substr(flag, end - flag)}});
    at = end;
  }
  return {{"pieces", pieces}};
}

void add_warnings(const Draft& draft, View& view) {
  const Findings& findings = draft.findings;
  Notes notes = findings.warnings;
  if (findings.comparison)
    notes.insert(notes.end(), findings.comparison->conclusions.begin() + 2, findings.comparison->conclusions.end());
  std::vector<View> warnings;
  bool has_explained = false;
  for (std::string text : render(notes, as_flag)) {
    if (text.find(" prior") != std::string::npos && !std::exchange(has_explained, true))
      text += " (The prior is the size of effect that was expected before seeing the data.)";
    const auto opens = [&](const ReportedModel& model) { return text.starts_with(model.name + " "); };
    warnings.push_back(
        warning_view(draft.without_folders(std::ranges::any_of(findings.models, opens) ? text : capitalised(text))));
  }
  view.set("has_warnings", !warnings.empty()).set("warnings", warnings);
  if (!findings.inaccuracy) return;
  std::string remedy = draft.without_folders(findings.inaccuracy->remedy.render(as_flag));
  const bool is_whole = remedy.starts_with('`');
  if (is_whole) remedy = remedy.substr(1, remedy.size() - 2);
  view.set("inaccuracy", {{"fault", findings.inaccuracy->fault}, {"remedy", remedy}, {"is_whole", is_whole}});
}

View main_figure(Draft& draft, std::span<const ColumnFinding> ranked) {
  if (ranked.empty() || draft.findings.contrasts.empty()) return {};
  const ColumnFinding& first = ranked.front();
  // A curve or an interaction is harder to tell in words than an average is.
  for (const ColumnFinding& finding : ranked.first(std::min(ranked.size(), most_findings))) {
    if (finding.curve != nullptr && finding.verdict == first.verdict)
      return curve_figure(draft, "main", *finding.curve, finding.outcome);
  }
  std::vector<Effect> effects;
  for (const ColumnFinding& finding : ranked) {
    if (finding.effect != nullptr && effects.size() < most_main_rows) effects.push_back(*finding.effect);
  }
  if (effects.empty()) return odds_figure(draft, "main", most_main_rows).set("of_ratios", true);
  const std::vector<RiskCurve>& curves = draft.findings.risks.curves;
  if (ranked.size() == 1 && curves.size() == 1) return curve_figure(draft, "main", curves.front(), first.outcome);
  return effects_figure(draft, "main", effects).set("of_effects", true).set("main_cut", effects.size() < ranked.size());
}

void add_findings(Draft& draft, View& view) {
  std::vector<ColumnFinding> findings = find_for_columns(draft);
  if (findings.empty()) return;
  std::ranges::stable_sort(findings, {}, [](const ColumnFinding& each) { return std::pair{each.verdict, -each.size}; });
  ResultTable table({{"", "Column", Holds::heading}, {"", "Verdict", Holds::words}, {"", "Why", Holds::words}});
  std::vector<View> told;
  std::set<const RiskCurve*> curves;
  std::map<Verdict, std::vector<std::string>> others;
  std::size_t letters = 0;
  for (const ColumnFinding& finding : findings) {
    const std::string name = draft.column_name(finding.column);
    table.add({name, verdict_name(finding.verdict), finding.reason});
    const bool is_news = finding.curve == nullptr || !curves.contains(finding.curve);
    if (!is_news || told.size() == most_findings || letters > most_finding_letters ||
        (finding.verdict > Verdict::suggestive && !told.empty())) {
      others[finding.verdict].push_back(name);
      continue;
    }
    curves.insert(finding.curve);
    letters += finding.sentence.size();
    told.push_back({{"name", name},
                    {"verdict", verdict_name(finding.verdict)},
                    {"is_sure", finding.verdict < Verdict::suggestive},
                    {"sentence", finding.sentence},
                    {"anchor", finding.curve != nullptr ? curve_anchor(*finding.curve) : ""},
                    {"is_curve", finding.curve != nullptr && finding.curve->is_continuous}});
  }
  std::vector<View> rest;
  rest.reserve(others.size());
  for (const auto& [verdict, names] : others) rest.push_back(names_view(names).set("verdict", verdict_name(verdict)));
  const std::size_t columns = table.rows();
  view.set("has_findings", true)
      .set("findings", told)
      .set("rest", rest)
      .set("main", main_figure(draft, findings))
      .set("verdicts", draft.table("verdicts", table))
      .set("many_verdicts", total_if_cut(most_rows, columns))
      .set("weighed", !draft.findings.column_log_bfs.empty());
}

}  // namespace

View summary_view(Draft& draft) {
  const Findings& findings = draft.findings;
  View view;
  add_warnings(draft, view);
  if (const auto log_bf = findings.log_bayes_factor)
    view.set("times", bayes_factor(std::abs(*log_bf))).set("favoured", *log_bf > 0);
  if (findings.comparison) {
    const RankedModel& second = findings.comparison->models[1];
    view.set("contest", {{"rival", draft.without_folders(second.summary.name)},
                         {"lead", bayes_factor(-second.log_bf)},
                         {"is_close", -second.log_bf < std::log(3)},
                         {"ranking", ranking_sentence(draft)}});
  }
  add_findings(draft, view);
  return view;
}

}  // namespace bayeslogit::html
