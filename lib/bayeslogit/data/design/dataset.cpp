#include "bayeslogit/data/design/dataset.hpp"

#include <algorithm>
#include <cmath>

#include "bayeslogit/data/design/checks/missing_codes.hpp"
#include "bayeslogit/data/design/checks/proportions.hpp"
#include "bayeslogit/data/design/checks/survey_weights.hpp"
#include "bayeslogit/data/design/derived.hpp"
#include "bayeslogit/data/design/fingerprint.hpp"
#include "bayeslogit/data/design/outcomes/classes.hpp"
#include "bayeslogit/data/design/outcomes/set_ids.hpp"
#include "bayeslogit/data/design/outcomes/strata.hpp"
#include "bayeslogit/data/design/selection.hpp"
#include "bayeslogit/data/design/studies/roles.hpp"
#include "bayeslogit/data/table/csv/layout_advice.hpp"
#include "bayeslogit/inference/rows/stratified_rows.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"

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
  if (!target && selection.response.has_classes()) target = guess_class_target(table, candidates, notes);
  if (!target) target = guess_target(table, candidates, selection.response.trials.has_value(), notes);
  selection.target = selection.response.target = table.columns[*target].name;
  if (selection.response.has_classes()) {
    if (spec.order.empty() && !selection.categorical.contains(*selection.target))
      refuse_codes_among_classes(table, *target, selection.response.family);
    return choose_classes(table, *target, spec.order, selection.references, selection.response);
  }
  if (selection.response.trials && spec.positive)
    fail(Fault::usage, "{} has no use with {}, where the target counts the events.", Option{"positive"},
         Option{"trials"});
  choose_event(table, *target, spec.positive, selection.response, notes);
}

// The note on dropped rows counts real cases, so rows with gaps go before any sampling weights are looked at.
Totals screen_cases(Table& table, const Response& response, const ScreenedColumns& columns, MissingPolicy policy,
                    Notes& notes, const Context& context) {
  const OutcomeReader outcomes(table, response);
  const auto has_missing = [](const TableColumn& column) { return column.profile.missing() > 0; };
  if (!response.study.sampling_weights || std::ranges::none_of(table.columns, has_missing))
    return screen_rows(table, outcomes, columns, policy, notes, context);
  const OutcomeReader unweighted(table, response.without_sampling_weights());
  const Totals cases = screen_rows(table, unweighted, columns, policy, notes, context);
  Notes told;
  Totals totals = screen_rows(table, outcomes, columns, policy, told, context);
  totals.rows_with_missing = cases.rows_with_missing;
  return totals;
}

void note_on_values(const Dataset& data, Notes& notes) {
  for (std::size_t c = 0; c < data.encoding.read_columns(); ++c) {
    const InputColumn& column = data.encoding.columns[c];
    if (!column.is_categorical()) note_missing_codes(data.table, data.bindings[c].position, column.spread, notes);
  }
}

// Labels may be people's names, so the model keeps only those of the columns and the groups that it uses.
void trim_codebook(Dataset& data, const Selection& selection) {
  const std::vector<InputColumn>& columns = data.encoding.columns;
  std::vector<CodebookEntry>& codebook = data.table.reading.codebook;
  std::erase_if(codebook, [&](const CodebookEntry& entry) {
    return data.response.names_sets(entry.name) ||
           !(selection.has_role(entry.name) || selection.named.contains(entry.name) ||
             std::ranges::count(columns, entry.name, &InputColumn::name) > 0 ||
             (data.subset && std::ranges::count(data.subset->columns, entry.name) > 0));
  });
  for (CodebookEntry& entry : codebook) {
    const auto column = std::ranges::find(columns, entry.name, &InputColumn::name);
    if (column == columns.end() || !column->is_grouping) continue;
    const std::set<std::string_view> levels(column->levels.begin(), column->levels.end());
    std::erase_if(entry.values, [&](const auto& value) { return !levels.contains(value.second); });
  }
}

