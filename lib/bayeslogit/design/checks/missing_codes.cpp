#include "bayeslogit/design/checks/missing_codes.hpp"

#include <algorithm>
#include <cmath>
#include "bayeslogit/base/shell.hpp"
#include "bayeslogit/base/text.hpp"

namespace bayeslogit {

namespace {

// A column's values, apart from the codes at one end. They are turned so that this end is the upper one.
struct CodedEnd {
  std::map<double, std::uint64_t> codes;
  double count = 0;
  double sum = 0;  // of the distances from the extreme
  double squares = 0;
  double least = HUGE_VAL;
  double greatest = -HUGE_VAL;

  void operator+=(const CodedEnd& other) {
    for (const auto& [code, times] : other.codes) codes[code] += times;
    count += other.count;
    sum += other.sum;
    squares += other.squares;
    least = std::min(least, other.least);
    greatest = std::max(greatest, other.greatest);
  }
  auto parts() { return std::tie(codes, count, sum, squares, least, greatest); }
};

// Codes come in families, such as 97, 98 and 99, and one must not hide the gap below another.
CodedEnd scan_end(const Table& table, std::size_t position, double extreme) {
  CodedEnd end;
  const double top = std::abs(extreme);
  table.scan_numbers(position, [&](double value) {
    const double x = extreme > 0 ? value : -value;
    if (x > top / 2 && looks_like_code(value)) {
      ++end.codes[x];
      return true;
    }
    ++end.count;
    end.sum += top - x;
    end.squares += (top - x) * (top - x);
    end.least = std::min(end.least, x);
    end.greatest = std::max(end.greatest, x);
    return true;
  });
  return table.communicator->total(std::move(end));
}

// Half the range of the other values, or more where they have a long tail, in which gaps are natural.
bool is_far(double code, const CodedEnd& end, double top) {
  const double range = end.greatest - end.least;
  if (!(range > 0)) return false;
  const double mean_distance = end.sum / end.count;
  const double sd = std::sqrt(std::max(end.squares / end.count - mean_distance * mean_distance, 0.0));
  const double tail = std::min((end.greatest - (top - mean_distance)) / sd, std::sqrt(end.count));
  return code - end.greatest >= std::max(3.0, range * std::max(0.5, tail / 4));
}

// 9 is a code only beside a short scale, such as 0 and 1, or 1 to 5. In 1, 3 and 9 it is a dose.
bool ends_short_scale(const Table& table, std::size_t position) {
  std::map<double, std::uint64_t> values = table.count_numbers(position, 10);
  std::erase_if(values, [](const auto& entry) { return looks_like_code(entry.first); });
  double next = values.contains(0) ? 0 : 1;
  return std::ranges::all_of(values, [&](const auto& entry) { return entry.first == next++; });
}

}  // namespace

bool looks_like_code(double value) {
  const double size = std::abs(value);
  if (value == -1 || size == 7 || size == 8 || size == 9) return true;
  for (double power = 100; power <= 1e12 && power <= 2 * size; power *= 10) {
    const double ones = (power - 1) / 9;
    for (const double code :
         {power - 1, power - 2, power - 3, 8 * ones, 7 * ones, (10 * power - 1) / 10, (100 * power - 1) / 100}) {
      if (size == code) return true;
    }
  }
  return false;
}

Message missing_in_column(const std::string& column, std::span<const std::string> values) {
  std::vector<std::string> items;
  for (const std::string& value : values) {
    const std::string item = column + '=' + value;
    items.push_back(item.find(',') == std::string::npos ? item : '`' + item + '`');
  }
  return message("{} {}", option::na, printable(shell_word(joined(items, ","))));
}

std::vector<std::pair<double, std::uint64_t>> far_codes(const Table& table, std::size_t position,
                                                        const ColumnStats& spread, bool lone_ones) {
  std::vector<std::pair<double, std::uint64_t>> codes;
  for (const double extreme : {std::min(spread.least, 0.0), std::max(spread.greatest, 0.0)}) {
    if (!looks_like_code(extreme) || spread.two_valued) continue;
    if (extreme > 0 && extreme < 10 && (extreme != 9 || !ends_short_scale(table, position))) continue;
    CodedEnd end = scan_end(table, position, extreme);
    // In 1 to 9, the last three only carry the scale on.
    while (end.codes.erase(end.greatest + 1) > 0) ++end.greatest;
    std::map<double, std::uint64_t> far = end.codes;
    std::erase_if(far, [&](const auto& entry) { return !is_far(entry.first, end, std::abs(extreme)); });
    if (!lone_ones && far.size() == 1 && far.begin()->second == 1) continue;
    for (const auto& [code, times] : far) codes.emplace_back(extreme > 0 ? code : -code, times);
  }
  return codes;
}

void note_missing_codes(const Table& table, std::size_t position, const ColumnStats& spread, Notes& notes) {
  const std::string& name = table.columns[position].name;
  std::vector<std::string> values;
  std::vector<std::string> counts;
  for (const auto& [code, times] : far_codes(table, position, spread, false)) {
    values.push_back(number_text(code));
    counts.push_back(fmt::format("{} in {}", values.back(), counted(times, "row")));
  }
  if (values.empty()) return;
  notes.push_back(message("{} is {}, far from its other values. If that is a code for a missing value, {}.",
                          quote(name), listed(counts),
                          if_offered(option::na, message("use {}", missing_in_column(name, values)), "make it NaN")));
}

}  // namespace bayeslogit
