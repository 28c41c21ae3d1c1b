#include "bayeslogit/inference/prior/prior_term.hpp"

#include <cmath>

namespace bayeslogit {
namespace {

// Applies (I + 11ᵀ)^power along each axis of contrasts. It scales 1 by K^power and leaves the rest alone.
void apply_power(const std::vector<Index>& contrasts, double power, Eigen::Ref<Vector> x) {
  Index stride = 1;
  for (const Index count : contrasts) {
    const double excess = (std::pow(static_cast<double>(count + 1), power) - 1) / static_cast<double>(count);
    for (Index slab = 0; slab < x.size(); slab += stride * count) {
      for (Index i = slab; i < slab + stride; ++i) {
        Eigen::Map<Eigen::ArrayXd, 0, Eigen::InnerStride<>> line(&x[i], count, Eigen::InnerStride<>(stride));
        line += excess * line.sum();
      }
    }
    stride *= count;
  }
}

}  // namespace

void TermScale::whiten(Eigen::Ref<Matrix> columns) const {
  for (Index j = 0; !contrasts.empty() && j < columns.cols(); ++j) apply_power(contrasts, -0.5, columns.col(j));
  columns *= 1 / sd;
}

void colour_term(const TermScale& scale, Eigen::Ref<Matrix> columns) {
  for (Index j = 0; j < columns.cols(); ++j) apply_power(scale.contrasts, 0.5, columns.col(j));
  columns *= scale.sd;
}

double TermScale::log_jacobian() const {
  double log_scale = std::log(sd);
  for (const Index count : contrasts) log_scale += std::log(static_cast<double>(count + 1)) / (2.0 * count);
  return -static_cast<double>(size) * log_scale;
}

double PriorTerm::log_density_at(double gamma) const {
  Matrix u = Matrix::Constant(scale_.size, 1, gamma - scale_.mean);
  scale_.whiten(u);
  Vector value = Vector::Zero(1);
  add_log_densities(u, value);
  return value[0];
}

}  // namespace bayeslogit
