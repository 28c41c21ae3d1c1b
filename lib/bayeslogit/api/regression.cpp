#include <algorithm>

#include "bayeslogit/analysis/predict/predictor.hpp"
#include "bayeslogit/api/arguments.hpp"
#include "bayeslogit/api/views.hpp"
#include "bayeslogit/data/design/coordinates.hpp"
#include "bayeslogit/data/design/dataset.hpp"
#include "bayeslogit/data/design/priors/settings.hpp"
#include "bayeslogit/data/table/frame.hpp"
#include "bayeslogit/inference/fit/fit.hpp"
#include "bayeslogit/inference/likelihood/links.hpp"
#include "bayeslogit/inference/rows/matrix_rows.hpp"
#include "bayeslogit/support/base/fail.hpp"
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

// The caller's numbers as a table of counts, checked and scaled as any other table is.
Encoding encoding_of(const FitRequest& request, const Context& context) {
  const MatrixView& features = request.features;
  require_finite(features, "features");
  require_column(request.outcomes, features.rows, "outcomes");
  if (!request.trials.empty()) require_column(request.trials, features.rows, "trials");
  if (!request.offset.empty()) require_column(request.offset, features.rows, "offset");

  ModelSpec spec;
  spec.keeps_every_column = true;
  std::vector<FrameColumn> columns;
  Frame frame;
  const auto add = [&](const std::string& name, const double* numbers, Index stride) {
    columns.push_back({numbers, stride});
    return frame.column_names.emplace_back(name);
  };
  for (Index j = 0; j < features.columns; ++j)
    add(std::to_string(j), features.data + j * features.column_step, features.row_step);
  const double one = 1;
  spec.target = add("outcomes", request.outcomes.data(), 1);
  spec.trials = request.trials.empty() ? add("trials", &one, 0) : add("trials", request.trials.data(), 1);
  if (!request.offset.empty()) spec.offset = add("offset", request.offset.data(), 1);
  frame.name = "features";
  frame.rows = features.rows;
  frame.column = [&](std::size_t position, std::optional<ColumnType>) { return columns[position]; };

  DataSource source;
  source.tables.emplace_back(frame);
  Notes unused;
  Dataset data = read_training_data(source, spec, unused, context);
  if (data.response.holds_proportions)
    fail(Fault::data, "the outcomes hold fractions. An outcome is 0 or 1, or a count from 0 to its trials.");
  return std::move(data.encoding);
}

Prior default_prior(const FitRequest& request, const Encoding& encoding) {
  if (!request.intercept) fail(Fault::usage, "the default prior needs an intercept. Give FitOptions::prior.");
  if (!encoding.constants.empty()) {
    fail(Fault::data, "column {} of the features is constant. Leave it out: the intercept is added for you.",
         encoding.constants.front().name);
  }
  const double scale = api::within(request.prior_scale, 1e-300, 1e300, "prior_scale");
  return make_prior({scale, std::vector<TermPrior>(encoding.terms.size())}, encoding, Layout(encoding));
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
  return Prior(Gaussian{unipotent_inverse(reported) * mean, dense_covariance(std::move(precision))});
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
  const Index size = columns + (request.intercept ? 1 : 0);
  if (size == 0) fail(Fault::usage, "there is neither a feature nor an intercept.");
  if (size > static_cast<Index>(most_coefficients))
    fail(Fault::data, "the model has {} coefficients, and the limit is 20,000. Use fewer columns.", size);
  const Context context = api::context_with(request.threads);
  const Encoding encoding = api::reworded([&] { return encoding_of(request, context); });

  // The caller's own prior may go with constant columns, which the encoding leaves out, so the rows are the caller's.
  std::optional<Vector> origins;
  LinearMap reported = identity_map(size);
  if (request.intercept) {
    origins = Vector::Zero(columns);
    for (const InputColumn& column : encoding.columns) {
      if (!column.is_auxiliary) (*origins)[std::stol(column.name)] = column.spread.origin;
    }
    for (Index j = 0; j < columns; ++j) reported.coeffRef(0, j + 1) = -(*origins)[j];
    reported.makeCompressed();
  }
  const Prior prior = request.has_prior ? working_prior(request, reported) : default_prior(request, encoding);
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
    Predictions some;
    fitted.predictor.predict(block, {}, request.method, request.level, some);
    std::copy_n(some.p.data(), block.rows, p + index * block_rows);
    std::copy_n(some.lower.data(), block.rows, lower + index * block_rows);
    std::copy_n(some.upper.data(), block.rows, upper + index * block_rows);
  });
}

}  // namespace bayeslogit::detail
