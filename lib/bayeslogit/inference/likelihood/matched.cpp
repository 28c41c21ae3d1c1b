#include "bayeslogit/inference/likelihood/likelihood.hpp"
#include "bayeslogit/inference/likelihood/links.hpp"
#include "bayeslogit/inference/likelihood/stratum.hpp"
#include "bayeslogit/inference/rows/stratified_rows.hpp"

namespace bayeslogit {

// Conditional logistic regression: the product, over strata, of the probability that stratum.hpp gives. The rows must
// be StratifiedRows.

namespace {

// Gathers terms weight·δδᵀ into blocks.
class CurvatureBuffer {
 public:
  CurvatureBuffer(Index size, RowSum& sum) : sum_(sum), deltas_(Matrix::Zero(block_rows, size)) {
    for (Index j = 0; j < size; ++j) block_.dense.push_back({deltas_.col(j).data()});
  }

  void add(const Vector& delta, double weight) {
    deltas_.row(static_cast<Index>(block_.rows)) = delta;
    weights_[block_.rows++] = weight;
    if (block_.rows == block_rows) flush();
  }

  void flush() {
    if (block_.rows > 0) sum_.add_curvature(block_, weights_);
    weights_.fill(0);
    block_.rows = 0;
  }

 private:
  RowSum& sum_;
  Matrix deltas_;
  RowValues weights_{};
  FeatureBlock block_;
};

class MatchedLikelihood : public Likelihood {
 public:
  bool is_matched() const override { return true; }

  void add(const RowBlock& block, const Vector& w, RowSum& sum) const override {
    if (!block.strata) return;
    const Strata& strata = *block.strata;
    const Vector a = strata.features * w + strata.offset;
    Vector residuals = Vector::Zero(a.size());
    CurvatureBuffer buffer(sum.wants_curvature() ? w.size() : 0, sum);
    Stratum stratum;
    for (std::size_t s = 0; s < strata.count(); ++s) {
      const Index first = strata.starts[s];
      const Index size = strata.size(s);
      sum.add_value(stratum.set(a.segment(first, size), strata.events.segment(first, size)));
      residuals.segment(first, size) = stratum.residuals();
      if (!sum.wants_curvature()) continue;
      stratum.curvature(strata.features.middleRows(first, size),
                        [&](const Vector& delta, double weight) { buffer.add(delta, weight); });
    }
    buffer.flush();

    FeatureBlock slice = block;
    for (Index first = 0; first < a.size(); first += block_rows) {
      RowValues scores{};
      slice.rows = std::min<std::size_t>(block_rows, a.size() - first);
      std::copy_n(&residuals[first], slice.rows, scores.begin());
      for (Index j = 0; j < w.size(); ++j) slice.dense[j].values = &strata.features(first, j);
      sum.add_scores(slice, scores);
    }
  }

  void add_each(const RowBlock& block, const Matrix& weights, LogDensities& sums) const override {
    if (!block.strata) return;
    const Strata& strata = *block.strata;
    const bool with_gradients = sums.gradients.size() > 0;
    Matrix a = strata.offset.replicate(1, weights.cols());
    add_product(a, 1, strata.features, weights);
    Stratum stratum;
    for (std::size_t s = 0; s < strata.count(); ++s) {
      for (Index j = 0; j < weights.cols(); ++j) {
        auto own = a.col(j).segment(strata.starts[s], strata.size(s));  // the residuals take the predictors' place
        sums.values[j] += stratum.set(own, strata.events.segment(strata.starts[s], strata.size(s)));
        if (with_gradients) own = stratum.residuals();
      }
    }
    if (with_gradients) add_product(sums.gradients, 1, strata.features.transpose(), a);
  }
};

}  // namespace

const Likelihood& matched_likelihood() {
  static const MatchedLikelihood matched;
  return matched;
}

}  // namespace bayeslogit
