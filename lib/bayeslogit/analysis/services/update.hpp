#pragma once

#include "bayeslogit/analysis/services/evaluate.hpp"
#include "bayeslogit/analysis/services/training.hpp"
#include "bayeslogit/support/base/message.hpp"

namespace bayeslogit {

struct UpdateOptions {
  DataSource data;
  NewDataRules rules;
  Spec given;         // as in TrainOptions
  double forget = 0;  // the share of the earlier batches' likelihood to give up first
  bool allow_repeat = false;
  std::optional<Method> method;  // empty: the model's own
  bool checks = true;
  double level = 0.95;
  std::string destination;  // where the model will be saved, for notes to quote
};

struct Update {
  Evaluation before;  // the old model's predictions of the new rows
  Training training;  // its likelihood and checks are of the new rows
};

// The model's posterior is the prior of the new rows, and log evidences add.
Update update(Model model, const UpdateOptions& options, Notes& notes, const Context& context);

}  // namespace bayeslogit
