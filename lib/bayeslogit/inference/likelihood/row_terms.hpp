// A likelihood in which each row depends on the features through one linear predictor a, taken apart row by row.
// Quadrature over a level's effects averages these terms, and the averages then add up as the terms themselves would.
#pragma once

#include "bayeslogit/inference/rows/row_sum.hpp"

namespace bayeslogit {

// The columns of the terms: the log likelihood l, the score l′ and the weight −l″. A model with thresholds goes on with
// the parts of that score and that weight which come from the upper threshold, and with the weight of the grade's
// width.
struct RowTerm {
  enum : Index { value, score, weight, upper_score, upper_weight, width_weight };
};

class RowTermModel {
 public:
  virtual ~RowTermModel() = default;

  virtual Index term_count() const = 0;
  // About the distance in a over which l bends, as a multiple of the logit link's.
  virtual double predictor_unit() const = 0;

  // Of `rows`, only the outcomes are read. Every array is padded.
  virtual void row_terms(const RowBlock& rows, const double* a, const Eigen::Ref<const Vector>& distances,
                         Eigen::Ref<Matrix> terms) const = 0;
  // Adds the gradient and any negative Hessian that the terms give. They have one row for each of the block's.
  virtual void add_terms(const RowBlock& block, const Eigen::Ref<const Matrix>& terms, Index distances,
                         RowSum& sum) const = 0;
};

}  // namespace bayeslogit
