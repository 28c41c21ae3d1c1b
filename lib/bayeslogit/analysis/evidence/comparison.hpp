// Several models of the same rows, ranked by their evidence.
#pragma once

#include "bayeslogit/analysis/evidence/term_evidence.hpp"
#include "bayeslogit/support/base/message.hpp"

namespace bayeslogit {

// A model, fitted again to all of its rows.
struct RefitSummary {
  std::string name;
  Method method = Method::laplace;
  Index size = 0;
  Totals totals;
  double log_evidence = 0;
  bool prior_is_learned = false;
  FitChecks checks;

  // How far its log evidence may be off, if the checks found a fault.
  double doubt() const;
};

struct RankedModel {
  RefitSummary summary;
  double log_bf = 0;       // against the best
  double probability = 0;  // if all were equally likely beforehand
  double elpd = 0;
  ValueWithError elpd_diff;  // against the best
};

struct Comparison {
  std::vector<RankedModel> models;   // best first
  std::vector<Message> conclusions;  // plain sentences, the main one first
};

// Fails, with their counts, unless the two have the same numbers of rows and events. This needs no data.
void require_same_counts(const std::string& name, const Totals& totals, const std::string& other_name,
                         const Totals& other);

// Fails unless all have the same rows and outcomes. `remedy` is the way to repeat it more accurately.
Comparison compare_models(std::vector<RefitSummary> summaries, const Message& remedy);

}  // namespace bayeslogit
