#include "bayeslogit/data/design/new_data.hpp"

#include <algorithm>

#include "bayeslogit/data/design/checks/predictors.hpp"
#include "bayeslogit/data/design/checks/requirements.hpp"
#include "bayeslogit/data/design/dataset_reader.hpp"
#include "bayeslogit/data/design/fingerprint.hpp"
#include "bayeslogit/data/design/groups/levels.hpp"
#include "bayeslogit/data/design/levels.hpp"
#include "bayeslogit/data/design/outcomes/counts.hpp"
#include "bayeslogit/data/design/outcomes/strata.hpp"
#include "bayeslogit/data/design/studies/row_imputer.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/lists.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

// The encoding's columns come first, in its order.
ColumnPlan needed_columns(const Response& response, const Encoding& encoding, const NewDataRules& rules) {
  ColumnPlan plan{response};
  std::vector<ColumnRequest>& requests = plan.requests;
  for (const InputColumn& column : encoding.columns) {
    if (column.derivation) {
      plan.derived.emplace_back(column.name, *column.derivation);
      continue;
    }
    requests.push_back({column.name, column.is_categorical() ? ColumnType::text : ColumnType::number});
    requests.back().is_grouping = column.is_grouping;
    requests.back().known_levels = column.levels;
    if (!rules.only_scores || !column.is_categorical() || column.is_grouping) continue;
    requests.back().is_needed = [index = LevelIndex(column)](const std::string& text) {
      return index.find(text, '.') || index.find(text, ',');
    };
  }

  const auto is_input = [&](const std::string& name) { return contains(encoding.columns, name, &InputColumn::name); };
  const auto ask_for = [&](std::span<const std::string> names) {
    for (const std::string& name : names) {
      if (!contains(requests, name, &ColumnRequest::name)) requests.push_back({name});
    }
  };
  if (response.condition) {
    ask_for(response.condition->expression.columns);
  } else if (!is_input(response.target)) {
    requests.push_back({response.target, response.trials ? std::optional(ColumnType::number) : std::nullopt});
    requests.back().holds_counts = response.trials.has_value();
    requests.back().known_levels = response.has_classes() ? response.shown_classes : response.positives;
    append(requests.back().known_levels, std::array{response.positive, response.negative});
  }
  for (const auto& role : {response.trials, response.weights, response.offset}) {
    if (role && !is_input(*role))
      requests.push_back({.name = *role, .type = ColumnType::number, .holds_counts = response.holds_counts(*role)});
  }
  for (const std::string& name : response.strata_columns) plan.request_ids(name);
  if (rules.is_training_data) plan.study = response.study;
  ask_for(plan.study.auxiliary);
  plan.request_ids(plan.study.imputations);
  return plan;
}

void note_varying_constants(const Table& table, std::span<const std::size_t> positions, const Encoding& encoding,
                            Notes& notes) {
  std::vector<std::string> varying;
  for (const std::size_t position : positions) {
    const TableColumn& column = table.columns[position];
    const std::string& value = std::ranges::find(encoding.constants, column.name, &ConstantColumn::name)->value;
    const auto other = std::ranges::find_if(column.levels, [&](const std::string& level) {
      const DateReadings date = read_date(level);
      const auto is_that = [&](std::optional<double> x) { return x && number_text(*x) == value; };
      const Number number = read_number(level, table.decimal_mark);
      return level != value && !(number && is_that(number.value)) && !is_that(date.day_first) &&
             !is_that(date.month_first) && !is_that(read_below_limit(level, table.decimal_mark));
    });
    if (other != column.levels.end())
      varying.push_back(fmt::format("{} (was {}, now {})", quote(column.name), quote(value), quote(*other)));
  }
  if (varying.empty()) return;
  notes.push_back(message(
      "constant in training, and so not in the model, but starting to vary: {}. Train on all the rows to use that.",
      listed(varying)));
}

// The scale stays as it was.
void widen(ColumnStats& spread, const ColumnStats& found) {
  const auto is_known = [&](double x) { return x == spread.least || x == spread.greatest; };
  if (spread.two_valued && !(found.two_valued && is_known(found.least) && is_known(found.greatest))) {
    spread.sd = spread.scale() / 2;
    spread.two_valued = false;
  }
  spread.least = std::min(spread.least, found.least);
  spread.greatest = std::max(spread.greatest, found.greatest);
}

