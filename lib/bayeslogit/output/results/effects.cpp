#include <fmt/format.h>

#include "bayeslogit/analysis/effects/question.hpp"
#include "bayeslogit/output/results/shared.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

constexpr std::size_t most_effects = 24;
constexpr std::size_t effects_of_long_table = 16;

std::vector<Setting> settings_of(const Circumstances& where) {
  std::vector<Setting> settings = where.at;
  append(settings, where.by);
  return settings;
}

// "sex=F, age=40"
std::string settings_text(const Circumstances& where) {
  return joined(mapped(settings_of(where), [](const Setting& each) { return each.column + "=" + each.value; }), ", ");
}

std::string class_prefix(const Circumstances& where) { return where.outcome.empty() ? "" : where.outcome + "~"; }

// A setting's key is its column's name, unless the table has a use for that name.
void add_setting_fields(const Model& model, const Circumstances& where, std::vector<ResultField>& fields) {
  constexpr std::array<std::string_view, 15> taken{"name",  "column",     "step",    "from",   "to",
                                                   "class", "against",    "rows",    "mean",   "lower",
                                                   "upper", "p_positive", "p_above", "median", "observed"};
  for (const auto& [column, value] : settings_of(where))
    fields.emplace_back(contains(taken, column) ? "column:" + column : column, column, Holds::name);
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
  append(all, differences);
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

// For averaging.mustache, which says over what rows. `moved` is empty for risks.
View averaging_view(const Model& model, const Circumstances& where, const RiskRequest& question,
                    std::span<const Effect> moved) {
  std::vector<std::string> changed = mapped(where.at, &Setting::column);
  const std::string set = listed(changed);
  for (const Effect& effect : moved) changed.push_back(model.encoding.columns[effect.column].name);
  const auto regroups = [&](const InputColumn& column) { return column.is_grouping && contains(changed, column.name); };
  const auto& over = question.over;
  return {{"over", over.has_value()},
          {"files", over && !over->tables.front().frame() ? listed(paths_of(over->tables)) : ""},
          {"by_subgroup", !where.by.empty()},
          {"weights", over ? question.weights : model.response.study.sampling_weights},
          {"changes_rows", !changed.empty()},
          {"set", set},
          {"population", question.options.population},
          {"regroups", std::ranges::any_of(model.encoding.columns, regroups)}};
}

View effects_view(const Model& model, const RiskRequest& question, const Effects& found, bool all) {
  const std::vector<Effect>& effects = found.effects;
  if (effects.empty()) return {};
  const auto text_of = [&](std::span<const Effect> rows) {
    return table_text([&](std::size_t width) { return effect_table(model, question, rows, {}, "", width); });
  };
  // A long table of plain effects is cut to the largest.
  const Circumstances& where = effects.front().where;
  const bool is_plain = settings_of(where).empty() && where.outcome.empty() && question.scale == Scale::difference;
  const std::size_t shown = is_plain && !all && effects.size() > most_effects ? effects_of_long_table : effects.size();
  constexpr std::array ratios{"", "ratio", "odds ratio"};
  const auto equation = [](const Setting& each) { return each.column + " = " + each.value; };
  return {{"table", text_of(greatest(effects, effect_size, shown))},
          {"cut", cut_view(shown, effects.size())},
          {"ratio", ratios[static_cast<std::size_t>(question.scale)]},
          {"averaging", averaging_view(model, where, question, effects)},
          {"differences", found.differences.empty() ? "" : text_of(found.differences)},
          {"first", listed(mapped(found.first_subgroup, equation))},
          {"cautions", found.cautions}};
}

}  // namespace

double effect_size(const Effect& effect) { return std::abs(effect.change.mean); }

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
  const std::vector<std::string> values = mapped(effects.first_subgroup, &Setting::value);
  const std::string against = joined(values, ", ");
  Result result;
  result.set("level", question.options.level);
  if (question.scale != Scale::difference) result.set("scale", question.scale == Scale::ratio ? "ratio" : "odds-ratio");
  if (question.above) result.set("above", question.above);
  result.set("effects", effect_table(model, question, effects.effects, {}, against));
  if (!values.empty()) result.set("differences", effect_table(model, question, {}, effects.differences, against));
  result.sheet = effect_table(model, question, effects.effects, effects.differences, against);
  result.summary = summary_text("effects", result, model, effects_view(model, question, effects, display.all));
  return result;
}

Result describe_risks(const Model& model, const RiskRequest& question, const AverageRisks& risks) {
  Result result;
  result.sheet = risk_table(model, question, risks);
  result.set("level", question.options.level);
  if (question.above) result.set("above", question.above);
  result.set("risks", result.sheet);
  const View averaging = averaging_view(model, risks.risks.front().where, question, {});
  result.summary =
      summary_text("risks", result, model, {{"table", table_text(result.sheet)}, {"averaging", averaging}});
  return result;
}

}  // namespace bayeslogit
