#include "bayeslogit/inference/likelihood/predictor_grid.hpp"

#include <algorithm>

#include "bayeslogit/support/math/link_kernels.hpp"

namespace bayeslogit {

LinkTable::LinkTable(const BinomialLikelihood& link) : step(link.predictor_unit() / 8), values(2 * reach) {
  for (Index i = 0; i < values.size(); ++i) values[i] = step * static_cast<double>(i - reach);
  Vector complements(values.size());
  link.probabilities(values.data(), values.size(), values.data(), complements.data());
}

void PredictorGrid::spread(const LinkTable& table, const RowValues& a, double sign, double variance,
                           const RowValues& weights, std::size_t rows) {
  constexpr double noise_reach = 6.5;  // sds
  table_ = &table;
  masses_.clear();
  const double scale = sign / table.step;
  const double sd = std::sqrt(variance) / table.step;
  const kernels::Moments range = kernels::moments({a.data()}, weights.data(), rows);
  origin_ = std::floor(scale * (sign > 0 ? range.least : range.greatest));
  const double cells = std::floor(scale * (sign > 0 ? range.greatest : range.least)) - origin_ + 1;
  if (!(cells <= kernels::most_grid_cells && noise_reach * sd < LinkTable::reach && std::isfinite(range.sum))) return;
  const auto count = static_cast<std::size_t>(cells);
  masses_.resize(padded(count + kernels::stencil - 1));
  kernels::spread_over_grid(a.data(), weights.data(), rows, scale, origin_, count, masses_.data());

  const double spacing = std::min(0.75 * sd, 4.5);
  const double each_side = sd > 0 ? std::ceil(noise_reach * sd / spacing) : 0;
  noise_ = spacing * Eigen::ArrayXd::LinSpaced(2 * static_cast<Index>(each_side) + 1, -each_side, each_side);
  noise_weights_ = (-(noise_ / std::max(sd, 1e-300)).square() / 2).exp();
  noise_weights_ /= noise_weights_.sum();
}

double PredictorGrid::sum(double shift) const {
  if (masses_.empty()) return NAN;
  const auto room = static_cast<double>(2 * LinkTable::reach - masses_.size() - kernels::stencil);
  double total = 0;
  for (Index i = 0; i < noise_.size(); ++i) {
    const double steps = shift / table_->step + noise_[i];
    const double whole = std::floor(steps);
    const double first = LinkTable::reach + origin_ + whole - 6;  // each of the two stencils starts 3 nodes early
    if (!(first >= 0 && first <= room)) return NAN;
    total += noise_weights_[i] * kernels::interpolated_sum(masses_.data(), masses_.size(),
                                                           &table_->values[static_cast<Index>(first)], steps - whole);
  }
  return total;
}

}  // namespace bayeslogit
