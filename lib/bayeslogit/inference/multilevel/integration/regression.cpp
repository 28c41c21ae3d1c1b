#include "bayeslogit/inference/multilevel/integration/regression.hpp"

#include <array>

namespace bayeslogit {

Index ThetaRegression::term_count(Terms terms, Index coordinates) {
  const std::array<Index, 4> counts{1, 1 + coordinates, 1 + 2 * coordinates, (coordinates + 1) * (coordinates + 2) / 2};
  return counts.at(static_cast<std::size_t>(terms));
}

ThetaRegression::ThetaRegression(const Hyperprior& hyperprior, std::vector<Index> coordinates, const Matrix& thetas,
                                 const Vector& values, Terms terms)
    : coordinates_(std::move(coordinates)), terms_(terms) {
  // Such a function levels off as an sd nears 0, so a loose sd is taken as it is, and not by its logarithm.
  for (const Index c : coordinates_)
    is_plain_sd_.push_back(hyperprior.coordinates()[c].is_sd() &&
                           thetas.row(c).maxCoeff() - thetas.row(c).minCoeff() > 1);
  Matrix x(std::ssize(coordinates_), values.size());
  for (Index k = 0; k < x.cols(); ++k) x.col(k) = regressors(thetas.col(k));
  centre_ = x.rowwise().mean();
  spread_ = (x.colwise() - centre_).array().square().rowwise().mean().sqrt().max(1e-12);
  design_.resize(term_count(terms, x.rows()), x.cols());
  for (Index k = 0; k < x.cols(); ++k) design_.col(k) = features(thetas.col(k));
  Matrix normal = product(design_, design_.transpose());
  normal.diagonal().tail(normal.rows() - 1).array() += 1e-3;
  normal_ = Cholesky::of(std::move(normal)).value();
  coefficients_ = normal_.solve(design_.lazyProduct(values));

  const auto spare = static_cast<double>(design_.cols() - design_.rows());
  const double left = (values - design_.transpose().lazyProduct(coefficients_)).norm() / std::sqrt(spare);
  // Without slopes, all that is left may lie along one coordinate. With them, only their own noise moves a moment.
  const double along_one = terms == Terms::constant ? left : left * std::min(2 / std::sqrt(spare), 1.0);
  errors_ = {along_one, along_one / 2, left * left / 2 + left / std::sqrt(spare)};
}

double ThetaRegression::confinement(const Vector& theta) const {
  return -4 * (standardised(theta).array().abs() - 4).max(0).square().sum();
}

Vector ThetaRegression::blend(const Vector& theta) const {
  return design_.transpose().lazyProduct(normal_.solve(features(theta)));
}

Vector ThetaRegression::regressors(const Vector& theta) const {
  Vector x = theta(coordinates_);
  for (Index i = 0; i < x.size(); ++i) x[i] = is_plain_sd_[i] ? std::exp(x[i]) : x[i];
  return x;
}

// Far from the draws, the quadratic goes on along its tangent.
Vector ThetaRegression::features(const Vector& theta) const {
  const Vector x = standardised(theta);
  const Vector near = x / std::max(1.0, x.cwiseAbs().maxCoeff() / 3.5);
  Vector out = Vector::Ones(term_count(terms_, x.size()));
  for (Index i = 0, next = 1; i < x.size() && terms_ != Terms::constant; ++i) {
    out[next++] = x[i];
    for (Index j = terms_ == Terms::products ? 0 : i; j <= i && terms_ != Terms::slopes; ++j)
      out[next++] = (near[i] * x[j] + x[i] * near[j] - near[i] * near[j] - (i == j ? 1 : 0)) / 2;
  }
  return out;
}

}  // namespace bayeslogit
