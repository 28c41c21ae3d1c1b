#pragma once

#include "bayeslogit/data/design/dataset.hpp"

namespace bayeslogit {

// Frequency weights may be a survey's by mistake. Fails at a fraction unless those are allowed, and notes whole
// weights that are large and varied.
void check_frequency_weights(const Dataset& data, bool allows_fractions, Notes& notes);

}  // namespace bayeslogit
