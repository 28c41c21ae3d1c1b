#include "bayeslogit/support/linalg/blocked/blocked_covariance.hpp"

#include <utility>
#include "bayeslogit/support/linalg/blocked/core_products.hpp"
#include "bayeslogit/support/linalg/blocked/selected_inverse.hpp"
#include "bayeslogit/support/parallel/loops.hpp"

namespace bayeslogit {
namespace {

template <class Map>
Matrix map_columns(const Matrix& columns, const Context& context, const Map& map) {
  Matrix out(columns.rows(), columns.cols());
  for_each_index(context.workers(), columns.cols(), [&](std::size_t j, int) { out.col(j) = map(columns.col(j)); });
  return out;
}

}  // namespace

// The factorisation, undone from its last step to its first.
BlockedPrecision BlockedCovariance::precision() const {
  const BlockedPattern& pattern = *pattern_;
  Matrix core = core_.matrix();
  add_core_outer_products(pattern, values_, 1, core);
  Vector values = values_;
  for (Index c = pattern.core_start(); c-- > 0;) {
    update_later_columns(pattern, c, 1, values);
    values.segment(pattern.starts[c], pattern.starts[c + 1] - pattern.starts[c]) *= values_[pattern.starts[c]];
  }
  return {pattern_, std::move(values), std::move(core)};
}

double BlockedCovariance::log_det_precision() const {
  double sum = 0;
  double product = 1;  // spares most of the logarithms
  for (Index c = 0; c < pattern_->core_start(); ++c) {
    product *= values_[pattern_->starts[c]];
    if (product > 1e100 || product < 1e-100) sum += std::log(std::exchange(product, 1));
  }
  return 2 * (sum + std::log(product)) + core_.log_determinant();
}

Vector BlockedCovariance::whiten(const Vector& x) const {
  const BlockedPattern& pattern = *pattern_;
  Vector z = Vector::Zero(x.size());
  for (Index c = 0; c < pattern.core_start(); ++c) {
    for (Index k = pattern.starts[c]; k < pattern.starts[c + 1]; ++k) z[c] += values_[k] * x[pattern.rows[k]];
  }
  z.tail(core_.size()) = core_.times_upper(x.tail(core_.size()));
  return z;
}

Vector BlockedCovariance::colour(const Vector& z) const {
  const BlockedPattern& pattern = *pattern_;
  Vector x(z.size());
  x.tail(core_.size()) = core_.solve_upper(z.tail(core_.size()));
  for (Index c = pattern.core_start(); c-- > 0;) {
    double rest = z[c];
    for (Index k = pattern.starts[c] + 1; k < pattern.starts[c + 1]; ++k) rest -= values_[k] * x[pattern.rows[k]];
    x[c] = rest / values_[pattern.starts[c]];
  }
  return x;
}

Vector BlockedCovariance::whiten_gradient(const Vector& g) const {
  const BlockedPattern& pattern = *pattern_;
  Vector z = g;
  for (Index c = 0; c < pattern.core_start(); ++c) {
    const double own = z[c] /= values_[pattern.starts[c]];
    for (Index k = pattern.starts[c] + 1; k < pattern.starts[c + 1]; ++k) z[pattern.rows[k]] -= values_[k] * own;
  }
  z.tail(core_.size()) = core_.solve_lower(z.tail(core_.size()));
  return z;
}

Vector BlockedCovariance::colour_gradient(const Vector& g) const {
  const BlockedPattern& pattern = *pattern_;
  Vector x = Vector::Zero(g.size());
  x.tail(core_.size()) = core_.times_lower(g.tail(core_.size()));
  for (Index c = 0; c < pattern.core_start(); ++c) {
    for (Index k = pattern.starts[c]; k < pattern.starts[c + 1]; ++k) x[pattern.rows[k]] += values_[k] * g[c];
  }
  return x;
}

Matrix BlockedCovariance::colour_each(const Matrix& z, const Context& context) const {
  return map_columns(z, context, [&](const Vector& column) { return colour(column); });
}

Matrix BlockedCovariance::whiten_each_gradient(const Matrix& g, const Context& context) const {
  return map_columns(g, context, [&](const Vector& column) { return whiten_gradient(column); });
}

Matrix BlockedCovariance::root_of(const LinearMap& map, const Context& context) const {
  const BlockedPattern& pattern = *pattern_;
  // The rows that the forward substitution reaches, and their places in the result.
  std::vector<Index> place(pattern.size, -1);
  for (Index i = 0; i < map.rows(); ++i) {
    for (LinearMap::InnerIterator entry(map, i); entry; ++entry) place[entry.col()] = 0;
  }
  Index count = 0;
  for (Index c = 0; c < pattern.size; ++c) {
    if (c < pattern.core_start() && place[c] < 0) continue;
    place[c] = count++;
    if (c >= pattern.core_start()) continue;
    for (Index k = pattern.starts[c] + 1; k < pattern.starts[c + 1]; ++k) place[pattern.rows[k]] = 0;
  }
  Matrix root = Matrix::Zero(map.rows(), count);  // transposed
  for (Index i = 0; i < map.rows(); ++i) {
    for (LinearMap::InnerIterator entry(map, i); entry; ++entry) root(i, place[entry.col()]) = entry.value();
  }
  for (Index c = 0; c < pattern.core_start(); ++c) {
    if (place[c] < 0) continue;
    root.col(place[c]) /= values_[pattern.starts[c]];
    for (Index k = pattern.starts[c] + 1; k < pattern.starts[c + 1]; ++k)
      root.col(place[pattern.rows[k]]) -= values_[k] * root.col(place[c]);
  }
  root.rightCols(core_.size()) = product(root.rightCols(core_.size()), core_.inverse_lower(context).transpose());
  return root.transpose();
}

Vector BlockedCovariance::sds(const LinearMap& map, const Context& context) const {
  const SelectedInverse inverse(shared_from_this(), context);
  Vector variances = Vector::Zero(map.rows());
  for (Index i = 0; i < map.rows(); ++i) {
    for (LinearMap::InnerIterator a(map, i); a; ++a) {
      for (LinearMap::InnerIterator b(map, i); b; ++b)
        variances[i] += a.value() * b.value() * inverse.at(a.col(), b.col());
    }
  }
  return variances.cwiseMax(0).cwiseSqrt();
}

Matrix BlockedCovariance::matrix(const Context& context) const { return of(identity_map(pattern_->size), context); }

std::unique_ptr<RowVariances> BlockedCovariance::row_variances(const Shape& /*shape*/, const Context& context,
                                                               const LinearMap* extension) const {
  auto inverse = std::make_unique<SelectedInverse>(shared_from_this(), context);
  if (extension) inverse->extend(*extension);
  return inverse;
}

const Cholesky& BlockedCovariance::dense() const {
  std::call_once(made_dense_, [&] { dense_ = Cholesky(BlockedPrecision(pattern_, values_, core_.lower()).dense()); });
  return dense_;
}

}  // namespace bayeslogit
