#include "bayeslogit/inference/likelihood/classes.hpp"

#include "bayeslogit/support/linalg/products.hpp"

namespace bayeslogit {

UnitTerms ClassLikelihood::pointwise(const RowBlock& block, const Vector& w, UnitTerms::Upto upto) const {
  thread_local PredictorTerms own;
  terms(block, w, own);
  const auto rows = static_cast<Index>(block.rows);
  UnitTerms out{own.log_p.head(rows)};
  if (upto == UnitTerms::Upto::log_p) return out;
  const Matrix features = design_matrix(block);
  out.scores = in_weights(features, own.score);
  if (upto == UnitTerms::Upto::scores) return out;
  const Index each = std::ssize(own.roots);
  out.roots.resize(rows * each, w.size());
  for (Index j = 0; j < each; ++j)
    out.roots(Eigen::seqN(j, rows, each), Eigen::seqN(0, w.size())) = in_weights(features, own.roots[j]);
  for (Index n = 1; n <= rows; ++n) out.first_roots.push_back(n * each);
  return out;
}

void ClassLikelihood::predictors(const RowBlock& block, const Vector& w, Matrix& eta) const {
  const Index features = block.shape().size();
  const Matrix by_class = by_predictor(w, features, w.size() / features);
  eta.resize(static_cast<Index>(padded(block.rows)), by_class.cols());
  RowValues a;
  for (Index c = 0; c < eta.cols(); ++c) {
    linear_predictors(block, by_class.col(c).data(), a);
    eta.col(c) = Vector::Map(a.data(), eta.rows());
  }
}

void ClassLikelihood::drawn_predictors(const RowBlock& block, std::size_t row, const Matrix& draws, Matrix& eta) const {
  eta.resize(draws.rows(), draws.cols() / block.shape().size());
  for (Index c = 0; c < eta.cols(); ++c)
    drawn_predictor(block, row, draws.col(c).data(), eta.size(), draws.rows(), eta.col(c).data());
}

Matrix ClassLikelihood::in_weights(const Matrix& features, const Matrix& in_eta) const {
  Matrix out(features.rows(), features.cols() * in_eta.cols());
  for (Index j = 0; j < out.cols(); ++j)
    out.col(j) = features.col(j / in_eta.cols()).cwiseProduct(in_eta.col(j % in_eta.cols()).head(out.rows()));
  return out;
}

}  // namespace bayeslogit
