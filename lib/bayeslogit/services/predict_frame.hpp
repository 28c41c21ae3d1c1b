#pragma once

#include "bayeslogit/base/message.hpp"
#include "bayeslogit/model/model.hpp"
#include "bayeslogit/table/frame.hpp"

namespace bayeslogit {

struct FramePredictOptions {
  ReadOptions reading;
  bool refuse_missing = false;
  double level = 0.95;
  bool refuses_new_levels = false;
};

// Each has an entry for every row, which is NaN where there is no prediction.
struct FramePredictions {
  std::vector<double> complement;  // 1 − p, with all its digits
  std::vector<double> p;
  std::vector<double> lower;
  std::vector<double> upper;
};

// The notes count new levels, and say why rows have no prediction.
FramePredictions predict_frame(const Model& model, const Frame& frame, const FramePredictOptions& options, Notes& notes,
                               const Context& context);

}  // namespace bayeslogit
