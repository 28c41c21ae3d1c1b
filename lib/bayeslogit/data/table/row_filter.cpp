#include "bayeslogit/data/table/row_filter.hpp"

#include <algorithm>
#include <array>

#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"
#include "bayeslogit/support/parallel/block_store.hpp"

namespace bayeslogit {

std::vector<std::string> RowFilter::column_names() const {
  std::vector<std::string> names(columns.size());
  std::ranges::transform(columns, names.begin(), &Column::name);
  return names;
}

void FilterTally::judge(const RowFilter& filter, std::span<const Operand> operands, std::size_t rows,
                        const std::function<std::string(std::size_t row)>& place_of, std::vector<char>& keep) {
  std::array<double, block_rows> verdicts;
  filter.evaluate(operands, rows, verdicts.data());
  std::vector<std::string> cells(filter.counted_by.size());
  for (std::size_t n = 0; n < rows; ++n) {
    const bool stays = std::isfinite(verdicts[n]) && verdicts[n] != 0;
    keep.push_back(stays ? 1 : 0);
    excluded += stays ? 0 : 1;
    undecided += std::isnan(verdicts[n]) ? 1 : 0;
    if (!stays && filter.excluded_rows) {
      std::ranges::transform(filter.counted_by, cells.begin(), [&](std::size_t c) {
        const Operand& own = operands[c];
        return std::isnan(own.number(n)) ? "" : own.codes ? own.values[own.codes[n] + 1].text : own.cell(n);
      });
      ++excluded_rows[cells];
    }
    if (verdicts[n] != not_a_value || !fault.empty()) continue;
    fault = fmt::format("{}: {} is neither true nor false where {}", place_of(n), quote(filter.text),
                        describe_operands(filter.column_names(), operands, n));
  }
}

void FilterTally::meet(const RowFilter& filter, std::size_t column, const std::string& text) {
  if (std::ranges::count(filter.columns[column].texts, text) > 0) *this += {.texts_met = {{column, text}}};
}

void FilterTally::conclude(const RowFilter& filter, std::uint64_t kept, Notes& notes) const {
  if (!fault.empty()) {
    fail(Fault::data,
         "{}. Correct the cell, writing any date as 2023-01-31{}{}, or begin {} with a condition that rules such rows "
         "out.",
         fault, if_offered(Option{"na"}, message(", list it in {} if it stands for a missing value", Option{"na"})),
         if_offered(Option{"numeric"},
                    message(", train with {} if the column holds dates or detection limits", Option{"numeric"})),
         Option{"subset"});
  }
  for (std::size_t c = 0; c < filter.columns.size(); ++c) {
    std::vector<std::string> absent = filter.columns[c].texts;
    std::erase_if(absent,
                  [&](const std::string& text) { return std::ranges::count(texts_met, std::pair(c, text)) > 0; });
    if (absent.empty()) continue;
    notes.push_back(message("{} looks for {} in {}, but no cell is spelt so. Letter case matters there.",
                            Option{"subset"}, quoted_list(absent), quote(filter.columns[c].name)));
  }
  if (filter.excluded_rows) *filter.excluded_rows = excluded_rows;
  if (kept == 0) {
    fail(Fault::data, "{} {} is true in none of the {}. Check its values and their spelling.", Option{"subset"},
         quote(filter.text), counted(excluded, "row"));
  }
  notes.push_back(message(
      "{} {} keeps {} of {} and leaves out {}{}.", Option{"subset"}, quote(filter.text), with_commas(kept),
      counted(kept + excluded, "row"), excluded == 0 ? "none" : with_commas(excluded),
      undecided == 0 ? ""
                     : fmt::format(", {} of them because a value that it needs is missing", with_commas(undecided))));
}

void FilterTally::operator+=(const FilterTally& later) {
  excluded += later.excluded;
  undecided += later.undecided;
  for (const auto& [cells, rows] : later.excluded_rows) excluded_rows[cells] += rows;
  if (fault.empty()) fault = later.fault;
  profiles.resize(std::max(profiles.size(), later.profiles.size()));
  for (std::size_t c = 0; c < later.profiles.size(); ++c) profiles[c] += later.profiles[c];
  for (const auto& text : later.texts_met) {
    if (std::ranges::count(texts_met, text) == 0) texts_met.push_back(text);
  }
}

std::string describe_operands(std::span<const std::string> names, std::span<const Operand> operands, std::size_t row) {
  std::vector<std::string> items(names.size());
  for (std::size_t i = 0; i < names.size(); ++i) items[i] = quote(names[i]) + " is " + operands[i].cell(row);
  return listed(items);
}

}  // namespace bayeslogit
