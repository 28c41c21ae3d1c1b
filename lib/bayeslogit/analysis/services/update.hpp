#pragma once

#include "bayeslogit/analysis/services/evaluate.hpp"
#include "bayeslogit/analysis/services/training.hpp"

namespace bayeslogit {

struct Update {
  Evaluation before;  // the old model's predictions of the new rows
  Training training;  // its likelihood and checks are of the new rows
};

// The model's posterior is the prior of the new rows, and log evidences add. `spec` is of the command update, and
// `destination` is where the model will be saved, for notes to quote.
Update update(Model model, const Spec& spec, const DataSource& source, const NewDataRules& rules,
              const std::string& destination, Notes& notes, const Context& context);

}  // namespace bayeslogit
