#include "bayeslogit/support/linalg/cholesky.hpp"

#include <Eigen/Cholesky>
#include <Eigen/QR>
#include <cmath>
#include <limits>

#include "bayeslogit/support/parallel/loops.hpp"

namespace bayeslogit {
namespace {

// Eigen does the blocks on the diagonal, and the product kernel the rest, on all threads.
constexpr Index panel = 48;
constexpr Index strip = 120;

// Calls job(first, count) for each run of `step` indices from `begin` to `end`.
template <class Job>
void for_each_run(const Context& context, Index begin, Index end, Index step, const Job& job) {
  if (end - begin <= step) return job(begin, end - begin);
  for_each_index(context.workers(), (end - begin + step - 1) / step, [&](std::size_t run, int) {
    const Index first = begin + static_cast<Index>(run) * step;
    job(first, std::min(step, end - first));
  });
}

// Factors a block on the diagonal, from which the earlier columns are already subtracted.
bool factor_square(Eigen::Ref<Matrix> a) {
  for (Index j = 0; j < a.rows(); j += panel) {
    const Index width = std::min(panel, a.rows() - j);
    const Index below = a.rows() - j - width;
    add_product(a.block(j, j, width + below, width), -1, a.block(j, 0, width + below, j),
                a.block(j, 0, width, j).transpose());
    Eigen::Ref<Matrix> diagonal = a.block(j, j, width, width);
    if (Eigen::LLT<Eigen::Ref<Matrix>>(diagonal).info() != Eigen::Success) return false;
    diagonal.transpose().triangularView<Eigen::Upper>().solveInPlace<Eigen::OnTheRight>(
        a.block(j + width, j, below, width));
  }
  return true;
}

// rows ← rows·L⁻ᵀ
void divide_by_transpose(Eigen::Ref<Matrix> rows, const Eigen::Ref<const Matrix>& lower) {
  constexpr Index narrow = 12;
  for (Index j = 0; j < lower.rows(); j += narrow) {
    const Index width = std::min(narrow, lower.rows() - j);
    add_product(rows.middleCols(j, width), -1, rows.leftCols(j), lower.block(j, 0, width, j).transpose());
    for (Index k = j; k < j + width; ++k) {
      for (Index i = j; i < k; ++i) rows.col(k) -= lower(k, i) * rows.col(i);
      rows.col(k) /= lower(k, k);
    }
  }
}

}  // namespace

std::optional<Cholesky> Cholesky::of(Matrix a, const Context& context) {
  const Index size = a.rows();
  const Eigen::ArrayXd diagonal = a.diagonal();
  for (Index j = 0; j < size; j += strip) {
    const Index width = std::min(strip, size - j);
    bool definite = false;
    for_each_run(context, j, size, strip, [&](Index first, Index count) {
      add_product(a.block(first, j, count, width), -1, a.block(first, 0, count, j),
                  a.block(j, 0, width, j).transpose());
      if (first == j) definite = factor_square(a.block(j, j, width, width));
    });
    if (!definite) return std::nullopt;
    for_each_run(context, j + width, size, strip, [&](Index first, Index count) {
      divide_by_transpose(a.block(first, j, count, width), a.block(j, j, width, width));
    });
  }
  // Eigen reports success on NaN, and on pivots that are nothing but rounding error.
  const double noise = 4 * std::numeric_limits<double>::epsilon();
  if (!(a.diagonal().array().square() > noise * diagonal).all() || !a.diagonal().allFinite()) return std::nullopt;
  a.triangularView<Eigen::StrictlyUpper>().setZero();
  return Cholesky(std::move(a));
}

std::optional<Cholesky> Cholesky::from_root(const Matrix& upper) {
  Matrix lower = upper.transpose();
  const double noise = 16 * std::numeric_limits<double>::epsilon();
  for (Index j = 0; j < lower.cols(); ++j) {
    if (!(std::abs(upper(j, j)) > noise * upper.col(j).norm())) return std::nullopt;
    if (upper(j, j) < 0) lower.col(j) *= -1;
  }
  return Cholesky(std::move(lower));
}

double Cholesky::log_determinant() const { return 2 * lower_.diagonal().array().log().sum(); }

Vector Cholesky::solve_lower(Vector b) const {
  lower_.triangularView<Eigen::Lower>().solveInPlace(b);
  return b;
}

Vector Cholesky::solve_upper(Vector b) const {
  lower_.transpose().triangularView<Eigen::Upper>().solveInPlace(b);
  return b;
}

Vector Cholesky::times_upper(const Vector& x) const { return lower_.transpose().triangularView<Eigen::Upper>() * x; }

Vector Cholesky::times_lower(const Vector& x) const { return lower_.triangularView<Eigen::Lower>() * x; }

Matrix Cholesky::matrix() const {
  Matrix sum = zero_matrix(size(), size());
  add_to(sum);
  return sum.selfadjointView<Eigen::Lower>();
}

void Cholesky::add_to(Matrix& sum, double scale) const {
  for (Index j = 0; j < size(); j += strip) {
    const Index width = std::min(strip, size() - j);
    add_product(sum.block(j, j, size() - j, width), scale, lower_.block(j, 0, size() - j, j + width),
                lower_.block(j, 0, width, j + width).transpose());
  }
}

Vector Cholesky::diagonal() const {
  Vector sums = Vector::Zero(size());
  for (Index j = 0; j < size(); ++j) sums.tail(size() - j) += lower_.col(j).tail(size() - j).cwiseAbs2();
  return sums;
}

Matrix Cholesky::inverse_lower(const Context& context) const {
  Matrix inverse = zero_matrix(size(), size());
  // Each strip of columns is a forward substitution of its own, done on its transpose.
  for_each_run(context, 0, size(), strip, [&](Index first, Index count) {
    const Index height = size() - first;
    Matrix columns = Matrix::Identity(count, height);
    for (Index i = 0; i < height; i += strip) {
      const Index width = std::min(strip, height - i);
      add_product(columns.middleCols(i, width), -1, columns.leftCols(i),
                  lower_.block(first + i, first, width, i).transpose());
      divide_by_transpose(columns.middleCols(i, width), lower_.block(first + i, first + i, width, width));
    }
    inverse.block(first, first, height, count) = columns.transpose();
  });
  return inverse;
}

double Cholesky::least_scaled_eigenvalue() const {
  const Vector scales = diagonal().cwiseSqrt();
  // Both the least pivot and inverse iteration give upper bounds. The second starts where the first points.
  Index weakest = 0;
  double least = lower_.diagonal().cwiseQuotient(scales).cwiseAbs2().minCoeff(&weakest);
  Vector direction = Vector::Unit(size(), weakest);
  for (int step = 0; step < 2; ++step) {
    direction = solve(direction.cwiseProduct(scales)).cwiseProduct(scales);
    least = std::min(least, 1 / direction.norm());
    direction.normalize();
  }
  return least;
}

Vector pack_lower(const Matrix& square) {
  const Index size = square.rows();
  Vector packed(size * (size + 1) / 2);
  prefer_huge_pages(packed.data(), packed.size() * sizeof(double));
  for (Index j = 0, at = 0; j < size; at += size - j, ++j) packed.segment(at, size - j) = square.col(j).tail(size - j);
  return packed;
}

void unpack_lower(const Vector& packed, Matrix& square) {
  const Index size = square.rows();
  for (Index j = 0, at = 0; j < size; at += size - j, ++j) square.col(j).tail(size - j) = packed.segment(at, size - j);
}

Matrix lower_gram(const Eigen::Ref<const Matrix>& lower, const Context& context) {
  const Index size = lower.rows();
  Matrix gram = zero_matrix(size, size);
  for_each_run(context, 0, size, strip, [&](Index first, Index count) {
    add_product(gram.block(0, first, first + count, count), 1,
                lower.block(first, 0, size - first, first + count).transpose(),
                lower.block(first, first, size - first, count));
    gram.block(first, 0, count, first) = gram.block(0, first, first, count).transpose();
  });
  return gram;
}

void absorb_rows(Matrix& root, const Eigen::Ref<const Matrix>& rows) {
  Matrix stacked(root.rows() + rows.rows(), root.cols());
  stacked << root, rows;
  const Eigen::HouseholderQR<Eigen::Ref<Matrix>> in_place(stacked);
  root = stacked.topRows(root.rows()).triangularView<Eigen::Upper>();
}

}  // namespace bayeslogit