Dataset read_and_encode(const DataSource& source, const ModelSpec& spec, LayoutAdvice& advice, Notes& notes,
                        const Context& context) {
  std::optional<Selection> selection;
  TableRequest request{.advice = &advice};
  request.choose = [&](const Schema& schema) { return selection.emplace(spec, schema, notes).requests; };
  ExcludedRows excluded;
  request.filter = [&] {
    std::optional<RowFilter> filter;
    if (selection->subset) filter = filter_of(*selection->subset);
    const StudyDesign& study = selection->response.study;
    if (filter && (study.is_survey() || study.imputations)) count_excluded_rows(*filter, study, excluded);
    return filter;
  };
  request.computed = [&] {
    std::vector<ColumnType> types(selection->response.condition ? 1 : 0, ColumnType::number);
    for (const auto& [name, derivation] : selection->formula.derived) types.push_back(type_of(derivation));
    return types;
  };
  Table table = read_table(source, request, notes, context);
  const StudyDesign study = selection->response.study;
  if (selection->stack_marker)
    refuse_stack(table, *selection->stack_marker,
                 message("To pool them, name that column in {}.", Option{"imputations"}));
  Stack stack = study.imputations ? read_stack(table, *study.imputations, &excluded) : Stack();
  DerivedColumns derived(table, nullptr);
  if (const auto& condition = selection->response.condition) derived.add(*selection->target, *condition);
  for (const auto& [name, derivation] : selection->formula.derived) derived.add(name, derivation);
  derived.compute(context);

  refuse_codes_among_ids(table, *selection);
  std::optional<Survey> survey;
  if (study.is_survey()) survey = read_survey(table, study, excluded, stack.tables, notes);
  identify_sets(table, selection->response);
  resolve_response(table, spec, *selection, notes);
  OutcomeReader outcomes(table, selection->response);

  if (outcomes.strata()) require_single_sets(table, outcomes, selection->formula.named);
  selection->response.holds_proportions = has_proportions(table, outcomes);
  if (selection->response.holds_proportions) count_events(table, outcomes, notes);
  std::vector<Product> terms = choose_terms(table, outcomes, *selection, stack.tables, notes);
  const std::vector<std::string> matched_on =
      outcomes.strata() ? drop_constant_terms(table, outcomes, terms) : std::vector<std::string>();
  ScreenedColumns screened{.suggests_imputing = study.imputations == std::nullopt &&
                                                !why_no_imputing(selection->formula, selection->response)};
  for (const auto& [position, is_auxiliary] :
       columns_used(table, with_slopes(terms, selection->formula), selection->response)) {
    if (!table.columns[position].is_computed())
      validate_predictor(table, position, is_auxiliary || selection->categorical.contains(table.columns[position].name),
                         notes);
    if (!is_auxiliary) screened.predictors.push_back(position);
  }
  const std::vector<std::size_t> auxiliary = auxiliary_positions(table, study);
  for (const std::size_t position : auxiliary)
    validate_predictor(table, position, selection->categorical.contains(table.columns[position].name), notes);
  Totals totals = screen_cases(table, selection->response, screened, spec.missing, notes, context);
  if (study.sampling_weights) {
    scale_sampling_weights(table, selection->response, totals);
    outcomes = OutcomeReader(table, selection->response);
  }
  std::vector<std::int32_t> strata;
  if (outcomes.strata())
    strata = keep_informative_strata(table, outcomes, selection->response, true, totals, notes, context);
  derived.require_defined();
  std::vector<ColumnGaps> gaps;
  if (study.makes_imputations) gaps = fill_gaps(table, screened.predictors, auxiliary, derived, context);
  std::vector<double> class_trials;
  if (selection->response.has_classes()) {
    class_trials = count_classes(table, selection->response, outcomes, true);
    drop_empty_classes(!spec.order.empty(), selection->response, class_trials, notes);
    outcomes = OutcomeReader(table, selection->response);
  } else if (totals.events == 0 || totals.events == totals.trials) {
    notes.push_back(message("{} row used has the event {} = {}, so the data cannot show what affects it.",
                            totals.events == 0 ? "no" : "every", quote(selection->response.target),
                            quote(selection->response.positive)));
  }
  Dataset data{std::move(table), selection->response, outcomes, totals};
  data.encoding.imputes = spec.missing == MissingPolicy::impute;
  data.subset = selection->subset;
  data.class_trials = std::move(class_trials);
  data.strata = std::move(strata);
  data.encoding.outcome = data.response;
  data.survey = std::move(survey);
  data.stack = std::move(stack);
  data.gaps = std::move(gaps);
  data.auxiliary = auxiliary;
  build_encoding(data, terms, *selection, notes, context);
  for (GroupTerm& term : data.encoding.groups) {
    for (std::uint64_t& rows : term.rows) rows = (rows + data.stack.tables - 1) / data.stack.tables;
  }
  if (data.response.strata) absorb_constant_terms(data, matched_on, notes);
  with_open_gaps(data.table, data.gaps, [&] {
    take_fingerprints(data, context);
    data.stack.tables > 1 ? note_on_values(completed_table(data, 0), notes) : note_on_values(data, notes);
  });
  check_frequency_weights(data, spec.allows_fractions, notes);
  trim_codebook(data, *selection);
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

Dataset read_training_data(const DataSource& source, const ModelSpec& spec, Notes& notes, const Context& context) {
  LayoutAdvice advice;
  std::optional<Dataset> data;
  advice.around(notes, [&] { data.emplace(read_and_encode(source, spec, advice, notes, context)); });
  return std::move(*data);
}

EncodedRows::EncodedRows(const Dataset& data, Encoding encoding) : data_(data), encoder_(std::move(encoding)) {
  if (data.response.strata)
    matched_ = std::make_shared<StratifiedRows>(*this, data.strata, data.response.weights_count_sets);
}

double EncodedRows::largest_product(const double* x) const {
  if (matched_) return RowSource::largest_product(x);
  const Shape& shape = layout().shape;
  double bound = 0;
  for (std::ptrdiff_t k = 0; k < shape.thresholds; ++k) bound += std::abs(x[shape.features() + k]);
  for (const Layout::Slot& slot : layout().slots) {
    if (slot.size == 0) continue;
    double reach = 1;
    for (const Layout::Axis& axis : std::span(slot.axes).subspan(slot.categoricals)) {
      if (encoding().is_spline(axis.variable)) return RowSource::largest_product(x);  // a spline's range is not kept
      const ColumnStats& spread = encoding().variables[axis.variable].spread;
      reach *= std::max(spread.greatest - spread.origin, spread.origin - spread.least);
    }
    bound +=
        reach * std::abs(std::ranges::max(std::span(x + slot.start * shape.predictors, slot.size * shape.predictors),
                                          {}, [](double v) { return std::abs(v); }));
  }
  return bound;
}

const RowBlock& EncodedRows::block(std::size_t index, BlockScratch& scratch) const {
  if (matched_) return matched_->block(index, scratch);
  return encode(data_.table.load(index, scratch.stored), scratch);
}

const RowBlock& EncodedRows::encode(const TableBlock& table, BlockScratch& scratch) const {
  double* events = encoder_.encode(table, data_.bindings, scratch);
  double* trials = events + padded(table.rows);
  data_.outcomes.read(table, events, trials);
  RowBlock& block = scratch.block;
  block.events = events;
  block.trials = trials;
  block.classes = data_.response.has_classes() ? trials + padded(table.rows) : nullptr;
  if (block.classes) data_.outcomes.read_classes(table, trials + padded(table.rows));
  block.offset = data_.outcomes.offset() ? table.numbers(*data_.outcomes.offset()) : nullptr;
  return block;
}

}  // namespace bayeslogit
