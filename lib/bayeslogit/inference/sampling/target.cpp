#include "bayeslogit/inference/sampling/target.hpp"

#include <algorithm>
#include <boost/math/special_functions/gamma.hpp>

namespace bayeslogit {
namespace {

// Products of one block's design matrix with many weight vectors.
class BlockProducts {
 public:
  explicit BlockProducts(const RowBlock& block)
      : block_(block), rows_(static_cast<Index>(block.rows)), dense_(room(rows_, std::ssize(block.dense))) {
    for (Index j = 0; j < dense_.cols(); ++j) {
      dense_.col(j) = Eigen::ArrayXd::Map(block.dense[j].values, rows_) - block.dense[j].centre;
    }
  }

  // out = Φ·weights + offset, padded.
  void log_odds(const Matrix& weights, Eigen::Ref<Matrix> out) const {
    out.setZero();
    if (block_.offset) out.topRows(rows_).colwise() = Vector::Map(block_.offset, rows_);
    add_product(out, 1, dense_, weights.bottomRows(dense_.cols()));
    for (Index j = 0; j < weights.cols(); ++j) {
      for (const CodedFeature& feature : block_.coded) {
        for (Index n = 0; n < rows_; ++n) out(n, j) += feature.value[n] * weights(feature.index[n], j);
      }
    }
  }

  // sums += Φᵀ·values
  void add_transposed(const Eigen::Ref<const Matrix>& values, Matrix& sums) const {
    add_product(sums.bottomRows(dense_.cols()), 1, dense_.transpose(), values.topRows(rows_));
    for (Index j = 0; j < sums.cols(); ++j) {
      for (const CodedFeature& feature : block_.coded) {
        for (Index n = 0; n < rows_; ++n) sums(feature.index[n], j) += feature.value[n] * values(n, j);
      }
    }
  }

 private:
  static Eigen::Map<Matrix> room(Index rows, Index columns) {
    thread_local std::vector<double> storage;
    storage.resize(std::max(storage.size(), static_cast<std::size_t>(rows * columns)));
    return {storage.data(), rows, columns};
  }

  const RowBlock& block_;
  Index rows_;
  Eigen::Map<Matrix> dense_;
};

void add_likelihoods(const RowBlock& block, const Matrix& weights, LogDensities& sums) {
  thread_local std::vector<double> storage;
  storage.resize(block_rows * weights.cols());
  Eigen::Map<Matrix> log_odds(storage.data(), static_cast<Index>(padded(block.rows)), weights.cols());
  const BlockProducts products(block);
  products.log_odds(weights, log_odds);
  if (sums.gradients.size() == 0) {
    for (Index j = 0; j < weights.cols(); ++j) {
      sums.values[j] += kernels::log_likelihood(log_odds.col(j).data(), block.outcomes());
    }
    return;
  }
  RowValues unused;
  for (Index j = 0; j < weights.cols(); ++j) {
    double* column = log_odds.col(j).data();  // the residuals take the log-odds' place
    sums.values[j] += kernels::logistic_terms(column, block.outcomes(), column, unused.data());
  }
  products.add_transposed(log_odds, sums.gradients);
}

}  // namespace

Proposal::Proposal(Index size, const Prior& prior) : size_(size) {
  const auto dimension = static_cast<double>(size);
  const auto component = [&](double share, double nu) {
    return Component{share, nu,
                     std::log(share) + boost::math::lgamma((nu + dimension) / 2) - boost::math::lgamma(nu / 2) -
                         dimension / 2 * std::log(nu * std::numbers::pi)};
  };
  double heaviest = 3;
  for (const PriorGroup& group : prior.groups()) heaviest = std::min(heaviest, group.degrees_of_freedom);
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
    std::array<double, 2> pulls;
    for (std::size_t c = 0; c < 2; ++c) {
      const double nu = components_[c].degrees_of_freedom;
      const double exponent = nu + static_cast<double>(size_);
      logs[c] = components_[c].log_constant - exponent / 2 * std::log(1 + squared_norm / nu);
      pulls[c] = exponent / (nu + squared_norm);
    }
    const std::size_t larger = logs[0] > logs[1] ? 0 : 1;
    const double ratio = std::exp(logs[1 - larger] - logs[larger]);
    out.values[j] = logs[larger] + std::log(1 + ratio);
    if (gradients == Gradients::with)
      out.gradients.col(j) *= -(pulls[larger] + ratio * pulls[1 - larger]) / (1 + ratio);
  }
  return out;
}

WhitenedPosterior::WhitenedPosterior(const RowSource& rows, const Prior& prior, Gaussian reference,
                                     const Context& context)
    : rows_(&rows),
      prior_(&prior),
      reference_(std::move(reference)),
      inverse_lower_(reference_.precision.inverse_lower(context)),
      proposal_(reference_.size(), prior) {}

Matrix WhitenedPosterior::weights_at(const Matrix& z) const {
  Matrix weights = product(inverse_lower_.transpose(), z);
  weights.colwise() += reference_.mean;
  return weights;
}

LogDensities WhitenedPosterior::at(const Matrix& z, Gradients gradients) const {
  const bool with_gradients = gradients == Gradients::with;
  const Matrix weights = weights_at(z);
  const Communicator& communicator = rows_->communicator();
  const double log_jacobian =
      communicator.rank() == 0 ? -reference_.precision.log_determinant() / 2 : 0;  // ln |dw/dz|, once
  LogDensities sums{Vector::Constant(z.cols(), log_jacobian), Matrix::Zero(size(), with_gradients ? z.cols() : 0)};
  thread_local BlockScratch scratch;
  for (std::size_t i = 0; i < rows_->block_count(); ++i) add_likelihoods(rows_->block(i, scratch), weights, sums);
  communicator.sum(std::span(sums.values.data(), sums.values.size()));
  if (with_gradients) communicator.sum(std::span(sums.gradients.data(), sums.gradients.size()));
  prior_->add_to_each(sums.values, with_gradients ? &sums.gradients : nullptr, weights);
  if (with_gradients) sums.gradients = product(inverse_lower_, sums.gradients);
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
  return Gaussian{weights_at(mean), Cholesky(product(reference_.precision.lower(), inverse))};
}

double WhitenedPosterior::cost() const {
  const Shape shape = rows_->shape();
  const double per_row = 8 + 0.2 * shape.dense_size + 3.0 * shape.coded_features;
  const auto dimension = static_cast<double>(size());
  return static_cast<double>(rows_->row_count()) * per_row + dimension * (60 + dimension / 4) + 300;
}

}  // namespace bayeslogit
