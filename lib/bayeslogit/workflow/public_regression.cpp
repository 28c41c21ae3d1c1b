#include <algorithm>

#include "bayeslogit/bayeslogit.hpp"
#include "bayeslogit/core/fail.hpp"
#include "bayeslogit/core/parallel.hpp"
#include "bayeslogit/design/coordinates.hpp"
#include "bayeslogit/design/matrix_rows.hpp"
#include "bayeslogit/inference/irls.hpp"
#include "bayeslogit/inference/predictive.hpp"
#include "bayeslogit/model/prior_spec.hpp"

namespace bayeslogit {
namespace {

using MatrixRef = Eigen::Ref<const Matrix>;
using VectorRef = Eigen::Ref<const Vector>;

std::span<const double> span_of(const VectorRef& vector) {
  return {vector.data(), static_cast<std::size_t>(vector.size())};
}

// The user's matrix about its origins, after a column of ones. With no origins, the matrix as it is.
class UsersRows : public MatrixRows {
 public:
  UsersRows(const MatrixRef& features, const std::optional<Vector>& origins, std::span<const double> events,
            const Vector& trials, const Vector& offset)
      : MatrixRows({features.data(), static_cast<std::size_t>(features.rows()),
                    static_cast<std::size_t>(features.cols()), 1, static_cast<std::size_t>(features.outerStride())},
                   events, span_of(trials), span_of(offset)),
        origins_(origins) {
    ones_.fill(1);
  }

  Shape shape() const override { return {0, MatrixRows::shape().dense_size + (origins_ ? 1 : 0), 0}; }

  const RowBlock& block(std::size_t index, BlockScratch& scratch) const override {
    MatrixRows::block(index, scratch);
    std::vector<kernels::Column>& columns = scratch.block.dense;
    for (std::size_t j = 0; origins_ && j < columns.size(); ++j) columns[j].centre = (*origins_)[j];
    if (origins_) columns.insert(columns.begin(), {ones_.data(), 0});
    return scratch.block;
  }

