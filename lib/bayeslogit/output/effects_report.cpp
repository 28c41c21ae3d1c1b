#include "bayeslogit/output/effects_report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "bayeslogit/support/base/text.hpp"

#include "bayeslogit/output/model_text.hpp"
#include "bayeslogit/output/name_width.hpp"
#include "bayeslogit/output/text_table.hpp"

namespace bayeslogit {
namespace {

constexpr std::size_t most_effects = 24;
constexpr std::size_t effects_of_long_table = 16;

}  // namespace

std::string move_text(const Effect& effect, std::size_t width) {
  if (effect.from.empty() && effect.step) return fmt::format("{:+.10g}", *effect.step);
  return shortened(effect.from, width) + " to " + shortened(effect.to, width);
}

std::array<std::string, 3> points_text(const Risk& change) {
  const double width = 100 * (change.upper - change.lower);
  const int decimals = width > 0 ? static_cast<int>(std::clamp(1 - std::floor(std::log10(width)), 1.0, 6.0)) : 1;
  const auto text = [&](double p) { return std::abs(p) < 1e-14 ? "0" : fmt::format("{:+.{}f}", 100 * p, decimals); };
  return {text(change.mean), text(change.lower), text(change.upper)};
}

namespace {

void add_headings(const Circumstances& where, const Model& model, std::size_t width, std::vector<std::string>& row) {
  for (const auto* settings : {&where.at, &where.by}) {
    for (const Setting& setting : *settings) row.push_back(shortened(setting.column, width));
  }
  if (!where.outcome.empty()) row.push_back(shortened(model.response.target, width));
}

void add_settings(const Circumstances& where, std::size_t width, std::vector<std::string>& row) {
  for (const auto* settings : {&where.at, &where.by}) {
    for (const Setting& setting : *settings) row.push_back(shortened(setting.value, width));
  }
  if (!where.outcome.empty()) row.push_back(shortened(where.outcome, width));
}

std::string effects_at_width(const Model& model, std::span<const Effect* const> effects, const AnswerStyle& style,
                             std::size_t width) {
  constexpr std::array scales{"points", "risk ratio", "odds ratio"};
  const bool is_ratio = style.scale != Scale::difference;
  TextRows cells{{"column", "change"}};
  add_headings(effects.front()->where, model, width, cells.front());
  const std::size_t labels = cells.front().size();
  cells.front().insert(cells.front().end(),
                       {scales[static_cast<std::size_t>(style.scale)], fmt::format("{:g}% credible", 100 * style.level),
                        is_ratio ? "P(> 1)" : "P(> 0)"});
  if (style.above) cells.front().push_back(fmt::format("P(> {:g})", is_ratio ? *style.above : 100 * *style.above));
  const Effect* last = nullptr;
  for (const Effect* effect : effects) {
    const Risk& change = effect->change;
    const auto [centre, lower, upper] =
        is_ratio ? std::array{ratio_text(std::log(change.median)), ratio_text(std::log(change.lower)),
                              ratio_text(std::log(change.upper))}
                 : points_text(change);
    const bool same_column = last != nullptr && last->column == effect->column;
    const bool same_move = same_column && labels > 2 && move_text(*last, 1'000) == move_text(*effect, 1'000);
    std::vector<std::string>& row = cells.emplace_back();
    row = {same_column ? "" : shortened(model.encoding.columns[effect->column].name, std::max<std::size_t>(width, 28)),
           same_move ? "" : move_text(*effect, width)};
    add_settings(effect->where, width, row);
    row.insert(row.end(), {centre, fmt::format("{} to {}", lower, upper), probability_text(change.p_positive)});
    if (change.p_above) row.push_back(probability_text(*change.p_above));
    last = effect;
  }
  align_intervals(cells, labels + 1);
  return lay_out(cells, std::string(labels, 'l') + (style.above ? "rlrr" : "rlr"));
}

std::string effects_table(const Model& model, std::span<const Effect* const> effects, const AnswerStyle& style) {
  return with_widest_names([&](std::size_t width) { return effects_at_width(model, effects, style, width); });
}

std::string risks_at_width(const Model& model, const AverageRisks& risks, const AnswerStyle& style, std::size_t width) {
  TextRows cells(1);
  add_headings(risks.risks.front().where, model, width, cells.front());
  const std::size_t labels = cells.front().size();
  cells.front().insert(cells.front().end(), {"rows", "risk", fmt::format("{:g}% credible", 100 * style.level)});
  if (style.above) cells.front().push_back(fmt::format("P(> {:g}%)", 100 * *style.above));
  for (const auto& [own, rows, risk] : risks.risks) {
    std::array<std::string, 3> texts = points_text(risk);
    for (std::string& text : texts) text = text.substr(text.starts_with('+') ? 1 : 0) + "%";
    std::vector<std::string>& row = cells.emplace_back();
    add_settings(own, width, row);
    row.insert(row.end(), {with_commas(static_cast<double>(rows)), texts[0], texts[1] + " to " + texts[2]});
    if (risk.p_above) row.push_back(probability_text(*risk.p_above));
  }
  align_intervals(cells, labels + 2);
  return lay_out(cells, std::string(labels, 'l') + (style.above ? "rrlr" : "rrl"));
}

std::vector<const Effect*> pointers_to(const std::vector<Effect>& effects) {
  std::vector<const Effect*> pointers(effects.size());
  std::ranges::transform(effects, pointers.begin(), [](const Effect& effect) { return &effect; });
  return pointers;
}

// "averaged over the training rows of its subgroup, with ..."
std::string averaging_text(const Model& model, const Circumstances& where, const AnswerStyle& style,
                           std::span<const Effect> moved) {
  std::string text =
      style.over ? "averaged over the rows of " + printable(*style.over) : "averaged over the training rows";
  if (!where.by.empty()) text += " in its subgroup";
  if (style.weights) text += ", weighted by " + printable(*style.weights) + ",";
  std::vector<std::string> set;
  set.reserve(where.at.size());
  for (const Setting& setting : where.at) set.push_back(printable(setting.column));
  if (!set.empty()) text += " with " + listed(set) + " set as shown and their other columns as they are";
  if (set.empty() && !moved.empty()) text += " with their other columns as they are";
  if (text.back() == ',') text.pop_back();
  if (model.encoding.groups.empty()) return text + ".";
  if (style.population) return text + ". Each row is taken to be in a new group.";
  const auto names_groups = [&](const std::string& name) {
    return std::ranges::any_of(model.encoding.columns,
                               [&](const InputColumn& column) { return column.is_grouping && column.name == name; });
  };
  const bool regroups = std::ranges::any_of(where.at, names_groups, &Setting::column) ||
                        std::ranges::any_of(moved, [&](const Effect& effect) {
                          return names_groups(model.encoding.columns[effect.column].name);
                        });
  return text +
         (regroups ? ". Each row is in the group that its changed columns name." : ". Each row keeps its own group.");
}

}  // namespace

std::string effects_summary(const Model& model, const Effects& effects, const AnswerStyle& style) {
  std::string text = outcome_line(model) + prior_line(model) + "\n";
  if (effects.effects.empty()) return text + "  No predictors, so no effects.\n";
  const Circumstances& where = effects.effects.front().where;
  std::vector<const Effect*> shown = pointers_to(effects.effects);
  const bool is_plain =
      where.at.empty() && where.by.empty() && where.outcome.empty() && style.scale == Scale::difference;
  if (shown.size() > most_effects && is_plain && !style.all) {
    std::ranges::stable_sort(shown, std::greater(), [](const Effect* effect) { return std::abs(effect->change.mean); });
    shown.resize(effects_of_long_table);
    std::ranges::sort(shown);
  }
  text += effects_table(model, shown, style);
  if (shown.size() < effects.effects.size()) {
    text += fmt::format("  These are the {} largest of {}; --all shows every one.\n", shown.size(),
                        with_commas(effects.effects.size()));
  }
  constexpr std::array meanings{"Each is the change in probability, in percentage points, ",
                                "Each is the median ratio of two probabilities, after the change and before it, ",
                                "Each is the median odds ratio of two probabilities, after the change and before it, "};
  text += "\n" + wrapped(meanings[static_cast<std::size_t>(style.scale)] +
                         averaging_text(model, where, style, effects.effects));
  if (effects.differences.empty()) return text;
  std::vector<std::string> first;
  for (const auto& [column, value] : effects.first_subgroup)
    first.push_back(printable(column) + " = " + printable(value));
  text += "\n" +
          wrapped(fmt::format("Each subgroup's effect, {} the effect where {}:",
                              style.scale == Scale::difference ? "less" : "divided by", listed(first))) +
          "\n" + effects_table(model, pointers_to(effects.differences), style);
  for (const std::string& caution : effects.cautions) text += "\n" + wrapped("Caution: " + caution);
  return text;
}

std::string risks_summary(const Model& model, const AverageRisks& risks, const AnswerStyle& style) {
  const Circumstances& where = risks.risks.front().where;
  const auto table = [&](std::size_t width) { return risks_at_width(model, risks, style, width); };
  return outcome_line(model) + prior_line(model) + "\n" + with_widest_names(table) + "\n" +
         wrapped(fmt::format("Each risk is the probability of {}, {}",
                             where.outcome.empty() ? "the event" : "that outcome",
                             averaging_text(model, where, style, {})));
}

}  // namespace bayeslogit
