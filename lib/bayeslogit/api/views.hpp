// The library's side of boundary.hpp: the caller's numbers as our own Eigen sees them.
#pragma once

#include "bayeslogit/boundary.hpp"
#include "bayeslogit/support/math/matrix.hpp"

namespace bayeslogit::detail {

using MappedVector = Eigen::Map<const Vector>;
using MappedMatrix = Eigen::Map<const Matrix, Eigen::Unaligned, Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>>;

inline MappedVector mapped(Values values) { return {values.data(), std::ssize(values)}; }

inline MappedMatrix mapped(const MatrixView& view) {
  return {view.data, view.rows, view.columns, {view.column_step, view.row_step}};
}

template <class Dense>
std::vector<double> copied(const Dense& dense) {
  return {dense.data(), dense.data() + dense.size()};
}

}  // namespace bayeslogit::detail
