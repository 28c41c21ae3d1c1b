// Decimal numbers without a branch on their digits, whose varying lengths cost a general parser most of its time.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "bayeslogit/data/table/csv/scan.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bayeslogit/data/table/csv/decimal_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "bayeslogit/support/math/vector_array.hpp"

HWY_BEFORE_NAMESPACE();
namespace bayeslogit::kernels::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

#if HWY_TARGET == HWY_SCALAR

bool parse_decimals(const CellColumn& cells, char /*mark*/, double* out) {
  std::fill_n(out, (cells.rows + 7) / 8 * 8, NAN);
  return false;
}

#else

using Word = std::uint64_t;
using Tag = hn::CappedTag<Word, 8>;
using Words = hn::Vec<Tag>;
constexpr Tag d;
constexpr hn::Repartition<std::int8_t, Tag> d_signed;
constexpr hn::Repartition<std::uint8_t, Tag> d8;
constexpr hn::Repartition<double, Tag> d_real;
using Reals = hn::Vec<decltype(d_real)>;
constexpr std::size_t lanes = hn::MaxLanes(d);
constexpr std::size_t batch = 64;
constexpr Word each_byte = 0x0101010101010101;
constexpr Word places_in_tail = 0x0001020304050607;  // bytes that follow each byte in the cell's last word
alignas(16) constexpr std::array<Word, 2> spread_low_byte{0, 8 * each_byte};
constexpr std::array<double, 23> powers_of_ten{1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                               1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
constexpr Word longest_short = 16;
constexpr Word longest = 23;  // so that the power of ten is exact
// Long numbers need a multiply-add that rounds only once.
constexpr bool has_fma = HWY_ARCH_ARM_A64 ? HWY_TARGET != HWY_EMU128 : HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2;

struct Batch {
  std::array<std::array<Word, batch>, 3> text;  // each cell's last word, and the two before it
  std::array<Word, batch> length;               // without the sign
  std::array<Word, batch> negative;
  std::array<Word, batch> decimals;
  std::array<double, batch> residue;  // what rounding took from the size of a long number's digits
};

template <std::size_t words, bool wrapped>
HWY_INLINE void gather(const CellColumn& cells, std::size_t first, std::size_t count, Batch& HWY_RESTRICT out) {
  const CellColumn column = cells;  // a copy, which the stores below cannot change
#pragma GCC unroll 4
  for (std::size_t i = 0; i < count; ++i) {
    const auto [begin, end] = column.bounds<wrapped>(first + i);
    const Word negative = *begin == '-' ? 1 : 0;
    out.negative[i] = negative;
    out.length[i] = end - begin - negative;
    for (std::size_t w = 0; w < words; ++w) std::memcpy(&out.text[w][i], end - 8 * (w + 1), 8);
  }
  for (std::size_t i = count; i % 8 != 0; ++i) {
    for (std::size_t w = 0; w < words; ++w) out.text[w][i] = '0' * each_byte;
    out.length[i] = 1;
    out.negative[i] = 0;
  }
}

template <std::size_t words>
HWY_INLINE void gather(const CellColumn& cells, std::size_t first, std::size_t count, Batch& out) {
  cells.wrapped ? gather<words, true>(cells, first, count, out) : gather<words, false>(cells, first, count, out);
}

// The output is on its way while the cells are gathered. Long records are also too many streams for the processor to
// follow, so every eighth column asks for the next cells of each record.
HWY_INLINE void prefetch(const CellColumn& cells, std::size_t first, std::size_t count, double* out) {
  for (std::size_t i = 0; i < count; i += 8) __builtin_prefetch(out + i, 1);
  if (cells.stride < 128 || reinterpret_cast<std::uintptr_t>(cells.starts) / sizeof *cells.starts % 8 != 0) return;
  for (std::size_t n = first; n < first + count; ++n) {
    __builtin_prefetch(cells.starts + n * cells.stride + 24);
    __builtin_prefetch(cells.text + cells.starts[n * cells.stride] + 128);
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

// Eight bytes of a cell.
struct Part {
  Words digits;        // 0 at the mark and before the cell
  Words mark;          // all ones at the mark
  Words foreign;       // not 0 where a byte is neither
  Words leading_zero;  // not 0 if the cell's first byte is here, and is 0
};

HWY_INLINE Part classify(Words text, Words lengths, Word places, char mark) {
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
HWY_INLINE Reals eight_digits(Words digits) {
  const hn::Repartition<std::uint16_t, Tag> d16;
  const hn::Repartition<std::uint32_t, Tag> d32;
  const auto pairs = hn::ShiftRight<8>(hn::Mul(hn::BitCast(d16, digits), hn::Set(d16, 10 * 256 + 1)));
  const auto fours = hn::ShiftRight<16>(hn::Mul(hn::BitCast(d32, pairs), hn::Set(d32, 100 * 65536 + 1)));
  const Words all = hn::Add(hn::MulEven(fours, hn::Set(d32, 10000)), hn::ShiftRight<32>(hn::BitCast(d, fours)));
  const Reals two_to_52 = hn::Set(d_real, 0x1p52);
  return hn::Sub(hn::Or(hn::BitCast(d_real, all), two_to_52), two_to_52);
}

HWY_INLINE Words exceeds(Words a, Word limit) {
  const Words top_bit = hn::Or(a, hn::Sub(hn::Set(d, limit), a));
  return hn::BitCast(d, hn::BroadcastSignBit(hn::BitCast(hn::RebindToSigned<Tag>(), top_bit)));
}

// Squeezes the mark out of each cell's last words, and writes the signed digits as a whole number, or else NaN.
template <std::size_t words>
HWY_INLINE void convert(Batch& cells, std::size_t i, char mark, double* out) {
  const Words ones = hn::Set(d, each_byte);
  const Words length = hn::LoadU(d, &cells.length[i]);
  const Words lengths = hn::TableLookupBytes(length, hn::LoadDup128(d, spread_low_byte.data()));
  VectorArray<Words, words> digits;
  VectorArray<Words, words> mark_in;
  Words marks = hn::Zero(d);
  Words decimals = hn::Zero(d);
  Words foreign = hn::Zero(d);
  Words leading_zero = hn::Zero(d);
#pragma GCC unroll 3
  for (std::size_t w = 0; w < words; ++w) {
    const Word places = places_in_tail + 8 * w * each_byte;
    const Part part = classify(hn::LoadU(d, &cells.text[w][i]), lengths, places, mark);
    digits[w] = part.digits;
    mark_in[w] = hn::And(part.mark, ones);
    marks = hn::Add(marks, mark_in[w]);
    decimals = hn::Or(decimals, hn::And(part.mark, hn::Set(d, places)));
    foreign = hn::Or(foreign, part.foreign);
    leading_zero = hn::Or(leading_zero, part.leading_zero);
  }
  marks = byte_sums(marks);

  Words unmarked = hn::Not(hn::Zero(d));  // from this word to the cell's end
  VectorArray<Reals, words> groups;
#pragma GCC unroll 3
  for (std::size_t w = 0; w < words; ++w) {
    unmarked = hn::And(unmarked, is_zero(mark_in[w]));
    const Words before_mark = hn::AndNot(unmarked, hn::Sub(mark_in[w], hn::Set(d, 1)));
    const Words carried = w + 1 < words ? hn::AndNot(unmarked, hn::ShiftRight<56>(digits[w + 1])) : hn::Zero(d);
    groups[w] = eight_digits(hn::Or(close_gap(digits[w], before_mark), carried));
  }

  const Reals eight_places = hn::Set(d_real, 1e8);
  Reals upper = groups[1];
  if constexpr (words == 3) upper = hn::MulAdd(groups[2], eight_places, upper);  // below 2⁵³, so exact
  const Reals whole = hn::MulAdd(upper, eight_places, groups[0]);
  if constexpr (words == 3) {
    hn::StoreU(hn::Add(hn::MulAdd(upper, eight_places, hn::Neg(whole)), groups[0]), d_real, &cells.residue[i]);
  }

  // A whole number that is long, or has a leading zero, may be a code.
  const Words code =
      hn::And(unmarked, hn::Or(hn::And(exceeds(length, 1), leading_zero), exceeds(length, longest_short)));
  const Words bad_length =
      hn::Or(exceeds(length, words == 3 ? longest : longest_short), is_zero(hn::Xor(length, marks)));
  const Words good = is_zero(hn::Or3(foreign, hn::Or(bad_length, code), hn::ShiftRight<1>(marks)));
  hn::StoreU(hn::And(byte_sums(decimals), good), d, &cells.decimals[i]);
  const Words value = hn::Or(hn::BitCast(d, whole), hn::ShiftLeft<63>(hn::LoadU(d, &cells.negative[i])));
  hn::StoreU(hn::BitCast(d_real, hn::Or(value, hn::Not(good))), d_real, out + i);
}

// The same in half the steps, where every lane has a number of at most eight digits. Otherwise it returns false.
HWY_INLINE bool convert_eight_digits(Batch& cells, std::size_t i, char mark, double* out) {
  const Words one = hn::Set(d, 1);
  const Words places = hn::Set(d, places_in_tail);
  const Words length = hn::LoadU(d, &cells.length[i]);
  const Words lengths = hn::TableLookupBytes(length, hn::LoadDup128(d, spread_low_byte.data()));
  const Words tail = hn::LoadU(d, &cells.text[0][i]);
  const Words marks =
      hn::And(bytes_equal(tail, hn::Set(d, static_cast<Word>(mark) * each_byte)), bytes_greater(lengths, places));
  const Words marked = hn::Not(is_zero(marks));

  // The bytes up to the first mark come from one place earlier, so it is gone. A second mark stays, and is no digit.
  const Words top_bits = hn::And(marks, hn::Set(d, 0x80 * each_byte));
  const Words moved = hn::And(marked, hn::Xor(top_bits, hn::Sub(top_bits, one)));
  const Words earlier = hn::Or(hn::ShiftLeft<8>(tail), hn::ShiftRight<56>(hn::LoadU(d, &cells.text[1][i])));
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

HWY_INLINE bool has_long_cell(const Batch& cells, std::size_t begin, std::size_t end) {
  Words found = hn::Zero(d);
  for (std::size_t i = begin; i < end; i += lanes)
    found = hn::Or(found, exceeds(hn::LoadU(d, &cells.length[i]), longest_short));
  return !hn::AllTrue(d, hn::Eq(found, hn::Zero(d)));
}

// (whole + residue) / power, correctly rounded, or NaN if that is too near a tie to tell. The remainder of a rounded
// quotient is exact, so the correction is right to about 2⁻⁵² of itself.
HWY_INLINE Reals long_quotient(Reals whole, Reals residue, Reals power) {
  const Reals size = hn::Abs(whole);
  const Reals quotient = hn::Div(size, power);
  const Reals correction = hn::Div(hn::Add(hn::NegMulAdd(quotient, power, size), residue), power);
  const Reals least = hn::MulAdd(correction, hn::Set(d_real, 1 - 0x1p-40), quotient);
  const Reals most = hn::MulAdd(correction, hn::Set(d_real, 1 + 0x1p-40), quotient);
  return hn::IfThenElse(hn::Eq(least, most), hn::CopySign(least, whole), hn::Set(d_real, NAN));
}

// Each lane holds one cell. The digits of a short number with a mark are below 2⁵³, so they and the power of ten are
// exact, and the quotient is correctly rounded. Without a mark, the only rounding is the last addition. The digits of
// a long number, as pandas and R write them, are held exactly as the sum of two doubles.
bool parse_decimals(const CellColumn& cells, char mark, double* out) {
  Batch gathered;
  bool all_read = true;
  for (std::size_t first = 0; first < cells.rows; first += batch, out += batch) {
    const std::size_t count = std::min(batch, cells.rows - first);
    const std::size_t end = (count + 7) / 8 * 8;
    prefetch(cells, first, count, out);
    const auto [cell, cell_end] = cells.bounds<true>(first);
    const bool looks_long = cell_end > cell + longest_short;
    looks_long ? gather<3>(cells, first, count, gathered) : gather<2>(cells, first, count, gathered);
    std::size_t done = 0;
    while (done < end && convert_eight_digits(gathered, done, mark, out)) done += lanes;
    const bool is_brief = done == end;
    const bool is_long = has_fma && has_long_cell(gathered, done, end);
    if (is_long) {
      if (!looks_long) gather<3>(cells, first, count, gathered);
      for (std::size_t i = 0; i < end; i += lanes) convert<3>(gathered, i, mark, out);
    } else {
      for (; done < end; done += lanes) convert<2>(gathered, done, mark, out);
    }

    // In loops of their own, the slow division does not wait at the end of a long chain.
    std::array<double, batch> powers;
    for (std::size_t i = 0; i < end; ++i) powers[i] = powers_of_ten[gathered.decimals[i]];
    for (std::size_t i = 0; i < end; i += lanes) {
      const Reals whole = hn::LoadU(d_real, out + i);
      const Reals power = hn::LoadU(d_real, &powers[i]);
      const Reals value =
          is_long ? long_quotient(whole, hn::LoadU(d_real, &gathered.residue[i]), power) : hn::Div(whole, power);
      hn::StoreU(value, d_real, out + i);
      if (!is_brief) all_read &= hn::AllTrue(d_real, hn::Eq(value, value));
    }
  }
  return all_read;
}

#endif

}  // namespace bayeslogit::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "bayeslogit/support/math/dispatch.hpp"

namespace bayeslogit::kernels {

bool parse_decimals(const CellColumn& cells, char mark, double* out) {
  return BEST_VERSION(parse_decimals)(cells, mark, out);
}

}  // namespace bayeslogit::kernels
#endif
