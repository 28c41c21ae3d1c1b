// Effects need Σ mn F(an + s) over a block's rows at many shifts s: one for each scenario, and for each threshold.
// F is smooth, so the rows' weights are first shared among the nodes of a fine grid. Each sum is then a short product
// with a table of F. It costs the same under every link, and its error is under 1e-9 of Σ mn.
#pragma once

#include "bayeslogit/inference/likelihood/binomial.hpp"

namespace bayeslogit {

// F at the multiples of a step.
struct LinkTable {
  static constexpr Index reach = 2048;  // steps to either side of 0

  explicit LinkTable(const BinomialLikelihood& link);

  double step;
  Vector values;
};

class PredictorGrid {
 public:
  // For the predictors sign·a, to each of which is added N(0, variance). The table must outlive their use.
  void spread(const LinkTable& table, const RowValues& a, double sign, double variance, const RowValues& weights,
              std::size_t rows);

  // NaN if the predictors lie too far apart, or too far out.
  double sum(double shift) const;

 private:
  const LinkTable* table_ = nullptr;
  double origin_ = 0;           // of the first cell, in steps
  std::vector<double> masses_;  // empty if the rows do not fit a grid
  Eigen::ArrayXd noise_;        // the trapezoid rule for the normal, in steps
  Eigen::ArrayXd noise_weights_;
};

}  // namespace bayeslogit
