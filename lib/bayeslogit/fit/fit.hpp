// The one way in to inference: any method, with learned prior scales and with checks if they are wanted.
#pragma once

#include <variant>

#include "bayeslogit/diagnostics/scores.hpp"
#include "bayeslogit/fit/method.hpp"
#include "bayeslogit/hyper/learn_scales.hpp"
#include "bayeslogit/inference/posterior.hpp"
#include "bayeslogit/inference/sampling/sampling.hpp"

namespace bayeslogit {

struct CheckSettings {
  LinearMap quantities;  // of the weights, on which accuracy is judged
  ScoreSums::Keep keep = ScoreSums::Keep::sums;
};

struct FitSettings {
  Method method = Method::laplace;
  std::uint64_t seed = 1;
  std::optional<CheckSettings> checks;
  std::optional<Hyperparameters> learn;  // if given, its best prior takes the place of the problem's
};

struct FitChecks {
  Vector mean_shift;  // of the posterior mean from the mode
  double shift = 0;   // the largest among the quantities, in sds. It is Laplace's error, whatever the method.
  ScoreSums left_out;
};

struct Fit {
  Posterior posterior;
  double log_evidence = 0;
  int iterations = 0;
  Approximation laplace;  // from which every method starts
  std::optional<SamplingSummary> sampling;
  std::optional<FitChecks> checks;
  double check_seconds = 0;
  Vector learned_scales;
  bool scales_converged = true;
};

// Weights from which to seek the mode, or the problem's Laplace approximation if that is at hand.
using Start = std::variant<Vector, Approximation>;

Fit fit_model(const Problem& problem, Start start, const FitSettings& settings, const Context& context);

}  // namespace bayeslogit
