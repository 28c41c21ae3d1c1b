#include "bayeslogit/analysis/predict/joint_draws.hpp"

#include "bayeslogit/inference/fit/draws.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/memory.hpp"
#include "bayeslogit/support/base/message.hpp"
#include "bayeslogit/support/base/text.hpp"
#include "bayeslogit/support/linalg/products.hpp"
#include "bayeslogit/support/math/normal.hpp"
#include "bayeslogit/support/math/random.hpp"
#include "bayeslogit/support/math/symmetric.hpp"

namespace bayeslogit {

void require_room_for_draws(Index weights, Index count) {
  const double bytes = 2.0 * sizeof(double) * static_cast<double>(weights) * static_cast<double>(count);
  if (bytes > 1e9 && bytes > static_cast<double>(available_memory()))
    fail(Fault::usage, "{} draws of this model need {:.0f} GB, more memory than is free. Give {} a smaller number.",
         with_commas(count), bytes / 1e9, Option{"draws"});
}

JointDraws::JointDraws(const Posterior& posterior, const LinearMap& map, Index count, std::uint64_t seed,
                       Index thresholds)
    : seed_(seed) {
  require_room_for_draws(map.rows(), count);
  const auto draws = draw_from(posterior, count, {seed}, thresholds, Spacing::independent, Context::serial());
  weights_ = map * draws.weights;
  for (Index s = 0; posterior.groups && s < count; ++s) {
    for (Matrix& root : group_roots_.emplace_back(covariances_of(draws.spreads.col(s), posterior.groups->covariances)))
      root = map_eigenvalues(root, [](double value) { return std::sqrt(std::max(value, 0.0)); });
  }
}

void JointDraws::log_odds(const RowBlock& block, Matrix& out) const {
  out.resize(weights_.cols(), static_cast<Index>(block.rows));
  RowValues values;
  for (Index s = 0; s < out.rows(); ++s) {
    linear_predictors(block, weights_.col(s).data(), values);
    out.row(s) = Vector::Map(values.data(), out.cols());
  }
}

void JointDraws::add_noise(std::uint64_t key, double sd, Eigen::Ref<Vector> log_odds) const {
  const Stream stream = Stream{seed_} / 1 / key;
  for (Index s = 0; s < log_odds.size(); ++s) {
    const std::uint64_t bits = (stream / s / 0).key;
    log_odds[s] += sd * normal_quantile((static_cast<double>(bits >> 12) + 0.5) * 0x1p-52);
  }
}

void JointDraws::add_new_level(std::size_t term, std::uint64_t key, const Vector& values,
                               Eigen::Ref<Vector> log_odds) const {
  for (Index e = 0; e < values.size(); ++e) {
    Vector normals = Vector::Zero(log_odds.size());
    add_noise(mix(mix(key, term), e), 1, normals);
    for (Index s = 0; s < normals.size(); ++s) log_odds[s] += normals[s] * group_roots_[s][term].col(e).dot(values);
  }
}

}  // namespace bayeslogit
