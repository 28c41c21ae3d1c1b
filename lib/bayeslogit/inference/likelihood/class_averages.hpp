#pragma once

#include "bayeslogit/inference/likelihood/classes.hpp"

namespace bayeslogit {

// Means and quantiles of class probabilities over a Gaussian in each row's predictors. A narrow Gaussian needs only two
// points on each of its axes. A wider one takes Sobol points, the more the wider it is, unless it has many classes and
// a few mirrored points prove to be enough. A row's result depends on no other row.

void average_over_points(const ClassLikelihood& likelihood, const PredictorMoments& moments, std::size_t rows,
                         Averaging averaging, Matrix& p);

// If the predictors are ordered, as thresholds are, no point lets them cross.
void class_intervals(const ClassLikelihood& likelihood, const PredictorMoments& moments, bool is_ordered,
                     std::size_t rows, double level, Matrix& lower, Matrix& upper);

// Sets one row of the intervals from the probabilities at many points, which it reorders.
void set_quantiles(Matrix& at_points, double level, Index row, Matrix& lower, Matrix& upper);

// For a Gaussian whose largest variance is this.
Index points_needed(double variance, Averaging averaging);

// Each row's lower triangular root of its covariance, in the covariance's place. It may be singular.
PredictorMoments with_roots(PredictorMoments moments);

// One row's η at that many points, given its root.
Matrix predictors_at_points(const PredictorMoments& roots, Index row, Index count);

}  // namespace bayeslogit
