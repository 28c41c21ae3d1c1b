#pragma once

#include "bayeslogit/analysis/search/search.hpp"
#include "bayeslogit/analysis/services/advice.hpp"
#include "bayeslogit/analysis/services/study.hpp"
#include "bayeslogit/support/base/message.hpp"

namespace bayeslogit {

struct SearchRequest {
  ModelPrior model_prior = ModelPrior::beta_binomial;
  std::vector<std::string> always;  // terms, as typed
  std::optional<Method> method;     // the model's own unless given
  std::uint64_t seed = 1;
  double effort = 1;
  bool average = false;  // whether to make the model average
  CommandLine command;   // for notes to quote
};

struct SearchOutcome {
  SearchOptions options;
  Search search;
  std::optional<Model> average;
};

// Adds to `notes` as it goes.
// Fails unless the model's terms can be searched. This needs no data.
void require_searchable(const std::string& name, const Model& model);

SearchOutcome search(const Study& study, const SearchRequest& request, Notes& notes, const Context& context);

}  // namespace bayeslogit
