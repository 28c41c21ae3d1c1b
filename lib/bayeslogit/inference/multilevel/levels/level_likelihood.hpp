// The likelihood of one level of the finest group term, as a function of that level's effects.
#pragma once

#include "bayeslogit/inference/likelihood/row_terms.hpp"
#include "bayeslogit/inference/multilevel/problem.hpp"

namespace bayeslogit {

// Each row's linear predictor under the weights w, and then each summary row's.
Vector predictors_of(const MultilevelProblem& problem, const Vector& w, const Context& context);

// One thread's. The arguments must outlive it.
class LevelLikelihood {
 public:
  LevelLikelihood(const MultilevelProblem& problem, const Vector& w, const Vector& predictors);

  void choose(Index level);
  // The level's own rows come first, and then its summary rows.
  Index rows() const { return rows_; }
  // Where one of them stands among the predictors.
  Index place(Index row) const { return index(row) + (row < own_rows_ ? 0 : static_cast<Index>(own_.row_count())); }
  // The feature of one of the level's effects, in one of its rows.
  double feature(Index row, Index effect) const { return source(row).coded[effect].value[index(row)]; }
  double outcome(Index row) const {
    return (source(row).classes ? source(row).classes : source(row).events)[index(row)];
  }
  double trials(Index row) const { return source(row).trials[index(row)]; }

  // Adds the log likelihood at each point, whose row in `moves` is how far the effects are from those in w.
  void add_at(const Eigen::Ref<const Matrix>& moves, double* log_densities);
  // A row's linear predictor, and one of its terms, at each of those points.
  const double* predictors(Index row) const { return &inputs_(row * points_, 0); }
  const double* terms(Index row, Index column) const { return &terms_(row * points_, column); }

 private:
  const RowBlock& source(Index row) const { return (row < own_rows_ ? own_ : *summary_).all(); }
  Index index(Index row) const { return row < own_rows_ ? first_ + row : first_of_summary_ + row - own_rows_; }

  const GroupedRows& own_;
  const GroupedRows* summary_;
  const RowTermModel& model_;
  Vector distances_;
  const Vector& predictors_;
  Index first_ = 0;
  Index own_rows_ = 0;
  Index first_of_summary_ = 0;
  Index rows_ = 0;
  Index points_ = 0;
  Matrix inputs_;  // predictors, outcomes and trials, for each row and point
  Matrix terms_;
};

// The lower root of a level's variance given the other weights, from Σ⁻¹ and its column of a LevelGuess's precisions.
Matrix conditional_root(const Matrix& prior_precision, const Eigen::Ref<const Vector>& level_precision);

// The sd of a typical row's linear predictor, where a level's effects have the covariance root·rootᵀ. A slope's feature
// has an sd of about ½.
inline double typical_width(const Matrix& root) {
  return std::sqrt((3 * root.row(0).squaredNorm() + root.squaredNorm()) / 4);
}

// The bounds of runs of levels, each a job for a thread. They depend on the data alone.
std::vector<Index> level_runs(const GroupedRows& rows);

}  // namespace bayeslogit
