#include "bayeslogit/design/dataset.hpp"

#include <algorithm>
#include <cmath>

#include "bayeslogit/base/fail.hpp"
#include "bayeslogit/base/text.hpp"
#include "bayeslogit/design/checks/missing_codes.hpp"
#include "bayeslogit/design/checks/proportions.hpp"
#include "bayeslogit/design/checks/survey_weights.hpp"
#include "bayeslogit/design/derived.hpp"
#include "bayeslogit/design/selection.hpp"
#include "bayeslogit/table/csv/layout_advice.hpp"
#include "bayeslogit/table/frame.hpp"

namespace bayeslogit {
namespace {

void resolve_response(const Table& table, const ModelSpec& spec, Selection& selection, Notes& notes) {
  std::vector<std::size_t> candidates;
  std::optional<std::size_t> target;
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    const std::string& name = table.columns[i].name;
    if (name == selection.target) target = i;
    if (!selection.has_role(name) && !table.columns[i].is_computed() && !table.columns[i].is_grouping &&
        std::ranges::count(selection.formula.named, name) == 0)
      candidates.push_back(i);
  }
  if (!target) target = guess_target(table, candidates, selection.response.trials.has_value(), notes);
  selection.target = selection.response.target = table.columns[*target].name;
  if (selection.response.trials && spec.positive)
    fail(Fault::usage, "{} has no use with {}, where the target counts the events.", option::positive, option::trials);
  choose_event(table, *target, spec.positive, selection.response, notes);
}

void note_on_values(const Dataset& data, Notes& notes) {
  for (std::size_t c = 0; c < data.encoding.read_columns(); ++c) {
    const InputColumn& column = data.encoding.columns[c];
    if (!column.is_categorical()) note_missing_codes(data.table, data.bindings[c].position, column.spread, notes);
  }
  note_survey_weights(data, notes);
}

Dataset read_and_encode(const DataSource& source, const ModelSpec& spec, LayoutAdvice& advice, Notes& notes,
                        const Context& context) {
  std::optional<Selection> selection;
  TableRequest request;
  request.choose = [&](const FileLayout& layout) {
    if (!source.frame) advice.consider(layout);
    return selection.emplace(spec, layout, notes).requests;
  };
  request.filter = [&] { return selection->subset ? std::optional(filter_of(*selection->subset)) : std::nullopt; };
  request.computed = [&] {
    std::vector<ColumnType> types;
    for (const auto& [name, derivation] : selection->formula.derived) types.push_back(type_of(derivation));
    return types;
  };
  Table table = read_source(source, request, notes, context);
  DerivedColumns derived(table, nullptr);
  for (const auto& [name, derivation] : selection->formula.derived) derived.add(name, derivation);
  derived.compute(context);

  resolve_response(table, spec, *selection, notes);
  const OutcomeReader outcomes(table, selection->response);

  selection->response.holds_proportions = has_proportions(table, outcomes);
  if (selection->response.holds_proportions) count_events(table, outcomes, notes);
  const std::vector<Product> terms = choose_terms(table, outcomes, *selection, notes);
  ScreenedColumns screened;
  for (const auto& [position, is_auxiliary] :
       columns_used(table, with_slopes(terms, selection->formula), selection->response)) {
    if (!table.columns[position].is_computed())
      validate_predictor(table, position, selection->categorical.contains(table.columns[position].name), notes);
    if (!is_auxiliary) screened.predictors.push_back(position);
  }
  const Totals totals = screen_rows(table, outcomes, screened, spec.missing, notes, context);
  derived.require_defined();
  if (totals.events == 0 || totals.events == totals.trials) {
    notes.push_back(message("{} row used has the event {} = {}, so the data cannot show what affects it.",
                            totals.events == 0 ? "no" : "every", quote(selection->response.target),
                            quote(selection->response.positive)));
  }
  Dataset data{std::move(table), selection->response, outcomes, totals};
  data.encoding.imputes = spec.missing == MissingPolicy::impute;
  data.subset = selection->subset;
  build_encoding(data, terms, *selection, notes, context);
  note_on_values(data, notes);
  if (const auto file = data.repeated_file()) {
    notes.push_back(message(
        "the rows of {} are given twice, and count twice. If they are the same cases, that makes the model too sure.",
        printable(*file)));
  }
  return data;
}

}  // namespace

std::optional<std::string> Dataset::repeated_file() const {
  std::set<std::uint64_t> seen;
  for (std::size_t i = 0; i < file_fingerprints.size(); ++i) {
    if (file_fingerprints[i] != 0 && !seen.insert(file_fingerprints[i]).second) return table.files[i];
  }
  return std::nullopt;
}

Table read_source(const DataSource& source, TableRequest request, Notes& notes, const Context& context) {
  request.paths = source.paths;
  request.options = source.options;
  request.memory = source.memory;
  request.communicator = source.communicator;
  return source.frame ? read_frame(*source.frame, request, notes, context) : read_table(request, notes, context);
}

Dataset read_training_data(const DataSource& source, const ModelSpec& spec, Notes& notes, const Context& context) {
  LayoutAdvice advice;
  std::optional<Dataset> data;
  advice.around(notes, [&] { data.emplace(read_and_encode(source, spec, advice, notes, context)); });
  return std::move(*data);
}

double EncodedRows::largest_product(const double* x) const {
  double bound = 0;
  for (const Layout::Slot& slot : layout().slots) {
    double reach = 1;
    for (const Layout::Axis& axis : std::span(slot.axes).subspan(slot.categoricals)) {
      if (encoding().is_spline(axis.variable)) return RowSource::largest_product(x);  // a spline's range is not kept
      const ColumnStats& spread = encoding().variables[axis.variable].spread;
      reach *= std::max(spread.greatest - spread.origin, spread.origin - spread.least);
    }
    bound += reach *
             std::abs(std::ranges::max(std::span(x + slot.start, slot.size), {}, [](double v) { return std::abs(v); }));
  }
  return bound;
}

const RowBlock& EncodedRows::block(std::size_t index, BlockScratch& scratch) const {
  const TableBlock table = data_.table.load(index, scratch.stored);
  double* events = encoder_.encode(table, data_.bindings, scratch);
  double* trials = events + padded(table.rows);
  data_.outcomes.read(table, events, trials);
  RowBlock& block = scratch.block;
  block.events = events;
  block.trials = trials;
  block.offset = data_.outcomes.offset() ? table.numbers(*data_.outcomes.offset()) : nullptr;
  return block;
}

}  // namespace bayeslogit
