// Several models, and risks from elsewhere, scored on the same rows.
#pragma once

#include "bayeslogit/analysis/services/evaluate.hpp"

namespace bayeslogit {

struct NamedEvaluation {
  std::string name;
  Evaluation evaluation;
};

// Scores the probabilities that those columns hold, on the rows that `evaluate` would score for the model.
std::vector<NamedEvaluation> evaluate_columns(const Model& model, const DataSource& source, NewDataRules rules,
                                              std::span<const std::string> columns, std::optional<double> threshold,
                                              Notes& notes, const Context& context);

// Fails unless all were scored on the same rows and outcomes.
void require_same_rows(std::span<const NamedEvaluation> rivals);

}  // namespace bayeslogit
