#include "bayeslogit/model/coefficients.hpp"

#include "bayeslogit/design/coordinates.hpp"
#include "bayeslogit/math/logistic.hpp"
#include "bayeslogit/predict/predictive.hpp"

namespace bayeslogit {

std::vector<Estimate> estimate_coefficients(const Encoding& encoding, const Posterior& posterior,
                                            const Matrix& inverse_lower, double level) {
  const Layout layout(encoding);
  const LinearMap reported = recentring(encoding, layout, Centre::zero);
  const Vector means = reported * posterior.gaussian.mean;
  const Vector sds = mapped_sds(inverse_lower, reported);
  Matrix draws = posterior.has_draws() ? Matrix((reported * posterior.draws).transpose()) : Matrix();
  const double z = central_z(level);

  std::vector<Estimate> estimates;
  for (const auto& [name, term, index] : list_coefficients(encoding, layout)) {
    const double mean = means[index];
    const double sd = sds[index];
    Estimate& estimate =
        estimates.emplace_back(Estimate{name, term, mean, sd, mean - z * sd, mean + z * sd, normal_cdf(mean / sd)});
    if (!posterior.has_draws()) continue;
    const std::span<double> values(draws.col(index).data(), draws.rows());
    estimate.lower = quantile(values, (1 - level) / 2);
    estimate.upper = quantile(values, (1 + level) / 2);
    estimate.p_positive = (draws.col(index).array() > 0).cast<double>().mean();
  }
  return estimates;
}

Matrix coefficient_covariance(const Encoding& encoding, const Matrix& inverse_lower) {
  const Layout layout(encoding);
  const Matrix working_order = inverse_lower * recentring(encoding, layout, Centre::zero).transpose();
  Matrix root(working_order.rows(), working_order.cols());
  Index next = 0;
  for (const Coefficient& coefficient : list_coefficients(encoding, layout))
    root.col(next++) = working_order.col(coefficient.index);
  return product(root.transpose(), root);
}

double largest_shift(const Encoding& encoding, const Vector& mean_shift, const Matrix& inverse_lower) {
  const Layout layout(encoding);
  const auto largest = [&](const LinearMap& map) {
    return (map * mean_shift).cwiseQuotient(mapped_sds(inverse_lower, map)).cwiseAbs().maxCoeff();
  };
  return std::max(largest(recentring(encoding, layout, Centre::zero)),
                  largest(recentring(encoding, layout, Centre::mean).middleRows(layout.intercept(), 1)));
}

}  // namespace bayeslogit
