#include "bayeslogit/data/design/new_data.hpp"

#include <algorithm>

#include "bayeslogit/data/design/checks/proportions.hpp"
#include "bayeslogit/data/design/checks/requirements.hpp"
#include "bayeslogit/data/design/derived.hpp"
#include "bayeslogit/data/design/fingerprint.hpp"
#include "bayeslogit/data/design/groups/levels.hpp"
#include "bayeslogit/data/design/levels.hpp"
#include "bayeslogit/data/design/outcomes/classes.hpp"
#include "bayeslogit/data/design/outcomes/set_ids.hpp"
#include "bayeslogit/data/design/outcomes/strata.hpp"
#include "bayeslogit/data/design/selection.hpp"
#include "bayeslogit/data/design/studies/roles.hpp"
#include "bayeslogit/data/design/studies/row_imputer.hpp"
#include "bayeslogit/data/table/csv/layout_advice.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

std::vector<std::string> outcome_values(const Response& response) {
  std::vector<std::string> values = response.has_classes() ? response.shown_classes : response.positives;
  values.insert(values.end(), {response.positive, response.negative});
  return values;
}

// The encoding's columns come first, in its order.
std::vector<ColumnRequest> needed_columns(const Response& response, const Encoding& encoding,
                                          const NewDataRules& rules) {
  std::vector<ColumnRequest> requests;
  for (const InputColumn& column : std::span(encoding.columns).first(encoding.read_columns())) {
    ColumnRequest& request = requests.emplace_back(
        ColumnRequest{column.name, column.is_categorical() ? ColumnType::text : ColumnType::number});
    request.is_grouping = column.is_grouping;
    request.known_levels = column.levels;
    if (!rules.only_scores || !column.is_categorical() || column.is_grouping) continue;
    request.is_needed = [index = LevelIndex(column)](const std::string& text) {
      return index.find(text, '.') || index.find(text, ',');
    };
  }

  const auto is_input = [&](const std::string& name) {
    return std::ranges::count(encoding.columns, name, &InputColumn::name) > 0;
  };
  const auto ask_for = [&](std::span<const std::string> names) {
    for (const std::string& name : names) {
      if (std::ranges::count(requests, name, &ColumnRequest::name) == 0) requests.push_back({name});
    }
  };
  if (response.condition) {
    ask_for(response.condition->expression.columns);
  } else if (!is_input(response.target)) {
    requests.push_back({response.target, response.trials ? std::optional(ColumnType::number) : std::nullopt});
    requests.back().holds_counts = response.trials.has_value();
    requests.back().known_levels = outcome_values(response);
  }
  for (const auto& role : {response.trials, response.weights, response.offset}) {
    if (role && !is_input(*role))
      requests.push_back({.name = *role,
                          .type = ColumnType::number,
                          .holds_counts = role != response.offset && role != response.study.sampling_weights});
  }
  for (const std::string& name : response.strata_columns)
    requests.push_back({.name = name, .type = ColumnType::text, .is_grouping = true});
  if (!rules.is_training_data) return requests;
  ask_for(response.study.auxiliary);
  if (const auto& name = response.study.imputations)
    requests.push_back({.name = *name, .type = ColumnType::text, .is_grouping = true});
  return requests;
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

// `found` has the new rows' statistics for each numeric column.
void widen_ranges(Dataset& data, std::span<const ColumnStats> found, const Context& context) {
  Encoding& encoding = data.encoding;
  const auto require_in_reach = [&](std::size_t c, const ColumnStats& values) {
    if (values.greatest < 1e100 && values.least > -1e100) return;
    fail(Fault::data, "{} runs from {:g} to {:g}, which is past what double precision can fit. Correct the cell.",
         quote(encoding.columns[c].name), found[c].least, found[c].greatest);
  };
  std::vector<Variable*> transformed;
  std::vector<NumericSeries> series;
  for (Variable& variable : encoding.variables) {
    const std::size_t c = variable.column;
    if (encoding.columns[c].is_categorical() || variable.transform == Transform::spline ||
        variable.transform == Transform::missing)
      continue;
    if (variable.transform == Transform::none) {
      require_in_reach(c, found[c]);
      widen(variable.spread, found[c]);
      continue;
    }
    require_domain(data.table, data.bindings[c].position,
                   {encoding.columns[c].name, variable.transform, variable.exponent}, found[c].least);
    transformed.push_back(&variable);
    series.push_back({[&, c](const TableBlock& block, double* room) {
      return variable_values(encoding, variable, data.bindings[c], block, 0, room);
    }});
  }
  const Statistics statistics =
      series.empty() ? Statistics() : gather_statistics(data.table, data.outcomes, series, {}, context);
  for (std::size_t i = 0; i < transformed.size(); ++i) {
    require_in_reach(transformed[i]->column, statistics.spreads[i]);
    widen(transformed[i]->spread, statistics.spreads[i]);
  }
  for (std::size_t c = 0; c < found.size(); ++c) {
    if (!encoding.columns[c].is_categorical()) widen(encoding.columns[c].spread, found[c]);
  }
}

// The table has the derived columns last, as the encoding does.
std::size_t position_in(const Table& table, const Encoding& encoding, std::size_t c) {
  return encoding.columns[c].derivation ? table.columns.size() - (encoding.columns.size() - c) : c;
}

void refuse_new_levels(const Dataset& data, const Encoding& trained) {
  std::vector<double> scratch;
  for (std::size_t c = 0; c < trained.columns.size(); ++c) {
    const auto known = std::ssize(trained.columns[c].levels);
    const std::vector<std::string>& levels = data.encoding.columns[c].levels;
    const Binding& binding = data.bindings[c];
    for (std::size_t b = 0; std::ssize(levels) > known && b < data.table.blocks.size(); ++b) {
      const TableBlock block = data.table.load(b, {&binding.position, 1}, scratch);
      for (std::size_t n = 0; n < block.rows; ++n) {
        const std::int32_t level = binding.level(block.codes(binding.position)[n]);
        if (level >= known) refuse_new_level(data.table.place_of(b, n), levels[level], trained.columns[c]);
      }
    }
  }
}

void bind_columns(Dataset& data, const Context& context) {
  std::vector<InputColumn>& columns = data.encoding.columns;
  std::vector<NumericSeries> series;
  std::vector<std::size_t> texts;
  for (std::size_t c = 0; c < columns.size(); ++c) {
    const std::size_t position = position_in(data.table, data.encoding, c);
    const bool has_missing = (data.encoding.imputes || columns[c].is_auxiliary) &&
                             !data.table.columns[position].profile.missing_counts.empty();
    data.bindings.push_back({position, has_missing});
    if (columns[c].is_categorical()) {
      texts.push_back(position);
    } else {
      series.push_back({[position](const TableBlock& block, double*) { return block.numbers(position); }, has_missing});
    }
  }
  const Statistics statistics = gather_statistics(data.table, data.outcomes, series, texts, context);
  auto counts = statistics.counts.begin();
  auto spread = statistics.spreads.begin();
  std::vector<ColumnStats> found(columns.size());
  data.level_counts.resize(columns.size());
  for (std::size_t c = 0; c < columns.size(); ++c) {
    if (columns[c].is_categorical()) {
      data.level_counts[c] = extend_levels(data.table.columns[data.bindings[c].position], data.table.decimal_mark,
                                           *counts++, columns[c], data.bindings[c]);
    } else {
      found[c] = *spread++;
      if (data.bindings[c].has_missing && !found[c].two_valued && found[c].sd == 0)
        found[c] = columns[c].spread;  // all missing
    }
  }
  widen_ranges(data, found, context);
}

Dataset read_and_bind(const DataSource& source, Response response, const Encoding& trained, const NewDataRules& rules,
                      LayoutAdvice& advice, Notes& notes, const Context& context) {
  std::vector<ColumnRequest> requests = needed_columns(response, trained, rules);
  ExpectedColumns expected{.headerless = rules.headerless, .decimal_mark = rules.decimal_mark};
  for (const ColumnRequest& request : requests) expected.names.push_back(request.name);
  std::vector<std::size_t> constants;
  const bool drops_early =
      rules.first_batch_rows.value_or(0) > 0 && !trained.imputes && !response.study.makes_imputations;
  const bool watches = !rules.first_batch_rows && !rules.only_scores;
  const auto derived_columns = std::span(trained.columns).subspan(trained.read_columns());
  TableRequest request{.expected = expected, .advice = &advice};
  StudyDesign study = rules.is_training_data ? response.study : StudyDesign();
  std::optional<RowFilter> filter;
  ExcludedRows excluded;
  std::optional<std::string> stack_marker;
  request.choose = [&](const Schema& layout) {
    if (rules.subset)
      filter = filter_of(rules.subset_columns.empty() ? parse_condition(*rules.subset, layout.names, Option{"subset"})
                                                      : parse_condition(*rules.subset, rules.subset_columns,
                                                                        Option{"subset"}, rules.subset_dialect));
    for (const ConstantColumn& constant : trained.constants) {
      const std::optional<std::size_t> position = find_name(layout.names, constant.name);
      if (!(drops_early || watches) || !position || std::ranges::count(layout.names, layout.names[*position]) > 1)
        continue;
      constants.push_back(requests.size());
      requests.push_back({constant.name, ColumnType::text, true});
    }
    for (ColumnRequest column : rules.dividing_columns) {
      column.name = layout.names[require_column(layout, column.name, Option{"by"})];
      requests.push_back(std::move(column));
    }
    if (const auto marker = std::ranges::find_if(layout.names, numbers_imputations);
        rules.refuses_stack && marker != layout.names.end() && std::ranges::count(expected.names, *marker) == 0) {
      stack_marker = *marker;
      requests.push_back({.name = *marker, .type = ColumnType::text, .may_be_absent = true, .is_grouping = true});
    }
    const auto has = [&](const std::optional<std::string>& name) { return !name || find_name(layout.names, *name); };
    if (rules.sampling.is_survey() && has(rules.sampling.cluster) && has(rules.sampling.strata)) study = rules.sampling;
    if (filter && study.is_survey()) count_excluded_rows(*filter, study, excluded);
    // These come last, since their codes are overwritten, and a column of the same name may divide the rows.
    for (const std::optional<std::string>& ids : {study.cluster, study.strata}) {
      if (ids) requests.push_back({.name = *ids, .type = ColumnType::text, .is_grouping = true});
    }
    return requests;
  };
  request.filter = [&] { return filter; };
  request.computed = [&] {
    std::vector<ColumnType> types(response.condition ? 1 : 0, ColumnType::number);
    for (const InputColumn& column : derived_columns) types.push_back(type_of(*column.derivation));
    return types;
  };
  Table table = read_table(source, request, notes, context);
  if (stack_marker) {
    refuse_stack(table, *stack_marker,
                 rules.only_scores
                     ? message("Choose one table with {}, as in '`{}` == 1'.", Option{"subset"}, *stack_marker)
                     : message("To pool them, train on all the rows with {}.", Option{"imputations"}));
  }
  Stack stack = study.imputations ? read_stack(table, *study.imputations, nullptr) : Stack();
  DerivedColumns derived(table, &trained);
  if (response.condition) derived.add(response.target, *response.condition);
  for (const InputColumn& column : derived_columns) derived.add(column.name, *column.derivation);
  derived.compute(context);

  std::optional<Survey> survey;
  if (study.is_survey()) survey = read_survey(table, study, excluded, stack.tables, notes);
  identify_sets(table, response);
  validate_outcomes(table, response, notes);
  const OutcomeReader outcomes(table, response);
  if (response.holds_proportions) count_events(table, outcomes, notes);
  ScreenedColumns screened;
  for (std::size_t c = 0; c < trained.columns.size(); ++c) {
    if (!trained.columns[c].is_auxiliary) screened.predictors.push_back(position_in(table, trained, c));
    if (trained.columns[c].derivation) continue;
    if (table.columns[c].type == ColumnType::number)
      require_numbers(table.columns[c].profile, table.columns[c].name, "");
    require_percent_signs(table, c, trained.columns[c]);
    const bool may_lump = rules.only_scores && std::ranges::none_of(derived_columns, [&](const InputColumn& column) {
                            return std::ranges::count(column.sources, c) > 0;
                          });
    if (table.columns[c].type == ColumnType::number || !may_lump) validate_predictor(table, c, true, notes);
  }
  if (drops_early) screened = {screened.predictors, constants, *rules.first_batch_rows};
  const bool has_gaps = rules.missing == MissingPolicy::multiple;
  for (std::size_t c = 0; has_gaps && !rules.is_training_data && c < trained.read_columns(); ++c) {
    if (!is_imputable(trained, c, response.offset)) screened.early.push_back(c);
    screened.early_rows = UINT64_MAX;
  }
  note_varying_constants(table, constants, trained, notes);
  Totals totals = screen_rows(table, outcomes, screened, rules.missing, notes, context);
  std::vector<std::int32_t> strata;
  if (outcomes.strata()) strata = keep_informative_strata(table, outcomes, response, false, totals, notes, context);
  derived.require_defined();
  const std::vector<std::size_t> auxiliary = auxiliary_positions(table, study);
  std::vector<ColumnGaps> gaps;
  if (has_gaps) gaps = fill_gaps(table, screened.predictors, auxiliary, derived, context);

  Dataset data{std::move(table), response, outcomes, totals, trained};
  data.strata = std::move(strata);
  data.stack = std::move(stack);
  data.survey = std::move(survey);
  data.gaps = std::move(gaps);
  data.auxiliary = auxiliary;
  if (response.has_classes()) data.class_trials = count_classes(data.table, response, outcomes, false);
  bind_columns(data, context);
  if (response.strata) note_varying_absorbed_terms(data, notes);
  count_group_levels(data);
  if (rules.refuses_new_levels) refuse_new_levels(data, trained);
  with_open_gaps(data.table, data.gaps, [&] { take_fingerprints(data, context); });
  return data;
}

}  // namespace

Dataset read_new_data(const DataSource& source, const Response& response, const Encoding& trained,
                      const NewDataRules& rules, Notes& notes, const Context& context) {
  LayoutAdvice advice;
  std::optional<Dataset> data;
  advice.around(notes, [&] { data.emplace(read_and_bind(source, response, trained, rules, advice, notes, context)); });
  return std::move(*data);
}

}  // namespace bayeslogit
