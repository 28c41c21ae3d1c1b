#include <algorithm>

#include "bayeslogit/analysis/predict/predictive.hpp"
#include "bayeslogit/api/arguments.hpp"
#include "bayeslogit/api/views.hpp"
#include "bayeslogit/data/design/coordinates.hpp"
#include "bayeslogit/data/design/priors/settings.hpp"
#include "bayeslogit/inference/fit/fit.hpp"
#include "bayeslogit/inference/likelihood/links.hpp"
#include "bayeslogit/inference/rows/matrix_rows.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/math/normal.hpp"
#include "bayeslogit/support/parallel/loops.hpp"

namespace bayeslogit::detail {
namespace {

kernels::Strided strided(const MatrixView& view) {
  const auto size = [](Index n) { return static_cast<std::size_t>(n); };
  return {view.data, size(view.rows), size(view.columns), size(view.row_step), size(view.column_step)};
}

// The user's matrix about its origins, after a column of ones. With no origins, the matrix as it is.
class UsersRows : public MatrixRows {
 public:
  UsersRows(const MatrixView& features, const std::optional<Vector>& origins, Values events, Values trials,
            Values offset)
      : MatrixRows(strided(features), events, trials, offset), origins_(origins) {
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

void require_finite(const MatrixView& view, std::string_view what) {
  const MappedMatrix values = mapped(view);
  for (Index j = 0; j < view.columns; ++j) {
    for (Index n = 0; n < view.rows; ++n) {
      if (!std::isfinite(values(n, j)))
        fail(Fault::data, "{}({}, {}) is {}. Drop the row, or fill it in.", what, n, j, values(n, j));
    }
  }
}

void require_column(Values values, Index rows, std::string_view what) {
  if (std::ssize(values) != rows)
    fail(Fault::usage, "there are {} rows of features, but {} entries in {}.", rows, values.size(), what);
  require_finite({values.data(), rows, 1, 1, rows}, what);
}

void require_valid(const FitRequest& request, const Vector& trials) {
  const Index rows = request.features.rows;
  require_column(request.outcomes, rows, "outcomes");
  require_column(Values(trials.data(), trials.size()), rows, "trials");
  if (!request.offset.empty()) require_column(request.offset, rows, "offset");
  require_finite(request.features, "features");
  for (Index n = 0; n < rows; ++n) {
    const double outcome = request.outcomes[n];
    if (request.trials.empty() ? outcome != 0 && outcome != 1 : outcome < 0 || outcome > trials[n])
      fail(Fault::data, "outcomes({}) is {}. An outcome is 0 or 1, or a count from 0 to its trials.", n, outcome);
  }
  if (!(trials.sum() > 0)) fail(Fault::data, "there are no trials to fit.");
  const Index size = request.features.columns + (request.intercept ? 1 : 0);
  if (size == 0) fail(Fault::usage, "there is neither a feature nor an intercept.");
  if (size > static_cast<Index>(most_coefficients))
    fail(Fault::data, "the model has {} coefficients, and the limit is 20,000. Use fewer columns.", size);
  if (!request.intercept && !request.has_prior)
    fail(Fault::usage, "the default prior needs an intercept. Give FitOptions::prior.");
  if (!(request.prior_scale > 0) || std::isinf(request.prior_scale))
    fail(Fault::usage, "prior_scale must be above 0, and finite.");
}

ColumnStats stats_of(const Vector& column, const Vector& trials) {
  std::vector<double> values;
  for (Index n = 0; n < column.size(); ++n) {
    if (trials[n] > 0) values.push_back(column[n]);
  }
  const double origin = quantile(values, 0.5);
  const auto [least, greatest] = std::ranges::minmax(values);
  const double shift = trials.dot((column.array() - origin).matrix()) / trials.sum();
  const double variance = trials.dot((column.array() - origin - shift).square().matrix()) / trials.sum();
  ColumnStats spread{origin, origin + shift, std::sqrt(variance), least, greatest};
  spread.two_valued = std::ranges::all_of(values, [&](double x) { return x == spread.least || x == spread.greatest; });
  return spread;
}

Encoding encoding_of(const FitRequest& request, const Vector& trials) {
  const MappedMatrix features = mapped(request.features);
  Encoding encoding{.terms = {{intercept_name, {}}}};
  for (std::size_t j = 0; j < static_cast<std::size_t>(features.cols()); ++j) {
    const ColumnStats spread = stats_of(features.col(j), trials);
    if (!request.has_prior && spread.least == spread.greatest) {
      fail(Fault::data, "column {} of the features is constant. Leave it out: the intercept is added for you.", j);
    }
    encoding.columns.push_back({"", spread});
    encoding.variables.push_back({.column = j, .spread = spread});
    encoding.terms.push_back({"", {j}});
  }
  if (!request.offset.empty()) encoding.mean_offset = trials.dot(mapped(request.offset)) / trials.sum();
  return encoding;
}

// With S0 = CCᵀ, the prior on the working weights has the root C⁻¹·reported.
Prior working_prior(const FitRequest& request, const LinearMap& reported) {
  const Vector mean = mapped(request.prior_mean);
  const Matrix covariance = mapped(request.prior_covariance);
  const Index size = reported.rows();
  if (mean.size() != size || covariance.rows() != size || covariance.cols() != size) {
    fail(Fault::usage, "the prior needs a mean of {0} entries and a covariance of {0} × {0}, the intercept first.",
         size);
  }
  if (!mean.allFinite()) fail(Fault::usage, "the prior's mean must be finite.");
  const std::optional<Cholesky> factor = Cholesky::of(covariance);
  Matrix root = Matrix::Zero(size, size);
  if (factor) absorb_rows(root, factor->inverse_lower() * reported);
  std::optional<Cholesky> precision = Cholesky::from_root(root);
  if (!precision || !covariance.isApprox(covariance.transpose(), 1e-8)) {
    fail(Fault::usage, "the prior's covariance must be symmetric and positive definite.");
  }
  return Prior(Gaussian{inverse_of_recentring(reported) * mean, dense_covariance(std::move(precision))});
}

}  // namespace

struct Fitted {
  Index columns;
  std::optional<Vector> origins;
  bool has_offset;
  Predictor predictor;
};

FitResult fit(const FitRequest& request) {
  const Index columns = request.features.columns;
  const Vector trials = request.trials.empty() ? Vector(Vector::Ones(request.features.rows)) : mapped(request.trials);
  require_valid(request, trials);
  const Encoding encoding = encoding_of(request, trials);
  const Layout layout(encoding);
  std::optional<Vector> origins;
  LinearMap reported = identity_map(columns);
  if (request.intercept) {
    origins.emplace(columns);
    for (Index j = 0; j < columns; ++j) (*origins)[j] = encoding.columns[j].spread.origin;
    reported = recentring(encoding, layout, Centre::zero);
  }
  const PriorSettings settings{request.prior_scale, std::vector<TermPrior>(encoding.terms.size())};
  const Prior prior = request.has_prior ? working_prior(request, reported) : make_prior(settings, encoding, layout);

  const Context context{request.threads, {}};
  const UsersRows rows(request.features, origins, request.outcomes, request.trials, request.offset);
  const Fit fit = fit_model({rows, logit_likelihood(), prior}, Vector(Vector::Zero(reported.rows())), {}, context);
  const Gaussian& q = fit.posterior.gaussian;
  FitResult result{nullptr, copied(Vector(reported * q.mean)), copied(q.covariance->of(reported, context)),
                   fit.log_evidence};
  Predictor predictor(fit.posterior, logit_likelihood(), rows.shape(), context);
  result.fitted = std::make_shared<Fitted>(Fitted{columns, origins, !request.offset.empty(), std::move(predictor)});
  return result;
}

void predict(const Fitted& fitted, const PredictionRequest& request, double* p, double* lower, double* upper) {
  const MatrixView& features = request.features;
  if (features.columns != fitted.columns)
    fail(Fault::usage, "the model was fitted on {} columns, not {}.", fitted.columns, features.columns);
  if (!(request.level > 0 && request.level < 1)) fail(Fault::usage, "level must be between 0 and 1.");
  api::valid_choice(request.method, Predictive::map, ".method");
  require_finite(features, "features");
  if (fitted.has_offset || !request.offset.empty()) require_column(request.offset, features.rows, "offset");

  const UsersRows rows(features, fitted.origins, {}, {}, request.offset);
  std::vector<BlockScratch> scratch(Context{request.threads, {}}.workers());
  for_each_index(static_cast<int>(scratch.size()), rows.block_count(), [&](std::size_t index, int worker) {
    const RowBlock& block = rows.block(index, scratch[worker]);
    BlockPredictions some;
    fitted.predictor.predict(block, nullptr, request.method, request.level, some);
    std::copy_n(some.p.begin(), block.rows, p + index * block_rows);
    std::copy_n(some.lower.begin(), block.rows, lower + index * block_rows);
    std::copy_n(some.upper.begin(), block.rows, upper + index * block_rows);
  });
}

}  // namespace bayeslogit::detail
