#include "bayeslogit/analysis/model/coefficients.hpp"

#include "bayeslogit/data/design/coordinates.hpp"
#include "bayeslogit/inference/studies/pooling.hpp"
#include "bayeslogit/support/math/normal.hpp"
#include "bayeslogit/support/math/student.hpp"

namespace bayeslogit {

std::vector<Estimate> estimate_contrasts(const LinearMap& map, const Posterior& posterior, double level,
                                         const Context& context) {
  const Vector means = map * posterior.gaussian.mean;
  const Vector sds = posterior.gaussian.covariance->sds(map, context);
  Matrix draws = posterior.has_draws() ? Matrix((map * posterior.draws).transpose()) : Matrix();
  const Vector within = posterior.pooling ? posterior.pooling->within->sds(map, context) : Vector();

  std::vector<Estimate> estimates;
  for (Index row = 0; row < map.rows(); ++row) {
    const double mean = means[row];
    const double sd = sds[row];
    Estimate& estimate = estimates.emplace_back(Estimate{.mean = mean, .sd = sd});
    double& degrees = estimate.degrees_of_freedom = posterior.degrees_of_freedom;
    if (posterior.pooling && sd > 0) {
      const Pooling::Loss loss = posterior.pooling->loss(within[row], sd);
      degrees = loss.degrees_of_freedom;
      estimate.missing_information = loss.missing_information;
    }
    const double reach = central_t(level, degrees) * sd;
    estimate.lower = mean - reach;
    estimate.upper = mean + reach;
    estimate.p_positive = student_cdf(mean / sd, degrees);
    if (!posterior.has_draws()) continue;
    const std::span<double> values(draws.col(row).data(), draws.rows());
    std::tie(estimate.lower, estimate.upper) = central_interval(values, level);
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
