#include "bayeslogit/data/table/formats/stored_values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "bayeslogit/data/table/number.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

constexpr double start_of_1960 = -3653;
constexpr double start_of_gregorian_calendar = -141'428;
constexpr double seconds_a_day = 86'400;

bool starts_with_any(std::string_view format, std::initializer_list<std::string_view> names) {
  const std::string folded = case_folded(format);
  return std::ranges::any_of(names, [&](std::string_view name) { return folded.starts_with(name); });
}

}  // namespace

// The floats near x are u = 2^-bits apart. With 10⁻ᵏ ≥ u > 10⁻ᵏ⁻¹, at most one multiple of 10⁻ᵏ rounds to x, and if
// none does then the nearest multiple of 10⁻ᵏ⁻¹ is the shortest.
double as_typed(float x) {
  static constexpr std::array<double, 13> powers{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12};
  const int bits = 150 - static_cast<int>(std::bit_cast<std::uint32_t>(x) >> 23 & 0xFF);
  if (bits <= 0 || x == 0) return x;
  const std::size_t k = bits * 1233 >> 12;  // log₁₀ 2 ≈ 1233/4096
  if (k + 1 >= powers.size()) return read_number(fmt::format("{}", x), '.').value;
  // The product is exact, and adding 1.5·2⁵² rounds it to a whole number.
  const auto nearest = [&](double power) { return (x * power + 0x1.8p52 - 0x1.8p52) / power; };
  const std::array<double, 2> candidates{nearest(powers[k + 1]), nearest(powers[k])};
  return candidates[static_cast<float>(candidates[1]) == x ? 1 : 0];
}

// Weeks, months, quarters and years stay the numbers that they are.
std::optional<DateScale> stata_dates(std::string_view format) {
  if (starts_with_any(format, {"%td", "%-td", "%d", "%-d"})) return DateScale{start_of_1960};
  if (starts_with_any(format, {"%tc", "%-tc"})) return DateScale{start_of_1960, 1000 * seconds_a_day};
  return std::nullopt;
}

std::optional<DateScale> spss_dates(std::string_view format) {
  if (!starts_with_any(format, {"date", "adate", "edate", "jdate", "sdate", "qyr", "moyr", "wkyr", "ymdhms"}))
    return std::nullopt;
  return DateScale{start_of_gregorian_calendar, seconds_a_day};
}

std::optional<DateScale> sas_dates(std::string_view format) {
  if (starts_with_any(format, {"datetime", "dateampm", "mdyampm", "dtdate", "nldatm", "e8601dt", "b8601dt", "is8601dt",
                               "e8601dn", "b8601dn", "e8601dz", "b8601dz"}))
    return DateScale{start_of_1960, seconds_a_day};
  if (starts_with_any(format, {"date", "ddmmyy", "mmddyy", "yymm", "mmyy", "monyy", "yymon", "yyq", "weekdat",
                               "worddat", "julian", "nldate", "e8601da", "b8601da", "is8601da"}))
    return DateScale{start_of_1960};
  return std::nullopt;
}

// Those past 22 belong to East Asian and Thai versions, but for 45 to 47.
CellStyle built_in_style(long format) {
  const auto is_within = [&](long first, long last) { return format >= first && format <= last; };
  if (is_within(18, 21) || is_within(32, 33) || is_within(45, 47)) return CellStyle::time;
  const bool is_date = is_within(14, 22) || is_within(27, 36) || is_within(50, 58) || is_within(71, 81);
  return is_date ? CellStyle::date : CellStyle::number;
}

CellStyle style_of_code(std::string_view code) {
  const std::string folded = case_folded(code);
  std::string fields;
  for (std::size_t at = 0; at < folded.size() && folded[at] != ';'; ++at) {
    const char letter = folded[at];
    if (letter == '"' || letter == '[') {
      const std::size_t end = std::min(folded.find(letter == '"' ? '"' : ']', at + 1), folded.size());
      // Brackets hold a colour, a condition or a locale, or else elapsed time, as in [h]:mm.
      if (letter == '[' && folded.find_first_not_of("hms", at + 1) == end) fields += 'h';
      at = end;
    } else if (letter == '\\' || letter == '_' || letter == '*') {
      ++at;
    } else if (std::string_view("ymdhs0#?").find(letter) != std::string_view::npos) {
      fields += letter;
    }
  }
  if (fields.empty() || !is_ascii_letter(fields.front()) || folded.starts_with("standard")) return CellStyle::number;
  const bool has_day = fields.find_first_of("yd") != std::string::npos;
  return !has_day && fields.find_first_of("hs") != std::string::npos ? CellStyle::time : CellStyle::date;
}

}  // namespace bayeslogit
