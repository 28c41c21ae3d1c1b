// One trial, which is an event with the probability F(a), as a function of its row's linear predictor a: its
// derivatives, and its integrals against a Gaussian in a. EP and the expansions need no more. Arrays are padded.
#pragma once

#include <algorithm>
#include <span>

#include "bayeslogit/support/linalg/feature_block.hpp"

namespace bayeslogit {

// The derivatives in a of one trial's log likelihood l(a), for each row.
struct TrialDerivatives {
  RowValues score;   // l′
  RowValues weight;  // −l″
  RowValues third;   // −l‴
};

// The tilted density of EP, p(outcome | b)^power·N(b | μ, v), by its mass Z and the derivatives of ln Z in μ.
struct TiltedMoments {
  double log_mass = 0;
  double gradient = 0;  // the tilted mean is μ + v·gradient
  double negative_hessian = 0;
  // The tilted variance over v. This is 1 − v·negative_hessian, but keeps its digits when it is tiny.
  double shrinkage = 1;
};

// The events of one row, or its non-events.
struct OutcomeSide {
  std::size_t row;
  double sign;    // 1 for events and −1 for non-events; EP works on b = sign·a
  double weight;  // their number

  // A side of weight m ≥ 1 is m copies of one trial, and a lighter one is one trial to the power m.
  double copies() const { return std::max(weight, 1.0); }
  double power() const { return std::min(weight, 1.0); }
};

class Tilting {
 public:
  virtual ~Tilting() = default;

  // The a at which F(a) / (1 − F(a)) is `odds`.
  virtual double predictor_at_odds(double odds) const = 0;

  // The rows' log likelihood, and with each row's first derivative and minus its second. `scores` may be `a`.
  virtual double log_likelihood(const double* a, const kernels::Outcomes& outcomes) const = 0;
  virtual double log_likelihood(const double* a, const kernels::Outcomes& outcomes, double* scores,
                                double* weights) const = 0;
  virtual void trial_derivatives(const double* a, std::size_t rows, TrialDerivatives& event,
                                 TrialDerivatives& non_event) const = 0;

  // F(a) and 1 − F(a), each to full relative precision. `p` may be `a`.
  virtual void probabilities(const double* a, std::size_t rows, double* p, double* complement) const = 0;
  // Their means over a ~ N(mean, variance).
  virtual void expected_probabilities(const double* mean, const double* variance, std::size_t rows, double* p,
                                      double* complement) const = 0;
  // The logarithm of one of those means, even if it is too small for a double.
  virtual double log_expected_probability(bool event, double mean, double variance) const = 0;
  // The λ² for which F(a) is nearest Φ(λa). Then the mean of F is about F(mean / √(1 + λ²·variance)).
  virtual double probit_variance_factor() const = 0;

  // For at most block_rows sides, whose cavities are N(b | mean, variance).
  virtual void tilt(std::span<const OutcomeSide> sides, const double* mean, const double* variance,
                    TiltedMoments* out) const = 0;
  // The greatest −l″ of one trial, which bounds the precision of its EP site.
  virtual double greatest_weight() const = 0;
};

}  // namespace bayeslogit
