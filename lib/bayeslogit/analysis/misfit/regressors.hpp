// The quantities against which a model's residuals are held: each predictor, and the linear predictor itself.
#pragma once

#include "bayeslogit/analysis/misfit/examined_rows.hpp"

namespace bayeslogit::misfit {

struct Regressor {
  std::string name;                     // as a term has it, such as log(dose)
  std::string column;                   // that it comes from, as a formula has it
  std::optional<std::size_t> variable;  // empty for the linear predictor
  std::vector<std::string> levels;      // of a categorical one
  std::vector<double> shares;           // of those levels
  double mean = 0;
  double sd = 1;
  Features raw;  // its value, or the index of its level

  // A numeric one's distinct values in a sample of the rows, ascending, and their trials.
  Vector values;
  Vector weights;
  // The model has this numeric column only as the steps that `variable` cuts it into, as bins(x, 30, 50) does.
  bool is_cut = false;

  bool is_categorical() const { return !levels.empty(); }
  // Distinct values that cut the trials, or else the sample's values, into `parts`. None is the least value.
  std::vector<double> cuts(int parts) const;
  // Its standardised value, or an indicator of each level but the first, less their means.
  Features centred() const;
  // Kinks at some quantiles, which give a numeric one a broken line in place of a straight one. There may be none.
  // One that is cut gets the straight line too.
  Features bends() const;
};

// One for each column that has a term of its own, and then for each that is only cut into steps. Last comes the linear
// predictor, if each row has exactly one. They refer to the examination.
std::vector<Regressor> find_regressors(const Examination& examination);

}  // namespace bayeslogit::misfit
