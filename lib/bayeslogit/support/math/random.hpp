#pragma once

#include <boost/random/chi_squared_distribution.hpp>
#include <boost/random/mersenne_twister.hpp>
#include <boost/random/normal_distribution.hpp>
#include <boost/random/uniform_01.hpp>

#include "bayeslogit/support/base/hash.hpp"
#include "bayeslogit/support/math/matrix.hpp"

namespace bayeslogit {

// Draws are made, moved and weighted this many at a time, one in each column of a matrix.
inline constexpr Index batch_draws = 64;

// Names a stream of random numbers. Streams belong to stages and batches, never to threads.
struct Stream {
  std::uint64_t key = 0;

  Stream operator/(std::uint64_t part) const { return {mix(mix(key, 0x5EED), part)}; }
};

// Boost's distributions, unlike the standard library's, give the same numbers everywhere.
class Random {
 public:
  explicit Random(Stream stream) : engine_(stream.key) {}

  double uniform() { return boost::random::uniform_01<double>()(engine_); }
  double normal() { return boost::random::normal_distribution<double>()(engine_); }
  double chi_squared(double degrees) { return boost::random::chi_squared_distribution<double>(degrees)(engine_); }
  Index below(Index count) { return static_cast<Index>(engine_() % static_cast<std::uint64_t>(count)); }

  Matrix normals(Index rows, Index columns) {
    Matrix matrix(rows, columns);
    for (Index i = 0; i < matrix.size(); ++i) matrix(i) = normal();
    return matrix;
  }

 private:
  boost::random::mt19937_64 engine_;
};

}  // namespace bayeslogit
