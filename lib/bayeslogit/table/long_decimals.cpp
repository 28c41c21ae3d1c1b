// Numbers as pandas and R write them, with 15 to 19 digits. A general parser spends its time on mispredicted
// branches over their varying lengths. Here the digits are read as whole words, and fast_float does the rounding.
#include <fast_float/fast_float.h>

#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "bayeslogit/table/scan.hpp"

namespace bayeslogit::kernels {
namespace {

using Word = std::uint64_t;

constexpr Word each_byte = 0x0101010101010101;
constexpr std::size_t most_digits = 19;
constexpr std::size_t most_decimals = 24;

constexpr auto powers_of_ten = [] {
  std::array<Word, most_decimals + 1> powers{1};
  for (std::size_t i = 1; i <= most_digits; ++i) powers[i] = 10 * powers[i - 1];
  return powers;
}();

// A window on this keeps the last so many of 24 bytes.
constexpr auto keep_last = [] {
  std::array<unsigned char, 2 * most_decimals> bytes{};
  for (std::size_t i = most_decimals; i < bytes.size(); ++i) bytes[i] = 0xFF;
  return bytes;
}();

Word load(const void* bytes) {
  Word word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

// Eight of the `count` digits that end at `end`; group 0 is the last. Marks `bad` if a byte is no digit.
Word eight_digits(const char* end, std::size_t count, std::size_t group, Word& bad) {
  Word digits = (load(end - 8 - 8 * group) ^ '0' * each_byte) & load(&keep_last[count + 16 - 8 * group]);
  bad |= ((digits + 0x76 * each_byte) | digits) & 0x80 * each_byte;
  digits = (digits * (10 * 0x100 + 1) >> 8) & 0x00FF00FF00FF00FF;
  digits = (digits * (100 * 0x10000 + 1) >> 16) & 0x0000FFFF0000FFFF;
  return digits * (10000 * 0x100000000 + 1) >> 32;
}

double read_decimal(const char* begin, const char* end, char mark) {
  const bool negative = *begin == '-';
  begin += negative ? 1 : 0;
  const Word marks = load(begin) ^ static_cast<Word>(mark) * each_byte;
  const std::size_t whole_digits = std::countr_zero((marks - each_byte) & ~marks & 0x80 * each_byte) / 8;
  const std::size_t decimals = end - begin - whole_digits - 1;
  if (whole_digits == 8 || decimals - 1 >= most_decimals) return NAN;

  Word bad = 0;
  const Word whole = eight_digits(begin + whole_digits, whole_digits, 0, bad);
  const Word top = eight_digits(end, decimals, 2, bad);
  const Word fraction = (top * powers_of_ten[8] + eight_digits(end, decimals, 1, bad)) * powers_of_ten[8] +
                        eight_digits(end, decimals, 0, bad);
  if (bad != 0 || (whole_digits + decimals > most_digits && (whole != 0 || top >= 1000))) return NAN;

  const auto rounded = fast_float::compute_float<fast_float::binary_format<double>>(
      -static_cast<std::int64_t>(decimals), whole * powers_of_ten[decimals] + fraction);
  if (rounded.power2 < 0) return NAN;  // too near a tie to tell so cheaply
  return std::bit_cast<double>(rounded.mantissa | static_cast<Word>(rounded.power2) << 52 |
                               static_cast<Word>(negative) << 63);
}

}  // namespace

void parse_long_decimals(const CellColumn& cells, char mark, double* out) {
  for (std::size_t n = 0; n < cells.rows; ++n) {
    if (!std::isnan(out[n])) continue;
    const auto [begin, end] = cells.wrapped ? cells.bounds<true>(n) : cells.bounds<false>(n);
    out[n] = read_decimal(begin, end, mark);
  }
}

}  // namespace bayeslogit::kernels
