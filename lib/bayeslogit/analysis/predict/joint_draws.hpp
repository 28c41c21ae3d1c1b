// Draws of the weights that all rows share, as Thompson sampling needs.
#pragma once

#include <span>

#include "bayeslogit/inference/laplace/posterior.hpp"
#include "bayeslogit/inference/rows/row_block.hpp"
#include "bayeslogit/support/math/linear_map.hpp"

namespace bayeslogit {

// Fails, as bad usage, if so many draws would not fit in memory.
void require_room_for_draws(Index weights, Index count);

class JointDraws {
 public:
  // For rows whose weights are `map` times the posterior's, which with group terms are all the weights. The last
  // `thresholds` of the posterior's are kept in order.
  JointDraws(const Posterior& posterior, const LinearMap& map, Index count, std::uint64_t seed, Index thresholds = 0);

  const Matrix& weights() const { return weights_; }

  // A column for each row.
  void log_odds(const RowBlock& block, Matrix& out) const;
  // Adds sd·z to each draw of one row. z is standard normal, and the same wherever the key and the draw are.
  void add_noise(std::uint64_t key, double sd, Eigen::Ref<Vector> log_odds) const;
  // The same for a new level of a group term, whose effects multiply `values`. They follow each draw's own covariance.
  void add_new_level(std::size_t term, std::uint64_t key, const Vector& values, Eigen::Ref<Vector> log_odds) const;

 private:
  Matrix weights_;  // a column for each draw
  std::uint64_t seed_;
  std::vector<std::vector<Matrix>> group_roots_;  // by draw and term
};

}  // namespace bayeslogit
