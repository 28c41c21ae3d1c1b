// Iteratively reweighted least squares (Bishop, Pattern Recognition and Machine Learning, 4.3.3 and 4.5.1).
//
// With outcomes tn, probabilities yn = σ(wᵀφn) and the prior N(w | m0, S0), the log posterior has
//
//   the gradient           g = Σ (tn − yn) φn − S0⁻¹(w − m0)
//   the negative Hessian   A = S0⁻¹ + Σ yn (1 − yn) φn φnᵀ          (4.143)
//
// The Newton–Raphson update  w ← w + A⁻¹g  (4.92) solves a least-squares problem with the weights yn (1 − yn).
// Those depend on w, so they are computed again at each iteration. The updates end at the MAP weights.
#pragma once

#include "bayeslogit/inference/laplace/problem.hpp"
#include "bayeslogit/support/optimize/newton.hpp"

namespace bayeslogit {

// ln p(data | w) + ln p(w), whose mode is the MAP and whose integral is the evidence.
class LogPosterior : public LogDensity {
 public:
  // Each row counts `row_weight` times, so that a sample of the rows can stand for all of them.
  LogPosterior(const Problem& problem, const Context& context, double row_weight = 1)
      : problem_(problem), context_(context), row_weight_(row_weight) {}

  Quadratic at(const Vector& w, Derivatives derivatives) const override;
  bool offers_qr() const override { return true; }
  bool is_negligible(const Vector& w, const Vector& step, double tolerance) const override;

 private:
  Problem problem_;
  const Context& context_;
  double row_weight_;
};

// The mode of a LogPosterior, from the start w. For any other smooth density the same loop is plain Newton's method.
NewtonSummary irls(const LogDensity& log_posterior, Vector w, const NewtonOptions& options, const Context& context);

}  // namespace bayeslogit
