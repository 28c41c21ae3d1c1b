// A multilevel model and its data. Row n has the linear predictor an = βᵀφn + on + Σ over terms of uᵀzn, where u holds
// the effects of the row's level of that term, and each level's u is N(0, Σ(θ)).
#pragma once

#include "bayeslogit/inference/likelihood/likelihood.hpp"
#include "bayeslogit/inference/multilevel/grouped_rows.hpp"
#include "bayeslogit/inference/multilevel/hyperprior.hpp"
#include "bayeslogit/inference/prior/prior.hpp"
#include "bayeslogit/support/linalg/blocked/blocked_precision.hpp"

namespace bayeslogit {

// What earlier batches said of the weights: the factor exp(gᵀw − ½ wᵀAw).
struct CarriedLikelihood {
  Vector gradient;
  BlockedPrecision negative_hessian;
};

struct MultilevelProblem {
  const GroupedRows& rows;
  SharedPattern pattern;
  const Likelihood& likelihood;
  const Prior& prior;  // of the fixed effects
  const CarriedLikelihood* carried = nullptr;

  RowSum empty_sum(Derivatives derivatives) const;
  // Rough processor cycles for the gradient, for a Hessian with its factor, and for quadrature over the finest term.
  double gradient_cycles() const;
  double hessian_cycles() const;
  double quadrature_cycles() const;
};

// Fails, naming the limit, if too much of the precision would be dense.
SharedPattern pattern_for(const GroupedRows& rows, std::span<const MatrixPlace> places);

// Σ⁻¹. Fails if θ is so extreme that Σ is singular.
Matrix precision_of(const Matrix& covariance);

// Adds scale·Σ⁻¹ to the diagonal block of each level.
void add_level_precisions(std::span<const LevelRange> ranges, const Covariances& covariances, double scale,
                          BlockedPrecision& sum);

// The log posterior of all the weights, given the covariances of the group terms.
class ConditionalPosterior : public LogDensity {
 public:
  ConditionalPosterior(const MultilevelProblem& problem, const Covariances& covariances);

  Quadratic at(const Vector& w, Derivatives derivatives) const override;
  // All of it but the rows' likelihood. A negative Hessian in `sum` must be blocked.
  void add_priors(const Vector& w, Quadratic& sum) const;

 private:
  const MultilevelProblem& problem_;
  Covariances precisions_;
  double log_constant_ = 0;
};

}  // namespace bayeslogit
