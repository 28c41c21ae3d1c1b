// Decimal numbers without a branch on their digits, whose varying lengths cost a general parser most of its time.
#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "bayeslogit/table/csv/scan.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bayeslogit/table/csv/decimal_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace bayeslogit::kernels::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

#if HWY_TARGET == HWY_SCALAR

bool parse_short_decimals(const CellColumn& cells, char /*mark*/, double* out) {
  std::fill_n(out, (cells.rows + 7) / 8 * 8, NAN);
  return false;
}

void parse_long_decimals(const CellColumn& /*cells*/, char /*mark*/, double* /*out*/) {}

#else

using Word = std::uint64_t;
using Tag = hn::CappedTag<Word, 8>;
using Words = hn::Vec<Tag>;
constexpr Tag d;
constexpr hn::Repartition<std::int8_t, Tag> d_signed;
constexpr hn::Repartition<std::uint8_t, Tag> d8;
constexpr hn::Repartition<double, Tag> d_real;
constexpr std::size_t lanes = hn::MaxLanes(d);
constexpr std::size_t batch = 64;
constexpr Word each_byte = 0x0101010101010101;
constexpr Word places_in_tail = 0x0001020304050607;  // bytes that follow each byte in the cell
constexpr Word places_in_head = places_in_tail + 8 * each_byte;
alignas(16) constexpr std::array<Word, 2> spread_low_byte{0, 8 * each_byte};
constexpr std::array<double, 16> powers_of_ten{1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                               1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};

struct Batch {
  std::array<Word, batch> head;
  std::array<Word, batch> tail;
  std::array<Word, batch> length;  // without the sign
  std::array<Word, batch> negative;
  std::array<Word, batch> decimals;
};

template <bool wrapped>
HWY_INLINE void gather(const CellColumn& cells, std::size_t first, std::size_t count, Batch& HWY_RESTRICT out) {
  const CellColumn column = cells;  // a copy, which the stores below cannot change
#pragma GCC unroll 4
  for (std::size_t i = 0; i < count; ++i) {
    const auto [begin, end] = column.bounds<wrapped>(first + i);
    const Word negative = *begin == '-' ? 1 : 0;
    out.negative[i] = negative;
    out.length[i] = end - begin - negative;
    std::memcpy(&out.head[i], end - 16, 8);
    std::memcpy(&out.tail[i], end - 8, 8);
  }
  for (std::size_t i = count; i % 8 != 0; ++i) {
    out.head[i] = out.tail[i] = '0' * each_byte;
    out.length[i] = 1;
    out.negative[i] = 0;
  }
}

HWY_INLINE Words bytes_equal(Words a, Words b) {
  return hn::BitCast(d, hn::VecFromMask(d8, hn::Eq(hn::BitCast(d8, a), hn::BitCast(d8, b))));
}

HWY_INLINE Words bytes_greater(Words a, Words b) {
  return hn::BitCast(d, hn::VecFromMask(d_signed, hn::Gt(hn::BitCast(d_signed, a), hn::BitCast(d_signed, b))));
}

HWY_INLINE Words is_zero(Words a) { return hn::VecFromMask(d, hn::Eq(a, hn::Zero(d))); }

HWY_INLINE Words byte_sums(Words a) { return hn::SumsOf8(hn::BitCast(d8, a)); }

// Half a cell.
struct Half {
  Words digits;        // 0 at the mark and before the cell
  Words mark;          // all ones at the mark
  Words foreign;       // not 0 where a byte is neither
  Words leading_zero;  // not 0 if the cell's first byte is here, and is 0
};

HWY_INLINE Half classify(Words text, Words lengths, Word places, char mark) {
  const Words inside = bytes_greater(lengths, hn::Set(d, places));
  const Words values = hn::And(hn::Xor(text, hn::Set(d, '0' * each_byte)), inside);
  const Words marks = bytes_equal(values, hn::Set(d, static_cast<Word>(mark ^ '0') * each_byte));
  const Words digits = hn::AndNot(marks, values);
  return {digits, marks, hn::BitCast(d, hn::SaturatedSub(hn::BitCast(d8, digits), hn::Set(d8, 9))),
          hn::And(bytes_equal(lengths, hn::Set(d, places + each_byte)), bytes_equal(values, hn::Zero(d)))};
}

