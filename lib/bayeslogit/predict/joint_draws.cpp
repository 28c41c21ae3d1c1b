#include "bayeslogit/predict/joint_draws.hpp"

#include <numeric>

#include "bayeslogit/linalg/products.hpp"
#include "bayeslogit/math/normal.hpp"
#include "bayeslogit/math/random.hpp"

namespace bayeslogit {

JointDraws::JointDraws(const Posterior& posterior, const LinearMap& map, Index count, std::uint64_t seed)
    : weights_(map.rows(), count), seed_(seed) {
  Random random(Stream{seed} / 0);
  const Gaussian& gaussian = posterior.gaussian;
  std::vector<Index> order(posterior.draws.cols());
  std::iota(order.begin(), order.end(), 0);
  for (Index s = 0; s < count; ++s) {
    Vector w;
    if (posterior.has_draws()) {
      // A shuffle, so that no saved draw comes again before all have come.
      const Index next = s % std::ssize(order);
      std::swap(order[next], order[next + random.below(std::ssize(order) - next)]);
      w = posterior.draws.col(order[next]);
    } else {
      w = gaussian.mean + gaussian.covariance->colour(random.normals(gaussian.size(), 1));
    }
    weights_.col(s) = map * w;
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

}  // namespace bayeslogit
