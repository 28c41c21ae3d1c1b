#pragma once

#include "bayeslogit/data/design/dataset.hpp"

namespace bayeslogit {

// A note if the weights are large and nearly all different, as those that scale a sample up to a population are.
void note_survey_weights(const Dataset& data, Notes& notes);

}  // namespace bayeslogit
