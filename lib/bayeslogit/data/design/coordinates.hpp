// Linear maps between ways of writing one model.
#pragma once

#include "bayeslogit/data/design/encoding.hpp"
#include "bayeslogit/support/math/linear_map.hpp"

namespace bayeslogit {

// From the working weights to the coefficients about another centre, given for each term. Moving a centre adds
// multiples of an interaction's coefficients to its margins', so the map has determinant 1. About zero, an orthogonal
// polynomial is written out in plain powers, which likewise adds to the lower ones.
LinearMap recentring(const Encoding& encoding, const Layout& layout, const std::vector<Centre>& centres);
// The same about one centre, and with an ordinal outcome's thresholds themselves. About zero, these are the reported
// coefficients.
LinearMap recentring(const Encoding& encoding, const Layout& layout, Centre centre);

// From an ordinal model's intercept and distances (likelihood/ordinal.cpp) to its thresholds, each in its own place.
LinearMap to_thresholds(const Layout& layout);

// What the accuracy check looks at: the reported coefficients and, in its last rows, the intercepts or thresholds at
// the variables' means.
LinearMap checked_quantities(const Encoding& encoding, const Layout& layout);

// `wider` has the same terms, and further levels at the end of some columns. This gives its weights, a new level's
// being the unweighted mean of the old levels' (the reference's 0 included) where `averaged` says so, and else 0.
LinearMap level_extension(const Encoding& encoding, const Encoding& wider, const std::vector<bool>& averaged);

}  // namespace bayeslogit
