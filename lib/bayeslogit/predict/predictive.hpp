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
#include "bayeslogit/likelihood/binomial.hpp"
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
  // With an `extension`, it serves rows whose weights are that map of the posterior's.
  Predictor(const Posterior& posterior, const BinomialLikelihood& likelihood, const Shape& shape,
            const Context& context, const LinearMap* extension = nullptr);

  // `noise` is null, or a further variance of each row's log-odds, independent of the weights.
  void predict(const RowBlock& block, const double* noise, Predictive method, double level,
               BlockPredictions& out) const;

 private:
  void predict_from_draws(const RowBlock& block, const double* noise, Predictive method, double level,
                          BlockPredictions& out) const;

  const BinomialLikelihood& likelihood_;
  Vector mean_;
  std::unique_ptr<RowVariances> variances_;
  Matrix draws_;  // one a row
  Vector normal_scores_;
};

}  // namespace bayeslogit
