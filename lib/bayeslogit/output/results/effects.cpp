#include "bayeslogit/output/results/shared.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "bayeslogit/support/base/text.hpp"

#include "bayeslogit/analysis/effects/question.hpp"
#include "bayeslogit/output/number_text.hpp"
#include "bayeslogit/output/render.hpp"
#include "bayeslogit/output/results/model_text.hpp"

namespace bayeslogit {
namespace {

constexpr std::size_t most_effects = 24;
constexpr std::size_t effects_of_long_table = 16;

std::vector<Setting> settings_of(const Circumstances& where) {
  std::vector<Setting> settings = where.at;
  settings.insert(settings.end(), where.by.begin(), where.by.end());
  return settings;
}

// "sex=F, age=40"
std::string settings_text(const Circumstances& where) {
  std::vector<std::string> texts;
  for (const auto& [column, value] : settings_of(where)) texts.push_back(fmt::format("{}={}", column, value));
  return joined(texts, ", ");
}

std::string class_prefix(const Circumstances& where) { return where.outcome.empty() ? "" : where.outcome + "~"; }

// A setting's key is its column's name, unless the table has a use for that name.
void add_setting_fields(const Model& model, const Circumstances& where, std::vector<ResultField>& fields) {
  constexpr std::array<std::string_view, 15> taken{"name",  "column",     "step",    "from",   "to",
                                                   "class", "against",    "rows",    "mean",   "lower",
                                                   "upper", "p_positive", "p_above", "median", "observed"};
  for (const auto& [column, value] : settings_of(where))
    fields.emplace_back(std::ranges::count(taken, column) > 0 ? "column:" + column : column, column, Holds::name);
  if (!where.outcome.empty()) fields.emplace_back("class", model.response.target, Holds::name);
}

void add_settings(const Circumstances& where, std::vector<ResultValue>& row) {
  for (const Setting& setting : settings_of(where)) row.emplace_back(setting.value);
  if (!where.outcome.empty()) row.emplace_back(where.outcome);
}

// The `differences` follow the `effects`. Each is against the subgroup with the values `against`.
ResultTable effect_table(const Model& model, const RiskRequest& question, std::span<const Effect> effects,
                         std::span<const Effect> differences, const std::string& against, std::size_t width = 64) {
  constexpr std::array scales{"points", "risk ratio", "odds ratio"};
  const bool is_ratio = question.scale != Scale::difference;
  std::vector<Effect> all(effects.begin(), effects.end());
  all.insert(all.end(), differences.begin(), differences.end());
  std::vector<ResultField> fields{{"name", Holds::name},
                                  {"column", "column", Holds::heading},
                                  {"step"},
                                  {"from", Holds::name},
                                  {"to", Holds::name},
                                  {"", "change", Holds::words},
                                  {"against", Holds::name}};
  if (!all.empty()) add_setting_fields(model, all.front().where, fields);
  fields.insert(fields.end(), {{"mean"},
                               {"", scales[static_cast<std::size_t>(question.scale)]},
                               {"lower", interval_title(question.options.level, "credible")},
                               {"upper", Holds::upper},
                               {"p_positive", is_ratio ? "P(> 1)" : "P(> 0)", probability_text},
                               {"p_above", fmt::format("P(> {:g})", (is_ratio ? 1 : 100) * question.above.value_or(0)),
                                probability_text},
                               {"median"}});
  ResultTable table(std::move(fields));
  for (std::size_t i = 0; i < all.size(); ++i) {
    const Effect& effect = all[i];
    const Risk& change = effect.change;
    const bool is_difference = i >= effects.size();
    const bool has_ends = !effect.from.empty() || !effect.step;
    const bool repeats =
        i > 0 && all[i - 1].column == effect.column && move_text(all[i - 1], 1'000) == move_text(effect, 1'000);
    const std::string settings = settings_text(effect.where);
    std::vector<ResultValue> row{
        fmt::format("{}{}{}{}", class_prefix(effect.where), effect.name, settings.empty() ? "" : " | " + settings,
                    is_difference ? " vs " + against : ""),
        model.encoding.columns[effect.column].name,
        effect.step,
        value_if(has_ends, effect.from),
        value_if(has_ends, effect.to),
        repeats ? "" : move_text(effect, width),
        value_if(is_difference, against)};
    add_settings(effect.where, row);
    const auto [centre, lower, upper] = effect_texts(change, question.scale);
    row.insert(row.end(), {change.mean, centre, shown_as(change.lower, lower), shown_as(change.upper, upper),
                           change.p_positive, change.p_above, change.median});
    table.add(std::move(row));
  }
  if (differences.empty()) table.drop("against");
  if (!question.above) table.drop("p_above");
  return table;
}

std::array<std::string, 3> percent_texts(const Risk& risk) {
  std::array<std::string, 3> texts = points_text(risk.mean, risk.lower, risk.upper);
  for (std::string& text : texts) text = text.substr(text.starts_with('+') ? 1 : 0) + "%";
  return texts;
}

ResultTable risk_table(const Model& model, const RiskRequest& question, const AverageRisks& risks) {
  std::vector<ResultField> fields{{"name", Holds::name}};
  add_setting_fields(model, risks.risks.front().where, fields);
  fields.insert(fields.end(),
                {{"", "rows", Holds::count},
                 {"mean", "risk"},
                 {"lower", interval_title(question.options.level, "credible")},
                 {"upper", Holds::upper},
                 {"p_above", fmt::format("P(> {:g}%)", 100 * question.above.value_or(0)), probability_text},
                 {"median"},
                 {"rows", Holds::count},
                 {"observed", "observed"}});
  ResultTable table(std::move(fields));
  for (const AverageRisk& each : risks.risks) {
    const Risk& risk = each.risk;
    const std::array<std::string, 3> texts = percent_texts(risk);
    const std::string settings = settings_text(each.where);
    std::vector<ResultValue> row{class_prefix(each.where) + (settings.empty() ? "all" : settings)};
    add_settings(each.where, row);
    row.insert(row.end(), {each.rows, shown_as(risk.mean, texts[0]), shown_as(risk.lower, texts[1]),
                           shown_as(risk.upper, texts[2]), risk.p_above, risk.median, each.rows});
    if (each.observed)
      row.push_back(shown_as(each.observed, percent_texts({*each.observed, risk.lower, risk.upper})[0]));
    table.add(std::move(row));
  }
  if (!question.above) table.drop("p_above");
  if (!risks.risks.front().observed) table.drop("observed");
  return table;
}

// "averaged over the training rows of its subgroup, with ..."
std::string averaging_text(const Model& model, const Circumstances& where, const RiskRequest& question,
                           std::span<const Effect> moved) {
  std::string text = !question.over ? "averaged over the training rows"
                     : question.over->tables.front().frame()
                         ? "averaged over the rows given"
                         : "averaged over the rows of " + printable(listed(paths_of(question.over->tables)));
  if (!where.by.empty()) text += " in its subgroup";
  if (const auto& weights = question.over ? question.weights : model.response.study.sampling_weights)
    text += ", weighted by " + printable(*weights) + ",";
  std::vector<std::string> set;
  set.reserve(where.at.size());
  for (const Setting& setting : where.at) set.push_back(printable(setting.column));
  if (!set.empty()) text += " with " + listed(set) + " set as shown and their other columns as they are";
  if (set.empty() && !moved.empty()) text += " with their other columns as they are";
  if (text.back() == ',') text.pop_back();
  if (model.encoding.groups.empty()) return text + ".";
  if (question.options.population) return text + ". Each row is taken to be in a new group.";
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

// A long table of plain effects is cut to the largest.
std::vector<Effect> effects_to_show(const std::vector<Effect>& effects, Scale scale, bool all) {
  const Circumstances& where = effects.front().where;
  const bool is_plain = settings_of(where).empty() && where.outcome.empty() && scale == Scale::difference;
  if (effects.size() <= most_effects || !is_plain || all) return effects;
  std::vector<Effect> shown;
  for (const Effect* effect :
       greatest(effects, effects_of_long_table, [](const Effect& each) { return std::abs(each.change.mean); }))
    shown.push_back(*effect);
  return shown;
}

std::string effects_summary(const Model& model, const RiskRequest& question, const Effects& effects, bool all) {
  if (effects.effects.empty()) return "  No predictors, so no effects.\n";
  const auto text_of = [&](std::span<const Effect> rows) {
    return table_text([&](std::size_t width) { return effect_table(model, question, rows, {}, "", width); });
  };
  const std::vector<Effect> shown = effects_to_show(effects.effects, question.scale, all);
  std::string text = text_of(shown);
  if (shown.size() < effects.effects.size()) {
    text += fmt::format("  These are the {} largest of {}; --all shows every one.\n", shown.size(),
                        with_commas(effects.effects.size()));
  }
  constexpr std::array meanings{"Each is the change in probability, in percentage points, ",
                                "Each is the median ratio of two probabilities, after the change and before it, ",
                                "Each is the median odds ratio of two probabilities, after the change and before it, "};
  text += "\n" + wrapped(meanings[static_cast<std::size_t>(question.scale)] +
                         averaging_text(model, shown.front().where, question, effects.effects));
  if (effects.differences.empty()) return text;
  std::vector<std::string> first;
  for (const auto& [column, value] : effects.first_subgroup)
    first.push_back(printable(column) + " = " + printable(value));
  text += "\n" +
          wrapped(fmt::format("Each subgroup's effect, {} the effect where {}:",
                              question.scale == Scale::difference ? "less" : "divided by", listed(first))) +
          "\n" + text_of(effects.differences);
  for (const std::string& caution : effects.cautions) text += "\n" + wrapped("Caution: " + caution);
  return text;
}

}  // namespace

std::array<std::string, 3> effect_texts(const Risk& change, Scale scale) {
  if (scale == Scale::difference) return points_text(change.mean, change.lower, change.upper);
  return {ratio_text(std::log(change.median)), ratio_text(std::log(change.lower)), ratio_text(std::log(change.upper))};
}

std::string move_text(const Effect& effect, std::size_t width) {
  if (effect.from.empty() && effect.step) return fmt::format("{:+.10g}", *effect.step);
  return shortened(effect.from, width) + " to " + shortened(effect.to, width);
}

Result describe_effects(const Model& model, const RiskRequest& question, const Effects& effects,
                        const Display& display) {
  std::vector<std::string> values(effects.first_subgroup.size());
  std::ranges::transform(effects.first_subgroup, values.begin(), &Setting::value);
  const std::string against = joined(values, ", ");
  Result result;
  result.set("level", question.options.level);
  if (question.scale != Scale::difference) result.set("scale", question.scale == Scale::ratio ? "ratio" : "odds-ratio");
  if (question.above) result.set("above", question.above);
  result.set("effects", effect_table(model, question, effects.effects, {}, against));
  if (!values.empty()) result.set("differences", effect_table(model, question, {}, effects.differences, against));
  result.sheet = effect_table(model, question, effects.effects, effects.differences, against);
  result.summary =
      outcome_line(model) + prior_line(model) + "\n" + effects_summary(model, question, effects, display.all);
  return result;
}

Result describe_risks(const Model& model, const RiskRequest& question, const AverageRisks& risks) {
  const Circumstances& where = risks.risks.front().where;
  Result result;
  result.sheet = risk_table(model, question, risks);
  result.set("level", question.options.level);
  if (question.above) result.set("above", question.above);
  result.set("risks", result.sheet);
  result.summary = outcome_line(model) + prior_line(model) + "\n" + table_text(result.sheet) + "\n" +
                   wrapped(fmt::format("Each risk is the probability of {}, {}",
                                       where.outcome.empty() ? "the event" : "that outcome",
                                       averaging_text(model, where, question, {})));
  return result;
}

}  // namespace bayeslogit
