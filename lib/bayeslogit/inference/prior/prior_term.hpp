// The prior of one term's coefficients γ, stated as a standard density of u = U(γ − mean).
#pragma once

#include <limits>
#include <vector>

#include "bayeslogit/support/linalg/gaussian.hpp"
#include "bayeslogit/support/optimize/log_density.hpp"

namespace bayeslogit {

class BinomialLikelihood;

// U⁻² is sd² times the Kronecker product of (I + 11ᵀ) for each of `contrasts`, and of I for the rest.
struct TermScale {
  Index start = 0;
  Index size = 1;
  double mean = 0;
  double sd = 1;
  std::vector<Index> contrasts;  // levels less one, the fastest-varying first

  // Each column x ← U·x. U is symmetric.
  void whiten(Eigen::Ref<Matrix> columns) const;
  double log_jacobian() const;  // ln|U|
};

class PriorTerm {
 public:
  explicit PriorTerm(TermScale scale) : scale_(std::move(scale)) {}
  virtual ~PriorTerm() = default;

  const TermScale& scale() const { return scale_; }

  // For each column u: adds ln p(γ) to its value, and replaces the column by the gradient in u.
  virtual void add_log_densities(Eigen::Ref<Matrix> u, Eigen::Ref<Vector> values) const = 0;
  // `coordinates` gives all terms' γ from the weights, in which the Hessian is wanted.
  virtual void add_negative_hessian(const Vector& u, const LinearMap& coordinates, Precision& sum) const = 0;

  // Or as tame as a normal: log-concave, so that it adds no mode and no heavy tail to the posterior.
  virtual bool is_normal() const { return false; }
  // Of the Student-t whose tails are as heavy.
  virtual double degrees_of_freedom() const { return std::numeric_limits<double>::infinity(); }
  // Of one coordinate of u.
  virtual double standard_quantile(double p) const = 0;

  // ln p(γ) where every coefficient is `gamma`.
  double log_density_at(double gamma) const;

 private:
  TermScale scale_;
};

using SharedPriorTerm = std::shared_ptr<const PriorTerm>;

SharedPriorTerm normal_term(TermScale scale);
SharedPriorTerm student_term(TermScale scale, double degrees_of_freedom);
// On the `count` thresholds of an ordinal outcome, under which the grades' probabilities are uniform (Dirichlet). The
// thresholds are γ − mean.
SharedPriorTerm threshold_term(Index start, Index count, double mean, const BinomialLikelihood& link);

// A grade of n cases puts the factor gⁿ on the gap g between its thresholds. A Gaussian posterior has only the
// parabola that matches n ln g at its mean, and would let a later batch close the gap. Below the mean, this restores
// the rest. It is concave, and 0 from the mean upwards.
SharedPriorTerm gap_term(Vector means, Vector cases);

// Any Gaussian over all the weights, such as an earlier posterior.
SharedPriorTerm gaussian_term(Gaussian gaussian);

}  // namespace bayeslogit