// `found` has the new rows' summary of each column.
void widen_ranges(Dataset& data, std::span<const ColumnSummary> found, const Context& context) {
  Encoding& encoding = data.encoding;
  std::vector<Variable> measured = encoding.variables;
  measure_transforms(data, measured, context);
  for (std::size_t v = 0; v < measured.size(); ++v) {
    Variable& variable = encoding.variables[v];
    if (encoding.is_categorical(v) || encoding.is_spline(v) || variable.transform == Transform::missing) continue;
    const std::string& name = encoding.column_of(v).name;
    const ColumnStats& cells = found[variable.column].spread;
    require_domain(data.table, data.bindings[variable.column].position, variable.as_factor_of(name), cells.least);
    const ColumnStats& values = variable.is_measured() ? measured[v].spread : cells;
    if (!(values.greatest < 1e100 && values.least > -1e100)) {
      fail(Fault::data, "{} runs from {:g} to {:g}, which is past what double precision can fit. Correct the cell.",
           quote(name), cells.least, cells.greatest);
    }
    widen(variable.spread, values);
  }
  for (std::size_t c = 0; c < found.size(); ++c) {
    if (!encoding.columns[c].is_categorical()) widen(encoding.columns[c].spread, found[c].spread);
  }
}

void refuse_new_levels(const Dataset& data, const Encoding& trained) {
  for (std::size_t c = 0; c < trained.columns.size(); ++c) {
    const auto known = std::ssize(trained.columns[c].levels);
    const std::vector<std::string>& levels = data.encoding.columns[c].levels;
    if (std::ssize(levels) == known) continue;
    const auto level_of = [&](double code) {
      return data.bindings[c].level(std::isnan(code) ? missing_code : static_cast<std::int32_t>(code));
    };
    if (const auto cell =
            find_cell(data.table, data.bindings[c].position, [&](double x) { return level_of(x) >= known; }))
      refuse_new_level(cell->place, levels[level_of(cell->value)], trained.columns[c]);
  }
}

class NewDataReader : public DatasetReader {
 public:
  NewDataReader(ColumnPlan needed, const Encoding& trained, const NewDataRules& rules, Notes& notes,
                const Context& context)
      : DatasetReader(&trained, rules.missing, notes, context), rules_(rules), needed_(std::move(needed)) {}

 private:
  bool drops_early() const {
    return rules_.first_batch_rows.value_or(0) > 0 && !trained_->imputes && !needed_.response.study.makes_imputations;
  }

  const ColumnPlan& plan(const Schema& schema) override {
    const std::vector<std::string>& names = schema.names;
    std::vector<ColumnRequest>& requests = needed_.requests;
    const auto marker = std::ranges::find_if(names, numbers_imputations);
    if (rules_.refuses_stack && marker != names.end() && !contains(requests, *marker, &ColumnRequest::name)) {
      needed_.stack_marker = *marker;
      needed_.stack_remedy = rules_.only_scores
                                 ? message("Choose one table with {}, as in '`{}` == 1'.", Option{"subset"}, *marker)
                                 : message("To pool them, train on all the rows with {}.", Option{"imputations"});
    }
    if (rules_.subset) {
      const bool is_settled = !rules_.subset_columns.empty();
      needed_.subset = parse_condition(*rules_.subset, is_settled ? rules_.subset_columns : names, Option{"subset"},
                                       is_settled ? rules_.subset_dialect : Dialect::current);
    }
    const bool reads_constants = drops_early() || (!rules_.first_batch_rows && !rules_.only_scores);
    for (const ConstantColumn& constant : trained_->constants) {
      const std::optional<std::size_t> position = find_name(names, constant.name);
      if (!reads_constants || !position || std::ranges::count(names, names[*position]) > 1) continue;
      constants_.push_back(requests.size());
      requests.push_back({constant.name, ColumnType::text, true});
    }
    for (const ColumnRequest& column : rules_.dividing_columns)
      requests.emplace_back(column).name = names[require_column(schema, column.name, Option{"by"})];
    needed_.request_ids(needed_.stack_marker);
    if (needed_.stack_marker) requests.back().may_be_absent = true;
    const auto has = [&](const std::optional<std::string>& name) { return !name || find_name(names, *name); };
    const StudyDesign& sampling = rules_.sampling;
    if (sampling.is_survey() && has(sampling.cluster) && has(sampling.strata)) needed_.study = sampling;
    // These come last, since their codes are overwritten, and a column of the same name may divide the rows.
    needed_.request_ids(needed_.study.cluster);
    needed_.request_ids(needed_.study.strata);
    return needed_;
  }