 private:
  const std::optional<Vector>& origins_;
  RowValues ones_;
};

void require_finite(const MatrixRef& values, std::string_view what) {
  if (values.allFinite()) return;
  Index row = 0;
  Index column = 0;
  values.array().isFinite().cast<int>().minCoeff(&row, &column);
  fail(Fault::data, "{}({}, {}) is {}. Drop the row, or fill it in.", what, row, column, values(row, column));
}

void require_column(const VectorRef& values, Index rows, std::string_view what) {
  if (values.size() != rows)
    fail(Fault::usage, "there are {} rows of features, but {} entries in {}.", rows, values.size(), what);
  require_finite(values, what);
}

void require_valid(const MatrixRef& features, const VectorRef& outcomes, const Vector& trials,
                   const FitOptions& options) {
  require_finite(features, "features");
  require_column(outcomes, features.rows(), "outcomes");
  require_column(trials, features.rows(), "trials");
  if (options.offset.size() > 0) require_column(options.offset, features.rows(), "offset");
  for (Index n = 0; n < outcomes.size(); ++n) {
    const bool valid =
        options.trials.size() > 0 ? outcomes[n] >= 0 && outcomes[n] <= trials[n] : outcomes[n] == 0 || outcomes[n] == 1;
    if (!valid)
      fail(Fault::data, "outcomes({}) is {}. An outcome is 0 or 1, or a count from 0 to its trials.", n, outcomes[n]);
  }
  if (!(trials.sum() > 0)) fail(Fault::data, "there are no trials to fit.");
  if (!options.intercept && !options.prior)
    fail(Fault::usage, "the default prior needs an intercept. Give FitOptions::prior.");
  if (!options.intercept && features.cols() == 0) fail(Fault::usage, "there is neither a feature nor an intercept.");
  if (!(options.prior_scale > 0) || std::isinf(options.prior_scale))
    fail(Fault::usage, "prior_scale must be above 0, and finite.");
}

Spread spread_of(const VectorRef& column, const Vector& trials) {
  std::vector<double> values;
  for (Index n = 0; n < column.size(); ++n) {
    if (trials[n] > 0) values.push_back(column[n]);
  }
  const double origin = quantile(values, 0.5);
  const auto [least, greatest] = std::ranges::minmax(values);
  const double shift = trials.dot((column.array() - origin).matrix()) / trials.sum();
  const double variance = trials.dot((column.array() - origin - shift).square().matrix()) / trials.sum();
  Spread spread{origin, origin + shift, std::sqrt(variance), least, greatest};
  spread.two_valued = std::ranges::all_of(values, [&](double x) { return x == spread.least || x == spread.greatest; });
  return spread;
}

Encoding encoding_of(const MatrixRef& features, const Vector& trials, const FitOptions& options) {
  Encoding encoding{.terms = {{intercept_name, {}}}};
  for (std::size_t j = 0; j < static_cast<std::size_t>(features.cols()); ++j) {
    const Spread spread = spread_of(features.col(j), trials);
    if (!options.prior && spread.least == spread.greatest) {
      fail(Fault::data, "column {} of the features is constant. Leave it out: the intercept is added for you.", j);
    }
    encoding.columns.push_back({"", spread});
    encoding.variables.push_back({.column = j, .spread = spread});
    encoding.terms.push_back({"", {j}});
  }
  if (options.offset.size() > 0) encoding.mean_offset = trials.dot(options.offset) / trials.sum();
  return encoding;
}

// With S0 = CCᵀ, the prior on the working weights has the root C⁻¹·reported.
Prior working_prior(const NormalPrior& prior, const LinearMap& reported) {
  const Index size = reported.rows();
  if (prior.mean.size() != size || prior.covariance.rows() != size || prior.covariance.cols() != size) {
    fail(Fault::usage, "the prior needs a mean of {0} entries and a covariance of {0} × {0}, the intercept first.",
         size);
  }
  require_finite(prior.mean, "prior.mean");
  const std::optional<Cholesky> factor = Cholesky::of(prior.covariance);
  Matrix root = Matrix::Zero(size, size);
  if (factor) absorb_rows(root, factor->inverse_lower() * reported);
  std::optional<Cholesky> precision = Cholesky::from_root(root);
  if (!precision || !prior.covariance.isApprox(prior.covariance.transpose(), 1e-8)) {
    fail(Fault::usage, "the prior's covariance must be symmetric and positive definite.");
  }
  return Prior(Gaussian{inverse_of_recentring(reported) * prior.mean, std::move(*precision)});
}

}  // namespace

struct Regression::State {
  Vector mean;
  Matrix covariance;
  double log_evidence;
  std::optional<Vector> origins;
  bool has_offset;
  Predictor predictor;
};

Regression fit(const MatrixRef& features, const VectorRef& outcomes, const FitOptions& options) {
  const Vector trials = options.trials.size() > 0 ? options.trials : Vector::Ones(features.rows());
  require_valid(features, outcomes, trials, options);
  const Encoding encoding = encoding_of(features, trials, options);
  const Layout layout(encoding);
  std::optional<Vector> origins;
  LinearMap reported(features.cols(), features.cols());
  reported.setIdentity();
  if (options.intercept) {
    origins.emplace(features.cols());
    for (Index j = 0; j < features.cols(); ++j) (*origins)[j] = encoding.columns[j].spread.origin;
    reported = recentring(encoding, layout, Centre::zero);
  }
  const Prior prior = options.prior ? working_prior(*options.prior, reported)
                                    : make_prior({options.prior_scale, std::vector<TermPrior>(encoding.terms.size())},
                                                 encoding, layout);

  const Context context{options.threads, {}};
  const UsersRows rows(features, origins, span_of(outcomes), trials, options.offset);
  Approximation q = laplace_posterior(rows, prior, Vector::Zero(reported.rows()), context);
  const Matrix root = q.gaussian.precision.inverse_lower(context) * reported.transpose();
  const Vector mean = reported * q.gaussian.mean;
  return Regression(std::make_shared<Regression::State>(
      Regression::State{mean, product(root.transpose(), root), q.log_normaliser, origins, options.offset.size() > 0,
                        Predictor({std::move(q.gaussian), {}}, rows.shape(), context)}));
}

const Vector& Regression::mean() const { return state_->mean; }
const Matrix& Regression::covariance() const { return state_->covariance; }
double Regression::log_evidence() const { return state_->log_evidence; }

Predictions Regression::predict(const MatrixRef& features, const PredictionOptions& options) const {
  const Index columns = mean().size() - (state_->origins ? 1 : 0);
  if (features.cols() != columns)
    fail(Fault::usage, "the model was fitted on {} columns, not {}.", columns, features.cols());
  if (!(options.level > 0 && options.level < 1)) fail(Fault::usage, "level must be between 0 and 1.");
  require_finite(features, "features");
  if (state_->has_offset || options.offset.size() > 0) require_column(options.offset, features.rows(), "offset");

  const Vector no_trials;
  const UsersRows rows(features, state_->origins, {}, no_trials, options.offset);
  Predictions all{Vector(features.rows()), Vector(features.rows()), Vector(features.rows())};
  std::vector<BlockScratch> scratch(Context{options.threads, {}}.workers());
  for_each_index(static_cast<int>(scratch.size()), rows.block_count(), [&](std::size_t index, int worker) {
    const RowBlock& block = rows.block(index, scratch[worker]);
    BlockPredictions some;
    state_->predictor.predict(block, nullptr, options.method, options.level, some);
    std::copy_n(some.p.begin(), block.rows, &all.p[index * block_rows]);
    std::copy_n(some.lower.begin(), block.rows, &all.lower[index * block_rows]);
    std::copy_n(some.upper.begin(), block.rows, &all.upper[index * block_rows]);
  });
  return all;
}

}  // namespace bayeslogit
