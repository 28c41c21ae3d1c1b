// Kernels that stream over columns once, and so run at the speed of memory.
#include <algorithm>
#include <array>

#include "bayeslogit/support/math/kernels.hpp"
#include "bayeslogit/support/parallel/block_store.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bayeslogit/support/math/column_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "bayeslogit/support/math/vector_array.hpp"

HWY_BEFORE_NAMESPACE();
namespace bayeslogit::kernels::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<double, 8>;
using Vector = hn::Vec<Tag>;
constexpr Tag d;
constexpr std::size_t lanes = hn::MaxLanes(d);
constexpr std::size_t group = 6;  // of columns that are read together

HWY_INLINE Vector centred(const Column& column, std::size_t n) {
  return hn::Sub(hn::LoadU(d, column.values + n), hn::Set(d, column.centre));
}

HWY_INLINE double total(Vector v) { return hn::GetLane(hn::SumOfLanes(d, v)); }

// In a full block of the table, the next column follows 512 values on.
HWY_INLINE void prefetch_next_column(const double* at) { __builtin_prefetch(at + 512, 0, 2); }

// Columns are too short for the processor to learn their stride, so we ask for the values a little ahead, and at the
// end for the start of the next columns.
template <std::size_t count>
HWY_INLINE void add_linear_group(Columns all, std::size_t first, const double* weights, std::size_t rows,
                                 double* HWY_RESTRICT out) {
  std::array<Column, count> columns;
  std::array<const double*, count> next;
  for (std::size_t j = 0; j < count; ++j) {
    columns[j] = all[first + j];
    next[j] = all[std::min(first + count + j, all.size() - 1)].values;
  }
  constexpr std::size_t ahead = 64;
  for (std::size_t line = 0; line < rows; line += 8) {
    for (std::size_t j = 0; j < count; ++j)
      __builtin_prefetch(line + ahead < rows ? columns[j].values + line + ahead : next[j] + (line + ahead - rows));
    for (std::size_t n = line; n < line + 8; n += lanes) {
      Vector sum = hn::LoadU(d, out + n);
      for (std::size_t j = 0; j < count; ++j)
        sum = hn::MulAdd(centred(columns[j], n), hn::Set(d, weights[first + j]), sum);
      hn::StoreU(sum, d, out + n);
    }
  }
}

void add_linear(Columns columns, const double* weights, std::size_t rows, double* out) {
  std::size_t j = 0;
  for (; j + group <= columns.size(); j += group) add_linear_group<group>(columns, j, weights, rows, out);
  for (; j + 2 <= columns.size(); j += 2) add_linear_group<2>(columns, j, weights, rows, out);
  if (j < columns.size()) add_linear_group<1>(columns, j, weights, rows, out);
}

template <std::size_t count>
HWY_INLINE void add_dots_group(const Column* columns, const double* v, std::size_t rows, double* out) {
  VectorArray<Vector, count> sums;
  for (Vector& sum : sums) sum = hn::Zero(d);
  for (std::size_t n = 0; n < rows; n += lanes) {
    const Vector factor = hn::LoadU(d, v + n);
    for (std::size_t j = 0; j < count; ++j) sums[j] = hn::MulAdd(centred(columns[j], n), factor, sums[j]);
  }
  for (std::size_t j = 0; j < count; ++j) out[j] += total(sums[j]);
}

// From the last column back, since those of a wide block that add_linear read last are still in the cache.
void add_dots(Columns columns, const double* v, std::size_t rows, double* out) {
  std::size_t j = columns.size();
  for (; j >= group; j -= group) add_dots_group<group>(&columns[j - group], v, rows, out + j - group);
  for (; j >= 2; j -= 2) add_dots_group<2>(&columns[j - 2], v, rows, out + j - 2);
  if (j == 1) add_dots_group<1>(columns.data(), v, rows, out);
}

Moments moments(const Column& column, const double* weights, std::size_t rows) {
  Vector sum = hn::Zero(d);
  Vector squares = hn::Zero(d);
  Vector least = hn::Set(d, column.values[0]);
  Vector greatest = least;
  const Vector first = least;
  for (std::size_t n = 0; n < rows; n += lanes) {
    prefetch_next_column(column.values + n);
    const Vector deviation = centred(column, n);
    const Vector weighted = hn::Mul(deviation, hn::LoadU(d, weights + n));
    sum = hn::Add(sum, weighted);
    squares = hn::MulAdd(weighted, deviation, squares);
    Vector value = hn::LoadU(d, column.values + n);
    if (n + lanes > rows) value = hn::IfThenElse(hn::FirstN(d, rows - n), value, first);
    least = hn::Min(least, value);
    greatest = hn::Max(greatest, value);
  }
  return {total(sum), total(squares), hn::GetLane(hn::MinOfLanes(d, least)), hn::GetLane(hn::MaxOfLanes(d, greatest))};
}

constexpr hn::RebindToUnsigned<Tag> words;
using Words = hn::Vec<decltype(words)>;

HWY_INLINE Words product_of_low_halves(Words a, Words b) {
#if HWY_TARGET == HWY_SCALAR
  return hn::Set(words, (hn::GetLane(a) & UINT32_MAX) * (hn::GetLane(b) & UINT32_MAX));
#else
  const hn::Repartition<std::uint32_t, Tag> halves;
  return hn::MulEven(hn::BitCast(halves, a), hn::BitCast(halves, b));
#endif
}

