#include "bayeslogit/prior/prior.hpp"

#include <algorithm>
#include <boost/math/special_functions/gamma.hpp>

namespace bayeslogit {
namespace {

// Applies (I + 11ᵀ)^power along each axis of contrasts. It scales 1 by K^power and leaves the rest alone.
void apply_power(const std::vector<Index>& contrasts, double power, Eigen::Ref<Vector> x) {
  Index stride = 1;
  for (const Index count : contrasts) {
    const double share = (std::pow(static_cast<double>(count + 1), power) - 1) / static_cast<double>(count);
    for (Index slab = 0; slab < x.size(); slab += stride * count) {
      for (Index i = slab; i < slab + stride; ++i) {
        Eigen::Map<Eigen::ArrayXd, 0, Eigen::InnerStride<>> line(&x[i], count, Eigen::InnerStride<>(stride));
        line += share * line.sum();
      }
    }
    stride *= count;
  }
}

// A group's log density is a function of ‖u‖²: its gradient in u is −pull·u, and its curvature pull·I − dent·uuᵀ.
struct Radial {
  double value;
  double pull;
  double dent;
};

Radial radial(const PriorGroup& group, double squared_norm) {
  if (group.is_normal()) return {-squared_norm / 2, 1, 0};
  const double nu = group.degrees_of_freedom;
  const double exponent = nu + static_cast<double>(group.size);
  const double pull = exponent / (nu + squared_norm);
  return {-exponent / 2 * std::log1p(squared_norm / nu), pull, 2 * pull / (nu + squared_norm)};
}

// sum += Gᵀ(pull·U² − dent·vvᵀ)G over the few columns that the group's rows of G touch, where v = U·u.
void add_curvature(const PriorGroup& group, const LinearMap& coordinates, const Radial& shape, const Vector& v,
                   Matrix& sum) {
  const Eigen::SparseMatrix<double, Eigen::ColMajor, Index> columns = coordinates.middleRows(group.start, group.size);
  Vector image(group.size);
  for (Index j = 0; j < columns.cols(); ++j) {
    if (columns.col(j).nonZeros() == 0) continue;
    image = columns.col(j);
    const double along = v.dot(image);
    apply_power(group.contrasts, -1, image);
    image = shape.pull / (group.sd * group.sd) * image - shape.dent * along * v;
    for (Index i = 0; i < group.size; ++i) {
      for (LinearMap::InnerIterator entry(coordinates, group.start + i); entry; ++entry) {
        if (entry.col() >= j) sum(entry.col(), j) += entry.value() * image[i];
      }
    }
  }
}

void whiten_columns(const PriorGroup& group, Eigen::Ref<Matrix> columns) {
  for (Index j = 0; !group.contrasts.empty() && j < columns.cols(); ++j) {
    apply_power(group.contrasts, -0.5, columns.col(j));
  }
  columns *= 1 / group.sd;
}

}  // namespace

void PriorGroup::whiten(Eigen::Ref<Vector> x) const {
  apply_power(contrasts, -0.5, x);
  x *= 1 / sd;
}

void PriorGroup::colour(Eigen::Ref<Vector> x) const {
  apply_power(contrasts, 0.5, x);
  x *= sd;
}

double PriorGroup::log_constant() const {
  const auto dimension = static_cast<double>(size);
  double log_scale = std::log(sd);
  for (const Index count : contrasts) log_scale += std::log(static_cast<double>(count + 1)) / (2.0 * count);
  if (is_normal()) return -dimension * (log_scale + log_two_pi / 2);
  const double nu = degrees_of_freedom;
  return boost::math::lgamma((nu + dimension) / 2) - boost::math::lgamma(nu / 2) -
         dimension * (log_scale + std::log(nu * std::numbers::pi) / 2);
}

Prior::Prior(const LinearMap& coordinates, std::vector<PriorGroup> groups)
    : coordinates_(coordinates), groups_(std::move(groups)) {}

bool Prior::is_normal() const { return is_proper() && std::ranges::all_of(groups_, &PriorGroup::is_normal); }

Prior Prior::as_normal() const {
  Prior normal = *this;
  for (PriorGroup& group : normal.groups_) group.degrees_of_freedom = std::numeric_limits<double>::infinity();
  return normal;
}

void Prior::add_to(Quadratic& sum, const Vector& w) const {
  const bool with_curvature = sum.curvature.size() > 0;
  if (gaussian_) {
    const Cholesky& precision = gaussian_->precision;
    const Vector u = precision.times_upper(w - gaussian_->mean);
    sum.value += gaussian_->log_peak() - u.squaredNorm() / 2;
    sum.gradient -= precision.times_lower(u);
    if (with_curvature) precision.add_to(sum.curvature);
  }
  if (groups_.empty()) return;
  Vector gamma = coordinates_ * w;  // becomes the gradient in γ, group by group
  for (const PriorGroup& group : groups_) {
    auto u = gamma.segment(group.start, group.size);
    u.array() -= group.mean;
    group.whiten(u);
    const Radial shape = radial(group, u.squaredNorm());
    sum.value += group.log_constant() + shape.value;
    group.whiten(u);
    if (with_curvature) add_curvature(group, coordinates_, shape, u, sum.curvature);
    u *= -shape.pull;
  }
  sum.gradient += coordinates_.transpose() * gamma;
}

void Prior::add_to_each(Vector& values, Matrix* gradients, const Matrix& weights) const {
  if (gaussian_) {
    const Matrix& lower = gaussian_->precision.lower();
    const Matrix u = product(lower.transpose(), Matrix(weights.colwise() - gaussian_->mean));
    values.array() += gaussian_->log_peak() - u.colwise().squaredNorm().transpose().array() / 2;
    if (gradients) add_product(*gradients, -1, lower, u);
  }
  if (groups_.empty()) return;
  Matrix gamma = coordinates_ * weights;  // becomes the gradients in γ
  for (const PriorGroup& group : groups_) {
    auto u = gamma.middleRows(group.start, group.size);
    u.array() -= group.mean;
    whiten_columns(group, u);
    const double log_constant = group.log_constant();
    for (Index j = 0; j < u.cols(); ++j) {
      const Radial shape = radial(group, u.col(j).squaredNorm());
      values[j] += log_constant + shape.value;
      if (gradients) u.col(j) *= -shape.pull;
    }
    if (gradients) whiten_columns(group, u);
  }
  if (gradients) gradients->noalias() += coordinates_.transpose() * gamma;
}

Prior::Root Prior::root(const Vector& w) const {
  if (gaussian_) return {gaussian_->precision.lower().transpose(), Matrix(0, w.size())};
  if (groups_.empty()) return {Matrix(0, w.size()), Matrix(0, w.size())};
  Root root{Matrix(coordinates_), Matrix(0, w.size())};
  for (const PriorGroup& group : groups_) {
    auto rows = root.rows.middleRows(group.start, group.size);
    Vector u = (rows * w).array() - group.mean;
    group.whiten(u);
    for (Index j = 0; j < rows.cols(); ++j) group.whiten(rows.col(j));
    if (group.is_normal()) continue;
    const Radial shape = radial(group, u.squaredNorm());
    root.dents.conservativeResize(root.dents.rows() + 1, Eigen::NoChange);
    root.dents.bottomRows(1) = std::sqrt(shape.dent) * u.transpose() * rows;
    rows *= std::sqrt(shape.pull);
  }
  return root;
}

}  // namespace bayeslogit
