#include "bayeslogit/analysis/studies/column_model.hpp"

#include <algorithm>

#include "bayeslogit/inference/laplace/irls.hpp"
#include "bayeslogit/inference/laplace/laplace.hpp"
#include "bayeslogit/inference/likelihood/links.hpp"
#include "bayeslogit/inference/likelihood/threshold_order.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/lists.hpp"
#include "bayeslogit/support/parallel/loops.hpp"

namespace bayeslogit {
namespace {

std::vector<kernels::Column> columns_of(const double* data, Index stride, Index count) {
  std::vector<kernels::Column> columns(count);
  for (Index j = 0; j < count; ++j) columns[j].values = data + j * stride;
  return columns;
}

// The last column of the matrix holds the classes.
void set_classes_block(const double* data, std::size_t rows, Index features, const double* weights, RowBlock& block) {
  const auto stride = static_cast<Index>(padded(rows));
  block.rows = rows;
  block.dense = columns_of(data, stride, features);
  block.classes = data + features * stride;
  block.events = block.trials = weights;
}

}  // namespace

void WeighedTable::weigh(const TableBlock& block, RowValues& weights) const {
  weights.fill(0);
  const auto& position = data.outcomes.weights();
  const double scale = data.response.study.weight_scale / design_effect;
  for (std::size_t n = 0; n < block.rows; ++n) weights[n] = position ? scale * block.numbers(*position)[n] : 1;
}

Vector draw_weights(const Problem& problem, Vector& mode, double widening, Random& random, const Context& context) {
  // Within a tenth of an sd of the mode, the next step lands on it and A hardly changes.
  const NewtonOptions options{.tolerance = 0.1, .rounding_tolerance = 0.1, .rough = true, .leave_saddles = true};
  const LogPosterior density(problem, context);
  const Gaussian fit = laplace_approximation(density, mode, options, context).gaussian;
  mode = fit.mean;
  Vector draw = mode + widening * fit.covariance->colour(random.normals(mode.size(), 1));
  keep_thresholds_in_order(draw, mode, problem.rows.shape().thresholds);
  return draw;
}

Matrix weighted_gram(const WeighedTable& table, Index size,
                     const std::function<void(const TableBlock&, Matrix&)>& write, const Context& context) {
  constexpr std::size_t chunk = 16;
  const Table& rows = table.data.table;
  const std::size_t chunks = (rows.blocks.size() + chunk - 1) / chunk;
  const int workers = std::min(context.workers(), static_cast<int>(chunks));
  Matrix total = Matrix::Zero(size, size);
  std::vector<Matrix> parts(workers);
  for_each_in_order(
      workers, chunks,
      [&](std::size_t job, int worker) {
        parts[worker].setZero(size, size);
        std::vector<double> scratch;
        Matrix z;
        RowValues weights;
        for (std::size_t b = job * chunk; b < std::min((job + 1) * chunk, rows.blocks.size()); ++b) {
          const TableBlock block = rows.load(b, scratch);
          write(block, z);
          table.weigh(block, weights);
          kernels::add_gram(columns_of(z.data(), z.rows(), size), weights.data(), block.rows, parts[worker].data(),
                            size);
        }
      },
      [&](std::size_t, int worker) { total += parts[worker]; });
  return total.selfadjointView<Eigen::Lower>();
}

class ColumnModel::Rows : public RowSource {
 public:
  explicit Rows(const ColumnModel& model) : model_(model), data_(model.table_.data) {}

  Shape shape() const override {
    return {.dense_size = model_.features(), .predictors = std::ssize(model_.support_) - 1};
  }
  std::size_t row_count() const override { return data_.totals.rows_used; }
  std::size_t block_count() const override { return data_.table.blocks.size(); }

  const RowBlock& block(std::size_t index, BlockScratch& scratch) const override {
    const TableBlock table = data_.table.load(index, scratch.stored);
    Matrix z;
    model_.write(table, z);
    RowValues weights;
    model_.table_.weigh(table, weights);
    scratch.values.assign(z.data(), z.data() + z.size());
    scratch.values.insert(scratch.values.end(), weights.begin(), weights.end());
    set_classes_block(scratch.values.data(), table.rows, z.cols() - 1, scratch.values.data() + z.size(), scratch.block);
    return scratch.block;
  }

