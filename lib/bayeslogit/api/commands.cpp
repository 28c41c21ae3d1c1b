// The calls that go through the door. Each puts its typed options into a Spec, and takes its results from the tables.
#include <algorithm>

#include "bayeslogit/analysis/options/table.hpp"
#include "bayeslogit/api/arguments.hpp"
#include "bayeslogit/api/handles.hpp"
#include "bayeslogit/commands/door.hpp"
#include "bayeslogit/data/table/number.hpp"
#include "bayeslogit/output/render.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit::api {
namespace {

// Options by name, from fields. A field that has its default is not given, so that a model records only the others.
class Fields {
 public:
  explicit Fields(v1::Options more) : options(std::move(more)) {}

  template <class T>
  Fields& operator()(const char* name, const T& value, const T& usual = T()) {
    if (value != usual) put(name, value);
    return *this;
  }

  v1::Options options;

 private:
  template <class T>
  void put(const char* name, const std::optional<T>& value) {
    put(name, *value);
  }
  template <class T>
  void put(const char* name, const T& value) {
    if constexpr (std::is_enum_v<T>) {
      const std::vector<std::string_view>& choices = find_option({}, name)->choices;
      const T chosen = valid_choice(value, static_cast<T>(choices.size() - 1), fmt::format(".{}", name));
      options.insert_or_assign(name, std::string(choices[static_cast<std::size_t>(chosen)]));
    } else {
      options.insert_or_assign(name, value);
    }
  }
};

// A few numbers are probably codes, and so are meant as levels. A file would need to be told that they are.
void record_numbers_as_levels(const TableSource& source, Model& model, Notes& notes) {
  constexpr std::size_t most_codes = 10;
  Spec& spec = model.training.batches.front().spec;
  for (const InputColumn* column : source.numbers_taken_as_levels(model.encoding)) {
    Spec::Items names = spec.list("categorical");
    names.push_back(column->name);
    spec.set_items("categorical", std::move(names));
    if (column->levels.size() <= most_codes) continue;
    notes.insert(notes.begin(),
                 message("{} holds numbers as text, and is read as categorical, with {}. Name it in {} to read it as "
                         "numbers, or in {} if they are levels.",
                         quote(column->name), counted(column->levels.size(), "level"), Option{"numeric"},
                         Option{"categorical"}));
  }
}

Answer run_request(const std::string& command, const v1::Request& request) {
  Spec spec(std::string(command_named(command).name));
  Inputs inputs;
  inputs.wording = as_field;
  inputs.operands = request.operands;
  for (const auto& [name, model] : request.models) inputs.models.push_back({Access::state(model).shared_model, name});
  std::optional<TableSource> source;
  if (request.rows) {
    source.emplace(*request.rows, ReadOptions());
    inputs.frame = source->data().tables.front().frame();
    if (!inputs.frame) inputs.files = paths_of(source->data().tables);
    set_options(spec, Access::state(*request.rows).reading);
  }
  set_options(spec, request.options);

  Notes notes;
  Answer answer = run(spec, inputs, notes, {});
  if (source && command == "train") record_numbers_as_levels(*source, *answer.model, notes);
  answer.notes = std::move(notes);
  return answer;
}

Answer through_door(const std::string& command, const v1::Request& request) {
  return reworded([&] { return run_request(command, request); });
}

v1::Model model_of(const Answer& answer) {
  return Access::handle<v1::Model>(std::make_shared<const ModelState>(answer.model, answer.notes));
}

v1::Request about(const v1::Model& model, std::optional<v1::Table> rows, v1::Options options,
                  std::vector<std::string> operands = {}) {
  v1::Request request;
  request.rows = std::move(rows);
  request.options = std::move(options);
  request.models.emplace_back("the model", model);
  request.operands = std::move(operands);
  return request;
}

v1::ResultTable public_table(const ResultTable& table) {
  v1::ResultTable all{table.rows()};
  for (const auto& [field, values, shown] : table.columns) {
    if (field.key.empty()) continue;
    all.names.push_back(field.key);
    if (const auto* numbers = std::get_if<ResultColumn::Numbers>(&values)) all.numbers[field.key] = *numbers;
    if (const auto* lists = std::get_if<ResultColumn::Lists>(&values)) all.lists[field.key] = *lists;
    if (const auto* texts = std::get_if<ResultColumn::Texts>(&values)) {
      std::vector<std::string>& own = all.texts[field.key];
      for (const std::optional<std::string>& text : *texts) own.push_back(text.value_or(""));
    }
  }
  return all;
}

v1::Answer public_answer(Answer answer) {
  v1::Answer all;
  for (const Result::Entry& entry : answer.entries) {
    if (const auto* table = std::get_if<ResultTable>(&entry.content)) {
      all.tables[entry.key] = public_table(*table);
      continue;
    }
    const auto keep = [&]<class T>(const T& value) {
      if constexpr (std::is_arithmetic_v<T>) all.numbers[entry.key] = static_cast<double>(value);
      if constexpr (std::is_same_v<T, std::string>) all.texts[entry.key] = value;
      if constexpr (std::is_same_v<T, std::vector<std::string>>) all.lists[entry.key] = value;
    };
    std::visit(keep, std::get<ResultValue>(entry.content).data);
  }
  all.table = public_table(answer.sheet);
  all.json = json_text(answer, as_field);
  all.notes = render(answer.notes, as_field);
  if (answer.model) all.model = model_of(answer);
  all.summary = std::move(answer.summary);
  all.html = std::move(answer.page);
  return all;
}

Answer ask_question(const char* command, const v1::Model& model, const v1::Table& rows, const v1::Question& q) {
  const v1::Question usual;
  Fields fields(q.more);
  fields("at", q.at)("by", q.by)("scale", q.scale)("above", q.above)("weights", q.weights)("population", q.population);
  fields("level", q.level, usual.level)("seed", q.seed, usual.seed)("threads", q.threads);
  if (q.over) fields("over", std::string("-"));
  return through_door(command, about(model, rows, fields.options, q.moves));
}

// One row of a result, by its keys. What the table lacks is missing.
struct Record {
  const ResultTable& table;
  std::size_t row;

