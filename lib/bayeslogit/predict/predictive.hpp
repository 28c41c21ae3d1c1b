// The log-odds of a row is N(μ, v), with μ = wᵀφ + o and v = φᵀA⁻¹φ. Its probability is
//
//   exact    ∫ σ(a) N(a | μ, v) da
//   probit   σ(μ / √(1 + πv/8))
//   map      σ(μ)
//
// and its interval σ(μ ± z√v). A posterior held as draws averages over them and takes their quantiles.
#pragma once

#include "bayeslogit/inference/cavity.hpp"
#include "bayeslogit/inference/posterior.hpp"
#include "bayeslogit/linalg/row_variances.hpp"
#include "bayeslogit/predictive_method.hpp"

namespace bayeslogit {

struct BlockPredictions {
  RowValues p;
  RowValues lower;
  RowValues upper;
  RowValues complement;  // 1 − p, with all its digits
  Marginals log_odds;
};

class Predictor {
 public:
  Predictor(const Posterior& posterior, const Shape& shape, const Context& context);

  // Serves rows whose weights are `map` times the posterior's.
  void extend(const LinearMap& map);

  // `noise` is null, or a further variance of each row's log-odds, independent of the weights.
  void predict(const RowBlock& block, const double* noise, Predictive method, double level,
               BlockPredictions& out) const;

 private:
  void predict_from_draws(const RowBlock& block, const double* noise, Predictive method, double level,
                          BlockPredictions& out) const;

  Vector mean_;
  LogOddsVariance variance_;
  Matrix draws_;  // one a row
  Vector normal_scores_;
};

// Interpolated between order statistics. Reorders the values.
double quantile(std::span<double> values, double share);

}  // namespace bayeslogit
