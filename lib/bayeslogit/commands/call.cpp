#include "bayeslogit/commands/call.hpp"

#include <algorithm>
#include <filesystem>
#include <thread>

#include "bayeslogit/analysis/model/model_file.hpp"
#include "bayeslogit/analysis/options/table.hpp"
#include "bayeslogit/analysis/services/advice.hpp"
#include "bayeslogit/output/render.hpp"
#include "bayeslogit/support/base/control_group.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/output_file.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

// Ranks on one machine divide its cores.
int share_of_cores(const Communicator* communicator, const Context& context) {
  if (!communicator || communicator->local_ranks() == 1) return context.threads;
  const std::size_t cores = processor_quota().value_or(std::thread::hardware_concurrency());
  return std::clamp(static_cast<int>(cores / communicator->local_ranks()), 1, context.workers());
}

std::vector<InputTable> tables_of(const Frame* frame, std::span<const std::string> files) {
  return frame ? std::vector{InputTable(*frame)} : input_tables(files);
}

void require_offered(const Spec& spec, bool is_program) {
  for (const auto& [name, values] : spec.given()) {
    if (!is_program && name != "model" && find_option(spec.command(), name)->role == OptionInfo::Role::program)
      fail(Fault::usage, "the option {} concerns the program's own output, and has no meaning here.", quote(name));
  }
  if (spec.has("json") && spec.has("csv")) fail(Fault::usage, "give only one of --json and --csv.");
}

// Among the words of effects or estimate. A column of such a name can be put in backquotes.
bool names_model_file(const std::string& word) {
  std::error_code ignored;
  return word.ends_with(".json") && (word.find('=') == std::string::npos || std::filesystem::exists(word, ignored));
}

}  // namespace

Call::Call(const Command& command, const Spec& options, const Inputs& given, Notes& told, Context machine)
    : spec(options),
      inputs(given),
      terminal(given.terminal),
      notes(told),
      context(std::move(machine)),
      files(given.files) {
  require_offered(spec, terminal != nullptr);
  context.threads = static_cast<int>(spec.whole("threads").value_or(share_of_cores(inputs.communicator, context)));

  for (const GivenModel& each : inputs.models) model_names_.push_back(each.name);
  if (spec.has("model")) std::ranges::copy(spec.list("model"), std::back_inserter(model_names_));
  for (const std::string& operand : inputs.operands) {
    using Operands = Command::Operands;
    if (command.operands == Operands::tables) {
      files.push_back(operand);
    } else if (command.operands == Operands::models || (terminal && names_model_file(operand))) {
      model_names_.push_back(operand);
    } else {
      words.push_back(operand);
    }
  }
  std::ranges::copy(spec.list("data"), std::back_inserter(files));
  if (std::ranges::count(files, "-") > 1) fail(Fault::usage, "standard input, '-', can be read only once.");
  if (inputs.frame && !files.empty()) fail(Fault::usage, "give the table either in memory or as files, and not both.");
  if (inputs.frame) files = {"-"};

  if (model_names_.empty() && terminal) model_names_ = spec.list("model");
  if (const bool takes_model = find_option(command.name, "model"); takes_model == model_names_.empty())
    fail(Fault::usage, "{} {}.", command.name, takes_model ? "needs a model" : "makes a new model, and takes none");
}

Model Call::load(std::size_t model) const {
  return model < inputs.models.size() ? *inputs.models[model].model : load_model(model_names_[model]);
}

const Model& Call::open_model() {
  if (model_names_.size() > 1)
    fail(Fault::usage, "{} takes one model. To compare several, use {}.", spec.command(), Option::command("evidence"));
  only_model_ = open_model(0);
  return *only_model_;
}

std::shared_ptr<const Model> Call::open_model(std::size_t which) const {
  // One that is in memory gave the note when it was trained or loaded.
  if (which < inputs.models.size()) return inputs.models[which].model;
  auto model = std::make_shared<const Model>(load(which));
  if (auto inaccuracy = known_inaccuracy(*model, model_names_[which])) notes.push_back(std::move(*inaccuracy));
  return model;
}

ReadOptions with_reading_options(ReadOptions reading, const Spec& spec) {
  if (const auto place = spec.choice("delimiter")) reading.delimiter = delimiters[*place];
  if (const auto mark = spec.text("decimal")) reading.decimal = mark->front();
  if (const auto header = spec.text("header")) reading.header = header == "yes";
  reading.skip = spec.whole("skip").value_or(reading.skip);
  reading.skip_rows = spec.whole("skip-rows").value_or(reading.skip_rows);
  reading.sheet = spec.text("sheet").value_or(reading.sheet);
  reading.encoding = spec.text("encoding").value_or(reading.encoding);
  if (spec.has("na")) reading.set_missing(spec.list("na"));
  return reading;
}

