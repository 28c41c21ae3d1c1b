// Fits of other models to a dataset: fewer terms or another prior, but the same rows, centres and scales.
#pragma once

#include "bayeslogit/design/dataset.hpp"
#include "bayeslogit/design/priors/settings.hpp"
#include "bayeslogit/diagnostics/scores.hpp"
#include "bayeslogit/fit/fit.hpp"

namespace bayeslogit {

struct SubModel {
  Encoding encoding;
  PriorSettings prior;
  std::vector<Index> sources;  // where each of its weights stands among the whole model's
};

// `kept` has an entry for each term. The intercept, and the margins of a kept interaction, must be kept.
SubModel keep_terms(const Encoding& encoding, const PriorSettings& prior, const std::vector<bool>& kept);

// The base rate, and no effects.
Vector starting_point(const Dataset& data, const Layout& layout);

struct FitChecks {
  double shift = 0;  // of the Laplace approximation, whatever the method
  ScoreSums left_out;
};

// The accuracy check, and leave-one-out by the best means that the method left.
FitChecks check_fit(const EncodedRows& rows, const Gaussian& laplace, const Matrix& inverse_lower,
                    const std::optional<Fit>& refined, ScoreSums::Keep keep, const Context& context);

struct RefitOptions {
  Method method = Method::laplace;
  std::uint64_t seed = 1;
  bool checks = false;  // they keep each trial's score
};

struct Refit {
  Approximation laplace;
  std::optional<Fit> refined;  // unless the method is Laplace
  std::optional<FitChecks> checks;

  double log_evidence() const { return refined ? refined->log_evidence : laplace.log_normaliser; }
  const Gaussian& gaussian() const { return refined ? refined->posterior.gaussian : laplace.gaussian; }
};

Refit refit(const Dataset& data, const Encoding& encoding, const PriorSettings& prior, Vector start,
            const RefitOptions& options, const Context& context);

// Fails, as bad usage, if the method cannot work under the prior.
void require_suited(Method method, const TermPrior& prior);

}  // namespace bayeslogit
