// A model with far more features than rows, as an equivalent model with about as many features as rows.
//
// Under a normal prior, u = W·w has independent coordinates, and the n rows' linear predictors are Z·u with Z = ΦW⁻¹.
// A QR factorisation gives Z = RᵀB, where B has n orthonormal rows. So the likelihood sees only v = B·u, through the
// features Rᵀ, and the rest of u keeps its prior. Any method can fit v, and the evidence and leave-one-out are those of
// the whole model. The posterior of w then follows exactly, as in low_rank_covariance.hpp.
//
// Features whose prior scale is learned have their own block of B, so that one factorisation serves every scale.
// Each class of a multinomial outcome has the same B.
#pragma once

#include <optional>
#include <vector>

#include "bayeslogit/inference/fit/fit.hpp"
#include "bayeslogit/inference/rows/matrix_rows.hpp"
#include "bayeslogit/support/linalg/low_rank_covariance.hpp"

namespace bayeslogit {

class RowSpace {
 public:
  // It takes a binary or multinomial outcome without groups, and a normal prior or a posterior that came from here.
  static bool suits(const Problem& problem, const FitSettings& settings);

  // The problem and the settings must outlive it.
  RowSpace(const Problem& problem, const Vector& start, const FitSettings& settings);
  RowSpace(const RowSpace&) = delete;
  RowSpace& operator=(const RowSpace&) = delete;

  // The arguments of the small model's fit.
  Problem problem() const { return {*rows_, whole_.likelihood, prior_}; }
  Vector start() const { return small_root_->colouring * product(*basis_, start_); }
  FitSettings settings() const;

  // That fit, as one of the whole model.
  Fit lifted(Fit fit) const;

 private:
  Matrix read_rows();
  void factorise(const Matrix& whitened_rows, const Matrix& earlier_basis);
  Prior prior_at(const Vector& scales) const;
  LinearMap checked_quantities() const;

  const Problem& whole_;
  const FitSettings& settings_;
  Index classes_;                           // with weights of their own
  std::shared_ptr<const SparseRoot> root_;  // W
  Vector mean_;                             // of u, under the prior
  Vector start_;                            // as a u
  std::shared_ptr<Matrix> basis_;           // B, for all classes

  // The small model. Its weights are v in the units of the starting scales, with the classes mixed as those of w are.
  Matrix features_;
  std::vector<std::size_t> blocks_;  // each feature's: that of its learned scale, or the one after the last
  Index spare_ = 0;                  // a feature that is 0 in every row
  std::vector<double> events_, trials_, offset_, outcomes_;
  std::optional<MatrixRows> rows_;
  std::vector<TermScale> terms_;                  // one for each feature
  std::shared_ptr<const SparseRoot> small_root_;  // from its weights to v
  Prior prior_;
};

}  // namespace bayeslogit
