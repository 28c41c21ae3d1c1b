#include "bayeslogit/inference/diagnostics/outcomes_left_out.hpp"
#include "bayeslogit/inference/likelihood/stratum.hpp"
#include "bayeslogit/inference/rows/fold.hpp"
#include "bayeslogit/inference/rows/stratified_rows.hpp"
#include "bayeslogit/support/linalg/cholesky.hpp"
#include "bayeslogit/support/linalg/products.hpp"

namespace bayeslogit {

namespace {

// −½ gᵀ(I − H)⁻¹g + ½ ln|I − H|, in coordinates where the posterior is standard.
double cost_of_leaving(Stratum& stratum, Matrix features) {
  if (features.cols() == 0) return 0;
  if (features.rows() < features.cols()) {
    // Only the directions that the stratum's rows span matter.
    Matrix upper = Matrix::Zero(features.rows(), features.rows());
    absorb_rows(upper, features.transpose());
    features = upper.transpose();
  }
  const Vector gradient = features.transpose() * stratum.residuals();
  Matrix kept = Matrix::Identity(features.cols(), features.cols());
  stratum.curvature(features, [&](const Vector& delta, double weight) {
    kept.noalias() -= (weight * delta).lazyProduct(delta.transpose());
  });
  // Under a flat prior one stratum may be all that fixes a weight, and then nothing is left.
  kept.diagonal().array() += 1e-9;
  const std::optional<Cholesky> factor = Cholesky::of(std::move(kept));
  return factor ? (factor->log_determinant() - factor->solve_lower(gradient).squaredNorm()) / 2 : -HUGE_VAL;
}

double log_score_from_draws(const Eigen::ArrayXd& log_likelihoods) {
  const double least = log_likelihoods.minCoeff();
  const Eigen::ArrayXd ratios = (least - log_likelihoods).exp();
  const double cap = ratios.sum() / std::sqrt(static_cast<double>(ratios.size()));
  const Eigen::ArrayXd terms = (least - log_likelihoods).min(std::log(cap)) + log_likelihoods;
  return terms.maxCoeff() + std::log((terms - terms.maxCoeff()).exp().sum() / ratios.min(cap).sum());
}

}  // namespace

ScoreSums strata_left_out(const RowSource& rows, const Posterior& posterior, const Context& context,
                          ScoreSums::Keep keep) {
  const Gaussian& q = posterior.gaussian;
  const auto add = [&](ScoreSums& sums, const RowBlock& block, std::size_t) {
    if (!block.strata) return;
    const Strata& strata = *block.strata;
    const Vector a = strata.features * q.mean + strata.offset;
    const Matrix whitened =
        q.size() == 0 ? strata.features
                      : q.covariance->whiten_each_gradient(strata.features.transpose(), Context::serial()).transpose();
    Stratum stratum;
    Eigen::ArrayXd by_draw(posterior.draws.cols());
    Vector drawn;
    for (std::size_t s = 0; s < strata.count(); ++s) {
      const auto of = [&](const auto& column) { return column.middleRows(strata.starts[s], strata.size(s)); };
      for (Index j = 0; j < by_draw.size(); ++j) {
        drawn = of(strata.features).lazyProduct(posterior.draws.col(j)) + of(strata.offset);
        by_draw[j] = stratum.set(drawn, of(strata.events));
      }
      const double at_mean = stratum.set(of(a), of(strata.events));
      sums.add_outcome(
          posterior.has_draws() ? log_score_from_draws(by_draw) : at_mean + cost_of_leaving(stratum, of(whitened)), NAN,
          1);
    }
  };
  const double cycles =
      4 * hessian_cost(rows.shape()) + gradient_cost(rows.shape()) * static_cast<double>(posterior.draws.cols());
  return fold(rows, context, cycles, ScoreSums(keep), add);
}

}  // namespace bayeslogit
