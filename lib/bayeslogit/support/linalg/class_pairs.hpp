#pragma once

#include <memory>
#include <vector>
#include "bayeslogit/support/linalg/precision.hpp"

namespace bayeslogit {

// A precision over the weights of several classes, while it is being summed. Each feature has one weight for each class
// but class 0, side by side. With e0 = 0 and the other ec unit vectors,
//
//   A = Σ over pairs c > d of  (Φᵀ·diag(weights of the pair)·Φ) ⊗ (ec − ed)(ec − ed)ᵀ
//
// Each pair is summed apart, as for a binary outcome, and A is put together once.
class ClassPairSums {
 public:
  ClassPairSums(const Shape& shape, Factorisation kind);

  void add(const FeatureBlock& block, const RowValues& weights, Index c, Index d);
  void merge(const ClassPairSums& other);
  void sum_over(const Communicator& ranks);
  void clear();
  std::unique_ptr<Precision> assemble() &&;

 private:
  void absorb(std::size_t pair, const Matrix& other);

  Shape shape_;
  Factorisation kind_;
  std::vector<Matrix> pairs_;  // lower triangles, or on the QR route upper roots
};

// The place of the classes c > d in a list of all pairs.
inline std::size_t pair_index(Index c, Index d) { return static_cast<std::size_t>(c * (c - 1) / 2 + d); }

}  // namespace bayeslogit
