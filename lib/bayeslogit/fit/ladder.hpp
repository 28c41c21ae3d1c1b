// The methods that follow Laplace on one problem, and the check on them. Whatever is computed to check one method is
// kept for the next.
#pragma once

#include <optional>

#include "bayeslogit/fit/assessment.hpp"
#include "bayeslogit/fit/fit.hpp"
#include "bayeslogit/fit/support.hpp"

namespace bayeslogit {

class MethodLadder {
 public:
  // The arguments must outlive it.
  MethodLadder(const Problem& problem, const Approximation& laplace, const LinearMap& quantities,
               const Context& context)
      : problem_(problem), laplace_(laplace), quantities_(quantities), context_(context) {}

  // Fails if EP does.
  void run_ep();
  // Goes without EP if it is unsupported, fails, or would take more than these cycles.
  void try_ep(double cycles);
  const std::optional<EpPosterior>& ep() const { return ep_; }

  // Checks Laplace, and EP if it has run. The first call does the work.
  const Assessment& assess(Assessment::Care care);

  // The first method whose errors are within the promise, or the last that the limits allow.
  MethodChoice choose(const MethodLimits& limits);

 private:
  const Problem& problem_;
  const Approximation& laplace_;
  const LinearMap& quantities_;
  const Context& context_;
  std::optional<EpPosterior> ep_;
  int failed_sweeps_ = 0;
  std::optional<Assessment> assessment_;
};

ProblemTraits traits_of(const Problem& problem);

}  // namespace bayeslogit
