#pragma once

#include "bayeslogit/analysis/model/model.hpp"
#include "bayeslogit/output/result.hpp"

namespace bayeslogit {

// What a package for another language must know of a model, to match new rows to it and to fit it again.
Result describe_facts(const Model& model, Wording wording);

}  // namespace bayeslogit
