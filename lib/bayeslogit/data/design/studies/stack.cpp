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
  std::vector<std::uint64_t> missing(table.columns.size());
  std::vector<double> scratch;
  std::array<char, block_rows> keep;
  for (std::size_t b = 0; b < table.blocks.size(); ++b) {
    TableBlock block = table.load(b, scratch);
    for (std::size_t n = 0; n < block.rows; ++n)
      keep[n] = stack.table_of_code[block.codes(stack.position)[n]] >= 0 ? 1 : 0;
    const std::span own(keep.data(), block.rows);
    if (const auto dropped = std::ranges::count(own, 0); dropped > 0) {
      table.rows_read -= dropped;
      table.keep_rows(b, block, own);
    }
    for (std::size_t c = 0; c < missing.size(); ++c) {
      for (std::size_t n = 0; n < block.rows && table.columns[c].profile.missing() > 0; ++n)
        missing[c] += is_missing_at(table, block, c, n) ? 1 : 0;
    }
  }
  table.compact_blocks();
  for (std::size_t c = 0; c < missing.size(); ++c) {
    auto& counts = table.columns[c].profile.missing_counts;
    if (missing[c] == 0) {
      counts.clear();
    } else {
      counts = {{std::string(counts.begin()->first), missing[c]}};
    }
  }
}

void copy_block(const Table& from, std::size_t b, Table& to, std::vector<double>& scratch) {
  const TableBlock block = from.load(b, scratch);
  Table::Block& entry = to.blocks.emplace_back(from.blocks[b]);
  entry.handle = to.store->allocate(entry.handle.size);
  entry.line_offsets = {};
  to.set_lines(entry, from.lines_of(from.blocks[b]));
  if (entry.handle.memory) std::copy_n(block.data, entry.handle.size, entry.handle.memory);
  to.store->save(entry.handle, block.data);
}

void add_rows(Dataset& data, const TableBlock& block) {
  RowValues events;
  RowValues trials;
  data.outcomes.read(block, events.data(), trials.data());
  data.totals.rows_used += block.rows;
  data.totals.events += std::reduce(events.begin(), events.begin() + block.rows);
  data.totals.trials += std::reduce(trials.begin(), trials.begin() + block.rows);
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
  std::map<double, std::int32_t> index_of;
  for (const auto& [number, rows] : lengths)
    index_of[number] = number == 0 ? -1 : static_cast<std::int32_t>(stack.tables++);
  if (stack.tables < 2) {
    fail(Fault::data, "{} numbers {} besides the original, 0. Pooling needs two or more.", quote(column),
         counted(stack.tables, "completed table"));
  }
  if (excluded) {
    for (const auto& [cells, rows] : *excluded) lengths[table_number(cells.back(), table, column)] += rows;
    require_equal_lengths(lengths, column);
  }
  for (const double number : numbers) stack.table_of_code.push_back(index_of[number]);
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
  std::vector<double> scratch;
  for (std::size_t b = 0; b < table.table.blocks.size(); ++b) copy_block(table.table, b, stack.table, scratch);
  stack.table.compact_blocks();
  stack.totals += table.totals;
  std::ranges::transform(stack.class_trials, table.class_trials, stack.class_trials.begin(), std::plus());
  ++stack.stack.tables;
}

Dataset completed_table(const Dataset& stack, std::size_t index) {
  Dataset one = empty_stack(stack);
  one.stack.tables = 1;
  const std::size_t position = stack.stack.position;
  std::vector<double> scratch;
  std::array<char, block_rows> keep;
  for (std::size_t b = 0; b < stack.table.blocks.size(); ++b) {
    const TableBlock numbers = stack.table.load(b, {&position, 1}, scratch);
    const std::span own(keep.data(), numbers.rows);
    for (std::size_t n = 0; n < own.size(); ++n)
      own[n] = std::cmp_equal(stack.stack.table_of_code[numbers.codes(position)[n]], index) ? 1 : 0;
    if (std::ranges::count(own, 1) == 0) continue;
    copy_block(stack.table, b, one.table, scratch);
    TableBlock block = one.table.load(one.table.blocks.size() - 1, scratch);
    if (std::ranges::count(own, 0) > 0) one.table.keep_rows(one.table.blocks.size() - 1, block, own);
    add_rows(one, block);
  }
  one.table.compact_blocks();
  if (one.totals.rows_used == 0) {
    fail(Fault::data, "one of the tables that {} numbers has no row without missing values, so it is not completed.",
         quote(*stack.response.study.imputations));
  }
  if (one.response.has_classes()) one.class_trials = count_classes(one.table, one.response, one.outcomes, true);
  return one;
}

}  // namespace bayeslogit