// What was missing in a file's training is missing in a frame too.
ReadOptions Call::reading_for(const Model& model, bool are_training_rows) const {
  ReadOptions reading = are_training_rows ? model.training.reading : model.training.reading.for_new_rows();
  if (inputs.frame_is_exact && model.training.had_exact_frame) reading.missing_tokens.clear();
  return with_reading_options(std::move(reading), spec);
}

DataSource Call::rows(ReadOptions reading) const {
  if (files.empty()) {
    fail(Fault::usage, "{0} needs data{1}.", spec.command(),
         terminal ? fmt::format(": bayeslogit {} data.csv, or - for standard input", spec.command()) : "");
  }
  DataSource source;
  source.tables = tables_of(inputs.frame, files);
  source.options = with_reading_options(std::move(reading), spec);
  source.memory = memory();
  if (inputs.communicator) source.communicator = inputs.communicator;
  return source;
}

DataSource Call::new_rows(const Model& model) const {
  DataSource source = rows();
  source.options = reading_for(model, false);
  return source;
}

NewDataRules Call::new_data_rules(const Model& model) const {
  NewDataRules rules = rules_for(model);
  rules.refuses_stack = true;
  rules.refuses_new_levels = spec.text("new-levels") == "error";
  rules.missing = spec.choice<MissingPolicy>("missing").value_or(rules.missing);
  if (rules.missing != MissingPolicy::error && (rules.missing == MissingPolicy::impute) != model.encoding.imputes) {
    fail(Fault::usage, "the model was trained with{} {}, and new rows are treated alike. Train again to change that.",
         model.encoding.imputes ? "" : "out", Option{"missing", "impute"});
  }
  return rules;
}

DataSource Call::training_rows(const Model& model, std::size_t which) const {
  const Frame* const own = which < inputs.models.size() ? inputs.models[which].rows : nullptr;
  DataSource source;
  source.tables = tables_of(own ? own : inputs.frame, files);
  source.options = reading_for(model, true);
  source.memory = memory();
  return source;
}

Study Call::study(Model model, std::size_t which, std::vector<ColumnRequest> dividing) const {
  DataSource source = training_rows(model, which);
  return open_study(model_names_[which], std::move(model), std::move(source), std::move(dividing), context);
}

std::optional<std::string> Call::output() const {
  return terminal || spec.has("output") ? spec.text("output") : std::nullopt;
}

void Call::prepare_to_save(const std::string& path, std::span<const std::string> sources) const {
  if (!inputs.frame) require_not_an_input(path, sources);
  if (path == "-") fail(Fault::usage, "-o takes a file; --json gives the results on standard output.");
  require_model_destination(path, spec.has("force"));
  if (terminal) terminal->make_way_for(path);
}

void Call::save(Answer& answer, const std::string& path, const std::function<void()>& last_check) {
  const std::string results = text_of(answer);
  save_model(*answer.model, path, [&] {
    if (terminal) terminal->write(results);
    if (last_check) last_check();
  });
}

Display Call::display(bool saves) const {
  return {.summary = !spec.has("json") && !spec.has("csv") && !(saves && spec.has("quiet")),
          .all = spec.has("all"),
          .log_odds = spec.has("log-odds"),
          .colour = terminal && terminal->has_colour(),
          .wording = inputs.wording};
}

TextGuards Call::guards() const {
  return {.spreadsheet = !spec.has("raw-text"), .terminal = terminal && terminal->is_screen()};
}

void Call::show_notes() const {
  if (terminal) terminal->show_notes();
}

// What the program prints, in the medium that its flags choose.
std::string Call::text_of(Answer& answer) {
  is_delivered_ = true;
  answer.notes = notes;
  if (!terminal) return "";
  terminal->show_notes();
  if (spec.has("json")) return json_text(answer);
  const bool has_only_a_sheet = answer.entries.empty() && !answer.sheet.columns.empty();
  return spec.has("csv") || has_only_a_sheet ? csv_text(answer.sheet, guards()) : answer.summary;
}

void Call::deliver(Answer& answer) {
  if (is_delivered_ || (inputs.communicator && inputs.communicator->rank() > 0)) return;
  if (const std::string text = text_of(answer); !text.empty()) terminal->print(text);
}

}  // namespace bayeslogit
