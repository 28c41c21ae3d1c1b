// What works with what. Every such rule is here, so that all commands and front ends refuse alike, before any work.
#pragma once

#include "bayeslogit/inference/fit/method.hpp"
#include "bayeslogit/support/base/message.hpp"

namespace bayeslogit {

class Likelihood;

struct ProblemTraits {
  const Likelihood* likelihood = nullptr;  // if none is named, the outcome is binary
  std::string_view family;                 // its name, for messages
  bool proper_prior = true;
  bool normal_prior = true;
  bool learns_common_scale = false;
  bool is_update = false;  // so the prior above is that of the first batch, and the fit's own is a Gaussian
  double forget = 0;
  bool has_groups = false;
  bool on_several_ranks = false;
  bool is_search = false;
  bool limits_memory = false;
};

std::optional<Message> why_unsupported(const ProblemTraits& problem, Method method);

// Fails with that reason, as bad usage.
void require_supported(const ProblemTraits& problem, Method method);

}  // namespace bayeslogit