  // The table has the derived columns last, as the encoding does.
  std::size_t position_of(std::size_t c) const {
    return trained_->columns[c].derivation ? table_.columns.size() - (trained_->columns.size() - c) : c;
  }

  ScreenedColumns check_columns() override {
    validate_outcomes(table_, response_, notes_);
    data_.outcomes = OutcomeReader(table_, response_);
    if (response_.holds_proportions) count_events(table_, data_.outcomes, notes_);
    ScreenedColumns screened;
    if (drops_early()) screened = {.early = constants_, .early_rows = *rules_.first_batch_rows};
    const bool imputes_alone = missing_ == MissingPolicy::multiple && !rules_.is_training_data;
    if (imputes_alone) screened.early_rows = UINT64_MAX;
    for (std::size_t c = 0; c < trained_->columns.size(); ++c) {
      const InputColumn& column = trained_->columns[c];
      if (!column.is_auxiliary) screened.predictors.push_back(position_of(c));
      if (column.derivation) continue;
      if (imputes_alone && !is_imputable(*trained_, c, response_.offset)) screened.early.push_back(c);
      if (!column.is_categorical()) require_numbers(table_.columns[c].profile, table_.columns[c].name, "");
      require_percent_signs(table_, c, column);
      const auto is_fed = [&](const InputColumn& derived) { return contains(derived.sources, c); };
      const bool may_lump =
          rules_.only_scores && column.is_categorical() && std::ranges::none_of(trained_->columns, is_fed);
      if (!may_lump) validate_predictor(table_, c, true, notes_);
    }
    note_varying_constants(table_, constants_, *trained_, notes_);
    return screened;
  }

  void encode() override {
    data_.encoding = *trained_;
    std::vector<InputColumn>& columns = data_.encoding.columns;
    for (std::size_t c = 0; c < columns.size(); ++c)
      data_.bindings.push_back(binding_of(data_, position_of(c), columns[c].is_auxiliary));
    std::vector<ColumnSummary> found = summarise_columns(data_, data_.bindings, context_);
    data_.level_counts.resize(columns.size());
    for (std::size_t c = 0; c < columns.size(); ++c) {
      auto& [spread, by_code] = found[c];
      if (columns[c].is_categorical())
        data_.level_counts[c] = extend_levels(table_, by_code, columns[c], data_.bindings[c]);
      if (data_.bindings[c].has_missing && !spread.two_valued && spread.sd == 0)
        spread = columns[c].spread;  // all missing
    }
    widen_ranges(data_, found, context_);
    if (response_.strata) note_varying_absorbed_terms(data_, notes_);
    count_group_levels(data_);
    if (rules_.refuses_new_levels) refuse_new_levels(data_, *trained_);
    take_fingerprints(data_, context_);
  }

  const NewDataRules& rules_;
  ColumnPlan needed_;
  std::vector<std::size_t> constants_;  // the positions of the columns that were constant in training
};

}  // namespace

Dataset read_new_data(const DataSource& source, const Response& response, const Encoding& trained,
                      const NewDataRules& rules, Notes& notes, const Context& context) {
  ColumnPlan needed = needed_columns(response, trained, rules);
  const ExpectedColumns expected{.names = mapped(needed.requests, &ColumnRequest::name),
                                 .headerless = rules.headerless,
                                 .decimal_mark = rules.decimal_mark};
  return NewDataReader(std::move(needed), trained, rules, notes, context).read(source, expected);
}

}  // namespace bayeslogit
