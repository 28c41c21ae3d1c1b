// The first screen: the warnings, the findings and the main figure; and then a verdict for each column.
#include <utility>

#include "bayeslogit/output/html/sections.hpp"
#include "bayeslogit/output/html/verdicts.hpp"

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

// A warning quotes the data's own names, which a command would need, so each gets its label before it. A command that
// the warning suggests stays as it is.
std::string with_labels(const Draft& draft, std::string text) {
  std::map<std::string, std::string> words;
  for (const Term& term : draft.encoding.terms) words[term.name] = draft.term_name(term.name);
  for (const InputColumn& column : draft.encoding.columns) words[column.name] = draft.labels.column(column.name);
  for (const auto& [name, label] : words) {
    const std::size_t at = label == name ? std::string::npos : text.find(quote(name));
    if (at < text.find('`')) text.replace(at, quote(name).size(), label + " (" + quote(name) + ")");
  }
  return text;
}

View warnings_view(const Draft& draft) {
  const Findings& findings = draft.findings;
  Notes notes = findings.warnings;
  if (findings.comparison)
    notes.insert(notes.end(), findings.comparison->conclusions.begin() + 2, findings.comparison->conclusions.end());
  std::vector<View> warnings;
  bool has_explained = false;
  for (std::string text : render(notes, as_flag)) {
    if (text.find(" prior") != std::string::npos && !std::exchange(has_explained, true))
      text += " (The prior is the size of effect that was expected before seeing the data.)";
    text = with_labels(draft, std::move(text));
    const auto opens = [&](const ReportedModel& model) { return text.starts_with(model.name + " "); };
    warnings.push_back(
        warning_view(draft.without_folders(std::ranges::any_of(findings.models, opens) ? text : capitalised(text))));
  }
  return warnings.empty() ? View() : View{{"list", warnings}};
}

View inaccuracy_view(const Draft& draft, const Inaccuracy& inaccuracy) {
  const std::string remedy = draft.without_folders(inaccuracy.remedy.render(as_flag));
  const bool is_whole = remedy.starts_with('`');
  return {{"fault", inaccuracy.fault},
          {"remedy", is_whole ? remedy.substr(1, remedy.size() - 2) : remedy},
          {"is_whole", is_whole}};
}

View main_figure(Draft& draft, std::vector<Finding> ranked) {
  std::erase_if(ranked, [](const Finding& finding) { return finding.sentences.empty(); });
  if (ranked.empty() || draft.findings.contrasts.empty()) return {};
  const Finding& first = ranked.front();
  // A curve or an interaction is harder to tell in words than an average is.
  for (const Finding& finding : std::span(ranked).first(std::min(ranked.size(), most_findings))) {
    if (finding.curve != nullptr && finding.weight == first.weight && !first.is_pooled)
      return curve_figure(draft, "main", *finding.curve, finding.outcome);
  }
  std::vector<Effect> effects;
  for (const Finding& finding : ranked) {
    if (finding.effect != nullptr && effects.size() < most_main_rows) effects.push_back(*finding.effect);
  }
  if (effects.empty() || first.is_pooled) return odds_figure(draft, "main", most_main_rows).set("of_ratios", true);
  const std::vector<RiskCurve>& curves = draft.findings.risks.curves;
  if (ranked.size() == 1 && curves.size() == 1) return curve_figure(draft, "main", curves.front(), first.outcome);
  const Forest forest = effect_forest(draft, effects, Scale::difference);
  return draft.figure("main", forest.title, forest)
      .set("of_effects", true)
      .set("main_cut", effects.size() < ranked.size());
}

View findings_view(Draft& draft) {
  std::vector<Finding> findings = list_findings(draft);
  if (findings.empty()) return {};
  std::ranges::stable_sort(findings, {}, [](const Finding& each) { return std::pair{each.weight, -each.size}; });
  ResultTable table({{"", "Column", Holds::heading}, {"", "Verdict", Holds::words}, {"", "Why", Holds::words}});
  std::vector<View> told;
  std::map<Weight, std::vector<std::string>> others;
  std::size_t letters = 0;
  for (const Finding& finding : findings) {
    table.add({finding.name, weight_name(finding.weight), finding.reason});
    if (finding.sentences.empty() || told.size() == most_findings || letters > most_finding_letters ||
        (finding.weight > Weight::suggestive && !told.empty())) {
      others[finding.weight].push_back(finding.name);
      continue;
    }
    letters += finding.sentences.front().size();
    told.push_back({{"name", finding.name},
                    {"verdict", weight_name(finding.weight)},
                    {"is_sure", finding.weight < Weight::suggestive},
                    {"sentences", finding.sentences},
                    {"anchor", finding.curve != nullptr ? curve_anchor(*finding.curve) : ""},
                    {"is_curve", finding.curve != nullptr && finding.curve->is_continuous}});
  }
  const auto rest = [](const auto& each) { return names_view(each.second).set("verdict", weight_name(each.first)); };
  return {{"findings", told},
          {"rest", mapped(others, rest)},
          {"main", main_figure(draft, findings)},
          {"verdicts", draft.table("verdicts", table)},
          {"any_little", contains(findings, Weight::little, &Finding::weight)}};
}

}  // namespace

View names_view(const std::vector<std::string>& names) {
  constexpr std::size_t most = 8;
  if (names.empty()) return {};
  const std::size_t shown = names.size() > most + 1 ? most : names.size();
  const auto item = [&](std::size_t i) {
    return View{{"name", names[i]}, {"before", i == 0 ? "" : i + 1 == names.size() ? " and " : ", "}};
  };
  return {{"names", mapped(indices(0, shown), item)}, {"others", shown < names.size() ? names.size() - shown : View()}};
}

View summary_view(Draft& draft) {
  const Findings& findings = draft.findings;
  const std::optional<double> log_bf = findings.log_bayes_factor;
  return {{"warnings", warnings_view(draft)},
          {"inaccuracy", findings.inaccuracy ? inaccuracy_view(draft, *findings.inaccuracy) : View()},
          {"times", log_bf ? std::abs(*log_bf) : View()},
          {"favoured", log_bf > 0},
          {"results", findings_view(draft)}};
}

}  // namespace bayeslogit::html
