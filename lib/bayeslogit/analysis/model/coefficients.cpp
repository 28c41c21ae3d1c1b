#include "bayeslogit/analysis/model/coefficients.hpp"

#include "bayeslogit/data/design/coordinates.hpp"
#include "bayeslogit/support/math/normal.hpp"

namespace bayeslogit {

std::vector<Estimate> estimate_contrasts(const LinearMap& map, const Posterior& posterior, double level,
                                         const Context& context) {
  const Vector means = map * posterior.gaussian.mean;
  const Vector sds = posterior.gaussian.covariance->sds(map, context);
  Matrix draws = posterior.has_draws() ? Matrix((map * posterior.draws).transpose()) : Matrix();
  const double z = central_z(level);

  std::vector<Estimate> estimates;
  for (Index row = 0; row < map.rows(); ++row) {
    const double mean = means[row];
    const double sd = sds[row];
    Estimate& estimate =
        estimates.emplace_back(Estimate{"", 0, mean, sd, mean - z * sd, mean + z * sd, normal_cdf(mean / sd)});
    if (!posterior.has_draws()) continue;
    const std::span<double> values(draws.col(row).data(), draws.rows());
    estimate.lower = quantile(values, (1 - level) / 2);
    estimate.upper = quantile(values, (1 + level) / 2);
    estimate.p_positive = (draws.col(row).array() > 0).cast<double>().mean();
  }
  return estimates;
}

std::vector<Estimate> estimate_coefficients(const Encoding& encoding, const Posterior& posterior, double level,
                                            const Context& context) {
  const Layout layout(encoding);
  const std::vector<Estimate> by_weight =
      estimate_contrasts(recentring(encoding, layout, Centre::zero), posterior, level, context);
  std::vector<Estimate> estimates;
  for (const Coefficient& coefficient : list_coefficients(encoding, layout)) {
    Estimate& estimate = estimates.emplace_back(by_weight[coefficient.index]);
    estimate.name = coefficient.name;
    estimate.term = coefficient.term;
    estimate.class_index = coefficient.class_index;
  }
  return estimates;
}

Matrix coefficient_covariance(const Encoding& encoding, const Gaussian& gaussian, const Context& context) {
  const Layout layout(encoding);
  std::vector<Index> order;
  for (const Coefficient& coefficient : list_coefficients(encoding, layout)) order.push_back(coefficient.index);
  return gaussian.covariance->of(recentring(encoding, layout, Centre::zero), context)(order, order);
}

}  // namespace bayeslogit
