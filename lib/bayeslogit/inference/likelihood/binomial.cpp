#include "bayeslogit/inference/likelihood/binomial.hpp"

#include "bayeslogit/inference/likelihood/links.hpp"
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

void BinomialLikelihood::terms(const RowBlock& block, const Vector& w, PredictorTerms& out) const {
  RowValues a;
  linear_predictors(block, w.data(), a);
  Matrix all = Matrix::Zero(static_cast<Index>(padded(block.rows)), term_count());
  row_terms(block, a.data(), Vector(), all);
  out.log_p = all.col(RowTerm::value);
  out.score = all.col(RowTerm::score);
  out.roots.resize(1);
  out.roots.front() = all.col(RowTerm::weight).cwiseMax(0).cwiseSqrt();
}

Vector BinomialLikelihood::bare_weights(std::span<const double> counts) const {
  return Vector::Constant(1, predictor_at_odds((counts[1] + 0.5) / (counts[0] + 0.5)));
}

void BinomialLikelihood::probabilities(const Matrix& eta, Matrix& p) const {
  p.resize(eta.rows(), 2);
  probabilities(eta.data(), eta.rows(), p.col(1).data(), p.col(0).data());
}

void BinomialLikelihood::expected_probabilities(const PredictorMoments& moments, std::size_t /*rows*/,
                                                Averaging /*averaging*/, Matrix& p) const {
  p.resize(moments.mean.rows(), 2);
  expected_probabilities(moments.mean.data(), moments.covariance.data(), p.rows(), p.col(1).data(), p.col(0).data());
}

double BinomialLikelihood::log_probability(const Vector& eta, Index own_class) const {
  return log_expected_probability(own_class == 1, eta[0], 0);
}

PredictorCovariances BinomialLikelihood::covariances(const Covariance& covariance, const Shape& shape,
                                                     const Context& context, const LinearMap* extension) const {
  const std::shared_ptr<const RowVariances> variances = covariance.row_variances(shape, context, extension);
  return [variances](const FeatureBlock& block, PredictorMoments& moments) {
    RowValues values;
    (*variances)(block, values);
    moments.covariance = Vector::Map(values.data(), moments.mean.rows());
  };
}

std::vector<std::string_view> link_names() {
  std::vector<std::string_view> names;
  for (const BinomialLikelihood* link : all_links()) names.push_back(link->link_name());
  return names;
}

const Likelihood& binomial_likelihood(const BinomialLikelihood& link) { return link; }

}  // namespace bayeslogit
