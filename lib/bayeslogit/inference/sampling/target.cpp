#include "bayeslogit/inference/sampling/target.hpp"

#include <algorithm>
#include <boost/math/special_functions/gamma.hpp>

namespace bayeslogit {
Proposal::Proposal(Index size, const Prior& prior) : size_(size) {
  const auto dimension = static_cast<double>(size);
  const auto component = [&](double share, double nu) {
    return Component{share, nu,
                     std::log(share) + boost::math::lgamma((nu + dimension) / 2) - boost::math::lgamma(nu / 2) -
                         dimension / 2 * std::log(nu * std::numbers::pi)};
  };
  double heaviest = 3;
  for (const SharedPriorTerm& term : prior.terms()) heaviest = std::min(heaviest, term->degrees_of_freedom());
  const double heavy_share = heaviest < 3 ? 0.4 : 0.1;
  components_ = {component(1 - heavy_share, 2 * dimension + 2), component(heavy_share, std::max(heaviest, 0.5))};
}

Matrix Proposal::draw(Random& random) const {
  Matrix z = random.normals(size_, batch_draws);
  for (Index j = 0; j < z.cols(); ++j) {
    const double nu = components_[random.uniform() < components_[0].share ? 0 : 1].degrees_of_freedom;
    z.col(j) *= std::sqrt(nu / std::max(random.chi_squared(nu), 1e-100));
  }
  return z;
}

LogDensities Proposal::at(const Matrix& z, Gradients gradients) const {
  LogDensities out{Vector(z.cols()), gradients == Gradients::with ? z : Matrix()};
  for (Index j = 0; j < z.cols(); ++j) {
    const double squared_norm = z.col(j).squaredNorm();
    std::array<double, 2> logs;
    std::array<double, 2> rates;
    for (std::size_t c = 0; c < 2; ++c) {
      const double nu = components_[c].degrees_of_freedom;
      const double exponent = nu + static_cast<double>(size_);
      logs[c] = components_[c].log_constant - exponent / 2 * std::log(1 + squared_norm / nu);
      rates[c] = exponent / (nu + squared_norm);
    }
    const std::size_t larger = logs[0] > logs[1] ? 0 : 1;
    const double ratio = std::exp(logs[1 - larger] - logs[larger]);
    out.values[j] = logs[larger] + std::log(1 + ratio);
    if (gradients == Gradients::with)
      out.gradients.col(j) *= -(rates[larger] + ratio * rates[1 - larger]) / (1 + ratio);
  }
  return out;
}

WhitenedPosterior::WhitenedPosterior(const Problem& problem, Gaussian reference, const Context& context)
    : problem_(&problem), reference_(std::move(reference)), proposal_(reference_.size(), problem.prior) {
  reference_.covariance->colour_each(Matrix(size(), 0), context);  // inverts the factor, while all threads are free
}

Matrix WhitenedPosterior::weights_at(const Matrix& z) const {
  Matrix weights = reference_.covariance->colour_each(z, Context::serial());
  weights.colwise() += reference_.mean;
  return weights;
}

LogDensities WhitenedPosterior::at(const Matrix& z, Gradients gradients) const {
  const bool with_gradients = gradients == Gradients::with;
  const Matrix weights = weights_at(z);
  const RowSource& rows = problem_->rows;
  const Communicator& communicator = rows.communicator();
  const double log_jacobian =
      communicator.rank() == 0 ? -reference_.covariance->log_det_precision() / 2 : 0;  // ln |dw/dz|, once
  LogDensities sums{Vector::Constant(z.cols(), log_jacobian), Matrix::Zero(size(), with_gradients ? z.cols() : 0)};
  thread_local BlockScratch scratch;
  for (std::size_t i = 0; i < rows.block_count(); ++i)
    problem_->likelihood.add_each(rows.block(i, scratch), weights, sums);
  communicator.sum(std::span(sums.values.data(), sums.values.size()));
  if (with_gradients) communicator.sum(std::span(sums.gradients.data(), sums.gradients.size()));
  problem_->prior.add_to_each(sums, weights);
  if (with_gradients) sums.gradients = reference_.covariance->whiten_each_gradient(sums.gradients, Context::serial());
  for (double& value : sums.values) {
    if (!std::isfinite(value)) value = -std::numeric_limits<double>::infinity();
  }
  return sums;
}

std::optional<Gaussian> WhitenedPosterior::unwhitened(const Vector& mean, const Matrix& covariance) const {
  // Factored in reverse order the covariance is UUᵀ, with U upper triangular. Then the precision of w is
  // (LU⁻ᵀ)(LU⁻ᵀ)ᵀ, and its factor is had without forming it.
  const std::optional<Cholesky> reversed = Cholesky::of(covariance.transpose().reverse());
  if (!reversed) return std::nullopt;
  const Matrix inverse = reversed->inverse_lower().transpose().reverse();
  return Gaussian{weights_at(mean),
                  dense_covariance(Cholesky(product(reference_.covariance->dense().lower(), inverse)))};
}

double WhitenedPosterior::cost(const Shape& shape, std::size_t rows) {
  const double per_row =
      (8 + 0.2 * shape.dense_size + 3.0 * shape.coded_features) * shape.predictors + shape.outcome_cycles / 2;
  const auto dimension = static_cast<double>(shape.size());
  return static_cast<double>(rows) * per_row + dimension * (60 + dimension / 4) + 300;
}

}  // namespace bayeslogit
