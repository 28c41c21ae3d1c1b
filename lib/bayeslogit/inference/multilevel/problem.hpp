// A multilevel model and its data. Row n has the linear predictor an = βᵀφn + on + Σ over terms of uᵀzn, where u holds
// the effects of the row's level of that term, and each level's u is N(0, Σ(θ)).
#pragma once

#include "bayeslogit/inference/likelihood/likelihood.hpp"
#include "bayeslogit/inference/multilevel/grouped_rows.hpp"
#include "bayeslogit/inference/multilevel/hyperprior.hpp"
#include "bayeslogit/inference/prior/prior.hpp"
#include "bayeslogit/support/linalg/blocked/blocked_precision.hpp"
#include "bayeslogit/support/math/linear_map.hpp"

namespace bayeslogit {

// The rows of a summary (levels/row_summary.hpp), whose weights are `map` times the model's.
struct SummarisedRows {
  SummarisedRows(const GroupedRows& like, const RowSummary& summary);

  // Adds scale times a quadratic in those weights to one in the model's. Negative Hessians must be blocked.
  void add(const Quadratic& part, double scale, Quadratic& sum) const;

  GroupedRows rows;
  LinearMap map;
};

// What earlier batches said of the weights: the factor exp(gᵀw − ½ wᵀAw), times the likelihood of any summary rows.
struct CarriedLikelihood {
  Vector gradient;
  BlockedPrecision negative_hessian;
  std::shared_ptr<const SummarisedRows> summary;
};

struct MultilevelProblem {
  const GroupedRows& rows;
  SharedPattern pattern;
  const Likelihood& likelihood;
  const Prior& prior;  // of the fixed effects
  const CarriedLikelihood* carried = nullptr;

  const SummarisedRows* summary() const { return carried ? carried->summary.get() : nullptr; }
  // With the summary's.
  Index row_count() const {
    return static_cast<Index>(rows.row_count() + (summary() ? summary()->rows.row_count() : 0));
  }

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

// Without its zeros.
LinearMap lower_triangle_of(const BlockedPrecision& precision, Index size);

// Adds scale·Σ⁻¹ to the diagonal block of each level.
void add_level_precisions(std::span<const LevelRange> ranges, const Covariances& covariances, double scale,
                          BlockedPrecision& sum);

// The log posterior of all the weights, given the covariances of the group terms.
class ConditionalPosterior : public LogDensity {
 public:
  ConditionalPosterior(const MultilevelProblem& problem, const Covariances& covariances);

  Quadratic at(const Vector& w, Derivatives derivatives) const override;
  // All of it but the likelihood of the rows and the summary rows. A negative Hessian in `sum` must be blocked.
  void add_priors(const Vector& w, Quadratic& sum) const;

 private:
  const MultilevelProblem& problem_;
  Covariances precisions_;
  double log_constant_ = 0;
};

}  // namespace bayeslogit
