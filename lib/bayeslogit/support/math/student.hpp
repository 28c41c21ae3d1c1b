// Student's t and Snedecor's F. Infinite degrees of freedom give the normal and the chi-squared.
#pragma once

namespace bayeslogit {

double student_cdf(double t, double degrees);
// The t for which ±t holds `level` of the distribution.
double central_t(double level, double degrees);
// The chance that a t of several dimensions lies further from its centre than this squared distance.
double student_tail(double squared_distance, double dimensions, double degrees);

}  // namespace bayeslogit
