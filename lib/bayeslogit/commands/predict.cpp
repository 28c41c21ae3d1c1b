#include "bayeslogit/analysis/services/predict.hpp"

#include <unistd.h>

#include <algorithm>
#include <random>

#include "bayeslogit/analysis/predict/csv/row_residuals.hpp"
#include "bayeslogit/commands/call.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/output_file.hpp"

namespace bayeslogit {
namespace {

// A block of rows is held as text, with all its draws.
constexpr Index most_printed_draws = 10'000;

ScoringOptions scoring_options(const Call& call) {
  const Spec& spec = call.spec;
  ScoringOptions options;
  options.predictive = *spec.choice<Predictive>("predictive");
  options.level = call.level();
  options.refuses_new_levels = spec.text("new-levels") == "error";
  options.refuses_missing = spec.text("missing") == "error";
  options.notes_bad_rows = spec.text("bad-rows") == "note";
  options.residuals = spec.has("residuals");
  options.draws = static_cast<Index>(spec.whole("draws").value_or(0));
  options.seed = call.seed();
  options.draws_new_groups = !spec.has("without-groups");
  if (options.draws > 0 && !spec.has("seed")) {
    options.seed = std::random_device()();
    call.notes.push_back(message("these draws can be repeated with {} {}.", Option{"seed"}, options.seed));
  }
  return options;
}

// Rows go out as soon as they are scored.
void print_predictions(Call& call) {
  Terminal& terminal = *call.terminal;
  if (call.spec.whole("draws") > std::uint64_t{most_printed_draws})
    fail(Fault::usage, "--draws takes a whole number from 1 to 10,000, not {}.", *call.spec.text("draws"));
  const bool names_no_file = call.files.empty();
  if (names_no_file) call.files = {"-"};
  require_not_an_input("-", call.files);
  if (terminal.is_screen()) call.context.on_progress = {};

  const Model& model = call.open_model();
  PredictOptions options{scoring_options(call)};
  options.tables = input_tables(call.files);
  options.reading = call.reading_for(model, false);
  options.keep = call.spec.list("keep");
  options.population = call.spec.has("population");
  options.threshold = call.spec.number("threshold");
  options.guards = call.guards();
  if (names_no_file && isatty(STDIN_FILENO) != 0)
    call.notes.emplace_back("reading CSV from the terminal: type the header, then rows; Ctrl-D ends.");
  terminal.show_notes();
  predict(
      model, options, [&](std::string_view rows) { terminal.print(rows); }, call.notes, call.context);
}

// `values` has one row after another, each with a number for each key.
void add_columns(ResultTable& table, const std::vector<std::string>& keys, std::vector<double> values) {
  if (keys.size() == 1) return table.columns.push_back({ResultField(keys.front()), std::move(values)});
  for (std::size_t k = 0; k < keys.size(); ++k) {
    std::vector<double> column(values.size() / keys.size());
    for (std::size_t row = 0; row < column.size(); ++row) column[row] = values[row * keys.size() + k];
    table.columns.push_back({ResultField(keys[k]), std::move(column)});
  }
}

// The sheet has the program's columns of numbers, and for a binary outcome `complement`, which is 1 − p with all its
// digits. The table `remarks` stands for the program's column of notes.
Result describe_predictions(PredictionValues values, const Response& response, Index draws, Wording wording) {
  const auto keys_with = [&](const std::string& name) {
    std::vector<std::string> keys;
    if (!response.has_classes()) return std::vector{name};
    for (const std::string& label : response.shown_classes) keys.push_back(fmt::format("{}[{}]", name, label));
    return keys;
  };
  Result result;
  add_columns(result.sheet, keys_with("p"), std::move(values.p));
  add_columns(result.sheet, keys_with("p_lower"), std::move(values.lower));
  add_columns(result.sheet, keys_with("p_upper"), std::move(values.upper));
  if (!response.has_classes()) add_columns(result.sheet, {"complement"}, std::move(values.complement));
  if (!values.residuals.empty())
    add_columns(result.sheet, RowResiduals::names_of(response), std::move(values.residuals));
  std::vector<std::string> draw_keys;
  for (Index d = 1; d <= draws; ++d)
    std::ranges::move(keys_with(fmt::format("draw_{}", d)), std::back_inserter(draw_keys));
  add_columns(result.sheet, draw_keys, std::move(values.draws));

  ResultTable remarks(
      {{"row", Holds::count}, {"remark", Holds::words}, {"column", Holds::name}, {"detail", Holds::words}});
  for (const ValueRemark& remark : values.remarks)
    remarks.add({remark.row, remark.kind, remark.column, remark.fault.render(wording)});
  result.set("remarks", std::move(remarks));
  return result;
}

}  // namespace

Answer run_predict(Call& call) {
  if (call.terminal) {
    print_predictions(call);
    return {};
  }
  const Model& model = call.open_model();
  const DataSource rows = call.new_rows(model);
  if (rows.tables.size() > 1) fail(Fault::usage, "predict takes one table here. Score each file in turn.");
  if (call.spec.has("population")) require_groups(model, Option{"population"});
  const ScoringModel shared(model, call.context, call.spec.has("population"));
  const ScoringJob job(shared, scoring_options(call));
  PredictionValues values = predict_values(job, rows.tables.front(), rows.options, call.notes, call.context);
  return {describe_predictions(std::move(values), model.response, job.draws, call.inputs.wording)};
}

}  // namespace bayeslogit
