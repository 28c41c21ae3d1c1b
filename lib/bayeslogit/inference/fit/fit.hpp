// The one way in to inference: any method, with learned prior scales and with checks if they are wanted.
#pragma once

#include <cstdint>
#include <optional>
#include <variant>

#include "bayeslogit/inference/diagnostics/accuracy.hpp"
#include "bayeslogit/inference/diagnostics/leave_pair_out.hpp"
#include "bayeslogit/inference/diagnostics/scores.hpp"
#include "bayeslogit/inference/fit/cost.hpp"
#include "bayeslogit/inference/fit/method.hpp"
#include "bayeslogit/inference/hyper/learn_scales.hpp"
#include "bayeslogit/inference/laplace/laplace.hpp"
#include "bayeslogit/inference/laplace/posterior.hpp"
#include "bayeslogit/inference/laplace/problem.hpp"
#include "bayeslogit/inference/sampling/sampling.hpp"

namespace bayeslogit {

struct CheckSettings {
  LinearMap quantities;  // of the weights, on which accuracy is judged
  ScoreSums::Keep keep = ScoreSums::Keep::sums;
  bool scores_only = false;  // leave-one-out, without the accuracy check and the AUC
};

// What Method::automatic is content with.
enum class Aim {
  promise,   // errors within the promise
  good,      // Laplace if its check is good. Otherwise the promise, or a good answer if the promise would take long
  evidence,  // the promise but for the sds, or again a good answer: enough for a refit
};

// How far it may go.
struct MethodLimits {
  double cycles = cycles_per_minute;  // for any one method
  Method furthest = Method::sample;
  Aim aim = Aim::promise;
  Method first = Method::laplace;
};

// Errors past these make a result by this method inaccurate, and it gets a note.
inline const Accuracy& tolerated_errors(Method method) { return method == Method::ep ? ep_limits : good_limits; }

struct FitSettings {
  Method method = Method::laplace;
  std::uint64_t seed = 1;
  std::optional<CheckSettings> checks;   // without them, Method::automatic judges the weights themselves
  std::optional<Hyperparameters> learn;  // its best prior replaces the problem's, which has its starting scales
  MethodLimits limits;
  // Of a refit, whose evidence and leave-one-out are all that is read. With groups, that spares most of the work.
  bool for_evidence = false;
};

// Cross-validation for a new level of one group term.
struct NewLevelScores {
  std::size_t term = 0;
  Scores scores;
};

struct FitChecks {
  Vector mean_shift;                // of the posterior mean from the mode
  Accuracy laplace;                 // whatever the method
  std::optional<Accuracy> refined;  // of the method, if that is corrected or EP
  bool is_complete = true;          // else the check has not seen the tails of a Student-t prior
  ScoreSums left_out;
  std::optional<PairRanking> pairs;  // under a binomial likelihood
  std::optional<NewLevelScores> new_levels;

  // Those of leave-one-out, with the leave-pair-out AUC.
  Scores scores() const;
  // Those of the method that was used. Sampling has none.
  Accuracy errors_of(Method method) const;
};

// Where Method::automatic reached its limits before its promise.
struct Shortfall {
  Accuracy errors;             // of the method that was used
  std::optional<Method> next;  // that the limits ruled out
  Accuracy promise = promised_accuracy;
};

struct Fit {
  Posterior posterior;
  double log_evidence = 0;
  int iterations = 0;
  Approximation laplace;            // from which every method starts; with groups, of the fixed effects
  Method method = Method::laplace;  // the one that was used
  std::optional<Shortfall> shortfall;
  std::optional<SamplingSummary> sampling;
  std::optional<FitChecks> checks;
  double check_seconds = 0;
  LearnedScales learned;
  // With group terms only. Their effects are integrated out of it, except in an update.
  std::optional<double> log_likelihood;
};

// Weights from which to seek the mode, or the problem's Laplace approximation if that is at hand.
using Start = std::variant<Vector, Approximation>;

Fit fit_model(const Problem& problem, Start start, const FitSettings& settings, const Context& context);

struct MethodChoice {
  Method method = Method::laplace;
  std::optional<Shortfall> shortfall;
};

// What Method::automatic would use, for a caller that goes on to fit many like problems. It does not sample.
MethodChoice choose_method(const Problem& problem, Vector start, const LinearMap& quantities,
                           const MethodLimits& limits, const Context& context);

}  // namespace bayeslogit
