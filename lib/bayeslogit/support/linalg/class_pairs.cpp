#include "bayeslogit/support/linalg/class_pairs.hpp"

#include "bayeslogit/support/linalg/cholesky.hpp"
#include "bayeslogit/support/linalg/products.hpp"
#include "bayeslogit/support/parallel/communicator.hpp"

namespace bayeslogit {

ClassPairSums::ClassPairSums(const Shape& shape, Factorisation kind)
    : shape_(shape),
      kind_(kind),
      pairs_(pair_index(shape.predictors + 1, 0), Matrix::Zero(shape.features(), shape.features())) {}

void ClassPairSums::add(const FeatureBlock& block, const RowValues& weights, Index c, Index d) {
  Matrix& sum = pairs_[pair_index(c, d)];
  if (kind_ == Factorisation::cholesky) return add_outer_products(block, weights, sum);
  absorb_rows(
      sum, Vector::Map(weights.data(), static_cast<Index>(block.rows)).cwiseSqrt().asDiagonal() * design_matrix(block));
}

void ClassPairSums::absorb(std::size_t pair, const Matrix& other) {
  if (kind_ == Factorisation::qr) return absorb_rows(pairs_[pair], other);
  pairs_[pair] += other;
}

void ClassPairSums::merge(const ClassPairSums& other) {
  for (std::size_t pair = 0; pair < pairs_.size(); ++pair) absorb(pair, other.pairs_[pair]);
}

void ClassPairSums::sum_over(const Communicator& ranks) {
  for (std::size_t pair = 0; pair < pairs_.size(); ++pair) {
    const std::vector<Matrix> parts = ranks.gather(pairs_[pair]);
    pairs_[pair] = parts.front();
    for (const Matrix& part : std::span(parts).subspan(1)) absorb(pair, part);
  }
}

void ClassPairSums::clear() {
  for (Matrix& pair : pairs_) pair.setZero();
}

std::unique_ptr<Precision> ClassPairSums::assemble() && {
  const auto of_class = [&](Index c) { return Eigen::seqN(c - 1, shape_.features(), shape_.predictors); };
  Matrix whole = zero_matrix(shape_.size(), shape_.size());
  for (Index c = 1; c <= shape_.predictors; ++c) {
    for (Index d = 0; d < c; ++d) {
      const Matrix pair = std::move(pairs_[pair_index(c, d)]);
      if (kind_ == Factorisation::qr) {
        Matrix rows = Matrix::Zero(shape_.features(), shape_.size());
        rows(Eigen::seqN(0, rows.rows()), of_class(c)) = pair;
        if (d > 0) rows(Eigen::seqN(0, rows.rows()), of_class(d)) = -pair;
        absorb_rows(whole, rows);
        continue;
      }
      const Matrix full = pair.selfadjointView<Eigen::Lower>();
      whole(of_class(c), of_class(c)) += full;
      if (d == 0) continue;
      whole(of_class(d), of_class(d)) += full;
      whole(of_class(c), of_class(d)) -= full;
      whole(of_class(d), of_class(c)) -= full;
    }
  }
  return kind_ == Factorisation::qr ? qr_precision(std::move(whole)) : dense_precision(std::move(whole));
}

}  // namespace bayeslogit
