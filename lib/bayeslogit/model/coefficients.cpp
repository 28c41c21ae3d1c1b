#include "bayeslogit/model/coefficients.hpp"

#include "bayeslogit/design/coordinates.hpp"
#include "bayeslogit/math/normal.hpp"

namespace bayeslogit {

std::vector<Estimate> estimate_coefficients(const Encoding& encoding, const Posterior& posterior, double level,
                                            const Context& context) {
  const Layout layout(encoding);
  const LinearMap reported = recentring(encoding, layout, Centre::zero);
  const Vector means = reported * posterior.gaussian.mean;
  const Vector sds = posterior.gaussian.covariance->sds(reported, context);
  Matrix draws = posterior.has_draws() ? Matrix((reported * posterior.draws).transpose()) : Matrix();
  const double z = central_z(level);

  std::vector<Estimate> estimates;
  for (const auto& [name, term, index, class_index] : list_coefficients(encoding, layout)) {
    const double mean = means[index];
    const double sd = sds[index];
    Estimate& estimate = estimates.emplace_back(
        Estimate{name, term, mean, sd, mean - z * sd, mean + z * sd, normal_cdf(mean / sd), class_index});
    if (!posterior.has_draws()) continue;
    const std::span<double> values(draws.col(index).data(), draws.rows());
    estimate.lower = quantile(values, (1 - level) / 2);
    estimate.upper = quantile(values, (1 + level) / 2);
    estimate.p_positive = (draws.col(index).array() > 0).cast<double>().mean();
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
