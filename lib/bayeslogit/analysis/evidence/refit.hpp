// Fits of other models to a dataset: fewer terms or another prior, but the same rows, centres and scales.
#pragma once

#include "bayeslogit/data/design/dataset.hpp"
#include "bayeslogit/data/design/priors/settings.hpp"
#include "bayeslogit/inference/fit/fit.hpp"

namespace bayeslogit {

struct SubModel {
  Encoding encoding;
  PriorSettings prior;
  std::vector<Index> sources;  // where each of its weights stands among the whole model's
};

// `kept` has an entry for each term, and then for each group term; without those, no group term is kept.
// The intercept, and the margins of a kept interaction, must be kept.
SubModel keep_terms(const Encoding& encoding, const PriorSettings& prior, const std::vector<bool>& kept);

// The base rate, and no effects.
Vector starting_point(const Dataset& data, const Layout& layout);

// How the refits of one model are made.
struct RefitMethod {
  Method method = Method::laplace;  // of the whole model
  // If so, any other refit takes the cheapest method, up to that one, which gives its evidence as accurately.
  bool may_be_cheaper = false;
  std::uint64_t seed = 1;
};

enum class RefitChecks { none, scores, all };  // they keep each trial's score

// `covariances` are a guess at those of the group terms.
Fit refit(const Dataset& data, const Encoding& encoding, const PriorSettings& prior, Start start,
          const RefitMethod& how, RefitChecks checks, const Context& context,
          std::optional<Covariances> covariances = std::nullopt);

// Runs job(i, context for it) for i below `count`: side by side, or else in turn, each on all threads. The progress
// reported runs from `from` to `to`.
void run_fits(bool in_turn, std::size_t count, std::string_view stage, const Context& context,
              const std::function<void(std::size_t, const Context&)>& job, double from = 0, double to = 1);

}  // namespace bayeslogit