  template <class T>
  std::optional<T> get(std::string_view key) const {
    const auto column = std::ranges::find(table.columns, key,
                                          [](const ResultColumn& each) -> std::string_view { return each.field.key; });
    const ResultValue value = column == table.columns.end() ? ResultValue() : (*column)[row];
    return std::holds_alternative<T>(value.data) ? std::optional(std::get<T>(value.data)) : std::nullopt;
  }
  double number(std::string_view key) const { return get<double>(key).value_or(NAN); }
  std::string text(std::string_view key) const { return get<std::string>(key).value_or(""); }
};

// The columns that a question sets or divides by have their names as titles, those of `at` first.
v1::Risk risk_of(const Record& record, const v1::Question& question) {
  v1::Risk risk;
  for (const ResultColumn& column : record.table.columns) {
    const ResultField& field = column.field;
    if (field.holds == Holds::name && field.title && field.key != "class")
      (risk.at.size() < question.at.size() ? risk.at : risk.by)[*field.title] = record.text(field.key);
  }
  risk.outcome = record.text("class");
  risk.mean = record.number("mean");
  risk.lower = record.number("lower");
  risk.upper = record.number("upper");
  risk.p_above = record.get<double>("p_above");
  risk.median = record.number("median");
  risk.observed = record.get<double>("observed");
  return risk;
}

std::vector<v1::Effect> effects_of(const ResultTable* table, const v1::Question& question) {
  std::vector<v1::Effect> all(table ? table->rows() : 0);
  for (std::size_t row = 0; row < all.size(); ++row) {
    const Record record{*table, row};
    v1::Effect& effect = all[row];
    static_cast<v1::Risk&>(effect) = risk_of(record, question);
    // The table's name also says the class and the circumstances, which have fields of their own here.
    effect.name = record.text("name").substr(effect.outcome.empty() ? 0 : effect.outcome.size() + 1);
    if (!effect.at.empty() || !effect.by.empty()) effect.name.resize(effect.name.find(" | "));
    effect.step = record.get<double>("step");
    effect.from = record.text("from");
    effect.to = record.text("to");
    effect.p_positive = record.number("p_positive");
  }
  return all;
}

}  // namespace
}  // namespace bayeslogit::api

