#pragma once

#include "bayeslogit/analysis/predict/remark_counts.hpp"
#include "bayeslogit/analysis/predict/scorer.hpp"

namespace bayeslogit {

// Predictions as numbers, for the front ends that do not write CSV.

struct ValueRemark {
  std::size_t row = 0;
  std::string_view kind;  // as in predict's note column: one of remark_names, or "incomplete"
  std::string column;
  Message fault;  // why the cell is unreadable
};

// The vectors hold one row after another, with NaN where there is no prediction.
struct PredictionValues {
  std::size_t rows = 0;
  std::size_t width = 1;  // of a row of p, lower and upper: the response's shown classes, if it has classes
  std::vector<double> p;
  std::vector<double> lower;
  std::vector<double> upper;
  std::vector<double> complement;    // of a binary outcome: 1 − p, with all its digits
  std::vector<double> draws;         // for each row, ScoringOptions::draws rows of p
  std::vector<double> residuals;     // if they were asked for, as RowResiduals names them
  std::vector<ValueRemark> remarks;  // by row
};

// Gathers the results of one block after another.
class ValueCollector {
 public:
  explicit ValueCollector(const ScoringJob& job) : job_(&job), values_{.width = job.shared.shown_columns.size()} {}

  // `stratum` is the row's matched set, and empty if it has none. A set's rows need not be adjacent.
  void add_row(const Scorer& scorer, std::size_t n, const std::string& stratum = {});
  void add_residuals(std::span<const double> of_row) {
    values_.residuals.insert(values_.residuals.end(), of_row.begin(), of_row.end());
  }
  void append(ValueCollector&& later);
  PredictionValues finish(Notes& notes) &&;

 private:
  void score_strata(Notes& notes);

  const ScoringJob* job_;
  PredictionValues values_;
  RemarkCounts counts_;
  std::vector<MatchedRow> matched_;
};

}  // namespace bayeslogit
