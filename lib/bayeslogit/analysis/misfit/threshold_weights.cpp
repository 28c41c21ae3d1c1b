#include "bayeslogit/analysis/misfit/threshold_weights.hpp"

#include "bayeslogit/support/linalg/products.hpp"

namespace bayeslogit::misfit {

ThresholdWeights::ThresholdWeights(const ClassLikelihood& ordinal, const Shape& shape)
    : ordinal_(ordinal),
      first_(shape.features()),
      contrasts_(shape.thresholds + 1, std::min<Index>(shape.thresholds, 3)) {
  for (Index d = 0; d < contrasts_.cols(); ++d) {
    const Eigen::ArrayXd power = Eigen::ArrayXd::LinSpaced(contrasts_.rows(), -1, 1).pow(static_cast<double>(d + 1));
    contrasts_.col(d) = power - power.mean();
  }
}

Features ThresholdWeights::features_of(const Layout::Slot& slot) const {
  const Index each = contrasts_.cols();
  return {slot.size * each, [&slot, each](const TableBlock&, const RowBlock& block, Eigen::Ref<Matrix> out) {
            Matrix own = Matrix::Zero(out.rows(), slot.size);
            for (Index j = 0; slot.categoricals == 0 && j < slot.size; ++j) {
              const kernels::Column& column = block.dense[slot.start - block.first_dense + j];
              own.col(j) = Eigen::ArrayXd::Map(column.values, own.rows()) - column.centre;
            }
            for (const CodedFeature& coded : block.coded) {
              if (own.rows() == 0 || coded.index[0] < slot.start || coded.index[0] >= slot.start + slot.size) continue;
              for (Index n = 0; n < own.rows(); ++n) own(n, coded.index[n] - slot.start) = coded.value[n];
            }
            for (Index j = 0; j < out.cols(); ++j) out.col(j) = own.col(j / each);
          }};
}

UnitTerms ThresholdWeights::pointwise(const RowBlock& block, const Vector& w, UnitTerms::Upto upto) const {
  PredictorTerms terms;
  ordinal_.terms(block, w, terms);
  const Matrix features = design_matrix(block);
  const auto in_weights = [&](const Matrix& in_eta) {
    Matrix out = ordinal_.in_weights(features, in_eta);
    const Matrix by_contrast = in_eta.topRows(out.rows()).lazyProduct(contrasts_);
    for (Index j = first_; j < features.cols(); ++j)
      out.col(j) = features.col(j).cwiseProduct(by_contrast.col((j - first_) % contrasts_.cols()));
    return out;
  };
  UnitTerms out{terms.log_p.head(features.rows()), in_weights(terms.score)};
  if (upto != UnitTerms::Upto::roots) return out;
  const Index each = std::ssize(terms.roots);
  out.roots.resize(features.rows() * each, w.size());
  for (Index j = 0; j < each; ++j)
    out.roots(Eigen::seqN(j, features.rows(), each), Eigen::seqN(0, w.size())) = in_weights(terms.roots[j]);
  for (Index n = 1; n <= features.rows(); ++n) out.first_roots.push_back(n * each);
  return out;
}

void ThresholdWeights::add(const RowBlock& block, const Vector& w, RowSum& sum) const {
  const UnitTerms terms = pointwise(block, w, UnitTerms::Upto::roots);
  sum.add_value(terms.log_p.sum());
  sum.add_gradient(0, terms.scores.colwise().sum().transpose());
  for (Index first = 0; first < terms.roots.rows(); first += block_rows) {
    const Index count = std::min<Index>(block_rows, terms.roots.rows() - first);
    Matrix roots = Matrix::Zero(static_cast<Index>(padded(count)), w.size());
    roots.topRows(count) = terms.roots.middleRows(first, count);
    FeatureBlock part{static_cast<std::size_t>(count)};
    for (Index j = 0; j < roots.cols(); ++j) part.dense.push_back({roots.col(j).data()});
    RowValues ones{};
    std::fill_n(ones.begin(), count, 1.0);
    sum.add_curvature(part, ones);
  }
}

void ThresholdWeights::add_each(const RowBlock& block, const Matrix& weights, LogDensities& sums) const {
  const Matrix added = design_matrix(block).rightCols(block.shape().size() - first_);
  Matrix eta;
  Matrix p;
  for (Index s = 0; s < weights.cols(); ++s) {
    Vector own = weights.col(s);
    own.segment(first_, added.cols()).setZero();
    ordinal_.predictors(block, own, eta);
    Matrix by_threshold(added.cols(), eta.cols());
    for (Index j = 0; j < added.cols(); ++j)
      by_threshold.row(j) = weights(first_ + j, s) * contrasts_.col(j % contrasts_.cols());
    add_product(eta, 1, added, by_threshold);
    ordinal_.probabilities(eta, p);
    // Where two thresholds have crossed, the grade between them has nothing and the others too much.
    for (Index n = 0; n < added.rows(); ++n) {
      const double share = p(n, static_cast<Index>(block.classes[n])) / p.row(n).sum();
      sums.values[s] += block.trials[n] * std::log(std::max(share, 1e-300));
    }
  }
}

}  // namespace bayeslogit::misfit
