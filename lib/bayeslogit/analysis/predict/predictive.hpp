// The log-odds of a row is N(μ, v), with μ = wᵀφ + o and v = φᵀA⁻¹φ. Its probability is
//
//   exact    ∫ σ(a) N(a | μ, v) da
//   probit   σ(μ / √(1 + πv/8))
//   map      σ(μ)
//
// and its interval σ(μ ± z√v). A posterior held as draws averages over them and takes their quantiles. A skewed group
// level adds its own shape to that Gaussian, and a new one makes it a mixture (row_noise.hpp).
#pragma once

#include <mutex>

#include "bayeslogit/analysis/predict/row_noise.hpp"
#include "bayeslogit/inference/laplace/cavity.hpp"
#include "bayeslogit/inference/laplace/posterior.hpp"
#include "bayeslogit/inference/likelihood/binomial.hpp"
#include "bayeslogit/predictive_method.hpp"

namespace bayeslogit {

class SkewedLevels;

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
            const Context& context, const LinearMap* extension = nullptr, const SkewedLevels* skewed = nullptr);

  // `noise` may be null. `rows_so_far` is how many rows the request has had, with these.
  void predict(const RowBlock& block, const RowNoise* noise, Predictive method, double level, BlockPredictions& out,
               std::size_t rows_so_far = SIZE_MAX) const;

 private:
  void find_variances(const RowBlock& block, std::size_t rows_so_far, RowValues& variances) const;
  void add_levels(const RowBlock& block, const RowNoise& noise, Predictive method, double z,
                  BlockPredictions& out) const;
  void predict_from_draws(const RowBlock& block, const RowNoise* noise, Predictive method, double level,
                          BlockPredictions& out) const;

  const BinomialLikelihood& likelihood_;
  Vector mean_;
  Shape shape_;
  int threads_;
  SharedCovariance covariance_;
  const SkewedLevels* skewed_;
  std::optional<LinearMap> extension_;  // for the variances
  std::size_t solved_rows_;             // the first so many rows are scored without variances_
  std::unique_ptr<std::once_flag> inverted_ = std::make_unique<std::once_flag>();
  mutable std::unique_ptr<RowVariances> variances_;
  Matrix draws_;  // one a row
  Vector normal_scores_;
};

}  // namespace bayeslogit
