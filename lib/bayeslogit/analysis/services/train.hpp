#pragma once

#include "bayeslogit/analysis/services/training.hpp"
#include "bayeslogit/support/base/message.hpp"

namespace bayeslogit {

struct TrainOptions {
  DataSource data;
  ModelSpec spec;
  std::vector<std::string> priors;    // [TERM=]SPEC
  std::optional<double> prior_scale;  // empty: the default, which the data may widen
  bool learn_prior_scale = false;
  std::optional<Method> method;  // empty: Laplace if its check is good, and otherwise the automatic choice
  bool checks = true;
  double level = 0.95;
  std::uint64_t seed = 1;
  Spec given;  // all the options, as they were given. The model keeps those that bear on the fit
};

// Adds to `notes` as it goes, so they are there to show even if it throws.
Training train(const TrainOptions& options, Notes& notes, const Context& context);

}  // namespace bayeslogit
