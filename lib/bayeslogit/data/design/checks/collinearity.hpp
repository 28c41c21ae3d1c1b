#pragma once

#include "bayeslogit/data/design/dataset.hpp"
#include "bayeslogit/support/linalg/cholesky.hpp"

namespace bayeslogit {

// Names the terms of which one is a linear function of the others: it has under `tolerance` of its variance left.
std::optional<std::string> collinear_terms(const EncodedRows& rows, double tolerance, const Context& context);

// Whether a posterior precision hints at that, for data on which the question costs too much to ask always.
bool hints_at_collinearity(const Cholesky& precision);

}  // namespace bayeslogit
