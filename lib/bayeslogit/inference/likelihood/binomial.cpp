#include "bayeslogit/inference/likelihood/binomial.hpp"

#include "bayeslogit/inference/rows/batch_products.hpp"

namespace bayeslogit {

void BinomialLikelihood::add(const RowBlock& block, const Vector& w, RowSum& sum) const {
  RowValues a;
  RowValues scores;   // t − y, under the logit link
  RowValues weights;  // y(1 − y)
  linear_predictors(block, w.data(), a);
  const double value = log_likelihood(a.data(), block.outcomes(), scores.data(), weights.data());
  sum.add(block, value, scores, weights);  // Σ (t − y)φ and Σ y(1 − y)φφᵀ
}

void BinomialLikelihood::add_each(const RowBlock& block, const Matrix& weights, LogDensities& sums) const {
  thread_local std::vector<double> storage;
  storage.resize(block_rows * weights.cols());
  Eigen::Map<Matrix> a(storage.data(), static_cast<Index>(padded(block.rows)), weights.cols());
  const BatchProducts products(block);
  products.linear_predictors(weights, a);
  const bool with_gradients = sums.gradients.size() > 0;
  RowValues unused;
  for (Index j = 0; j < weights.cols(); ++j) {
    double* column = a.col(j).data();  // the scores take the predictors' place
    sums.values[j] += with_gradients ? log_likelihood(column, block.outcomes(), column, unused.data())
                                     : log_likelihood(column, block.outcomes());
  }
  if (with_gradients) products.add_transposed(a, sums.gradients);
}

void BinomialLikelihood::add_terms(const RowBlock& block, const Eigen::Ref<const Matrix>& terms, Index /*distances*/,
                                   RowSum& sum) const {
  RowValues scores{};
  RowValues weights{};
  std::copy_n(terms.col(RowTerm::score).data(), block.rows, scores.begin());
  std::copy_n(terms.col(RowTerm::weight).data(), block.rows, weights.begin());
  sum.add(block, 0, scores, weights);
}

}  // namespace bayeslogit
