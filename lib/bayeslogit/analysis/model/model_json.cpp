#include "bayeslogit/analysis/model/model_json.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "bayeslogit/analysis/model/record_json.hpp"
#include "bayeslogit/analysis/model/study_json.hpp"
#include "bayeslogit/analysis/options/table.hpp"
#include "bayeslogit/error.hpp"
#include "bayeslogit/inference/likelihood/binomial.hpp"
#include "bayeslogit/support/base/text.hpp"

template <class T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(json& out, const std::optional<T>& value) { out = value ? json(*value) : json(); }
  static void from_json(const json& in, std::optional<T>& value) {
    value = in.is_null() ? std::nullopt : std::optional(in.get<T>());
  }
};

namespace bayeslogit {

// These names are the file format. Renaming a member needs a migration, which the saved fixtures will show.
constexpr std::array<std::string_view, 6> transform_names{"none", "log", "sqrt", "power", "spline", "missing"};
constexpr std::array<std::string_view, 3> date_order_names{"unknown", "day_first", "month_first"};

[[noreturn]] static void reject(std::string_view what, const nlohmann::json& name) {
  throw UnknownName(fmt::format("the {} {}", what, quote(name.get<std::string>())));
}

template <class Enum>
static Enum enum_from(const nlohmann::json& name, std::span<const std::string_view> names, std::string_view what) {
  const auto found = std::ranges::find(names, name.get<std::string>());
  if (found == names.end()) reject(what, name);
  return static_cast<Enum>(found - names.begin());
}

static void to_json(nlohmann::json& out, const TermPrior& prior) {
  out = {{"kind", prior.family->name},
         {"mean", prior.mean},
         {"sd", prior.sd},
         {"degrees_of_freedom", prior.degrees_of_freedom}};
}
static void from_json(const nlohmann::json& in, TermPrior& prior) {
  prior = {find_prior_family(in.at("kind").get<std::string>()), in.at("mean"), in.at("sd"),
           in.at("degrees_of_freedom")};
  if (!prior.family) reject("prior", in.at("kind"));
}

static void to_json(nlohmann::json& out, const Term& term) {
  out = {{"name", term.name}, {"variables", term.variables}};
  if (term.is_absorbed) out["absorbed"] = true;
  if (!term.within.empty()) out["within"] = term.within;
}

static void from_json(const nlohmann::json& in, Term& term) {
  term = {in.at("name"), in.at("variables"), in.value("absorbed", false),
          in.value("within", std::vector<std::size_t>())};
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ColumnStats, origin, mean, sd, least, greatest, two_valued)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Polynomial, centre, shifts, ratios)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Response, target, positive, negative, pooled, trials, weights, offset)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PriorSettings, scale, terms, scale_is_learned)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ConstantColumn, name, value)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CodebookEntry, name, label, values, missing_ranges, missing_texts)

