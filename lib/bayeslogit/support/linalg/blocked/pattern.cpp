#include "bayeslogit/support/linalg/blocked/pattern.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace bayeslogit {
namespace {

constexpr double dense_speed_up = 12;  // of the product kernel over scattered updates
constexpr std::size_t most_fill = 100'000'000;

double dense_factor_cost(Index size) { return std::pow(static_cast<double>(size), 3) / 3 / dense_speed_up; }

// A column has its own entries and those of its children in the elimination tree.
class Analysis {
 public:
  Analysis(std::span<const MatrixPlace> places, BlockedPattern& pattern)
      : places_(places), pattern_(pattern), seen_in_(pattern.size, -1), first_child_(pattern.size, -1) {}

  // Returns its length.
  double add_column() {
    const auto column = static_cast<std::int32_t>(pattern_.core_start());
    std::vector<std::int32_t>& rows = pattern_.rows;
    const Index start = std::ssize(rows);
    const auto include = [&](std::int32_t row) {
      if (std::exchange(seen_in_[row], column) != column) rows.push_back(row);
    };
    include(column);
    for (; !places_.empty() && places_.front().column == column; places_ = places_.subspan(1))
      include(places_.front().row);
    for (std::int32_t child = first_child_[column]; child >= 0; child = next_sibling_[child]) {
      for (Index k = pattern_.starts[child] + 1; k < pattern_.starts[child + 1] - pattern_.dense_size; ++k)
        include(rows[k]);
    }
    std::sort(rows.begin() + start, rows.end());
    next_sibling_.push_back(std::ssize(rows) > start + 1 ? std::exchange(first_child_[rows[start + 1]], column) : -1);
    for (Index row = pattern_.size - pattern_.dense_size; row < pattern_.size; ++row)
      rows.push_back(static_cast<std::int32_t>(row));
    pattern_.starts.push_back(std::ssize(rows));
    return static_cast<double>(std::ssize(rows) - start);
  }

 private:
  std::span<const MatrixPlace> places_;
  BlockedPattern& pattern_;
  std::vector<std::int32_t> seen_in_;
  std::vector<std::int32_t> first_child_;
  std::vector<std::int32_t> next_sibling_;
};

}  // namespace

double BlockedPattern::factor_cost() const {
  const double whole_core = std::pow(static_cast<double>(core_size()), 2) / dense_speed_up;
  double cycles = 2 * dense_factor_cost(core_size());
  for (Index c = 0; c < core_start(); ++c) {
    const auto length = static_cast<double>(starts[c + 1] - starts[c]);
    cycles += 40 + 6 * length + 2 * std::min(length * length, whole_core);
  }
  return cycles;
}

bool BlockedPattern::is_sound() const {
  if (starts.empty() || starts.front() != 0 || starts.back() != std::ssize(rows) || dense_size > core_size() ||
      !std::ranges::is_sorted(starts))
    return false;
  const auto column = [&](Index c) { return std::span(rows).subspan(starts[c], starts[c + 1] - starts[c]); };
  for (Index c = core_start(); c-- > 0;) {
    const auto own = column(c);
    if (std::ssize(own) <= dense_size || own.front() != c || own.back() >= size ||
        std::ranges::adjacent_find(own, std::greater_equal()) != own.end() ||
        (dense_size > 0 && own.last(dense_size).front() != size - dense_size))
      return false;
    if (own.size() == 1 || own[1] >= core_start()) continue;
    const auto is_in_parent = [&](std::int32_t row) { return rows[find(row, own[1])] == row; };
    if (!std::all_of(own.begin() + 1, own.end() - dense_size, is_in_parent)) return false;
  }
  return true;
}

SharedPattern analyse_pattern(std::span<const MatrixPlace> places, std::span<const Index> term_ends, Index size,
                              Index dense_size) {
  auto pattern = std::make_shared<BlockedPattern>(BlockedPattern{size, dense_size});
  Analysis analysis(places, *pattern);
  while (pattern->core_start() < term_ends.front()) analysis.add_column();
  const std::size_t most_entries = pattern->rows.size() + most_fill;
  for (const Index end : term_ends.subspan(1)) {
    const Index start = pattern->core_start();
    double saving = dense_factor_cost(size - start) - dense_factor_cost(size - end);
    while (pattern->core_start() < end) {
      saving -= 4 * std::pow(analysis.add_column(), 2);
      if (saving > 0 && pattern->rows.size() < most_entries) continue;
      pattern->starts.resize(start + 1);
      pattern->rows.resize(pattern->starts.back());
      return pattern;
    }
  }
  return pattern;
}

}  // namespace bayeslogit