void add_hashes(const double* values, std::size_t rows, std::uint64_t key, std::uint64_t* hashes, std::uint32_t factor,
                std::uint64_t* points) {
  const Words factors = hn::Set(words, factor);
  for (std::size_t n = 0; n < rows; n += lanes) {
    prefetch_next_column(values + n);
    const Vector value = hn::LoadU(d, values + n);
    const Words keyed = hn::Xor(hn::BitCast(words, value), hn::Set(words, key));
    const Words product = product_of_low_halves(keyed, hn::ShiftRight<32>(keyed));
    hn::StoreU(hn::Add(hn::LoadU(words, hashes + n), hn::Add(product, keyed)), words, hashes + n);
    const Words bits = hn::BitCast(words, hn::Add(value, hn::Zero(d)));  // −0 as 0
    const Words upper = hn::ShiftLeft<32>(product_of_low_halves(hn::ShiftRight<32>(bits), factors));
    hn::StoreU(hn::Add(hn::LoadU(words, points + n), hn::Add(upper, product_of_low_halves(bits, factors))), words,
               points + n);
  }
}

// Each round sends the even lanes of all the vectors to the first half of them, and the odd lanes to the second.
HWY_INLINE void transpose([[maybe_unused]] VectorArray<Vector, lanes>& square) {
#if HWY_TARGET != HWY_SCALAR
  for (std::size_t round = 1; round < lanes; round *= 2) {
    VectorArray<Vector, lanes> next;
    for (std::size_t i = 0; i < lanes / 2; ++i) {
      next[i] = hn::ConcatEven(d, square[2 * i + 1], square[2 * i]);
      next[i + lanes / 2] = hn::ConcatOdd(d, square[2 * i + 1], square[2 * i]);
    }
    for (std::size_t i = 0; i < lanes; ++i) square[i] = next[i];
  }
#endif
}

// Rows lie in different pieces, so a vector holds several functions of one row until it is stored.
void piecewise_cubics(std::span<const double> knots, const double* cubics, std::size_t functions,
                      std::span<const double> x, double* out, std::size_t stride) {
  std::array<double, block_rows> distances;
  std::array<std::int64_t, block_rows> pieces;
  const hn::RebindToSigned<Tag> whole;
  for (std::size_t n = 0; n < x.size(); n += lanes) {
    const Vector values = hn::LoadU(d, x.data() + n);
    Vector start = hn::Set(d, knots.front());
    auto piece = hn::Zero(whole);
    for (const double knot : knots) {
      const auto is_past = hn::Ge(values, hn::Set(d, knot));
      start = hn::IfThenElse(is_past, hn::Set(d, knot), start);
      piece = hn::IfThenElse(hn::RebindMask(whole, is_past), hn::Add(piece, hn::Set(whole, 1)), piece);
    }
    hn::StoreU(hn::Sub(values, start), d, &distances[n]);
    hn::StoreU(piece, whole, &pieces[n]);
  }
  for (std::size_t f = 0; f < functions; f += lanes) {
    VectorArray<Vector, 4 * (most_cubic_knots + 1)> table;  // aligned, so that no load spans two cache lines
    for (std::size_t i = 0; i < 4 * (knots.size() + 1); ++i)
      table[i] = hn::LoadU(d, cubics + i * padded(functions) + f);
    for (std::size_t n = 0; n < x.size(); n += lanes) {
      VectorArray<Vector, lanes> square;
      for (std::size_t i = 0; i < lanes; ++i) {
        const Vector* c = &table[4 * pieces[n + i]];
        const Vector t = hn::Set(d, distances[n + i]);
        square[i] = hn::MulAdd(hn::MulAdd(hn::MulAdd(c[3], t, c[2]), t, c[1]), t, c[0]);
      }
      transpose(square);
      for (std::size_t i = 0; i < lanes; ++i) {
        if (f + i < functions) hn::StoreU(square[i], d, out + (f + i) * stride + n);
      }
    }
  }
}

}  // namespace bayeslogit::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "bayeslogit/support/math/dispatch.hpp"

namespace bayeslogit::kernels {

void add_linear(Columns columns, const double* weights, std::size_t rows, double* out) {
  BEST_VERSION(add_linear)(columns, weights, rows, out);
}

void add_dots(Columns columns, const double* v, std::size_t rows, double* out) {
  BEST_VERSION(add_dots)(columns, v, rows, out);
}

void add_hashes(const double* values, std::size_t rows, std::uint64_t key, std::uint64_t* hashes, std::uint32_t factor,
                std::uint64_t* points) {
  BEST_VERSION(add_hashes)(values, rows, key, hashes, factor, points);
}

void piecewise_cubics(std::span<const double> knots, const double* cubics, std::size_t functions,
                      std::span<const double> x, double* out, std::size_t stride) {
  BEST_VERSION(piecewise_cubics)(knots, cubics, functions, x, out, stride);
}

Moments moments(const Column& column, const double* weights, std::size_t rows) {
  return BEST_VERSION(moments)(column, weights, rows);
}

}  // namespace bayeslogit::kernels
#endif
