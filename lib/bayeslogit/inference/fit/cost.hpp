// Rough processor cycles and memory that a fit takes. Work is bounded by these and never by a clock, so that results
// repeat. The two counts of cycles were calibrated apart, and each chooses between algorithms.
#pragma once

#include "bayeslogit/inference/fit/method.hpp"
#include "bayeslogit/support/linalg/feature_block.hpp"

namespace bayeslogit {

// Of a refit without one term, from the whole model's mode.
double refit_cycles(const Shape& shape, std::size_t rows, Method method);

// Of one sub-model in a search.
double subset_cycles(const Shape& shape, std::size_t rows, bool normal_prior, Method method);

inline constexpr double cycles_per_minute = 2e11;  // on two cores

double ep_sweep_cycles(const Shape& shape, std::size_t rows);
// Of one draw of an importance sample.
double draw_cycles(const Shape& shape, std::size_t rows);
// Of sampling to its targets, from a Gaussian whose log evidence is off by this much.
double sampling_cycles(const Shape& shape, std::size_t rows, double evidence_error);

// How many M × M matrices are held at once. EP was measured to hold just over 6.
inline double matrix_copies(Method method) { return method == Method::ep || method == Method::sample ? 7 : 4; }

}  // namespace bayeslogit
