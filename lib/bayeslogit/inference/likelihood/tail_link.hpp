#pragma once

#include <algorithm>
#include <cmath>
#include "bayeslogit/inference/likelihood/binomial.hpp"

namespace bayeslogit {

// A rising, concave logarithm of a probability.
using LogTail = LogTerm (*)(double b);

// Of exp(power·tail(b))·N(b | mean, variance), by quadrature about its mode. The tail must bend near b = 0.
TiltedMoments tilted_by_quadrature(LogTail tail, double mean, double variance, double power);

// A link that is given by its two tails, each accurate at any b: below(b) is ln F(b), and above(b) is ln(1 − F(−b)).
template <LogTail below, LogTail above>
class TailLink : public BinomialLikelihood {
 public:
  double log_likelihood(const double* a, const kernels::Outcomes& outcomes) const final {
    double sum = 0;
    for (std::size_t n = 0; n < outcomes.rows; ++n) sum += row_term(a[n], outcomes.events[n], outcomes.trials[n]).value;
    return sum;
  }

  double log_likelihood(const double* a, const kernels::Outcomes& outcomes, double* scores,
                        double* weights) const final {
    double sum = 0;
    for (std::size_t n = 0; n < padded(outcomes.rows); ++n) {
      const LogTerm term = row_term(a[n], outcomes.events[n], outcomes.trials[n]);
      sum += term.value;
      scores[n] = term.score;
      weights[n] = term.weight;
    }
    return sum;
  }

  void row_terms(const RowBlock& rows, const double* a, const Eigen::Ref<const Vector>& /*distances*/,
                 Eigen::Ref<Matrix> terms) const override {
    for (Index n = 0; n < static_cast<Index>(rows.rows); ++n) {
      const LogTerm term = row_term(a[n], rows.events[n], rows.trials[n]);
      terms.row(n) << term.value, term.score, term.weight;
    }
  }

  void trial_derivatives(const double* a, std::size_t rows, TrialDerivatives& event,
                         TrialDerivatives& non_event) const final {
    for (std::size_t n = 0; n < padded(rows); ++n) {
      const LogTerm yes = below(a[n]);
      const LogTerm no = above(-a[n]);
      event.score[n] = yes.score;
      event.weight[n] = yes.weight;
      event.third[n] = yes.third;
      non_event.score[n] = -no.score;
      non_event.weight[n] = no.weight;
      non_event.third[n] = -no.third;
    }
  }

  double log_expected_probability(bool event, double mean, double variance) const final {
    return tilted(event, event ? mean : -mean, variance, 1).log_mass;
  }

  void tilt(std::span<const OutcomeSide> sides, const double* mean, const double* variance,
            TiltedMoments* out) const final {
    for (std::size_t i = 0; i < sides.size(); ++i)
      out[i] = tilted(sides[i].sign > 0, mean[i], variance[i], sides[i].power());
  }

  // Each interval is measured in the tail that it lies in, where nothing cancels.
  double interval_log_likelihood(const GradeIntervals& intervals, IntervalTerms* terms) const override {
    double sum = 0;
    for (std::size_t n = 0; n < padded(intervals.rows); ++n) {
      const double trials = intervals.trials[n];
      const double upper = intervals.upper[n];
      const double lower = intervals.lower[n];
      const bool is_low = upper + lower < 0;
      const Ends ends = trials == 0 ? Ends() : is_low ? between<below>(upper, lower) : between<above>(-lower, -upper);
      sum += trials * ends.value;
      if (!terms) continue;
      if (terms->values) terms->values[n] = trials * ends.value;
      terms->upper_score[n] = trials * (is_low ? ends.near_score : -ends.far_score);
      terms->lower_score[n] = trials * (is_low ? ends.far_score : -ends.near_score);
      terms->upper_weight[n] = trials * (is_low ? ends.near_weight : ends.far_weight);
      terms->lower_weight[n] = trials * (is_low ? ends.far_weight : ends.near_weight);
      terms->width_weight[n] = trials * ends.width_weight;
    }
    return sum;
  }

 protected:
  virtual TiltedMoments tilted(bool event, double mean, double variance, double power) const {
    return tilted_by_quadrature(event ? below : above, mean, variance, power);
  }

 private:
  struct Ends {
    double value = 0;
    double near_score = 0;
    double near_weight = 0;
    double far_score = 0;
    double far_weight = 0;
    double width_weight = 0;
  };

  static LogTerm row_term(double a, double events, double trials) {
    const double others = trials - events;
    const LogTerm yes = events > 0 ? below(a) : LogTerm();
    const LogTerm no = others > 0 ? above(-a) : LogTerm();
    return {events * yes.value + others * no.value, events * yes.score - others * no.score,
            events * yes.weight + others * no.weight};
  }

  // ln p = tail(near) + ln(1 − exp(tail(far) − tail(near))), where far < near.
  template <LogTail tail>
  static Ends between(double near_end, double far_end) {
    const LogTerm near = tail(near_end);
    if (far_end < -GradeIntervals::open / 2) return {near.value, near.score, near.weight};
    const LogTerm far = tail(far_end);
    const double t = 1 / std::expm1(near.value - far.value);
    const double steeper = far.score - near.score;
    return {near.value - std::log1p(t),
            (1 + t) * near.score,
            std::max((1 + t) * (near.weight - t * near.score * steeper), 0.0),
            -t * far.score,
            std::max((1 + t) * (t * far.score) * steeper - t * far.weight, 0.0),
            (t * far.score) * (1 + t) * near.score};
  }
};

}  // namespace bayeslogit
