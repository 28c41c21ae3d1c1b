// Each scored row's outcome less its prediction.
#pragma once

#include "bayeslogit/analysis/predict/scorer.hpp"

namespace bayeslogit {

class RowResiduals {
 public:
  // Each one's place among the cells, where it is text, and its rules.
  using Columns = std::vector<std::pair<std::size_t, NumberReader>>;

  // The columns that say what happened. Fails for matched sets.
  static std::vector<std::string> inputs_of(const Response& response);
  // residual and pearson or, with classes, residual[CLASS] for each that is shown.
  static std::vector<std::string> names_of(const Response& response);

  RowResiduals(const Response& response, Columns columns);

  // Of row `n` of the scorer's block, which is `row` of the cells. They are NaN where the outcome is missing or there
  // is no prediction. Fails at an outcome that the model cannot have.
  std::vector<double> of(const Cells& cells, std::size_t row, const Scorer& scorer, std::size_t n) const;

 private:
  // The events and the trials, or the place of the class among those shown. The first is NaN if it is missing.
  std::pair<double, double> observed(const Cells& cells, std::size_t row) const;
  std::pair<double, double> counts(const Cells& cells, std::size_t row) const;

  const Response& response_;
  Columns columns_;
  std::vector<std::string> keys_;  // of the shown classes, or of the values that are the event
};

}  // namespace bayeslogit
