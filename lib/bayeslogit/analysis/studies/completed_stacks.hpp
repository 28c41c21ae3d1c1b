// Rows with gaps as a stack of completed tables, so that an average over its rows is one over imputations too.
#pragma once

#include "bayeslogit/analysis/model/model.hpp"
#include "bayeslogit/data/design/dataset.hpp"

namespace bayeslogit {

bool has_gaps_in_model(const Dataset& data);

// Both give back rows without gaps as they are. The model's training rows are imputed given their outcomes, and any
// others from their columns alone.
Dataset complete_training_rows(Dataset data, const Model& model, const Context& context);
Dataset complete_other_rows(Dataset data, const Model& model, const Context& context);

}  // namespace bayeslogit
