#include "bayeslogit/support/linalg/blocked/selected_inverse.hpp"

#include "bayeslogit/support/linalg/blocked/core_products.hpp"

namespace bayeslogit {

SelectedInverse::SelectedInverse(SharedBlockedCovariance factor, const Matrix& inverse_core, const Context& context)
    : factor_(std::move(factor)),
      pattern_(factor_->pattern()),
      core_(lower_gram(inverse_core, context)),
      values_(multiply_by_core(pattern_, factor_->values(), core_)),
      dense_variances_(inverse_core.bottomRightCorner(pattern_.dense_size, pattern_.dense_size),
                       {0, pattern_.dense_size, 0}, context) {
  const Vector& lower = factor_->values();
  for (Index c = pattern_.core_start(); c-- > 0;) {
    pattern_.for_each_later_column(c, [&](Index first, std::span<const Index> places) {
      double sum = values_[places[0]] * lower[first];
      for (Index i = 1; i < std::ssize(places); ++i) {
        sum += values_[places[i]] * lower[first + i];
        values_[first + i] += values_[places[i]] * lower[first];
      }
      values_[first] += sum;
    });
    const double reciprocal = 1 / lower[pattern_.starts[c]];
    double diagonal = reciprocal;
    for (Index k = pattern_.starts[c] + 1; k < pattern_.starts[c + 1]; ++k) {
      values_[k] *= -reciprocal;
      diagonal -= values_[k] * lower[k];
    }
    values_[pattern_.starts[c]] = diagonal * reciprocal;
  }
}

double SelectedInverse::outside_pattern(Index row, Index column) const {
  const Vector& lower = factor_->values();
  double sum = 0;
  for (Index k = pattern_.starts[column] + 1; k < pattern_.starts[column + 1]; ++k)
    sum -= at(row, pattern_.rows[k]) * lower[k];
  return sum / lower[pattern_.starts[column]];
}

const double* SelectedInverse::with_dense(Index coded) const {
  const Index in_core = coded - pattern_.core_start();
  const double* const end =
      in_core < 0 ? values_.data() + pattern_.starts[coded + 1] : core_.data() + (in_core + 1) * core_.rows();
  return end - pattern_.dense_size;
}

void SelectedInverse::operator()(const FeatureBlock& block, RowValues& variances) const {
  dense_variances_({block.rows, {}, block.dense}, variances);
  const Matrix& dense = dense_features_by_row(block);
  const Index width = dense.rows();
  std::vector<std::pair<Index, double>> entries;
  for (std::size_t n = 0; n < block.rows; ++n) {
    entries.clear();
    for (const auto [index, value] : block.coded) {
      if (value[n] == 0) continue;
      if (!extension_) {
        entries.emplace_back(index[n], value[n]);
        continue;
      }
      for (LinearMap::InnerIterator source(*extension_, index[n]); source; ++source)
        entries.emplace_back(source.col(), source.value() * value[n]);
    }
    const double* const features = dense.data() + n * width;
    double total = variances[n];
    for (auto a = entries.begin(); a != entries.end(); ++a) {
      const double* const covariances = with_dense(a->first);
      double others = 0;
      for (Index j = 0; j < width; ++j) others += covariances[j] * features[j];
      for (auto b = a + 1; b != entries.end(); ++b) others += b->second * at(a->first, b->first);
      total += a->second * (a->second * at(a->first, a->first) + 2 * others);
    }
    variances[n] = std::max(total, 0.0);
  }
}

}  // namespace bayeslogit
