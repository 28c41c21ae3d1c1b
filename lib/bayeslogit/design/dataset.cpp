#include "bayeslogit/design/dataset.hpp"

#include <algorithm>
#include <cmath>

#include "bayeslogit/base/fail.hpp"
#include "bayeslogit/base/text.hpp"
#include "bayeslogit/design/selection.hpp"
#include "bayeslogit/table/frame.hpp"

namespace bayeslogit {
namespace {

void resolve_response(const Table& table, const ModelSpec& spec, Selection& selection, Notes& notes) {
  std::vector<std::size_t> candidates;
  std::optional<std::size_t> target;
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    const std::string& name = table.columns[i].name;
    if (name == selection.target) target = i;
    if (!selection.has_role(name) && std::ranges::count(selection.formula.named, name) == 0) candidates.push_back(i);
  }
  if (!target) target = guess_target(table, candidates, selection.response.trials.has_value(), notes);
  selection.target = selection.response.target = table.columns[*target].name;
  if (spec.trials && spec.positive)
    fail(Fault::usage, "{} has no use with {}, where the target counts the events.", option::positive, option::trials);
  choose_event(table, *target, spec.positive, selection.response, notes);
}

}  // namespace

std::optional<std::string> Dataset::repeated_file() const {
  std::set<std::uint64_t> seen;
  for (std::size_t i = 0; i < file_fingerprints.size(); ++i) {
    if (file_fingerprints[i] != 0 && !seen.insert(file_fingerprints[i]).second) return table.files[i];
  }
  return std::nullopt;
}

Dataset read_training_data(const DataSource& source, const ModelSpec& spec, Notes& notes, const Context& context) {
  std::optional<Selection> selection;
  const auto choose = [&](const FileLayout& layout) { return selection.emplace(spec, layout, notes).requests; };
  const TableRequest request{source.paths, source.options, {}, choose, source.memory, source.communicator};
  Table table = source.frame ? read_frame(*source.frame, request, context) : read_table(request, notes, context);
  resolve_response(table, spec, *selection, notes);
  const OutcomeReader outcomes(table, selection->response);

  const std::vector<Product> terms = choose_terms(table, *selection, notes);
  std::set<std::string> used;
  for (const Product& term : terms) used.insert(term.front().column);
  std::vector<std::size_t> predictors;
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    if (!used.contains(table.columns[i].name)) continue;
    validate_predictor(table, i, selection->categorical.contains(table.columns[i].name), notes);
    predictors.push_back(i);
  }
  const Totals totals = screen_rows(table, outcomes, predictors, spec.missing, notes, context);
  if (totals.events == 0 || totals.events == totals.trials) {
    notes.push_back(message("{} row used has the event {} = {}, so the data cannot show what affects it.",
                            totals.events == 0 ? "no" : "every", quote(selection->response.target),
                            quote(selection->response.positive)));
  }
  Dataset data{std::move(table), selection->response, outcomes, totals};
  data.encoding.imputes = spec.missing == MissingPolicy::impute;
  build_encoding(data, terms, selection->references, notes, context);
  if (const auto file = data.repeated_file()) {
    notes.push_back(message(
        "the rows of {} are given twice, and count twice. If they are the same cases, that makes the model too sure.",
        printable(*file)));
  }
  return data;
}

double EncodedRows::largest_product(const double* x) const {
  double bound = 0;
  for (const Layout::Slot& slot : layout().slots) {
    double reach = 1;
    for (const Layout::Axis& axis : std::span(slot.axes).subspan(slot.categoricals)) {
      if (axis.width > 1) return RowSource::largest_product(x);  // a spline's range is not kept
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
