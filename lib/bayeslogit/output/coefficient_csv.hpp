#pragma once

#include "bayeslogit/analysis/model/coefficients.hpp"
#include "bayeslogit/analysis/model/model.hpp"
#include "bayeslogit/data/table/csv/writer.hpp"

namespace bayeslogit {

// A row for each coefficient, with its odds ratio or hazard ratio if the link gives one.
std::string coefficients_csv(const OutcomeKind& outcome, std::span<const Estimate> coefficients,
                             const TextGuards& guards);

// A row for each column of `draws`, under a header of the `names`.
std::string draws_csv(std::span<const std::string> names, const Matrix& draws, const TextGuards& guards);

}  // namespace bayeslogit
