// The methods that follow Laplace on one problem, and the automatic choice among them. Whatever is computed to check
// one method is kept for the next.
#pragma once

#include <memory>
#include <optional>

#include "bayeslogit/inference/fit/fit.hpp"
#include "bayeslogit/inference/fit/support.hpp"

namespace bayeslogit {

class Ladder : public LaplaceFit {
 public:
  // The check that plain Laplace gets. It is unknown where the check cannot see the whole posterior.
  virtual Accuracy laplace_check() = 0;
  // What Method::automatic promises.
  virtual Accuracy promise() const = 0;
  // Rough processor cycles that the method still needs. Empty if it does not suit the problem.
  virtual std::optional<double> cycles_for(Method method) = 0;
  // Its errors, for any method but sampling. Empty if it fails, or needs far more than these cycles after all.
  virtual std::optional<Accuracy> attempt(Method method, double cycles) = 0;

  // Fails if the method does.
  virtual Fit fit(Method method) = 0;
  virtual FitChecks check(const Fit& fit, const CheckSettings& settings) = 0;
};

// Each begins with the Laplace approximation. The arguments must outlive it.
std::unique_ptr<Ladder> flat_ladder(const Problem& problem, Start start, const FitSettings& settings,
                                    const Context& context);
std::unique_ptr<Ladder> group_ladder(const Problem& problem, const Vector& start, const FitSettings& settings,
                                     const Context& context);

// The first method whose errors are within the promise, or else the best that the limits allow.
MethodChoice climb(Ladder& ladder, const MethodLimits& limits);

ProblemTraits traits_of(const Problem& problem);

}  // namespace bayeslogit
