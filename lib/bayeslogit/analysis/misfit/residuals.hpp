// The outcomes beside what the fit expects of them: in bins, row by row, and in the spread of counts.
#pragma once

#include "bayeslogit/analysis/effects/subgroups.hpp"
#include "bayeslogit/analysis/misfit/regressors.hpp"

namespace bayeslogit::misfit {

// Neighbouring rows. The vectors have an entry for each class, or for the non-event and the event, and are shares.
struct Bin {
  std::string label;
  double position = NAN;  // the mean of a numeric regressor
  double trials = 0;
  Vector observed;
  Vector expected;
  Vector sd;  // of the observed share if the model is right, for independent rows

  double z(Index c) const { return sd[c] > 0 ? (observed[c] - expected[c]) / sd[c] : 0; }
};

struct Binned {
  std::string name;
  std::vector<Bin> bins;
};

// A row or a matched set, by how far the weights would move without it, in posterior sds.
struct Influence {
  double distance = 0;
  std::size_t block = 0;  // of the table; a set is named by its first row
  std::size_t row = 0;
  double trials = 0;
  double observed = NAN;  // its events, or its class
  double expected = NAN;  // the probability of an event, of its class, or of the set's outcomes
};

struct Residuals {
  std::vector<Binned> binned;  // the subgroups first, if there are several
  std::vector<Influence> influential;
};

// Matched sets have no bins. The rows of a stack of imputations have no influence of their own.
Residuals find_residuals(const Examination& examination, std::span<const Regressor> regressors,
                         const Subgroups& subgroups);

// Of the counts' variance over a binomial's.
struct Dispersion {
  double ratio = 1;
  double degrees = 0;
  double p = 1;
};
Dispersion test_dispersion(const Examination& examination);

// For each pair of the sets of features, about how many sds the residuals' correlation with their products lies above
// what chance gives. The lower triangle is filled.
Matrix screen_products(const Examination& examination, std::span<const Features> sets);

}  // namespace bayeslogit::misfit
