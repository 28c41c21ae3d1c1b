#include "bayeslogit/analysis/studies/design_totals.hpp"

#include <algorithm>
#include <cmath>

namespace bayeslogit {
namespace {

// Sharing them moves an sd by about 1 / √(2 × 1,024), or 2%.
constexpr std::uint64_t shared_normals = 1'024;

double sign_of_cluster(std::size_t stratum, std::uint64_t cluster) {
  return ((Stream{stratum} / cluster).key >> 32 & 1) == 0 ? 1 : -1;
}

}  // namespace

DesignTotals::DesignTotals(const SampleDesign& design, std::size_t tables, Index size)
    : design_(design),
      copies_(design.stratum_of.empty() ? tables : 1),
      first_column_{0},
      met_(design.clusters_in.size()) {
  const std::uint64_t all = design.clusters();
  for (const std::uint64_t clusters : design.clusters_in) {
    const std::uint64_t columns = std::min(clusters * copies_, shared_normals * clusters / all + 2);
    first_column_.push_back(first_column_.back() + static_cast<Index>(columns));
  }
  place_of_.reserve(design.stratum_of.size());
  for (const std::int32_t stratum : design.stratum_of) place_of_.push_back(met_[stratum]++);
  shared_.setZero(size, first_column_.back());
  by_stratum_.setZero(size, std::ssize(met_));
}

Index DesignTotals::column_of(std::size_t stratum, std::uint64_t cluster) const {
  return first_column_[stratum] + static_cast<Index>(cluster) % (first_column_[stratum + 1] - first_column_[stratum]);
}

void DesignTotals::next_row(std::int32_t code) {
  stratum_ = place_of_.empty() ? code : design_.stratum_of[code];
  const std::uint64_t cluster = place_of_.empty() ? met_[code]++ : place_of_[code];
  column_ = column_of(stratum_, cluster);
  sign_ = sign_of_cluster(stratum_, cluster);
}

Matrix DesignTotals::draw_errors(Index count, Stream stream) && {
  const auto copies = static_cast<double>(copies_);
  Vector signs = Vector::Zero(shared_.cols());
  for (std::size_t h = 0; h < met_.size(); ++h) {
    const auto clusters = static_cast<double>(design_.clusters_in[h]);
    for (std::uint64_t c = 0; c < design_.clusters_in[h] * copies_; ++c)
      signs[column_of(h, c)] += sign_of_cluster(h, c);
    for (Index j = first_column_[h]; j < first_column_[h + 1]; ++j) {
      // A stratum's only cluster is compared with the mean of all, which is 0.
      if (clusters > 1) shared_.col(j) -= signs[j] / (clusters * copies) * by_stratum_.col(static_cast<Index>(h));
      shared_.col(j) *= std::sqrt(copies * clusters / std::max(clusters - 1, 1.0));
    }
  }
  const auto degrees = static_cast<double>(design_.degrees_of_freedom());
  const Index half = count / 2;
  Matrix errors = Matrix::Zero(shared_.rows(), count);
  Random random(stream);
  for (Index first = 0; first < half; first += batch_draws) {
    Matrix z = random.normals(shared_.cols(), std::min(batch_draws, half - first));
    for (Index d = 0; d < z.cols(); ++d) z.col(d) *= std::sqrt(degrees / random.chi_squared(degrees));
    errors.middleCols(first, z.cols()) = product(shared_, z);
  }
  errors.middleCols(half, half) = -errors.leftCols(half);
  return errors;
}

}  // namespace bayeslogit
