#include "bayeslogit/inference/likelihood/likelihood.hpp"
#include "bayeslogit/inference/likelihood/links.hpp"
#include "bayeslogit/inference/likelihood/stratum.hpp"
#include "bayeslogit/inference/rows/stratified_rows.hpp"
#include "bayeslogit/support/linalg/cholesky.hpp"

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

// Appends one stratum's roots, row after row. A large stratum has very many, so they are folded into a triangle.
void append_roots(Stratum& stratum, const Eigen::Ref<const Matrix>& features, std::vector<double>& roots) {
  const Index size = features.cols();
  const std::size_t first = roots.size();
  const auto fold_beyond = [&](Index most) {
    const auto count = static_cast<Index>(roots.size() - first) / size;
    if (count <= most) return;
    Matrix upper = Matrix::Zero(size, size);
    absorb_rows(upper, Matrix(Matrix::Map(&roots[first], size, count).transpose()));
    roots.resize(first + size * size);
    Matrix::Map(&roots[first], size, size) = upper.transpose();
  };
  stratum.curvature(features, [&](const Vector& delta, double weight) {
    const double scale = std::sqrt(weight);
    for (const double value : delta) roots.push_back(scale * value);
    fold_beyond(size + static_cast<Index>(block_rows));
  });
  fold_beyond(size + 8);
}

class MatchedLikelihood : public Likelihood {
 public:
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

  UnitTerms pointwise(const RowBlock& block, const Vector& w, UnitTerms::Upto upto) const override {
    UnitTerms out{Vector(), Matrix(0, w.size()), Matrix(0, w.size())};
    if (!block.strata) return out;
    const Strata& strata = *block.strata;
    const auto count = static_cast<Index>(strata.count());
    const Vector a = strata.features * w + strata.offset;
    out.log_p.resize(count);
    if (upto != UnitTerms::Upto::log_p) out.scores.resize(count, w.size());
    std::vector<double> roots;
    Stratum stratum;
    for (Index s = 0; s < count; ++s) {
      const auto of = [&](const auto& column) { return column.middleRows(strata.starts[s], strata.size(s)); };
      out.log_p[s] = stratum.set(of(a), of(strata.events));
      if (out.scores.size() == 0) continue;
      out.scores.row(s) = stratum.residuals().transpose().lazyProduct(of(strata.features));
      if (upto == UnitTerms::Upto::scores) continue;
      append_roots(stratum, of(strata.features), roots);
      out.first_roots.push_back(std::ssize(roots) / w.size());
    }
    out.roots = Matrix::Map(roots.data(), w.size(), out.first_roots.back()).transpose();
    return out;
  }
};

}  // namespace

const Likelihood& matched_likelihood() {
  static const MatchedLikelihood matched;
  return matched;
}

}  // namespace bayeslogit
