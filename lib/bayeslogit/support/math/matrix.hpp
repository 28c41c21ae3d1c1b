#pragma once

#include <Eigen/Core>

#include "bayeslogit/support/base/memory.hpp"
#include "bayeslogit/support/math/kernels.hpp"

namespace bayeslogit {

using Index = Eigen::Index;
using Vector = Eigen::VectorXd;
using Matrix = Eigen::MatrixXd;

inline Matrix zero_matrix(Index rows, Index columns) {
  Matrix matrix(rows, columns);
  prefer_huge_pages(matrix.data(), matrix.size() * sizeof(double));
  matrix.setZero();
  return matrix;
}

// out += scale·a·b, for matrices, their blocks and their transposes. Eigen is compiled for the oldest
// processor of its kind, so large products go to the kernel, which is several times faster.
template <class Out, class A, class B>
void add_product(Out&& out, double scale, const A& a, const B& b) {
  const auto size = [](Index n) { return static_cast<std::size_t>(n); };
  kernels::add_product(scale, {a.data(), size(a.rows()), size(a.cols()), size(a.rowStride()), size(a.colStride())},
                       {b.data(), size(b.cols()), size(b.rows()), size(b.colStride()), size(b.rowStride())}, out.data(),
                       size(out.colStride()));
}

template <class A, class B>
Matrix product(const A& a, const B& b) {
  Matrix out = zero_matrix(a.rows(), b.cols());
  add_product(out, 1, a, b);
  return out;
}

}  // namespace bayeslogit
