#include "bayeslogit/data/design/checks/missing_codes.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "bayeslogit/data/design/advice.hpp"
#include "bayeslogit/data/design/statistics.hpp"
#include "bayeslogit/data/table/number.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/lists.hpp"
#include "bayeslogit/support/base/shell.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

// A column's values, apart from the codes at one end. They are turned so that this end is the upper one.
struct CodedEnd {
  std::map<double, std::uint64_t> codes;
  double count = 0;
  double sum = 0;  // of the distances from the extreme
  double squares = 0;
  ValueRange others;

  void operator+=(const CodedEnd& other) {
    for (const auto& [code, times] : other.codes) codes[code] += times;
    count += other.count;
    sum += other.sum;
    squares += other.squares;
    others += other.others;
  }
  auto parts() { return std::tie(codes, count, sum, squares, others); }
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
    end.others.add(x);
    return true;
  });
  return table.communicator->total(std::move(end));
}

// Half the range of the other values, or more where they have a long tail, in which gaps are natural.
bool is_far(double code, const CodedEnd& end, double top) {
  const double range = end.others.greatest - end.others.least;
  if (!(range > 0)) return false;
  const double mean_distance = end.sum / end.count;
  const double sd = std::sqrt(std::max(end.squares / end.count - mean_distance * mean_distance, 0.0));
  const double tail = std::min((end.others.greatest - (top - mean_distance)) / sd, std::sqrt(end.count));
  return code - end.others.greatest >= std::max(3.0, range * std::max(0.5, tail / 4));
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

std::vector<std::string> codes_among(std::span<const std::string> values) {
  std::vector<double> scale;
  std::map<double, std::string> suspects;
  std::size_t words = 0;
  for (const std::string& value : values) {
    const Number number = read_number(value, '.');
    words += number ? 0 : 1;
    if (number && looks_like_code(number.value)) suspects.emplace(number.value, value);
    if (number && !looks_like_code(number.value)) scale.push_back(number.value);
  }
  if (scale.size() + words < 2 || (words > 0 && !scale.empty())) return {};
  std::ranges::sort(scale);
  double step = 1;
  for (std::size_t i = 1; i < scale.size(); ++i) step = std::max(step, scale[i] - scale[i - 1]);
  // A suspect that lies within the scale, or carries it on, belongs to it.
  double least = scale.empty() ? HUGE_VAL : scale.front();
  double greatest = scale.empty() ? -HUGE_VAL : scale.back();
  for (const auto& [x, text] : suspects) greatest = x > greatest && x <= greatest + step ? x : greatest;
  std::for_each(suspects.rbegin(), suspects.rend(), [&](const auto& suspect) {
    least = suspect.first < least && suspect.first >= least - step ? suspect.first : least;
  });
  // 7 and 8 are codes only together with 9, and those only beside a scale such as 1 to 5.
  const bool ends_in_nine = suspects.contains(9) && step == 1 && (least == 0 || least == 1);
  std::vector<std::string> codes;
  for (const auto& [x, text] : suspects) {
    const bool is_above = x < 10 ? x > greatest && ends_in_nine : x - greatest > std::max(step, (greatest - least) / 2);
    if (scale.empty() || is_above || (x < least && x < 0 && least >= 0)) codes.push_back(text);
  }
  return codes;
}

Message missing_in_column(const std::string& column, std::span<const std::string> values) {
  const auto items = mapped(values, [&](const std::string& value) { return as_list_item(column + '=' + value); });
  return message("{} {}", Option{"na"}, printable(shell_word(joined(items, ","))));
}

void note_missing_codes(const Table& table, std::size_t position, const ColumnStats& spread, Notes& notes) {
  const std::string& name = table.columns[position].name;
  std::vector<std::string> values;
  std::vector<std::string> counts;
  for (const double extreme : {std::min(spread.least, 0.0), std::max(spread.greatest, 0.0)}) {
    if (!looks_like_code(extreme) || spread.two_valued) continue;
    if (extreme > 0 && extreme < 10 && (extreme != 9 || !ends_short_scale(table, position))) continue;
    CodedEnd end = scan_end(table, position, extreme);
    // In 1 to 9, the last three only carry the scale on.
    while (end.codes.erase(end.others.greatest + 1) > 0) ++end.others.greatest;
    std::map<double, std::uint64_t> far = end.codes;
    std::erase_if(far, [&](const auto& entry) { return !is_far(entry.first, end, std::abs(extreme)); });
    if (far.size() == 1 && far.begin()->second == 1) continue;
    for (const auto& [code, times] : far) {
      values.push_back(number_text(extreme > 0 ? code : -code));
      counts.push_back(fmt::format("{} in {}", values.back(), counted(times, "row")));
    }
  }
  if (values.empty()) return;
  notes.push_back(message("{} is {}, far from its other values. If that is a code for a missing value, {}.",
                          quote(name), listed(counts),
                          if_offered(Option{"na"}, message("use {}", missing_in_column(name, values)), "make it NaN")));
}

void refuse_codes_among_ids(const Table& table, const std::set<std::string>& categorical) {
  for (const TableColumn& column : table.columns) {
    const auto is_negative = [](const std::string& id) { return id.starts_with('-'); };
    if (!column.is_grouping || categorical.contains(column.name) || std::ranges::none_of(column.levels, is_negative))
      continue;
    std::vector<std::string> codes = codes_among(column.levels);
    std::erase_if(codes, std::not_fn(is_negative));  // 999 may well be an id
    if (codes.empty()) continue;
    fail(Fault::data,
         "{} has the id {}, which looks like a code for a missing value, and would put unrelated rows together. If it "
         "is one, {}. If it is a real id, {}.",
         quote(column.name), quoted_list(codes),
         if_offered(Option{"na"}, message("use {}", missing_in_column(column.name, codes)), "make it NaN"),
         if_offered(Option{"categorical"}, message("name the column in {}", Option{"categorical"}), "rename it"));
  }
}

}  // namespace bayeslogit
