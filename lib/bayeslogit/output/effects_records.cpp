// The results of effects and risks for programs. The CSV has a column for each field of the JSON.
#include "bayeslogit/output/effects_report.hpp"

#include <fmt/format.h>

#include "bayeslogit/output/json.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

std::vector<std::string> setting_texts(const Circumstances& where) {
  std::vector<std::string> texts;
  for (const auto* settings : {&where.at, &where.by}) {
    for (const auto& [column, value] : *settings) texts.push_back(fmt::format("{}={}", column, value));
  }
  return texts;
}

std::string class_prefix(const Circumstances& where) { return where.outcome.empty() ? "" : where.outcome + "~"; }

// A setting is a field of its column's name, unless the record has a use for that name.
Json with_settings(const Json& labels, const Circumstances& where, const Json& figures) {
  constexpr std::array<std::string_view, 14> taken{"name",  "column",     "step",    "from",  "to",
                                                   "class", "against",    "rows",    "mean",  "lower",
                                                   "upper", "p_positive", "p_above", "median"};
  Json record = labels;
  for (const auto* settings : {&where.at, &where.by}) {
    for (const auto& [column, value] : *settings)
      record[std::ranges::count(taken, column) > 0 ? "column:" + column : column] = value;
  }
  if (!where.outcome.empty()) record["class"] = where.outcome;
  for (const auto& [key, value] : figures.items()) record[key] = value;
  return record;
}

Json figures_of(const Risk& risk, bool is_comparison) {
  Json figures{{"mean", risk.mean}, {"lower", risk.lower}, {"upper", risk.upper}};
  if (is_comparison) figures["p_positive"] = risk.p_positive;
  if (risk.p_above) figures["p_above"] = *risk.p_above;
  figures["median"] = risk.median;
  return figures;
}

// `against` is the subgroup with which they are compared, if they are differences.
Json effect_records(const Model& model, std::span<const Effect> effects, std::span<const Setting> against) {
  std::vector<std::string> values(against.size());
  std::ranges::transform(against, values.begin(), &Setting::value);
  Json list = Json::array();
  for (const Effect& effect : effects) {
    const bool is_rise = effect.from.empty() && effect.step;
    const std::vector<std::string> settings = setting_texts(effect.where);
    const std::string name =
        fmt::format("{}{}{}{}{}{}", class_prefix(effect.where), effect.name, settings.empty() ? "" : " | ",
                    joined(settings, ", "), values.empty() ? "" : " vs ", joined(values, ", "));
    Json labels{{"name", name},
                {"column", model.encoding.columns[effect.column].name},
                {"step", or_null(effect.step)},
                {"from", is_rise ? Json() : Json(effect.from)},
                {"to", is_rise ? Json() : Json(effect.to)}};
    if (!values.empty()) labels["against"] = joined(values, ", ");
    list.push_back(with_settings(labels, effect.where, figures_of(effect.change, true)));
  }
  return list;
}

Json risk_records(const AverageRisks& risks) {
  Json list = Json::array();
  for (const auto& [where, rows, risk] : risks.risks) {
    const std::vector<std::string> settings = setting_texts(where);
    Json record = with_settings({{"name", class_prefix(where) + (settings.empty() ? "all" : joined(settings, ", "))}},
                                where, figures_of(risk, false));
    record["rows"] = rows;
    list.push_back(std::move(record));
  }
  return list;
}

// The last record has every field.
std::string records_csv(const Json& records, const TextGuards& guards) {
  if (records.empty()) return "name,column,step,from,to,mean,lower,upper,p_positive,median\n";
  std::string text;
  for (const auto& field : records.back().items()) {
    append_text_cell(text, field.key(), guards);
    text += ',';
  }
  text.back() = '\n';
  for (const Json& record : records) {
    for (const auto& field : records.back().items()) {
      const Json cell = record.value(field.key(), Json());
      if (cell.is_string()) append_text_cell(text, cell.get<std::string>(), guards);
      if (cell.is_number()) text += fmt::format("{}", cell.get<double>());
      text += ',';
    }
    text.back() = '\n';
  }
  return text;
}

}  // namespace

std::string effects_json(const Model& model, const Effects& effects, const AnswerStyle& style, const Notes& notes) {
  Json json{{"level", style.level}};
  if (style.scale != Scale::difference) json["scale"] = style.scale == Scale::ratio ? "ratio" : "odds-ratio";
  if (style.above) json["above"] = *style.above;
  json["effects"] = effect_records(model, effects.effects, {});
  if (!effects.first_subgroup.empty())
    json["differences"] = effect_records(model, effects.differences, effects.first_subgroup);
  json["notes"] = notes_json(notes);
  return json_text(json);
}

std::string risks_json(const AverageRisks& risks, const AnswerStyle& style, const Notes& notes) {
  Json json{{"level", style.level}};
  if (style.above) json["above"] = *style.above;
  json["risks"] = risk_records(risks);
  json["notes"] = notes_json(notes);
  return json_text(json);
}

std::string effects_csv(const Model& model, const Effects& effects, const AnswerStyle& style) {
  Json records = effect_records(model, effects.effects, {});
  for (const Json& record : effect_records(model, effects.differences, effects.first_subgroup))
    records.push_back(record);
  return records_csv(records, style.guards);
}

std::string risks_csv(const AverageRisks& risks, const AnswerStyle& style) {
  return records_csv(risk_records(risks), style.guards);
}

}  // namespace bayeslogit
