// A smooth function of θ, by least squares on its values at a few draws.
#pragma once

#include "bayeslogit/inference/diagnostics/accuracy.hpp"
#include "bayeslogit/inference/multilevel/hyperprior.hpp"
#include "bayeslogit/support/linalg/cholesky.hpp"

namespace bayeslogit {

class ThetaRegression {
 public:
  // Each has the terms of the one before.
  enum class Terms { constant, slopes, squares, products };
  static Index term_count(Terms terms, Index coordinates);

  // `thetas` has a column for each value, and more of them than there are terms. Only `coordinates` are regressed on.
  ThetaRegression(const Hyperprior& hyperprior, std::vector<Index> coordinates, const Matrix& thetas,
                  const Vector& values, Terms terms);

  double operator()(const Vector& theta) const { return features(theta).dot(coefficients_); }
  // A penalty that keeps θ where the regression can be trusted.
  double confinement(const Vector& theta) const;
  // What its misfit may do to the moments of θ and to the mass, if it is added to the log density.
  const Accuracy& errors() const { return errors_; }
  // The weights of the values in the result at θ. They serve for anything else that was measured at the same draws.
  Vector blend(const Vector& theta) const;

 private:
  Vector regressors(const Vector& theta) const;
  Vector standardised(const Vector& theta) const { return (regressors(theta) - centre_).cwiseQuotient(spread_); }
  Vector features(const Vector& theta) const;

  std::vector<Index> coordinates_;
  Terms terms_;
  std::vector<bool> is_plain_sd_;
  Vector centre_;
  Vector spread_;
  Matrix design_;
  Cholesky normal_;
  Vector coefficients_;
  Accuracy errors_;
};

}  // namespace bayeslogit
