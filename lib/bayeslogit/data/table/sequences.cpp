#include "bayeslogit/data/table/sequences.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "bayeslogit/support/base/hash.hpp"

namespace bayeslogit {
namespace {

bool is_whole(double x) { return x == std::floor(x); }

// Long identifiers that differ in their last digits are read as the same number, so their repeats show nothing.
bool is_exact(double x) { return std::abs(x) < 0x1p53; }

bool each_follows(const Table& table, std::size_t column, bool (*follows)(double last, double x)) {
  struct Run {
    double first = NAN;
    double last = NAN;
    bool holds = true;
  } own;
  table.scan_numbers(column, [&](double x) {
    const double last = std::exchange(own.last, x);
    if (std::isnan(last)) own.first = x;
    return own.holds = std::isnan(last) || follows(last, x);
  });
  double last = NAN;
  for (const Run& run : table.communicator->gather(own)) {
    if (std::isnan(run.first)) continue;
    if (!run.holds || !(std::isnan(last) || follows(last, run.first))) return false;
    last = run.last;
  }
  return true;
}

// Whether the numbers of one class are distinct. Distinct numbers fill the classes evenly, so a class that is too
// full or too empty shows repeats too, in itself or in the others.
bool class_is_distinct(const Table& table, std::size_t column, std::size_t count, std::size_t classes,
                       std::size_t chosen) {
  const double expected = static_cast<double>(count) / static_cast<double>(classes);
  const double margin = 10 * std::sqrt(expected) + 10;
  const auto most = static_cast<std::size_t>(expected + margin);
  std::vector<double> values;
  values.reserve(most + 1);
  table.scan_numbers(column, [&](double x) {
    if (is_exact(x) && (mix(mix(mix(1, bits_of(x)), 2), 3) >> 32) * classes >> 32 == chosen) values.push_back(x);
    return values.size() <= most;
  });
  if (std::abs(static_cast<double>(table.communicator->total(values.size())) - expected) > margin) return false;
  values = table.communicator->concatenate(std::move(values));
  std::ranges::sort(values);
  return std::ranges::adjacent_find(values) == values.end();
}

}  // namespace

bool counts_upwards(const Table& table, std::size_t column) {
  return each_follows(table, column, [](double last, double x) { return last == x - 1; });
}

bool has_distinct_whole_numbers(const Table& table, std::size_t column, std::size_t class_size) {
  bool whole = true;
  std::size_t exact = 0;
  table.scan_numbers(column, [&](double x) {
    exact += is_exact(x) ? 1 : 0;
    return whole = is_whole(x);
  });
  if (!table.communicator->all(whole)) return false;
  // Identifiers mostly ascend, which shows them distinct without holding them.
  if (each_follows(table, column, [](double last, double x) { return last < x; })) return true;
  exact = table.communicator->total(exact);
  const std::size_t classes = (exact + class_size - 1) / class_size;
  for (std::size_t chosen = 0; chosen < std::min<std::size_t>(classes, 8); ++chosen) {
    if (!class_is_distinct(table, column, exact, classes, chosen)) return false;
  }
  return true;
}

}  // namespace bayeslogit
