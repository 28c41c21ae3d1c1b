#include "bayeslogit/data/design/studies/stack.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "bayeslogit/data/design/dataset.hpp"
#include "bayeslogit/data/design/outcomes/classes.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

void require_equal_lengths(const std::map<double, std::uint64_t>& lengths, const std::string& column) {
  const auto [first, rows] = *lengths.begin();
  for (const auto& [number, own] : lengths) {
    if (own == rows) continue;
    fail(Fault::data,
         "the tables that {} numbers differ in length: number {} has {}, and number {} has {}. Each must hold every "
         "row, as Stata's flong style does.",
         quote(column), number_text(first), counted(rows, "row"), number_text(number), with_commas(own));
  }
}

// Each column's profile then counts only the missing values that are left.
void drop_original_table(Table& table, const Stack& stack) {
  table.rows_read -= keep_rows_if(table, [&](const TableBlock& block, std::size_t n) {
    return stack.table_of_code[block.codes(stack.position)[n]] >= 0;
  });
  for (std::size_t c = 0; c < table.columns.size(); ++c) {
    std::uint64_t missing = 0;
    for (BlockScan block(table, {c}); table.columns[c].profile.missing() > 0 && block.next();) {
      for (std::size_t n = 0; n < block.rows; ++n) missing += std::isnan(block.value(c, n)) ? 1 : 0;
    }
    auto& counts = table.columns[c].profile.missing_counts;
    const auto before = std::exchange(counts, {});
    if (missing > 0) counts[before.begin()->first] = missing;
  }
}

void copy_block(const Table& from, std::size_t b, Table& to) {
  std::vector<double> scratch;
  const TableBlock block = from.load(b, scratch);
  Table::Block& entry = to.blocks.emplace_back(from.blocks[b]);
  entry.handle = to.store->allocate(entry.handle.size);
  entry.line_offsets = {};
  to.set_lines(entry, from.lines_of(from.blocks[b]));
  if (entry.handle.memory) std::copy_n(block.data, entry.handle.size, entry.handle.memory);
  to.store->save(entry.handle, block.data);
}

}  // namespace

double table_number(const std::string& cell, const Table& table, const std::string& column) {
  // SPSS labels the number 0.
  const TableColumn& own = table.columns[position_of_ids(table, column)];
  const double number = with_code(cell_value(cell, table.decimal_mark), own.labels.get()).number;
  if (std::isfinite(number) && number >= 0 && number == std::floor(number)) return number;
  fail(Fault::data, "{} holds {}, but {} needs each row's table as 1, 2, 3 and so on, or 0 for the original.",
       quote(column), cell.empty() ? "a missing value" : quote(cell), Option{"imputations"});
}

bool numbers_imputations(std::string_view column) {
  return column == ".imp" || column == "_mi_m" || column == "Imputation_" || column == "_Imputation_";
}

bool accompanies_imputations(std::string_view column) {
  return column == ".id" || column == "_mi_id" || column == "_mi_miss";
}

void refuse_stack(const Table& table, const std::string& column, const Message& remedy) {
  if (table.columns[position_of_ids(table, column)].levels.size() < 2) return;
  fail(Fault::data,
       "the column {} marks these rows as a stack of imputed tables. Taken as one table, each case would count "
       "several times. {} If it means something else, rename it.",
       quote(column), remedy);
}

Stack read_stack(Table& table, const std::string& column, const ExcludedRows* excluded) {
  Stack stack{0, position_of_ids(table, column)};
  const TableColumn& own = table.columns[stack.position];
  if (own.profile.missing() > 0) table_number("", table, column);
  std::vector<double> numbers;
  std::map<double, std::uint64_t> lengths;
  for (std::size_t code = 0; code < own.levels.size(); ++code)
    lengths[numbers.emplace_back(table_number(own.levels[code], table, column))] += own.counts[code];
  std::map<double, std::int32_t> table_of_number;
  for (const auto& [number, rows] : lengths)
    table_of_number[number] = number == 0 ? -1 : static_cast<std::int32_t>(stack.tables++);
  if (stack.tables < 2) {
    fail(Fault::data, "{} numbers {} besides the original, 0. Pooling needs two or more.", quote(column),
         counted(stack.tables, "completed table"));
  }
  if (excluded) {
    for (const auto& [cells, rows] : *excluded) lengths[table_number(cells.back(), table, column)] += rows;
    require_equal_lengths(lengths, column);
  }
  for (const double number : numbers) stack.table_of_code.push_back(table_of_number[number]);
  drop_original_table(table, stack);
  table.rows_excluded = excluded ? stack.tables * lengths.begin()->second - table.rows_read : 0;
  return stack;
}

Dataset empty_stack(const Dataset& table) {
  Table rows;
  rows.files = table.table.files;
  rows.origins = table.table.origins;
  rows.columns = table.table.columns;
  rows.layout = table.table.layout;
  rows.decimal_mark = table.table.decimal_mark;
  rows.is_frame = table.table.is_frame;
  rows.store = std::make_unique<BlockStore>(table.table.store->budget());
  Dataset stack{std::move(rows), table.response, table.outcomes};
  stack.encoding = table.encoding;
  stack.bindings = table.bindings;
  stack.level_counts = table.level_counts;
  stack.class_trials.resize(table.class_trials.size());
  stack.survey = table.survey;
  stack.stack.tables = 0;
  return stack;
}

void add_to_stack(Dataset& stack, const Dataset& table) {
  for (std::size_t b = 0; b < table.table.blocks.size(); ++b) copy_block(table.table, b, stack.table);
  stack.table.compact_blocks();
  stack.totals += table.totals;
  std::ranges::transform(stack.class_trials, table.class_trials, stack.class_trials.begin(), std::plus());
  ++stack.stack.tables;
}

Dataset completed_table(const Dataset& stack, std::size_t index) {
  Dataset one = empty_stack(stack);
  one.stack.tables = 1;
  const std::size_t position = stack.stack.position;
  const auto is_own = [&](std::int32_t code) { return std::cmp_equal(stack.stack.table_of_code[code], index); };
  for (BlockScan block(stack.table, {position}); block.next();) {
    if (std::ranges::any_of(std::span(block.codes(position), block.rows), is_own))
      copy_block(stack.table, block.index(), one.table);
  }
  keep_rows_if(one.table, [&](const TableBlock& block, std::size_t n) { return is_own(block.codes(position)[n]); });
  const auto [trials, events] = total_outcomes(one.table, one.outcomes);
  one.totals = {.rows_used = global_rows(one.table).total, .events = events, .trials = trials};
  if (one.totals.rows_used == 0) {
    fail(Fault::data, "one of the tables that {} numbers has no row without missing values, so it is not completed.",
         quote(*stack.response.study.imputations));
  }
  if (one.response.has_classes()) one.class_trials = count_classes(one.table, one.response, one.outcomes, true);
  return one;
}

}  // namespace bayeslogit
