#include "bayeslogit/data/design/dataset_reader.hpp"

#include "bayeslogit/data/design/checks/missing_codes.hpp"
#include "bayeslogit/data/design/outcomes/classes.hpp"
#include "bayeslogit/data/design/outcomes/strata.hpp"
#include "bayeslogit/data/table/csv/layout_advice.hpp"
#include "bayeslogit/support/base/lists.hpp"

namespace bayeslogit {

Dataset DatasetReader::read(const DataSource& source, const ExpectedColumns& expected) && {
  LayoutAdvice advice;
  TableRequest request{.advice = &advice};
  request.expected = expected;
  advice.around(notes_, [&] {
    read_rows(source, request);
    read_study();
    const ScreenedColumns columns = check_columns();
    screen(columns);
    derived_.require_defined();
    if (missing_ == MissingPolicy::multiple) fill_gaps(data_, columns.predictors, derived_, context_);
    if (response_.has_classes()) data_.class_trials = count_classes(table_, response_, data_.outcomes, !trained_);
    encode();
  });
  return std::move(data_);
}

void DatasetReader::read_rows(const DataSource& source, TableRequest request) {
  request.choose = [&](const Schema& schema) {
    plan_ = &plan(schema);
    return plan_->requests;
  };
  request.filter = [&]() -> std::optional<RowFilter> {
    if (!plan_->subset) return std::nullopt;
    RowFilter filter = filter_of(*plan_->subset);
    const StudyDesign& study = plan_->study;
    if (study.is_survey() || (study.imputations && !trained_)) count_excluded_rows(filter, study, excluded_);
    return filter;
  };
  request.computed = [&] {
    std::vector<ColumnType> types(plan_->response.condition ? 1 : 0, ColumnType::number);
    for (const auto& [name, derivation] : plan_->derived) types.push_back(type_of(derivation));
    return types;
  };
  table_ = read_table(source, request, notes_, context_);
  response_ = plan_->response;
  if (plan_->stack_marker) refuse_stack(table_, *plan_->stack_marker, plan_->stack_remedy);
  if (const auto& name = plan_->study.imputations)
    data_.stack = read_stack(table_, *name, trained_ ? nullptr : &excluded_);
  if (response_.condition) derived_.add(response_.target, *response_.condition);
  for (const auto& [name, derivation] : plan_->derived) derived_.add(name, derivation);
  derived_.compute(context_);
}

void DatasetReader::read_study() {
  const StudyDesign& study = plan_->study;
  if (!trained_) refuse_codes_among_ids(table_, plan_->categorical);
  if (study.is_survey()) data_.survey = read_survey(table_, study, excluded_, data_.stack.tables, notes_);
  if (response_.strata) identify_sets(table_, response_);
  for (const std::string& name : study.auxiliary)
    data_.auxiliary.push_back(index_of(table_.columns, name, &TableColumn::name));
}

void DatasetReader::screen(const ScreenedColumns& columns) {
  // The note on dropped rows counts real cases, so rows with gaps go before any sampling weights are looked at.
  const bool scales_weights = !trained_ && response_.study.sampling_weights;
  const auto has_missing = [](const TableColumn& column) { return column.profile.missing() > 0; };
  const bool counts_cases = scales_weights && std::ranges::any_of(table_.columns, has_missing);
  const OutcomeReader cases =
      counts_cases ? OutcomeReader(table_, response_.without_sampling_weights()) : data_.outcomes;
  data_.totals = screen_rows(table_, cases, columns, missing_, notes_, context_);
  if (counts_cases) recount_rows(table_, data_.outcomes, data_.totals, context_);
  if (scales_weights) scale_sampling_weights(data_);
  if (response_.strata) keep_informative_strata(data_, !trained_, notes_, context_);
}

}  // namespace bayeslogit
