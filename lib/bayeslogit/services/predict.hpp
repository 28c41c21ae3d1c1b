#pragma once

#include <functional>

#include "bayeslogit/base/message.hpp"
#include "bayeslogit/model/model.hpp"
#include "bayeslogit/predictive_method.hpp"
#include "bayeslogit/table/csv/writer.hpp"
#include "bayeslogit/table/read_options.hpp"

namespace bayeslogit {

struct PredictOptions {
  std::vector<std::string> paths;
  ReadOptions reading;
  std::vector<std::string> keep;  // "*" for all
  Predictive predictive = Predictive::exact;
  double level = 0.95;
  std::optional<double> threshold;
  bool refuses_new_levels = false;
  bool population = false;  // every row has new levels of the group terms
  TextGuards guards;
  Index draws = 0;  // of the weights, shared by all rows
  std::uint64_t seed = 1;
};

using TextSink = std::function<void(std::string_view)>;

// One row of CSV out for each row in, in order and in constant memory. Rows go to `sink` as soon as they are scored.
void predict(const Model& model, const PredictOptions& options, const TextSink& sink, Notes& notes,
             const Context& context);

}  // namespace bayeslogit