HWY_INLINE Words close_gap(Words digits, Words before_gap) {
  return hn::Or(hn::AndNot(before_gap, digits), hn::ShiftLeft<8>(hn::And(before_gap, digits)));
}

// Each word's eight digits as one number.
template <class D>
HWY_INLINE hn::Vec<D> fold_digits(D words, hn::Vec<D> digits) {
  const hn::Repartition<std::uint16_t, D> d16;
  const hn::Repartition<std::uint32_t, D> d32;
  const auto pairs = hn::ShiftRight<8>(hn::Mul(hn::BitCast(d16, digits), hn::Set(d16, 10 * 256 + 1)));
  const auto fours = hn::ShiftRight<16>(hn::Mul(hn::BitCast(d32, pairs), hn::Set(d32, 100 * 65536 + 1)));
  return hn::Add(hn::MulEven(fours, hn::Set(d32, 10000)), hn::ShiftRight<32>(hn::BitCast(words, fours)));
}

HWY_INLINE hn::Vec<decltype(d_real)> eight_digits(Words digits) {
  const Words all = fold_digits(d, digits);
  const auto two_to_52 = hn::Set(d_real, 0x1p52);
  return hn::Sub(hn::Or(hn::BitCast(d_real, all), two_to_52), two_to_52);
}

// Writes the signed digits as a whole number. Returns all ones in the lanes that were read.
HWY_INLINE Words convert(Batch& cells, std::size_t i, char mark, double* out) {
  const Words one = hn::Set(d, 1);
  const Words ones = hn::Set(d, each_byte);
  const Words length = hn::LoadU(d, &cells.length[i]);
  const Words lengths = hn::TableLookupBytes(length, hn::LoadDup128(d, spread_low_byte.data()));
  const Half head = classify(hn::LoadU(d, &cells.head[i]), lengths, places_in_head, mark);
  const Half tail = classify(hn::LoadU(d, &cells.tail[i]), lengths, places_in_tail, mark);

  const Words none_in_tail = is_zero(tail.mark);
  const Words unmarked = is_zero(hn::Or(head.mark, tail.mark));
  const Words before_in_tail = hn::AndNot(none_in_tail, hn::Sub(hn::And(tail.mark, ones), one));
  const Words before_in_head = hn::AndNot(unmarked, hn::Sub(hn::And(head.mark, ones), one));
  const Words carried = hn::AndNot(none_in_tail, hn::ShiftRight<56>(head.digits));
  const auto whole = hn::MulAdd(eight_digits(close_gap(head.digits, before_in_head)), hn::Set(d_real, 1e8),
                                eight_digits(hn::Or(close_gap(tail.digits, before_in_tail), carried)));
  const Words decimals =
      byte_sums(hn::Or(hn::And(head.mark, hn::Set(d, places_in_head)), hn::And(tail.mark, hn::Set(d, places_in_tail))));
  hn::StoreU(hn::And(decimals, hn::Set(d, 15)), d, &cells.decimals[i]);
  const Words value = hn::Or(hn::BitCast(d, whole), hn::ShiftLeft<63>(hn::LoadU(d, &cells.negative[i])));

  const Words marks = byte_sums(hn::Add(hn::And(head.mark, ones), hn::And(tail.mark, ones)));
  const Words spare_length = hn::Sub(length, one);
  const Words bad_length = hn::Or(hn::ShiftRight<4>(spare_length), is_zero(hn::Xor(length, marks)));
  const Words code = hn::AndNot(is_zero(spare_length), hn::And(unmarked, hn::Or(head.leading_zero, tail.leading_zero)));
  const Words good =
      is_zero(hn::Or3(hn::Or(head.foreign, tail.foreign), hn::Or(bad_length, code), hn::ShiftRight<1>(marks)));
  hn::StoreU(hn::BitCast(d_real, hn::Or(value, hn::Not(good))), d_real, out + i);
  return good;
}

