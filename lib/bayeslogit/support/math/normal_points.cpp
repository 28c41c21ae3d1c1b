#include "bayeslogit/support/math/normal_points.hpp"

#include <bit>
#include <boost/random/sobol.hpp>
#include <map>
#include <mutex>
#include "bayeslogit/support/base/hash.hpp"
#include "bayeslogit/support/math/normal.hpp"

namespace bayeslogit {

namespace {

Matrix make_normal_points(Index count, Index dimension) {
  // Past the sequence's own dimensions, and at its first point, which Boost leaves out, only the scrambling is left.
  const Index known = std::min<Index>(dimension, BOOST_RANDOM_SOBOL_MAX_DIMENSION);
  boost::random::sobol sequence(std::max<Index>(known, 1));
  Vector quantiles(count);
  for (Index i = 0; i < count; ++i)
    quantiles[i] = normal_quantile((static_cast<double>(i) + 0.5) / static_cast<double>(count));
  quantiles /= std::sqrt(quantiles.squaredNorm() / static_cast<double>(count));
  const int digits = std::countr_zero(static_cast<std::uint64_t>(count));
  Matrix points(count, dimension);
  for (Index i = 0; i < count; ++i) {
    for (Index j = 0; j < dimension; ++j) {
      const std::uint64_t plain = (j >= known ? mix(mix(1, i), j) : i == 0 ? 0 : sequence()) >> (64 - digits);
      // Owen's scrambling: each digit is flipped or not by a hash of those before it.
      std::uint64_t cell = plain;
      for (int digit = 0; digit < digits; ++digit)
        cell ^= (mix(mix(mix(2, j), digit), plain >> (digit + 1)) >> 40 & 1) << digit;
      points(i, j) = quantiles[static_cast<Index>(cell)];
    }
  }
  return points;
}

}  // namespace

const Matrix& normal_points(Index count, Index dimension) {
  static std::mutex making;
  static std::map<std::pair<Index, Index>, Matrix> made;
  const std::lock_guard lock(making);
  const auto [entry, is_new] = made.try_emplace({count, dimension});
  if (is_new) entry->second = make_normal_points(count, dimension);
  return entry->second;
}

}  // namespace bayeslogit
