// The Gaussian over each row's log-odds: the mean an = wᵀφn + on and the variance hn = φnᵀA⁻¹φn.
// The variances cost as much as A itself, and every check needs them, so they are computed once and kept.
#pragma once

#include <vector>

#include "bayeslogit/inference/laplace/cavity.hpp"
#include "bayeslogit/inference/likelihood/tilting.hpp"
#include "bayeslogit/inference/rows/row_block.hpp"
#include "bayeslogit/support/linalg/gaussian.hpp"
#include "bayeslogit/support/parallel/block_store.hpp"

namespace bayeslogit {

class RowMarginals {
 public:
  // Given the likelihood, and Laplace's Gaussian, the same pass over the rows finds the mean shift.
  RowMarginals(const RowSource& rows, const Gaussian& gaussian, const Context& context,
               const Tilting* likelihood = nullptr);

  // Threads may call this at once.
  Marginals of_block(std::size_t index) const;
  double largest_variance() const { return largest_variance_; }
  // δ = ½ A⁻¹ Σ ln‴ hn φn, by which the posterior's mean lies from its mode (see expansion.hpp).
  const Vector& mean_shift() const { return mean_shift_; }

 private:
  BlockStore store_;
  std::vector<BlockStore::Handle> handles_;
  double largest_variance_ = 0;
  Vector mean_shift_;
};

}  // namespace bayeslogit