// The same in half the steps, where every lane has a number of at most eight digits. Otherwise it returns false.
HWY_INLINE bool convert_eight_digits(Batch& cells, std::size_t i, char mark, double* out) {
  const Words one = hn::Set(d, 1);
  const Words places = hn::Set(d, places_in_tail);
  const Words length = hn::LoadU(d, &cells.length[i]);
  const Words lengths = hn::TableLookupBytes(length, hn::LoadDup128(d, spread_low_byte.data()));
  const Words tail = hn::LoadU(d, &cells.tail[i]);
  const Words marks =
      hn::And(bytes_equal(tail, hn::Set(d, static_cast<Word>(mark) * each_byte)), bytes_greater(lengths, places));
  const Words marked = hn::Not(is_zero(marks));

  // The bytes up to the first mark come from one place earlier, so it is gone. A second mark stays, and is no digit.
  const Words top_bits = hn::And(marks, hn::Set(d, 0x80 * each_byte));
  const Words moved = hn::And(marked, hn::Xor(top_bits, hn::Sub(top_bits, one)));
  const Words earlier = hn::Or(hn::ShiftLeft<8>(tail), hn::ShiftRight<56>(hn::LoadU(d, &cells.head[i])));
  const Words characters = hn::Or(hn::And(moved, earlier), hn::AndNot(moved, tail));
  const Words inside =
      bytes_greater(hn::BitCast(d, hn::Add(hn::BitCast(d8, lengths), hn::BitCast(d8, marked))), places);
  const Words digits = hn::And(hn::Xor(characters, hn::Set(d, '0' * each_byte)), inside);

  const Words foreign = hn::BitCast(d, hn::SaturatedSub(hn::BitCast(d8, digits), hn::Set(d8, 9)));
  const Words bad_length = hn::ShiftRight<3>(hn::Sub(hn::Add(length, marked), one));
  const Words first_of_several = hn::ShiftLeft<8>(hn::AndNot(hn::ShiftLeft<8>(inside), inside));
  const Words code = hn::AndNot(marked, hn::And(hn::ShiftRight<8>(first_of_several), bytes_equal(digits, hn::Zero(d))));
  if (!hn::AllTrue(d, hn::Eq(hn::Or3(foreign, bad_length, code), hn::Zero(d)))) return false;
  hn::StoreU(byte_sums(hn::And(marks, places)), d, &cells.decimals[i]);
  const Words value = hn::Or(hn::BitCast(d, eight_digits(digits)), hn::ShiftLeft<63>(hn::LoadU(d, &cells.negative[i])));
  hn::StoreU(hn::BitCast(d_real, value), d_real, out + i);
  return true;
}

// Each lane holds the last 16 bytes of one cell, as two words. The mark is squeezed out and the digits are folded
// into an integer. With a mark that is below 2⁵³, so it and the power of ten are exact and the quotient is correctly
// rounded. Without one, the only rounding is the last addition.
bool parse_short_decimals(const CellColumn& cells, char mark, double* out) {
  Batch gathered;
  Words good = hn::Not(hn::Zero(d));
  for (std::size_t first = 0; first < cells.rows; first += batch) {
    const std::size_t count = std::min(batch, cells.rows - first);
    if (cells.wrapped) {
      gather<true>(cells, first, count, gathered);
    } else {
      gather<false>(cells, first, count, gathered);
    }
    const std::size_t end = (count + 7) / 8 * 8;
    std::size_t done = 0;
    while (done < end && convert_eight_digits(gathered, done, mark, out + first)) done += lanes;
    for (; done < end; done += lanes) good = hn::And(good, convert(gathered, done, mark, out + first));
    // In loops of their own, the slow division does not wait at the end of a long chain.
    std::array<double, batch> powers;
    for (std::size_t i = 0; i < end; ++i) powers[i] = powers_of_ten[gathered.decimals[i]];
    for (std::size_t i = 0; i < end; i += lanes) {
      hn::StoreU(hn::Div(hn::LoadU(d_real, out + first + i), hn::LoadU(d_real, &powers[i])), d_real, out + first + i);
    }
  }
  return hn::AllFalse(d, hn::Eq(good, hn::Zero(d)));
}

