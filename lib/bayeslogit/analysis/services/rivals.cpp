#include "bayeslogit/analysis/services/rivals.hpp"

#include <algorithm>

#include "bayeslogit/analysis/effects/subgroups.hpp"
#include "bayeslogit/data/table/number.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/shell.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

// A published risk is often rounded to 0 or 1, whose log loss could be infinite.
constexpr double least_score = 1e-6;

Evaluation score_column(const Dataset& data, const std::string& name, std::optional<double> threshold, Notes& notes) {
  const Option score{"score"};
  const std::size_t position = position_of_column(data, name);
  const TableColumn& column = data.table.columns[position];
  if (column.type == ColumnType::text)
    fail(Fault::data, "{}: {} is categorical, and must hold probabilities.", score, quote(name));
  require_numbers(column.profile, column.name, "");
  Evaluation total{data.totals};
  if (threshold) total.at_threshold = {*threshold};
  std::uint64_t certain = 0;
  std::vector<double> scratch;
  RowValues events;
  RowValues trials;
  for (std::size_t b = 0; b < data.table.blocks.size(); ++b) {
    const TableBlock block = data.table.load(b, scratch);
    data.outcomes.read(block, events.data(), trials.data());
    for (std::size_t n = 0; n < block.rows; ++n) {
      const double given = block.numbers(position)[n];
      if (std::isnan(given))
        fail(Fault::data, "{}: the score {} is missing. To compare on the rows that have one, use {} {}.",
             data.table.place_of(b, n), quote(name), Option{"subset"}, printable(shell_word("!is.na(`" + name + "`)")));
      if (given < 0 || given > 1)
        fail(Fault::data, "{}: {} is {}, and {} takes probabilities from 0 to 1. Divide percentages by 100.",
             data.table.place_of(b, n), quote(name), number_text(given), score);
      certain += given == 0 || given == 1 ? 1 : 0;
      const double p = given == 0 ? least_score : given == 1 ? 1 - least_score : given;
      total.expected_events += trials[n] * p;
      if (threshold) total.at_threshold->add(p, events[n], trials[n]);
      if (events[n] > 0) total.score_sums.add({std::log(p), std::log1p(-p), 1 - p, events[n], true});
      if (events[n] < trials[n]) total.score_sums.add({std::log(p), std::log1p(-p), p, trials[n] - events[n], false});
    }
  }
  if (certain > 0) {
    notes.push_back(
        message("{} is exactly 0 or 1 in {}, which count as {:g} from it. Its log loss and its calibration slope and "
                "intercept depend on that.",
                quote(name), counted(static_cast<double>(certain), "row"), least_score));
  }
  return total;
}

}  // namespace

std::vector<NamedEvaluation> evaluate_columns(const Model& model, const DataSource& source, NewDataRules rules,
                                              std::span<const std::string> columns, std::optional<double> threshold,
                                              Notes& notes, const Context& context) {
  rules.only_scores = true;
  for (const std::string& name : columns) {
    if (std::ranges::count(model.encoding.columns, name, &InputColumn::name) == 0)
      rules.dividing_columns.push_back({name, ColumnType::number});
  }
  Notes told_already;
  const Dataset data = read_new_data(source, model.response, model.encoding, rules, told_already, context);
  std::vector<NamedEvaluation> scored;
  for (const std::string& name : columns) {
    Evaluation evaluation = score_column(data, name, threshold, notes);
    scored.push_back({name, std::move(evaluation)});
  }
  return scored;
}

void require_same_rows(std::span<const NamedEvaluation> rivals) {
  const Totals& first = rivals.front().evaluation.totals;
  for (const auto& [name, evaluation] : rivals) {
    const Totals& own = evaluation.totals;
    if (own.rows_used == first.rows_used && own.outcome_hash == first.outcome_hash) continue;
    fail(Fault::data,
         "{} and {} cannot be compared, since they score {}. They must model the same outcome. If some rows lack a "
         "column that one of them needs, leave those out for all, as in {} '!is.na(x)'.",
         printable(rivals.front().name), printable(name),
         own.rows_used == first.rows_used
             ? "different rows or outcomes"
             : fmt::format("{} and {} rows", with_commas(first.rows_used), with_commas(own.rows_used)),
         Option{"subset"});
  }
}

}  // namespace bayeslogit
