// A quick route to the Laplace fits of many sub-models of a small table. Encoding the rows and building a prior
// would take most of each fit's time, so both are made dense once, and a sub-model is a choice of their columns.
//
// That is exact. With ln p(w) = Σ c − ½‖Tw − t‖², a term's rows of T touch only its own weights and those of the
// interactions that hold it. So an admissible sub-model's T is the whole model's, less its other rows and columns.
#pragma once

#include "bayeslogit/inference/laplace/laplace.hpp"
#include "bayeslogit/inference/laplace/problem.hpp"
#include "bayeslogit/inference/laplace/warm_start.hpp"

namespace bayeslogit {

class DenseSubsets {
 public:
  // Whether the copy is small, and dense columns are no slower than codes.
  static bool suits(const RowSource& rows);

  // The prior must be normal, with a term for each of the model's.
  DenseSubsets(const RowSource& rows, const Likelihood& likelihood, const Prior& prior);

  // Of the model that has only these weights. Empty where it needs the general route's care with rounding.
  std::optional<Approximation> laplace(Places weights, WarmStart start) const;

 private:
  class Posterior;

  struct Block {
    std::size_t rows;
    Matrix columns;  // padded: the features, then events, trials and any offset
  };

  const Likelihood& likelihood_;
  std::vector<Block> blocks_;
  std::size_t row_count_;
  Vector largest_features_;  // the largest |φ| in each column
  Matrix root_;              // T
  Matrix precision_;
  Vector centre_;         // t
  Vector log_constants_;  // each term's c, at its first weight
};

}  // namespace bayeslogit
