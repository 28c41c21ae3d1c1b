#include "bayeslogit/design/new_data.hpp"

#include <algorithm>
#include <numeric>

#include "bayeslogit/base/fail.hpp"
#include "bayeslogit/base/text.hpp"
#include "bayeslogit/design/checks/requirements.hpp"
#include "bayeslogit/design/fingerprint.hpp"
#include "bayeslogit/design/levels.hpp"
#include "bayeslogit/design/selection.hpp"
#include "bayeslogit/table/frame.hpp"

namespace bayeslogit {
namespace {

// The encoding's columns come first, in its order.
std::vector<ColumnRequest> needed_columns(const Response& response, const Encoding& encoding) {
  std::vector<ColumnRequest> requests;
  requests.reserve(encoding.columns.size());
  for (const InputColumn& column : encoding.columns) {
    requests.push_back({column.name, column.is_categorical() ? ColumnType::text : ColumnType::number});
  }
  requests.push_back({response.target, response.trials ? std::optional(ColumnType::number) : std::nullopt});
  for (const auto& role : {response.trials, response.weights, response.offset}) {
    if (role) requests.push_back({*role, ColumnType::number});
  }
  return requests;
}

void note_varying_constants(const Table& table, std::span<const std::size_t> positions, const Encoding& encoding,
                            Notes& notes) {
  std::vector<std::string> varying;
  for (const std::size_t position : positions) {
    const TableColumn& column = table.columns[position];
    const std::string& value = std::ranges::find(encoding.constants, column.name, &ConstantColumn::name)->value;
    const auto other = std::ranges::find_if(column.levels, [&](const std::string& level) {
      const Number number = read_number(level, table.decimal_mark);
      return level != value && !(number && number_text(number.value) == value);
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
void widen(ColumnStats& spread, double least, double greatest, bool has_third_value) {
  if (spread.two_valued && (has_third_value || least < spread.least || greatest > spread.greatest)) {
    spread.sd = spread.scale() / 2;
    spread.two_valued = false;
  }
  spread.least = std::min(spread.least, least);
  spread.greatest = std::max(spread.greatest, greatest);
}

void widen_ranges(Dataset& data, std::span<const ColumnStats> found) {
  Encoding& encoding = data.encoding;
  for (Variable& variable : encoding.variables) {
    const InputColumn& column = encoding.columns[variable.column];
    const ColumnStats& now = found[variable.column];
    if (column.is_categorical() || variable.transform == Transform::spline || variable.transform == Transform::missing)
      continue;
    require_domain(data.table, variable.column, {column.name, variable.transform, variable.exponent}, now.least);
    const auto at = [&](double x) { return variable_value(encoding, variable, x); };
    const auto [least, greatest] =
        std::minmax({at(now.least), at(now.greatest), at(std::clamp(0.0, now.least, now.greatest))});
    if (!(greatest < 1e100 && least > -1e100)) {
      fail(Fault::data, "{} runs from {:g} to {:g}, which is past what double precision can fit. Correct the cell.",
           quote(column.name), now.least, now.greatest);
    }
    if (now.least < column.spread.least || now.greatest > column.spread.greatest || !now.two_valued)
      widen(variable.spread, least, greatest, !now.two_valued);
  }
  for (std::size_t c = 0; c < found.size(); ++c) {
    if (!encoding.columns[c].is_categorical())
      widen(encoding.columns[c].spread, found[c].least, found[c].greatest, !found[c].two_valued);
  }
}

void bind_columns(Dataset& data, const Context& context) {
  std::vector<InputColumn>& columns = data.encoding.columns;
  std::vector<NumericSeries> series;
  std::vector<std::size_t> texts;
  for (std::size_t c = 0; c < columns.size(); ++c) {
    const bool has_missing = data.encoding.imputes && !data.table.columns[c].profile.missing_counts.empty();
    data.bindings.push_back({c, has_missing});
    if (columns[c].is_categorical()) {
      texts.push_back(c);
    } else {
      series.push_back({[c](const TableBlock& block, double*) { return block.numbers(c); }, has_missing});
    }
  }
  const Statistics statistics = gather_statistics(data.table, data.outcomes, series, texts, context);
  auto counts = statistics.counts.begin();
  auto spread = statistics.spreads.begin();
  std::vector<ColumnStats> found(columns.size());
  data.level_counts.resize(columns.size());
  for (std::size_t c = 0; c < columns.size(); ++c) {
    if (columns[c].is_categorical()) {
      data.level_counts[c] =
          extend_levels(data.table.columns[c], data.table.decimal_mark, *counts++, columns[c], data.bindings[c]);
    } else {
      found[c] = *spread++;
      if (data.bindings[c].has_missing && !found[c].two_valued && found[c].sd == 0)
        found[c] = columns[c].spread;  // all missing
    }
  }
  widen_ranges(data, found);
}

}  // namespace

Dataset read_new_data(const DataSource& source, const Response& response, const Encoding& trained,
                      const NewDataRules& rules, Notes& notes, const Context& context) {
  std::vector<ColumnRequest> requests = needed_columns(response, trained);
  ExpectedColumns expected{.headerless = rules.headerless, .decimal_mark = rules.decimal_mark};
  for (const ColumnRequest& request : requests) expected.names.push_back(request.name);
  std::vector<std::size_t> constants;
  const auto choose = [&](const FileLayout& layout) {
    for (const ConstantColumn& constant : trained.constants) {
      if (rules.constants == NewDataRules::Constants::ignore || !find_name(layout.names, constant.name)) continue;
      constants.push_back(requests.size());
      requests.push_back({constant.name, ColumnType::text});
    }
    return requests;
  };
  const TableRequest request{source.paths, source.options, expected, choose, source.memory, source.communicator};
  Table table = source.frame ? read_frame(*source.frame, request, context) : read_table(request, notes, context);
  validate_outcomes(table, response, notes);
  const OutcomeReader outcomes(table, response);

  std::vector<std::size_t> predictors(trained.columns.size());
  std::iota(predictors.begin(), predictors.end(), 0);
  for (const std::size_t c : predictors) {
    if (table.columns[c].type == ColumnType::number)
      require_numbers(table.columns[c].profile, table.columns[c].name, "");
    validate_predictor(table, c, true, notes);
  }
  if (rules.constants == NewDataRules::Constants::drop_missing)
    predictors.insert(predictors.end(), constants.begin(), constants.end());
  note_varying_constants(table, constants, trained, notes);
  const Totals totals = screen_rows(table, outcomes, predictors, rules.missing, notes, context);
  Dataset data{std::move(table), response, outcomes, totals, trained};
  bind_columns(data, context);
  take_fingerprints(data, context);
  return data;
}

}  // namespace bayeslogit
