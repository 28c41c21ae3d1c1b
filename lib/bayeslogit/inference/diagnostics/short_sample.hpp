// A short importance sample about a Gaussian, which checks that Gaussian under any likelihood and any prior.
//
// Each draw is weighted twice: by the posterior, and by the Gaussian, whose moments are known. Only the difference
// between the two is estimated (a control variate), so the nearer the Gaussian is to the posterior, the less the noise.
#pragma once

#include "bayeslogit/inference/diagnostics/posterior_moments.hpp"
#include "bayeslogit/inference/laplace/problem.hpp"

namespace bayeslogit {

class ShortSample {
 public:
  // Draws until the noise is small or `cycles` are spent, but at least `fewest_draws`. The seed is fixed.
  ShortSample(const Problem& problem, const Gaussian& gaussian, const LinearMap& quantities, const Vector& sds,
              double cycles, const Context& context);

  static constexpr Index fewest_draws = 256;

  // Puts what the sample found in place of each figure that it measured well, or that it contradicts.
  void correct(PosteriorMoments& estimate) const;
  const PosteriorMoments& moments() const { return found_; }
  // Whether it would have seen an error of a few percent.
  bool is_precise() const { return noise_ < 0.02; }
  double noise() const { return noise_; }
  // Otherwise a few draws have all the weight, and the figures and their standard errors mean nothing.
  bool is_usable() const { return noise_ < 0.2; }
  // The posterior mean of the weights, less the Gaussian's.
  const Vector& mean_shift() const { return mean_shift_; }

 private:
  PosteriorMoments found_;
  PosteriorMoments standard_errors_;
  Vector mean_shift_;
  double noise_ = 0;  // about the standard error of a mean, in sds
};

}  // namespace bayeslogit
