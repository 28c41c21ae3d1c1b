#pragma once

#include <unordered_set>
#include "bayeslogit/analysis/predict/csv/prediction_writer.hpp"

namespace bayeslogit {

// The CSV that predict gives for a matched model. A row waits until its stratum has ended, so a stratum's rows must be
// adjacent.

struct WaitingRow {
  std::string stratum;  // empty if that cell is missing, and then the row belongs to none
  std::uint64_t line = 0;
  std::string kept;
  std::string note;
  StratumRow scored;
};

class StratumWriter {
 public:
  StratumWriter(const Model& model, Predictive method, double level)
      : column_(model.response.strata), predictor_(model, method, level) {}

  // Appends the rows of any stratum that this row ends.
  void add(WaitingRow row, const Origin& file, const PredictionWriter& writer, std::string& out, RemarkCounts& counts);
  // Appends what is left.
  void end_file(const PredictionWriter& writer, std::string& out, RemarkCounts& counts);
  void describe(Notes& notes) const { predictor_.describe(notes); }

 private:
  void flush(const PredictionWriter& writer, std::string& out, RemarkCounts& counts);

  std::optional<std::string> column_;
  StratumPredictor predictor_;
  std::string current_;
  std::vector<WaitingRow> waiting_;
  std::unordered_set<std::string> seen_;
};

}  // namespace bayeslogit
