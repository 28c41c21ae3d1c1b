#pragma once

#include "bayeslogit/analysis/model/model.hpp"
#include "bayeslogit/data/design/new_data.hpp"
#include "bayeslogit/inference/diagnostics/scores.hpp"
#include "bayeslogit/inference/diagnostics/threshold.hpp"
#include "bayeslogit/predictive_method.hpp"
#include "bayeslogit/support/base/message.hpp"

namespace bayeslogit {

struct Evaluation {
  Totals totals;               // of the rows that were scored
  double expected_events = 0;  // Σ p
  ScoreSums score_sums;
  // With classes: the trials of each class (rows) by their most probable class (columns). Of matched rows the two
  // classes are the non-events and the events, and a stratum's likeliest rows are taken for its events.
  Matrix confusion;
  std::optional<ThresholdCounts> at_threshold;

  double log_loss() const { return -score_sums.log_score() / scored_units(); }
  double scored_units() const { return totals.strata > 0 ? static_cast<double>(totals.strata) : totals.trials; }
  double accuracy() const { return confusion.trace() / confusion.sum(); }
  void operator+=(const Evaluation& other);
};

// One of several models, or of risks from elsewhere, that are scored on the same rows.
struct NamedEvaluation {
  std::string name;
  Evaluation evaluation;
};

// The predictions that predict would give, against the outcomes. `data` was read under the model's encoding.
Evaluation score_predictions(const Model& model, const Dataset& data, Predictive method, const Context& context,
                             std::optional<double> threshold = {});
// Its work for a matched model. Each stratum is scored by the probability of its own events, given their number,
// averaged over the posterior.
Evaluation score_strata(const Model& model, const Dataset& data, Predictive method, const Context& context);
// The probabilities that a column holds, against the outcomes.
Evaluation score_column(const Dataset& data, const std::string& name, std::optional<double> threshold, Notes& notes);

// Names the numeric columns that reach far past their range so far.
void note_far_values(const Encoding& trained, const Encoding& wider, Notes& notes);

// "3 in 'city', such as 'Oslo'", for each column in which `wider` has more levels.
std::vector<std::string> describe_new_levels(const Encoding& trained, const Encoding& wider);

}  // namespace bayeslogit