// A window on this keeps the last so many of 32 bytes.
constexpr std::size_t window = 32;
constexpr auto keep_last = [] {
  std::array<std::uint8_t, 2 * window> bytes{};
  std::fill(bytes.begin() + window, bytes.end(), 0xFF);
  return bytes;
}();

struct LongDecimal {
  std::array<Word, 4> groups;  // of eight digits, the most significant first
  std::size_t decimals;        // 0 if the cell is not of this kind
  bool negative;
};

HWY_INLINE void read_groups(const char* begin, const char* end, char mark, LongDecimal& out) {
  out.negative = *begin == '-';
  begin += static_cast<int>(out.negative);
  Word start = 0;
  std::memcpy(&start, begin, sizeof start);
  const Word marks = start ^ static_cast<Word>(mark) * each_byte;
  const std::size_t whole_digits = std::countr_zero((marks - each_byte) & ~marks & 0x80 * each_byte) / 8;
  const std::size_t digit_count = end - begin - 1;
  out.decimals = 0;
  if (whole_digits == 8 || whole_digits >= digit_count || digit_count > window) return;

  // The decimals come from the cell's last bytes and the digits before them from one byte earlier, so the mark is gone.
  const hn::CappedTag<Word, 4> words;
  const hn::Repartition<std::uint8_t, decltype(words)> bytes;
  const auto* text = reinterpret_cast<const std::uint8_t*>(end) - window;
  for (std::size_t i = 0; i < window; i += hn::Lanes(bytes)) {
    const auto after_mark = hn::MaskFromVec(hn::LoadU(bytes, &keep_last[digit_count - whole_digits + i]));
    const auto characters = hn::IfThenElse(after_mark, hn::LoadU(bytes, text + i), hn::LoadU(bytes, text + i - 1));
    const auto digits =
        hn::And(hn::Xor(characters, hn::Set(bytes, '0')), hn::LoadU(bytes, &keep_last[digit_count + i]));
    if (!hn::AllTrue(bytes, hn::Eq(hn::SaturatedSub(digits, hn::Set(bytes, 9)), hn::Zero(bytes)))) return;
    hn::StoreU(fold_digits(words, hn::BitCast(words, digits)), words, &out.groups[i / 8]);
  }
  out.decimals = digit_count - whole_digits;
}

// As pandas and R write numbers. Up to 19 digits fit a word, and fast_float rounds that times a power of ten.
void parse_long_decimals(const CellColumn& cells, char mark, double* out) {
  std::array<LongDecimal, batch> read;
  for (std::size_t first = 0; first < cells.rows; first += batch) {
    const std::size_t count = std::min(batch, cells.rows - first);
    for (std::size_t i = 0; i < count; ++i) {
      const auto [begin, end] = cells.wrapped ? cells.bounds<true>(first + i) : cells.bounds<false>(first + i);
      read[i].decimals = 0;
      if (std::isnan(out[first + i])) read_groups(begin, end, mark, read[i]);
    }
    for (std::size_t i = 0; i < count; ++i) {
      const auto& [groups, decimals, negative] = read[i];
      if (decimals == 0 || groups[0] != 0 || groups[1] >= 1000) continue;
      const Word digits = (groups[1] * 100'000'000 + groups[2]) * 100'000'000 + groups[3];
      const auto binary =
          fast_float::compute_float<fast_float::binary_format<double> >(-static_cast<int>(decimals), digits);
      if (binary.power2 < 0) continue;  // too near a tie to tell so cheaply
      out[first + i] = std::bit_cast<double>(binary.mantissa | static_cast<Word>(binary.power2) << 52 |
                                             static_cast<Word>(negative) << 63);
    }
  }
}

#endif

}  // namespace bayeslogit::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "bayeslogit/math/dispatch.hpp"

namespace bayeslogit::kernels {

void parse_long_decimals(const CellColumn& cells, char mark, double* out) {
  BEST_VERSION(parse_long_decimals)(cells, mark, out);
}

bool parse_short_decimals(const CellColumn& cells, char mark, double* out) {
  return BEST_VERSION(parse_short_decimals)(cells, mark, out);
}

}  // namespace bayeslogit::kernels
#endif
