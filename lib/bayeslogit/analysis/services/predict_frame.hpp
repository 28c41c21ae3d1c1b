#pragma once

#include "bayeslogit/analysis/predict/prediction_values.hpp"
#include "bayeslogit/data/table/frame.hpp"
#include "bayeslogit/support/base/message.hpp"

namespace bayeslogit {

// Predictions for columns in memory. The notes count the remarks. With `refuse_missing`, a row that has no prediction
// for want of a value is an error.
PredictionValues predict_frame(const ScoringJob& job, const Frame& frame, const ReadOptions& reading, Notes& notes,
                               const Context& context, bool refuse_missing = false);

}  // namespace bayeslogit
