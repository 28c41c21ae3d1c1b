#include "bayeslogit/inference/multilevel/hyperprior.hpp"

#include <algorithm>

#include "bayeslogit/support/linalg/cholesky.hpp"

namespace bayeslogit {
namespace {

constexpr double lkj_shape = 2;

}  // namespace

Hyperprior::Hyperprior(std::vector<CovariancePrior> terms) : terms_(std::move(terms)) {
  for (std::size_t t = 0; t < terms_.size(); ++t) {
    const Index effects = std::ssize(terms_[t].sds);
    for (Index i = 0; i < effects; ++i) {
      if (!terms_[t].sds[i].is_fixed()) coordinates_.push_back({t, i, i});
    }
    for (Index i = 1; terms_[t].correlated && i < effects; ++i) {
      for (Index j = 0; j < i; ++j) coordinates_.push_back({t, i, j});
    }
  }
}

Vector Hyperprior::start() const {
  Vector theta = Vector::Zero(size());
  for (Index c = 0; c < size(); ++c) {
    const auto [term, effect, partner] = coordinates_[c];
    if (effect == partner) theta[c] = std::log(0.7 * std::min(terms_[term].sds[effect].scale, 1.0));
  }
  return theta;
}

// Each row of the Cholesky factor starts on the diagonal, with the length of its sd. A partial correlation then turns
// part of what is left there into an earlier column.
Covariances Hyperprior::covariances(const Vector& theta) const {
  Covariances roots;
  for (const CovariancePrior& term : terms_) {
    Matrix& root = roots.emplace_back(Matrix::Zero(std::ssize(term.sds), std::ssize(term.sds)));
    for (Index i = 0; i < root.rows(); ++i) root(i, i) = term.sds[i].scale;
  }
  for (Index c = 0; c < size(); ++c) {
    const auto [term, i, j] = coordinates_[c];
    Matrix& root = roots[term];
    if (i == j) {
      root(i, i) = std::exp(theta[c]);
    } else {
      root(i, j) = root(i, i) * std::tanh(theta[c]);
      root(i, i) /= std::cosh(theta[c]);
    }
  }
  for (Matrix& root : roots) root = root.lazyProduct(root.transpose()).eval();
  return roots;
}

Vector Hyperprior::theta_of(const Covariances& covariances) const {
  Vector theta(size());
  for (Index c = 0; c < size(); ++c) {
    const auto [term, i, j] = coordinates_[c];
    const std::optional<Cholesky> root = i == j ? std::nullopt : Cholesky::of(covariances[term]);
    // Of what is left of row i from column j on, the share in that column is the partial correlation.
    theta[c] = i == j ? std::log(covariances[term](i, i)) / 2
               : root ? std::atanh(root->lower()(i, j) / root->lower().row(i).segment(j, i - j + 1).norm())
                      : 0;
  }
  return theta;
}

double Hyperprior::log_density(const Vector& theta) const {
  if (replaced_) return replaced_(theta);
  double sum = 0;
  for (Index c = 0; c < size(); ++c) {
    const auto [term, i, j] = coordinates_[c];
    if (i == j) {
      sum += terms_[term].sds[i].log_density(theta[c]);
      continue;
    }
    // The partial correlation is Beta(b, b) on (−1, 1).
    const double b = lkj_shape + static_cast<double>(std::ssize(terms_[term].sds) - 2 - j) / 2;
    const double normaliser = std::sqrt(std::numbers::pi) * std::tgamma(b) / std::tgamma(b + 0.5);
    sum -= 2 * b * std::log(std::cosh(theta[c])) + std::log(normaliser);
  }
  return sum;
}

Vector spreads_of(const Covariances& covariances) {
  std::vector<double> spreads;
  for (const Matrix& covariance : covariances) {
    for (Index i = 0; i < covariance.rows(); ++i) spreads.push_back(std::sqrt(covariance(i, i)));
    for (Index i = 1; i < covariance.rows(); ++i) {
      for (Index j = 0; j < i; ++j)
        spreads.push_back(covariance(i, j) / std::sqrt(covariance(i, i) * covariance(j, j)));
    }
  }
  return Vector::Map(spreads.data(), std::ssize(spreads));
}

Covariances covariances_of(const Vector& spreads, const Covariances& like) {
  Covariances covariances = like;
  Index next = 0;
  for (Matrix& covariance : covariances) {
    const auto sds = spreads.segment(next, covariance.rows());
    next += sds.size();
    for (Index i = 0; i < sds.size(); ++i) {
      covariance(i, i) = sds[i] * sds[i];
      for (Index j = 0; j < i; ++j) covariance(i, j) = covariance(j, i) = spreads[next++] * sds[i] * sds[j];
    }
  }
  return covariances;
}

}  // namespace bayeslogit