namespace {

using Json = nlohmann::json;

void require(bool holds, const char* what) {
  if (!holds) throw std::invalid_argument(what);
}

// The JSON library would cast −1 or 1e300 without a word.
std::size_t whole_from(const Json& json, double greatest = 0x1p53) {
  const double value = json;
  require(value >= 0 && value <= greatest && value == std::floor(value), "a count or a position is out of range");
  return static_cast<std::size_t>(value);
}

Json describe(const Response& response) {
  Json json = response;
  if (response.link != &logit_likelihood()) json["link"] = response.link->link_name();
  if (!response.is_binary()) json["family"] = name_of(response.family);
  if (response.has_classes()) json.update({{"classes", response.classes}, {"shown_classes", response.shown_classes}});
  if (response.strata) json["strata"] = *response.strata;
  if (response.strata_columns.size() > 1) json["strata_columns"] = response.strata_columns;
  if (response.weights_count_sets) json["weights_count_sets"] = true;
  if (response.trials_are_non_events) json["trials_are_non_events"] = true;
  if (response.holds_proportions) json["holds_proportions"] = true;
  if (!response.positives.empty()) json["positives"] = response.positives;
  return json;
}

Response response_from(const Json& json) {
  Response response = json;
  response.trials_are_non_events = json.value("trials_are_non_events", false);
  response.holds_proportions = json.value("holds_proportions", false);
  response.positives = json.value("positives", response.positives);
  if (json.contains("family")) response.family = enum_from<Family>(json.at("family"), family_names, "family");
  if (response.is_matched()) {
    response.strata = json.at("strata").get<std::string>();
    response.strata_columns = json.value("strata_columns", std::vector{*response.strata});
    response.weights_count_sets = json.value("weights_count_sets", false) && response.weights;
    const std::set distinct(response.strata_columns.begin(), response.strata_columns.end());
    require(!distinct.empty() && distinct.size() == response.strata_columns.size(), "the strata are out of range");
  }
  if (response.has_classes()) {
    json.at("classes").get_to(response.classes);
    json.at("shown_classes").get_to(response.shown_classes);
    const auto is_shown = [&](const std::string& label) {
      return std::ranges::count(response.shown_classes, label) == 1;
    };
    require(response.classes.size() >= 2 && response.classes.size() <= most_classes &&
                std::ranges::all_of(response.classes, is_shown),
            "the classes are out of range");
  }
  require(response.is_binary() || !response.trials, "trials without a binomial outcome");
  if (!json.contains("link")) return response;
  const auto links = all_links();
  const auto* const link = std::ranges::find(links, json.at("link").get<std::string>(), &BinomialLikelihood::link_name);
  if (link == links.end()) reject("link", json.at("link"));
  response.link = *link;
  return response;
}

Json describe(const Expression& expression) {
  return {{"text", expression.text},
          {"columns", expression.columns},
          {"dialect", expression.dialect == Dialect::current ? 3 : 2}};
}

Expression expression_from(const Json& json, decltype(&parse_condition) parse = parse_expression) {
  try {
    return parse(json.at("text"), json.at("columns").get<std::vector<std::string>>(), Option{"formula"},
                 json.at("dialect") == 2 ? Dialect::format_2 : Dialect::current);
  } catch (const Error&) {
    reject("expression", json.at("text"));
  }
}

Json describe(const InputColumn& column) {
  Json json{{"name", column.name}};
  if (column.is_grouping)
    return {{"name", column.name},
            {"levels", column.levels},
            {"numeric_levels", column.numeric_levels},
            {"grouping", true}};
  if (column.is_categorical()) {
    json.update({{"levels", column.levels}, {"shares", column.frequencies}, {"numeric_levels", column.numeric_levels}});
  } else {
    json["spread"] = column.spread;
  }
  if (column.is_percentage) json["percentage"] = true;
  if (column.is_auxiliary) json["auxiliary"] = true;
  if (column.derivation)
    json.update({{"expression", describe(column.derivation->expression)}, {"cuts", column.derivation->cuts}});
  return json;
}

InputColumn column_from(const Json& json, const std::vector<InputColumn>& earlier) {
  if (json.value("grouping", false)) {
    InputColumn column{
        .name = json.at("name"), .levels = json.at("levels"), .numeric_levels = json.at("numeric_levels")};
    require(column.is_categorical() && (earlier.empty() || !earlier.back().derivation),
            "a grouping column is empty or out of place");
    column.frequencies.resize(column.levels.size());
    column.is_grouping = true;
    return column;
  }
  InputColumn column =
      json.contains("levels")
          ? InputColumn{json.at("name"), {}, json.at("levels"), json.at("shares"), json.at("numeric_levels")}
          : InputColumn{json.at("name"), json.at("spread")};
  require(column.is_categorical() == json.contains("levels") && column.levels.size() == column.frequencies.size(),
          "levels and shares disagree");
  column.is_percentage = json.value("percentage", false);
  column.is_auxiliary = json.value("auxiliary", false);
  if (!json.contains("expression")) {
    require(earlier.empty() || !earlier.back().derivation, "a column after a derived one");
    return column;
  }
  column.derivation = Derivation{expression_from(json.at("expression")), json.at("cuts")};
  const std::vector<double>& cuts = column.derivation->cuts;
  require(cuts.empty() != column.is_categorical() && std::ranges::is_sorted(cuts), "cuts and levels disagree");
  for (const std::string& name : column.derivation->expression.columns) {
    const auto source = std::ranges::find(earlier, name, &InputColumn::name);
    require(source != earlier.end() && !source->derivation && !source->is_grouping,
            "an expression without its columns");
    column.sources.push_back(source - earlier.begin());
  }
  return column;
}

Json describe(const Variable& variable) {
  Json json{{"column", variable.column}, {"transform", transform_names[static_cast<std::size_t>(variable.transform)]}};
  if (variable.transform != Transform::none) json["spread"] = variable.spread;
  if (variable.transform == Transform::power) json["exponent"] = variable.exponent;
  if (variable.transform == Transform::spline)
    json["spline"] = {{"knots", variable.spline.knots()}, {"mixing", variable.spline.mixing()}};
  if (variable.spline.is_smooth()) json["spline"]["smooth"] = true;
  if (variable.polynomial) json["polynomial"] = *variable.polynomial;
  return json;
}

Spline spline_from(const Json& json) {
  auto knots = json.at("knots").get<std::vector<double>>();
  auto mixing = json.at("mixing").get<std::vector<double>>();
  const bool is_smooth = json.value("smooth", false);
  require(knots.size() >= fewest_knots && std::ssize(knots) <= (is_smooth ? most_smooth_knots : most_knots) &&
              mixing.size() == knots.size() * (knots.size() - 2) &&
              std::ranges::adjacent_find(knots, std::greater_equal()) == knots.end(),
          "a spline's knots and basis disagree");
  return {std::move(knots), std::move(mixing), is_smooth};
}

Variable variable_from(const Json& json, const std::vector<InputColumn>& columns) {
  const std::size_t position = whole_from(json.at("column"), static_cast<double>(columns.size()) - 1);
  const InputColumn& column = columns[position];
  Variable variable{position, enum_from<Transform>(json.at("transform"), transform_names, "function"),
                    static_cast<int>(whole_from(json.value("exponent", Json(1)), 9)),
                    json.value("spread", column.spread)};
  require(variable.transform == Transform::none || !column.is_categorical(), "a function of levels");
  require(column.levels.size() != 1, "a variable with one level");
  require(!column.is_grouping, "a variable of a grouping column");
  if (json.contains("polynomial")) {
    const Polynomial& polynomial = variable.polynomial.emplace(json.at("polynomial").get<Polynomial>());
    require(variable.transform == Transform::power && std::ssize(polynomial.shifts) == variable.exponent &&
                std::ssize(polynomial.ratios) == variable.exponent,
            "a power and its polynomial disagree");
  }
  if (variable.transform == Transform::spline) variable.spline = spline_from(json.at("spline"));
  return variable;
}

void require_hierarchy(const Encoding& encoding) {
  require(!encoding.terms.empty() && encoding.terms.front().variables.empty(), "no intercept");
  std::set<std::set<std::size_t>> seen;
  for (const Term& term : encoding.terms) {
    const std::set key(term.variables.begin(), term.variables.end());
    require(key.size() == term.variables.size() && seen.insert(key).second, "a repeated term");
    for (const std::size_t variable : term.within)
      require(variable < encoding.variables.size() && encoding.is_categorical(variable), "a term within no levels");
    for (const std::size_t variable : key) {
      std::set margin = key;
      margin.erase(variable);
      require(variable < encoding.variables.size() && seen.contains(margin), "a term without its margins");
    }
  }
}

Json describe(const GroupTerm& term, const CovariancePrior& prior) {
  Json json{{"columns", term.columns},
            {"intercept", term.has_intercept},
            {"correlated", term.correlated},
            {"centred", term.is_centred},
            {"slopes", Json::array()},
            {"moments", term.moments},
            {"rows", term.rows},
            {"cells", term.cells},
            {"priors", Json::array()}};
  for (const GroupSlope& slope : term.slopes) {
    Json& parts = json["slopes"].emplace_back(Json::array());
    for (const auto [variable, level] : slope.parts) parts.push_back({{"variable", variable}, {"level", level}});
  }
  for (const SdPrior& sd : prior.sds)
    json["priors"].push_back({{"kind", SdPrior::kind_names[static_cast<std::size_t>(sd.kind)]}, {"scale", sd.scale}});
  return json;
}

GroupTerm group_from(const Json& json, const Encoding& encoding) {
  const auto index_below = [](const Json& value, std::size_t count) {
    return whole_from(value, static_cast<double>(count) - 1);
  };
  GroupTerm term{.has_intercept = json.at("intercept"),
                 .correlated = json.at("correlated"),
                 .is_centred = json.at("centred"),
                 .moments = json.value("moments", std::vector<double>())};
  for (const Json& column : json.at("columns"))
    require(encoding.columns[term.columns.emplace_back(index_below(column, encoding.columns.size()))].is_grouping,
            "a group without its column");
  for (const Json& slope : json.at("slopes")) {
    std::vector<GroupSlope::Part>& parts = term.slopes.emplace_back().parts;
    for (const Json& part : slope) {
      const std::size_t variable = index_below(part.at("variable"), encoding.variables.size());
      const std::size_t levels = std::max<std::size_t>(encoding.column_of(variable).levels.size(), 1);
      parts.push_back({variable, static_cast<std::int32_t>(index_below(part.at("level"), levels))});
    }
    require(!parts.empty(), "a slope of nothing");
  }
  require(!term.columns.empty() && term.effects() > 0 && std::cmp_less_equal(term.effects(), most_group_effects),
          "a group's effects are out of range");
  require(term.moments.empty() || std::ssize(term.moments) == term.effects() * term.effects(),
          "a group's moments and effects disagree");
  for (const Json& count : json.at("rows")) term.rows.push_back(whole_from(count));
  const auto levels_of = [&](std::size_t i) {
    return encoding.columns[term.columns[i % term.columns.size()]].levels.size();
  };
  for (const Json& level : json.at("cells"))
    term.cells.push_back(static_cast<std::int32_t>(index_below(level, levels_of(term.cells.size()))));
  require(term.columns.size() == 1 ? term.cells.empty() && term.rows.size() == levels_of(0)
                                   : !term.rows.empty() && term.cells.size() == term.rows.size() * term.columns.size(),
          "a group's levels and counts disagree");
  return term;
}

CovariancePrior group_prior_from(const Json& json, const GroupTerm& term) {
  CovariancePrior prior{{}, term.correlated};
  for (const Json& sd : json.at("priors"))
    prior.sds.push_back({enum_from<SdPrior::Kind>(sd.at("kind"), SdPrior::kind_names, "prior"), sd.at("scale")});
  require(std::ssize(prior.sds) == term.effects(), "a group's priors and effects disagree");
  return prior;
}

Json describe(const Encoding& encoding) {
  Json json{{"columns", Json::array()},    {"variables", Json::array()},          {"terms", encoding.terms},
            {"imputes", encoding.imputes}, {"mean_offset", encoding.mean_offset}, {"constants", encoding.constants}};
  for (const InputColumn& column : encoding.columns) json["columns"].push_back(describe(column));
  for (const Variable& variable : encoding.variables) json["variables"].push_back(describe(variable));
  return json;
}

Encoding encoding_from(const Json& json) {
  Encoding encoding;
  for (const Json& term : json.at("terms")) {
    for (const Json& variable : term.at("variables")) whole_from(variable);
  }
  json.at("terms").get_to(encoding.terms);
  json.at("imputes").get_to(encoding.imputes);
  json.at("mean_offset").get_to(encoding.mean_offset);
  json.at("constants").get_to(encoding.constants);
  for (const Json& column : json.at("columns")) encoding.columns.push_back(column_from(column, encoding.columns));
  for (const Json& variable : json.at("variables"))
    encoding.variables.push_back(variable_from(variable, encoding.columns));
  require_hierarchy(encoding);
  return encoding;
}

// A path need not be UTF-8, which JSON must be.
std::string as_text(const std::string& bytes) {
  return first_invalid_byte(bytes) == std::string::npos ? bytes : printable(bytes);
}

std::vector<std::string> as_texts(std::vector<std::string> items) {
  std::ranges::transform(items, items.begin(), as_text);
  return items;
}

// A switch is true, an option that may repeat has a list, and any other has its text.
Json describe(const Spec& spec) {
  if (spec.command().empty()) return nullptr;
  Json json = Json::object();
  for (const auto& [name, items] : spec.given()) {
    const bool repeats = find_option(spec.command(), name)->repeats();
    json[name] = repeats ? Json(as_texts(items)) : items.empty() ? Json(true) : Json(as_text(items.front()));
  }
  return json;
}

Spec spec_from(const Json& json, const char* command) {
  if (json.is_null()) return {};
  Spec spec(command);
  for (const auto& [name, value] : json.items()) {
    try {
      spec.set_items(name, value.is_array() ? value.get<Spec::Items>()
                                            : Spec::Items{value == true ? "true" : value.get<std::string>()});
    } catch (const Error&) {
      reject("option", name + " = " + value.dump());
    }
  }
  return spec;
}

Json describe(const Batch& batch) {
  const Totals& totals = batch.totals;
  std::vector<std::string> fingerprints;  // as text, since many readers of JSON round large numbers
  for (const std::uint64_t hash : batch.file_fingerprints) fingerprints.push_back(std::to_string(hash));
  Json json{{"files", as_texts(batch.files)},
            {"folder", as_text(batch.folder)},
            {"rows_read", totals.rows_read},
            {"rows_used", totals.rows_used},
            {"events", totals.events},
            {"trials", totals.trials},
            {"outcome_hash", std::to_string(totals.outcome_hash)},
            {"fingerprints", fingerprints},
            {"sketch", std::to_string(totals.sketch)},
            {"forgotten", batch.forgotten},
            {"by_laplace", batch.by_laplace},
            {"options", describe(batch.spec)}};
  if (batch.errors) json["errors"] = describe_accuracy(*batch.errors);
  if (totals.rows_excluded > 0) json["rows_excluded"] = totals.rows_excluded;
  if (totals.totals_rows > 0) json["totals_rows"] = totals.totals_rows;
  if (totals.strata > 0) json["strata"] = totals.strata;
  if (!batch.class_trials.empty()) json["class_trials"] = batch.class_trials;
  return json;
}

Batch batch_from(const Json& json, bool is_first) {
  const auto hash = [](const Json& text) { return std::stoull(text.get<std::string>()); };
  Batch batch;
  json.at("files").get_to(batch.files);
  json.at("folder").get_to(batch.folder);
  batch.totals = {whole_from(json.at("rows_read")), whole_from(json.at("rows_used")), json.at("events"),
                  json.at("trials"), hash(json.at("outcome_hash"))};
  batch.totals.rows_excluded =
      whole_from(json.value("rows_excluded", Json(0)), static_cast<double>(batch.totals.rows_read));
  batch.totals.sketch = hash(json.at("sketch"));
  batch.totals.totals_rows = whole_from(json.value("totals_rows", Json(0)));
  batch.totals.strata = whole_from(json.value("strata", Json(0)));
  batch.class_trials = json.value("class_trials", batch.class_trials);
  for (const Json& text : json.at("fingerprints"))
    batch.totals.fingerprint += batch.file_fingerprints.emplace_back(hash(text));
  require(batch.files.size() == batch.file_fingerprints.size(), "files and fingerprints disagree");
  json.at("forgotten").get_to(batch.forgotten);
  batch.by_laplace = json.at("by_laplace");
  if (json.contains("errors")) batch.errors = accuracy_from(json.at("errors"));
  batch.spec = spec_from(json.at("options"), is_first ? "train" : "update");
  return batch;
}

Json describe(const ReadOptions& reading) {
  const auto letter = [](const std::optional<char>& given) { return given ? Json(std::string(1, *given)) : Json(); };
  Json json{{"delimiter", letter(reading.delimiter)},
            {"decimal", letter(reading.decimal)},
            {"header", reading.header},
            {"skip", reading.skip},
            {"encoding", as_text(reading.encoding)},
            {"missing_tokens", as_texts(reading.missing_tokens)}};
  if (!reading.sheet.empty()) json["sheet"] = as_text(reading.sheet);
  if (!reading.codebook.empty()) json["codebook"] = reading.codebook;
  if (reading.skip_rows > 0) json["skip_rows"] = reading.skip_rows;
  if (!reading.column_tokens.empty()) json["column_tokens"] = as_texts(reading.column_tokens);
  for (const NumericColumn& column : reading.numeric)
    json["numeric"].push_back({{"name", as_text(column.name)},
                               {"date_order", date_order_names[static_cast<std::size_t>(column.date_order)]},
                               {"last_date", column.last_date},
                               {"has_bare_numbers", column.has_bare_numbers}});
  return json;
}

ReadOptions reading_from(const Json& json) {
  const auto letter = [&](const char* key, std::string_view allowed) -> std::optional<char> {
    if (json.at(key).is_null()) return std::nullopt;
    const char given = json.at(key).get<std::string>().at(0);
    require(allowed.find(given) != std::string_view::npos, "an unknown separator");
    return given;
  };
  ReadOptions reading{letter("delimiter", delimiters), letter("decimal", ".,")};
  json.at("header").get_to(reading.header);
  reading.skip = whole_from(json.at("skip"));
  json.at("encoding").get_to(reading.encoding);
  json.at("missing_tokens").get_to(reading.missing_tokens);
  reading.sheet = json.value("sheet", reading.sheet);
  reading.codebook = json.value("codebook", reading.codebook);
  reading.skip_rows = whole_from(json.value("skip_rows", Json(0)));
  reading.column_tokens = json.value("column_tokens", reading.column_tokens);
  for (const Json& column : json.value("numeric", Json::array())) {
    const auto order = enum_from<DateOrder>(column.at("date_order"), date_order_names, "order of dates");
    reading.numeric.push_back({column.at("name"), order, column.value("last_date", Json()).get<std::optional<double>>(),
                               column.value("has_bare_numbers", false)});
  }
  return reading;
}

Json describe(const Provenance& training) {
  Json json{{"batches", Json::array()},
            {"reading", describe(training.reading)},
            {"has_header", training.has_header},
            {"decimal_comma", training.decimal_mark == ','},
            {"exact_frame", training.had_exact_frame}};
  for (const Batch& batch : training.batches) json["batches"].push_back(describe(batch));
  if (training.subset) json["subset"] = describe(*training.subset);
  if (!training.python_record.empty()) json["python"] = Json::parse(training.python_record);
  return json;
}

Provenance provenance_from(const Json& json) {
  Provenance training;
  for (const Json& batch : json.at("batches")) training.batches.push_back(batch_from(batch, training.batches.empty()));
  require(!training.batches.empty(), "no training batch");
  training.reading = reading_from(json.at("reading"));
  json.at("has_header").get_to(training.has_header);
  training.decimal_mark = json.at("decimal_comma").get<bool>() ? ',' : '.';
  json.at("exact_frame").get_to(training.had_exact_frame);
  if (json.contains("subset")) training.subset = expression_from(json.at("subset"), parse_condition);
  if (json.contains("python")) training.python_record = json.at("python").dump();
  return training;
}

}  // namespace

