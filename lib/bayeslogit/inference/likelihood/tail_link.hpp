#pragma once

#include "bayeslogit/inference/likelihood/binomial.hpp"
#include "bayeslogit/support/math/link_kernels.hpp"

namespace bayeslogit {

// A rising, concave logarithm of a probability. Its third derivative is not asked for.
using LogTail = LogTerm (*)(double b);

// Of exp(power·tail(b))·N(b | mean, variance), by quadrature about its mode. The tail must bend near b = 0.
TiltedMoments tilted_by_quadrature(LogTail tail, double mean, double variance, double power);

// A link that is given by its two tails, each accurate at any b: below(b) is ln F(b), and above(b) is ln(1 − F(−b)).
// `kernel` gives the same for many rows at once.
template <LogTail below, LogTail above, auto kernel>
class TailLink : public BinomialLikelihood {
 public:
  double log_likelihood(const double* a, const kernels::Outcomes& outcomes) const final {
    return kernel(a, outcomes, {});
  }

  double log_likelihood(const double* a, const kernels::Outcomes& outcomes, double* scores,
                        double* weights) const final {
    return kernel(a, outcomes, {nullptr, scores, weights});
  }

  void row_terms(const RowBlock& rows, const double* a, const Eigen::Ref<const Vector>& /*distances*/,
                 Eigen::Ref<Matrix> terms) const final {
    kernel(a, rows.outcomes(), {&terms(0, RowTerm::value), &terms(0, RowTerm::score), &terms(0, RowTerm::weight)});
  }

  void trial_derivatives(const double* a, std::size_t rows, TrialDerivatives& event,
                         TrialDerivatives& non_event) const final {
    static const RowValues none{};
    RowValues ones;
    ones.fill(1);
    kernel(a, {ones.data(), ones.data(), rows}, {nullptr, event.score.data(), event.weight.data(), event.third.data()});
    kernel(a, {none.data(), ones.data(), rows},
           {nullptr, non_event.score.data(), non_event.weight.data(), non_event.third.data()});
  }

  double log_expected_probability(bool event, double mean, double variance) const final {
    return tilted(event, event ? mean : -mean, variance, 1).log_mass;
  }

  void tilt(std::span<const OutcomeSide> sides, const double* mean, const double* variance,
            TiltedMoments* out) const final {
    for (std::size_t i = 0; i < sides.size(); ++i)
      out[i] = tilted(sides[i].sign > 0, mean[i], variance[i], sides[i].power());
  }

 protected:
  virtual TiltedMoments tilted(bool event, double mean, double variance, double power) const {
    return tilted_by_quadrature(event ? below : above, mean, variance, power);
  }
};

}  // namespace bayeslogit
