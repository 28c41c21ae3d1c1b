#include "bayeslogit/analysis/search/dense_subsets.hpp"

#include "bayeslogit/inference/likelihood/likelihood.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/linalg/products.hpp"

namespace bayeslogit {

class DenseSubsets::Posterior : public LogDensity, private RowSource {
 public:
  Posterior(const DenseSubsets& whole, Places weights)
      : whole_(whole),
        blocks_(whole.blocks_.size()),
        largest_features_(whole.largest_features_(weights)),
        root_(whole.root_(weights, weights)),
        precision_(whole.precision_(weights, weights)),
        centre_(whole.centre_(weights)),
        log_constant_(whole.log_constants_(weights).sum()) {
    const Index features = whole.largest_features_.size();
    for (std::size_t b = 0; b < blocks_.size(); ++b) {
      const Matrix& columns = whole.blocks_[b].columns;
      RowBlock& block = blocks_[b];
      block.rows = whole.blocks_[b].rows;
      block.dense.reserve(weights.size());
      for (const Index j : weights) block.dense.push_back({columns.col(j).data(), 0});
      block.events = columns.col(features).data();
      block.trials = columns.col(features + 1).data();
      if (columns.cols() > features + 2) block.offset = columns.col(features + 2).data();
    }
  }

  Quadratic at(const Vector& w, Derivatives derivatives) const override {
    Quadratic sum = whole_.likelihood_.at(*this, w, derivatives, Context::serial());
    const Vector u = root_ * w - centre_;
    sum.value += log_constant_ - u.squaredNorm() / 2;
    sum.gradient.noalias() -= root_.transpose() * u;
    if (sum.negative_hessian) {
      Matrix a = std::move(*sum.negative_hessian).dense();
      a += precision_;
      sum.negative_hessian = dense_precision(std::move(a));
    }
    return sum;
  }

  bool is_negligible(const Vector& w, const Vector& step, double tolerance) const override {
    return largest_features_.dot(step.cwiseAbs()) < tolerance ||
           largest_predictor_change(*this, w, step, Context::serial()) < tolerance;
  }

 private:
  Shape shape() const override { return {0, largest_features_.size(), 0}; }
  std::size_t row_count() const override { return whole_.row_count_; }
  std::size_t block_count() const override { return blocks_.size(); }
  const RowBlock& block(std::size_t index, BlockScratch& /*scratch*/) const override { return blocks_[index]; }

  const DenseSubsets& whole_;
  std::vector<RowBlock> blocks_;
  Vector largest_features_;
  Matrix root_;
  Matrix precision_;
  Vector centre_;
  double log_constant_;
};

bool DenseSubsets::suits(const RowSource& rows) {
  constexpr double most_cells = 1 << 21;
  constexpr double cycles_saved = 2e5;
  const Shape shape = rows.shape();
  const auto count = static_cast<double>(rows.row_count());
  return shape.size() <= 256 && count * (shape.size() + 3) <= most_cells &&
         count * (hessian_cost({0, shape.size(), 0}) - 2 * hessian_cost(shape)) < cycles_saved;
}

DenseSubsets::DenseSubsets(const RowSource& rows, const Likelihood& likelihood, const Prior& prior)
    : likelihood_(likelihood), row_count_(rows.row_count()) {
  const Index size = rows.shape().size();
  largest_features_ = centre_ = log_constants_ = Vector::Zero(size);
  BlockScratch scratch;
  for (std::size_t b = 0; b < rows.block_count(); ++b) {
    const RowBlock& block = rows.block(b, scratch);
    if (block.rows == 0) continue;
    const auto count = static_cast<Index>(block.rows);
    Matrix columns = Matrix::Zero(padded(block.rows), size + (block.offset ? 3 : 2));
    columns.topLeftCorner(count, size) = design_matrix(block);
    std::copy_n(block.events, count, columns.col(size).data());
    std::copy_n(block.trials, count, columns.col(size + 1).data());
    if (block.offset) std::copy_n(block.offset, count, columns.col(size + 2).data());
    for (Index j = 0; j < size; ++j)
      largest_features_[j] = std::max(largest_features_[j], columns.col(j).cwiseAbs().maxCoeff());
    blocks_.push_back({block.rows, std::move(columns)});
  }

  root_ = prior.standardise(Matrix::Identity(size, size));
  precision_ = product(root_.transpose(), root_);
  for (const SharedPriorTerm& term : prior.terms()) {
    const TermScale& scale = term->scale();
    centre_.segment(scale.start, scale.size).setConstant(scale.mean);
    scale.whiten(centre_.segment(scale.start, scale.size));
    log_constants_[scale.start] = term->log_density_at(scale.mean);
  }
  log_constants_[prior.terms().front()->scale().start] += prior.log_constant();  // every subset has the intercept
}

std::optional<Approximation> DenseSubsets::laplace(Places weights, WarmStart start) const {
  try {
    const Posterior posterior(*this, weights);
    start.converge(posterior, 4);
    const NewtonOptions options{search_tolerance, search_tolerance, 40};
    Approximation fit = laplace_approximation(posterior, std::move(start.point), options);
    if (fit.gaussian.covariance->least_scaled_eigenvalue() > 10 * ill_conditioned) return fit;
  } catch (const Failure& error) {
    if (error.fault() != Fault::fit) throw;
  }
  return std::nullopt;
}

}  // namespace bayeslogit
