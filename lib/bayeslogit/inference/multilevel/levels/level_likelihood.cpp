#include "bayeslogit/inference/multilevel/levels/level_likelihood.hpp"

#include <Eigen/Cholesky>

#include "bayeslogit/support/parallel/loops.hpp"

namespace bayeslogit {

namespace {

void write_predictors(const GroupedRows& rows, const Vector& w, Eigen::Ref<Vector> predictors, const Context& context) {
  constexpr std::size_t blocks_per_job = 32;
  for_each_index(
      context.workers(), (rows.block_count() + blocks_per_job - 1) / blocks_per_job, [&](std::size_t job, int) {
        for (std::size_t b = job * blocks_per_job; b < std::min((job + 1) * blocks_per_job, rows.block_count()); ++b) {
          RowValues a;
          linear_predictors(rows.blocks()[b], w.data(), a);
          std::copy_n(a.begin(), rows.blocks()[b].rows, predictors.data() + b * block_rows);
        }
      });
}

}  // namespace

Vector predictors_of(const MultilevelProblem& problem, const Vector& w, const Context& context) {
  Vector predictors(problem.row_count());
  write_predictors(problem.rows, w, predictors, context);
  if (const SummarisedRows* summary = problem.summary())
    write_predictors(summary->rows, summary->map * w, predictors.tail(summary->rows.row_count()), context);
  return predictors;
}

Matrix conditional_root(const Matrix& prior_precision, const Eigen::Ref<const Vector>& level_precision) {
  const Index effects = prior_precision.rows();
  const Matrix precision = prior_precision + Matrix::Map(level_precision.data(), effects, effects);
  if (effects == 1) return precision.cwiseInverse().cwiseSqrt();
  const Matrix variance = precision.llt().solve(Matrix::Identity(effects, effects));
  return variance.llt().matrixL();
}

std::vector<Index> level_runs(const GroupedRows& rows) {
  const std::span<const std::int32_t> starts = rows.level_starts();
  const Index levels = std::ssize(starts) - 1;
  const Index work = std::clamp<Index>((starts.back() + levels) / 16, 256, 8192);
  std::vector<Index> bounds{0};
  for (Index level = 1; level <= levels; ++level) {
    if (level == levels || starts[level] - starts[bounds.back()] + level - bounds.back() >= work)
      bounds.push_back(level);
  }
  return bounds;
}

LevelLikelihood::LevelLikelihood(const MultilevelProblem& problem, const Vector& w, const Vector& predictors)
    : own_(problem.rows),
      summary_(problem.summary() ? &problem.summary()->rows : nullptr),
      model_(*problem.likelihood.row_term_model()),
      distances_(w.tail(problem.rows.shape().thresholds)),
      predictors_(predictors) {}

void LevelLikelihood::choose(Index level) {
  first_ = own_.level_starts()[level];
  rows_ = own_rows_ = own_.level_starts()[level + 1] - first_;
  if (!summary_) return;
  first_of_summary_ = summary_->level_starts()[level];
  rows_ += summary_->level_starts()[level + 1] - first_of_summary_;
}

void LevelLikelihood::add_at(const Eigen::Ref<const Matrix>& moves, double* log_densities) {
  const Index points = points_ = moves.rows();
  const Index count = rows_ * points;
  const auto room = static_cast<Index>(padded(count));
  if (inputs_.rows() < room) {
    inputs_.resize(2 * room, 3);
    terms_.resize(2 * room, model_.term_count());
  }
  if (count == 0) return;
  double* const a = inputs_.col(0).data();
  double* const outcomes = inputs_.col(1).data();
  double* const trials = inputs_.col(2).data();
  for (Index n = 0; n < rows_; ++n) {
    auto own = Vector::Map(a + n * points, points);
    own = predictors_[place(n)] + feature(n, 0) * moves.col(0).array();
    for (Index e = 1; e < moves.cols(); ++e) own += feature(n, e) * moves.col(e);
    std::fill_n(outcomes + n * points, points, outcome(n));
    std::fill_n(trials + n * points, points, this->trials(n));
  }
  for (Index i = count; i < room; ++i) a[i] = outcomes[i] = trials[i] = 0;

  RowBlock part;
  for (Index first = 0; first < count; first += block_rows) {
    part.rows = std::min<std::size_t>(block_rows, count - first);
    part.events = part.classes = outcomes + first;
    part.trials = trials + first;
    model_.row_terms(part, a + first, distances_, terms_.middleRows(first, static_cast<Index>(padded(part.rows))));
  }
  for (Index n = 0; n < rows_; ++n) Vector::Map(log_densities, points) += Vector::Map(terms(n, RowTerm::value), points);
}

}  // namespace bayeslogit
