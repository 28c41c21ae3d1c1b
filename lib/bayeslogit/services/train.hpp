#pragma once

#include "bayeslogit/base/message.hpp"
#include "bayeslogit/services/training.hpp"

namespace bayeslogit {

struct TrainOptions {
  DataSource data;
  ModelSpec spec;
  std::vector<std::string> priors;  // [TERM=]SPEC
  double prior_scale = default_prior_scale;
  bool learn_prior_scale = false;
  std::optional<Method> method;  // empty: Laplace, or with group terms the automatic choice
  bool checks = true;
  double level = 0.95;
  std::uint64_t seed = 1;
  std::vector<std::string> command;       // kept in the model
  std::vector<std::string> output_flags;  // what else a note needs in order to quote that command
  bool stay_gaussian = false;  // the automatic method then stops short of sampling, so that updates can follow
};

// Adds to `notes` as it goes, so they are there to show even if it throws.
Training train(const TrainOptions& options, Notes& notes, const Context& context);

}  // namespace bayeslogit
