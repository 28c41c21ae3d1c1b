// Row n has kn events in mn trials. With an = wᵀφn + on and yn = F(an),
//
//   ln p(data | w) = Σ kn ln yn + (mn − kn) ln(1 − yn)
//
// A link function is a subclass that supplies F. Both F and 1 − F must be log-concave. Arrays are padded.
#pragma once

#include <string_view>

#include <cmath>
#include <numbers>
#include "bayeslogit/inference/likelihood/likelihood.hpp"
#include "bayeslogit/inference/likelihood/row_terms.hpp"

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

// A concave logarithm l at one point.
struct LogTerm {
  double value = 0;
  double score = 0;   // l′
  double weight = 0;  // −l″
  double third = 0;   // −l‴
};

// Rows of an ordinal outcome, whose probability is F(upper) − F(lower).
struct GradeIntervals {
  static constexpr double open = 1e150;  // the last grade's upper end, and minus the first grade's lower end

  RowValues upper;
  RowValues lower;
  std::array<std::int32_t, block_rows> grades;
  std::span<const double> widths;  // upper − lower, by grade
  const double* trials = nullptr;
  std::size_t rows = 0;
};

// The derivatives of each row's log likelihood. Its negative Hessian is the quadratic form
// upper_weight·(Δupper)² + lower_weight·(Δlower)² + width_weight·(Δupper − Δlower)², and none of the three is negative.
struct IntervalTerms {
  RowValues upper_score;
  RowValues lower_score;
  RowValues upper_weight;
  RowValues lower_weight;
  RowValues width_weight;
  double* values = nullptr;  // if not null, gets each row's log likelihood
};

class BinomialLikelihood : public Likelihood, public RowTermModel {
 public:
  void add(const RowBlock& block, const Vector& w, RowSum& sum) const final;
  void add_each(const RowBlock& block, const Matrix& weights, LogDensities& sums) const final;
  const BinomialLikelihood* binomial() const final { return this; }

  const RowTermModel* row_term_model() const final { return this; }
  Index term_count() const final { return 3; }
  double predictor_unit() const final { return prior_factor(); }
  void add_terms(const RowBlock& block, const Eigen::Ref<const Matrix>& terms, Index distances,
                 RowSum& sum) const final;

  // As the model file has it.
  virtual std::string_view link_name() const = 0;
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
  // The variance of the distribution F, against which a group term's variance is measured.
  virtual double latent_variance() const = 0;
  // The λ² for which F(a) is nearest Φ(λa). Then the mean of F is about F(mean / √(1 + λ²·variance)).
  virtual double probit_variance_factor() const = 0;

  // For at most block_rows sides, whose cavities are N(b | mean, variance).
  virtual void tilt(std::span<const OutcomeSide> sides, const double* mean, const double* variance,
                    TiltedMoments* out) const = 0;
  // The greatest −l″ of one trial, which bounds the precision of its EP site.
  virtual double greatest_weight() const = 0;

  // What the default prior's sds are multiplied by, so that they say about the same under every link.
  double prior_factor() const { return std::sqrt(latent_variance() / (std::numbers::pi * std::numbers::pi / 3)); }

  // For ordinal outcomes: ln F′(a), and the rows' log likelihood, with its derivatives unless `terms` is null.
  virtual LogTerm log_density(double a) const = 0;
  virtual double interval_log_likelihood(const GradeIntervals& intervals, IntervalTerms* terms) const = 0;
};

}  // namespace bayeslogit