 private:
  const ColumnModel& model_;
  const Dataset& data_;
};

ColumnModel::ColumnModel(const WeighedTable& table, Covariate target, std::vector<double> support,
                         std::vector<Covariate> predictors, bool uses_outcome)
    : table_(table),
      target_(target),
      support_(std::move(support)),
      predictors_(std::move(predictors)),
      outcome_width_(uses_outcome ? std::max<Index>(std::ssize(table.data.response.classes) - 1, 1) : 0) {
  if (support_.empty()) return;
  const Index classes = std::ssize(support_) - 1;
  mode_ = Vector::Zero(features() * classes);
  std::vector<SharedPriorTerm> terms{normal_term({.size = classes, .sd = 5})};
  if (features() > 1) terms.push_back(normal_term({.start = classes, .size = mode_.size() - classes, .sd = 2.5}));
  prior_ = Prior(identity_map(mode_.size()), std::move(terms));
}

bool ColumnModel::depends_on(std::size_t column) const { return contains(predictors_, column, &Covariate::column); }

Index ColumnModel::features() const { return total_width(predictors_) + outcome_width_; }

void ColumnModel::write(const TableBlock& block, Matrix& out) const {
  write_covariates(predictors_, block, table_.bindings, outcome_width_ + 1, out);
  const Dataset& data = table_.data;
  const auto rows = static_cast<Index>(block.rows);
  const Index last = out.cols() - 1;
  RowValues outcomes;
  if (outcome_width_ > 0 && data.response.has_classes()) {
    data.outcomes.read_classes(block, outcomes.data());
    for (Index n = 0; n < rows; ++n) {
      if (outcomes[n] > 0) out(n, last - static_cast<Index>(outcomes[n])) = 1;
    }
  } else if (outcome_width_ > 0) {
    RowValues trials;
    data.outcomes.read(block, outcomes.data(), trials.data());
    for (Index n = 0; n < rows; ++n) out(n, last - 1) = outcomes[n] / trials[n];
  }
  const Binding& binding = table_.bindings[target_.column()];
  if (support_.empty()) return target_.write(block, binding, out.col(last));
  for (Index n = 0; n < rows; ++n) {
    out(n, last) = static_cast<double>(
        target_.is_text() ? binding.level(block.codes(binding.position)[n])
                          : std::ranges::find(support_, block.numbers(binding.position)[n]) - support_.begin());
  }
}

// With the prior β ~ N(0, σ²·10²), the factor of the Gram matrix has all that is needed in its last row: L⁻¹Xᵀy, and
// the root of the residual sum of squares.
void ColumnModel::draw_normal(Random& random, const Context& context) {
  const Index size = features();
  Matrix gram = weighted_gram(table_, size + 1, std::bind_front(&ColumnModel::write, this), context);
  const double rows = gram(0, 0);
  gram.diagonal().array() += 0.01;
  const std::optional<Cholesky> factor = Cholesky::of(std::move(gram), context);
  if (!factor)
    fail(Fault::fit, "the imputed values grew without bound. Look for extreme cells, or simplify the model.");
  sd_ = factor->lower()(size, size) / std::sqrt(random.chi_squared(std::max(rows - static_cast<double>(size), 2.0)));
  const Vector whitened = factor->lower().row(size).head(size).transpose() + sd_ * random.normals(size, 1);
  weights_ = Cholesky(factor->lower().topLeftCorner(size, size)).solve_upper(whitened);
}

void ColumnModel::draw_parameters(Random& random, const Context& context) {
  if (support_.empty()) return draw_normal(random, context);
  weights_ = draw_weights({Rows(*this), multinomial_likelihood(), prior_}, mode_, 1, random, context);
}

Vector ColumnModel::means(const TableBlock& block) const {
  Matrix z;
  write(block, z);
  return z.topLeftCorner(block.rows, features()) * weights_;
}

Vector ColumnModel::log_densities(const TableBlock& block) const {
  Matrix z;
  write(block, z);
  const auto rows = static_cast<Index>(block.rows);
  if (support_.empty())
    return -((z.col(features()).head(rows) - z.topLeftCorner(rows, features()) * weights_) / sd_).array().square() / 2;
  RowValues ones{};
  std::fill_n(ones.begin(), rows, 1.0);
  RowBlock classes;
  set_classes_block(z.data(), block.rows, features(), ones.data(), classes);
  return multinomial_likelihood().pointwise(classes, weights_, UnitTerms::Upto::log_p).log_p;
}

}  // namespace bayeslogit
