// The regression of one column on others, from which its missing cells are proposed: normal and linear for a number,
// and multinomial logistic for a column of a few values. Both have weak priors, so they exist for any data.
#pragma once

#include "bayeslogit/data/design/dataset.hpp"
#include "bayeslogit/data/design/studies/covariate.hpp"
#include "bayeslogit/inference/laplace/problem.hpp"
#include "bayeslogit/support/math/random.hpp"

namespace bayeslogit {

// The rows as these regressions weigh them.
struct WeighedTable {
  const Dataset& data;
  std::vector<Binding> bindings;  // the dataset's, and then those of the auxiliary columns
  // By which unequal sampling weights inflate a variance (Kish). The weights are divided by it.
  double design_effect = 1;

  void weigh(const TableBlock& block, RowValues& weights) const;
};

// A draw from the Laplace approximation, widened by a factor. The search starts at `mode`, and leaves the new one
// there.
Vector draw_weights(const Problem& problem, Vector& mode, double widening, Random& random, const Context& context);

class ColumnModel {
 public:
  // `support` has the cell of each value of a discrete column, and is empty for a continuous one.
  ColumnModel(const WeighedTable& table, Covariate target, std::vector<double> support,
              std::vector<Covariate> predictors, bool uses_outcome);

  const Covariate& target() const { return target_; }
  const std::vector<double>& support() const { return support_; }
  bool depends_on(std::size_t column) const;

  // From their posterior, given the table as it now stands.
  void draw_parameters(Random& random, const Context& context);

  // Of each row's own cell, up to a constant.
  Vector log_densities(const TableBlock& block) const;
  // Of a continuous column, on its covariate's scale.
  Vector means(const TableBlock& block) const;
  double sd() const { return sd_; }

 private:
  class Rows;

  Index features() const;
  // With the column itself last: its score, or the index of its value.
  void write(const TableBlock& block, Matrix& out) const;
  void draw_normal(Random& random, const Context& context);

  const WeighedTable& table_;
  Covariate target_;
  std::vector<double> support_;
  std::vector<Covariate> predictors_;
  Index outcome_width_;
  Prior prior_;
  Vector mode_;
  Vector weights_;
  double sd_ = 1;
};

// Σ weight·zzᵀ over the rows, where `write` gives a block's z.
Matrix weighted_gram(const WeighedTable& table, Index size,
                     const std::function<void(const TableBlock&, Matrix&)>& write, const Context& context);

}  // namespace bayeslogit
