#pragma once

#include <functional>

#include "bayeslogit/analysis/predict/prediction_values.hpp"
#include "bayeslogit/data/table/csv/writer.hpp"
#include "bayeslogit/data/table/input_table.hpp"
#include "bayeslogit/support/base/message.hpp"

namespace bayeslogit {

struct PredictOptions : ScoringOptions {
  std::vector<InputTable> tables;
  ReadOptions reading;
  std::vector<std::string> keep;  // "*" for all
  std::optional<double> threshold;
  bool population = false;  // every row has new levels of the group terms
  TextGuards guards;
};

using TextSink = std::function<void(std::string_view)>;

// One row of CSV out for each row in, in order and in constant memory. Rows go to `sink` as soon as they are scored.
void predict(const Model& model, const PredictOptions& options, const TextSink& sink, Notes& notes,
             const Context& context);

// The same predictions of one table, as numbers. The notes count the remarks.
PredictionValues predict_values(const ScoringJob& job, const InputTable& table, const ReadOptions& reading,
                                Notes& notes, const Context& context);

}  // namespace bayeslogit