namespace bayeslogit::v1 {

OptionValue::OptionValue(double number) : OptionValue(number_text(number)) {}

Answer run(const std::string& command, const Request& request) {
  return api::public_answer(api::through_door(command, request));
}

Model train(const Table& rows, const TrainOptions& options) {
  const TrainOptions& o = options;
  api::Fields fields(o.more);
  fields("formula", o.formula)("target", o.target)("positive", o.positive)("trials", o.trials)("weights", o.weights);
  fields("offset", o.offset)("strata", o.strata)("subset", o.subset)("family", o.family)("order", o.order);
  fields("link", o.link)("ignore", o.ignore)("categorical", o.categorical)("numeric", o.numeric)("ref", o.ref);
  fields("missing", o.missing)("prior", o.prior)("prior-scale", o.prior_scale.value_or(0))("method", o.method);
  fields("no-checks", !o.checks)("seed", o.seed, TrainOptions().seed)("threads", o.threads);
  if (!o.prior_scale) fields("prior-scale", std::string("learn"));
  Request request;
  request.rows = rows;
  request.options = std::move(fields.options);
  return api::model_of(api::through_door("train", request));
}

Model Model::update(const Table& rows, const UpdateOptions& options) const {
  api::Fields fields(options.more);
  fields("forget", options.forget)("allow-repeat", options.allow_repeat)("method", options.method);
  fields("no-checks", !options.checks)("threads", options.threads);
  return api::model_of(api::through_door("update", api::about(*this, rows, fields.options)));
}

Effects Model::effects(const Table& rows, const Question& question) const {
  const bayeslogit::Answer answer = api::ask_question("effects", *this, rows, question);
  Effects all;
  all.effects = api::effects_of(answer.table("effects"), question);
  all.differences = api::effects_of(answer.table("differences"), question);
  all.notes = render(answer.notes, api::as_field);
  return all;
}

Risks Model::risks(const Table& rows, const Question& question) const {
  if (!question.moves.empty() || question.scale != Scale::difference)
    fail(Fault::usage, "risks() takes neither .moves nor .scale. To compare risks, call effects().");
  const bayeslogit::Answer answer = api::ask_question("risks", *this, rows, question);
  Risks all{{}, render(answer.notes, api::as_field)};
  while (all.risks.size() < answer.sheet.rows())
    all.risks.push_back(api::risk_of({answer.sheet, all.risks.size()}, question));
  return all;
}

BayesFactors Model::bayes_factors(const Table& rows, const EvidenceOptions& options) const {
  api::Fields fields(options.more);
  fields("method", options.method)("refit", options.refit)("seed", options.seed, EvidenceOptions().seed);
  fields("threads", options.threads);
  const bayeslogit::Answer answer = api::through_door("evidence", api::about(*this, rows, fields.options));
  BayesFactors all{{}, render(answer.notes, api::as_field)};
  for (api::Record term{*answer.table("terms"), 0}; term.row < term.table.rows(); ++term.row) {
    if (term.get<double>("log_bf"))
      all.terms.push_back(
          {term.text("term"), term.number("log_bf"), term.number("log_bf_half"), term.number("log_bf_double")});
  }
  return all;
}

std::string Model::summary() const { return ask("summary", std::nullopt, {{"all", true}}).summary; }

Answer Model::evaluate(const Table& rows, const Options& options) const { return ask("evaluate", rows, options); }

Answer Model::search(const Table& rows, Options options) const {
  options.insert({{"search", true}});
  return ask("evidence", rows, options);
}

Answer Model::report(const Table& rows, const std::string& path, Options options) const {
  if (!path.empty()) options.insert_or_assign("output", path);
  return ask("report", rows, options);
}

Answer Model::ask(const std::string& command, const std::optional<Table>& rows, const Options& options,
                  const std::vector<std::string>& operands) const {
  return run(command, api::about(*this, rows, options, operands));
}

}  // namespace bayeslogit::v1
