#include "bayeslogit/multilevel/without_ep.hpp"

#include <utility>
#include "bayeslogit/diagnostics/gradient_probes.hpp"
#include "bayeslogit/diagnostics/outcomes_left_out.hpp"
#include "bayeslogit/parallel/loops.hpp"

namespace bayeslogit {

namespace {

// The grouped rows, gathered back into the blocks that they came from.
class RowsInSourceOrder : public RowSource {
 public:
  RowsInSourceOrder(const RowSource& source, const GroupedRows& rows) : source_(source), rows_(rows) {}

  Shape shape() const override { return rows_.shape(); }
  std::size_t row_count() const override { return rows_.row_count(); }
  std::size_t block_count() const override { return source_.block_count(); }

  const RowBlock& block(std::size_t index, BlockScratch& scratch) const override {
    const std::size_t count = source_.block(index, scratch).rows;
    RowBlock& block = scratch.block = rows_.all();
    block.rows = count;
    scratch.values.assign((block.coded.size() + block.dense.size() + 4) * padded(count), 0);
    scratch.indices.assign(block.coded.size() * padded(count), 0);
    const auto gather = [&, places = rows_.destinations(index)](auto*& column, auto*& room) {
      if (!column) return;
      for (std::size_t n = 0; n < count; ++n) room[n] = column[places[n]];
      column = std::exchange(room, room + padded(count));
    };
    double* values = scratch.values.data();
    std::int32_t* indices = scratch.indices.data();
    for (CodedFeature& feature : block.coded) {
      gather(feature.index, indices);
      gather(feature.value, values);
    }
    for (kernels::Column& column : block.dense) gather(column.values, values);
    for (const double** column : {&block.events, &block.trials, &block.classes, &block.offset}) gather(*column, values);
    return block;
  }

 private:
  const RowSource& source_;
  const GroupedRows& rows_;
};

// The expansion given the fit's covariances, as differences from Laplace's means and evidence and ratios to its sds.
std::optional<PosteriorMoments> conditional_corrections(const MultilevelProblem& problem, const ConditionalFit& fit,
                                                        const LinearMap& quantities, const Context& context) {
  const ConditionalPosterior posterior(problem, fit.covariances);
  const auto at_each = [&](const Matrix& points) {
    LogDensities sums{Vector(points.cols()), points};
    for_each_index(context.workers(), points.cols(), [&](std::size_t job, int) {
      const auto j = static_cast<Index>(job);
      const Quadratic local = posterior.at(points.col(j), Derivatives::first);
      sums.values[j] = local.value;
      sums.gradients.col(j) = local.gradient;
    });
    return sums;
  };
  const Gaussian q{fit.mean, fit.covariance};
  const Vector sds = q.covariance->sds(quantities, context);
  std::optional<Expansion> found = expand_by_gradients({at_each, 4 * problem.gradient_cycles()}, q, quantities,
                                                       {Vector::Zero(sds.size()), sds}, context);
  if (!found || !found->converges) return std::nullopt;
  found->moments.sds.array() /= sds.array();
  return std::move(found->moments);
}

}  // namespace

Accuracy errors_of_nested_laplace(const MultilevelProblem& problem, const Hyperprior& hyperprior,
                                  const NestedApproximation& fit, const LinearMap& quantities, const Context& context) {
  const LinearMap of_all = quantities * LinearMap(identity_map(problem.pattern->size).bottomRows(quantities.cols()));
  const std::optional<PosteriorMoments> typical = conditional_corrections(problem, fit.typical, of_all, context);
  if (!typical) return unknown_accuracy;
  Accuracy errors{typical->means.cwiseQuotient(fit.fixed.covariance->sds(quantities, context)).cwiseAbs().maxCoeff(),
                  (1 / typical->sds.array() - 1).abs().maxCoeff(), std::abs(typical->log_evidence)};
  if (fit.theta_draws.size() == 0) return errors;

  Vector step = covariance_of_columns(fit.theta_draws).diagonal().cwiseSqrt();
  for (Index c = 0; c < step.size(); ++c) {
    const auto [term, i, j] = hyperprior.coordinates()[c];
    if (i != j) step[c] = 0;
  }
  double pull = 0;
  for (const double side : {-1.0, 1.0}) {
    const Covariances covariances = hyperprior.covariances(fit.theta_draws.rowwise().mean() + side * step);
    const auto there = conditional_corrections(
        problem, conditional_laplace(problem, covariances, fit.typical.mean, 1e-12, context), of_all, context);
    if (!there) return unknown_accuracy;
    pull += side * there->log_evidence / 2;
  }
  errors.shift = std::max(errors.shift, std::abs(pull));
  return errors;
}

ScoreSums leave_class_row_out(const RowSource& source, const MultilevelProblem& problem, const ConditionalFit& fit,
                              ScoreSums::Keep keep, const Context& context) {
  return classes_left_out(RowsInSourceOrder(source, problem.rows), *problem.likelihood.classes(),
                          {{fit.mean, fit.covariance}}, context, keep);
}

}  // namespace bayeslogit