Json describe_model(const Model& model) {
  Json json{{"response", describe(model.response)},
            {"encoding", describe(model.encoding)},
            {"prior", model.prior},
            {"method", name_of(model.method)},
            {"asked_method", model.asked_method ? name_of(*model.asked_method) : "default"},
            {"log_evidence", model.log_evidence},
            {"training", describe(model.training)},
            {"inclusion", model.inclusion}};
  if (model.prior.scale_may_widen) json["prior"]["widening"] = model.prior.widening;
  if (const auto& condition = model.response.condition) json["condition"] = describe(condition->expression);
  if (!model.response.study.is_plain()) json["study"] = describe_study(model);
  if (model.record) json["record"] = describe_record(*model.record);
  for (std::size_t t = 0; t < model.encoding.groups.size(); ++t)
    json["groups"].push_back(describe(model.encoding.groups[t], model.prior.groups[t]));
  return json;
}

Model model_from_description(const Json& json) {
  Model model;
  model.response = response_from(json.at("response"));
  if (json.contains("condition")) model.response.condition = Derivation{expression_from(json.at("condition"))};
  model.encoding = encoding_from(json.at("encoding"));
  model.encoding.outcome = model.response;
  json.at("prior").get_to(model.prior);
  model.method = enum_from<Method>(json.at("method"), method_names, "method");
  model.prior.scale_may_widen = json.at("prior").contains("widening");
  model.prior.widening = json.at("prior").value("widening", 1.0);
  require(model.prior.widening >= 1, "the prior's widening is out of range");
  if (const Json& asked = json.at("asked_method"); asked != "default")
    model.asked_method = enum_from<Method>(asked, method_choices, "method");
  json.at("log_evidence").get_to(model.log_evidence);
  model.training = provenance_from(json.at("training"));
  json.at("inclusion").get_to(model.inclusion);
  static const Json no_groups = Json::array();
  for (const Json& group : json.contains("groups") ? json.at("groups") : no_groups) {
    model.encoding.groups.push_back(group_from(group, model.encoding));
    model.prior.groups.push_back(group_prior_from(group, model.encoding.groups.back()));
  }
  if (json.contains("record")) model.record = record_from(json.at("record"));
  require(!model.record || !model.record->laplace ||
              std::ssize(model.record->laplace->modes) == Layout(model.encoding).shape.size(),
          "the Laplace approximation and the terms disagree");
  require(!model.record || !model.record->new_levels || model.record->new_levels->term < model.encoding.groups.size(),
          "scores of a group that is not there");
  require(!model.is_average() || model.inclusion.size() == model.encoding.terms.size(),
          "inclusions and terms disagree");
  require(model.prior.terms.size() == model.encoding.terms.size(), "priors and terms disagree");
  const std::vector<Term>& terms = model.encoding.terms;
  require(model.response.is_matched()
              ? terms.front().is_absorbed && !std::ranges::all_of(terms, &Term::is_absorbed)
              : std::ranges::none_of(std::span(terms).subspan(1), &Term::is_absorbed) &&
                    (!terms.front().is_absorbed ||
                     (terms.size() > 1 && model.response.is_binary() && model.encoding.groups.empty())),
          "the terms do not fit the outcome");
  require(model.encoding.groups.empty() || model.response.is_binary() || model.response.is_ordered(),
          "the groups do not fit the outcome");
  for (const Batch& batch : model.training.batches)
    require(batch.class_trials.size() == model.response.classes.size(), "classes and counts disagree");
  return model;
}

}  // namespace bayeslogit
