#include "bayeslogit/inference/multilevel/row_sites.hpp"

#include <Eigen/Cholesky>
#include <utility>

#include "bayeslogit/inference/diagnostics/leave_one_out.hpp"
#include "bayeslogit/inference/diagnostics/outcomes_left_out.hpp"
#include "bayeslogit/inference/multilevel/levels/level_likelihood.hpp"
#include "bayeslogit/support/math/normal_points.hpp"
#include "bayeslogit/support/parallel/loops.hpp"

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

// Without one of its trials, a level's posterior lies between its posterior and its prior. So half of the points come
// from each, and all are weighted against the mixture.
class MixturePoints {
 public:
  explicit MixturePoints(const Matrix& covariance)
      : standard_(normal_points(covariance.rows() == 1 ? 32 : 256, covariance.rows())),
        prior_root_(covariance.llt().matrixL()) {}

  // Sets the moves from the level's mean, and the logarithm of the prior's density over the mixture's.
  void place(const Vector& mean, const Matrix& root) {
    const Index half = standard_.rows();
    moves.resize(2 * half, mean.size());
    moves.topRows(half) = standard_.lazyProduct(root.transpose());
    moves.bottomRows(half) = standard_.lazyProduct(prior_root_.transpose()).rowwise() - mean.transpose();
    const auto log_normal = [](const Matrix& lower, Matrix by_column) -> Eigen::ArrayXd {
      lower.triangularView<Eigen::Lower>().solveInPlace(by_column);
      return by_column.colwise().squaredNorm().array() / -2 - std::log(lower.diagonal().prod());
    };
    const Eigen::ArrayXd odds =
        log_normal(root, moves.transpose()) - log_normal(prior_root_, moves.transpose().colwise() + mean);
    log_weights = -odds.max(0) - (1 + (-odds.abs()).exp()).log();
  }

  Matrix moves;
  Vector log_weights;

 private:
  const Matrix& standard_;
  Matrix prior_root_;
};

}  // namespace

RowSites::RowSites(const MultilevelProblem& problem, const ConditionalFit& fit, const Context& context)
    : problem_(problem), inverse_(fit.covariance, context), marginals_(problem.rows.row_count()) {
  const RowBlock& all = problem.rows.all();
  first_.reserve(all.rows + 1);
  for (std::size_t n = 0; n < all.rows; ++n)
    first_.push_back(first_.back() + (all.events[n] > 0 ? 1 : 0) + (all.trials[n] - all.events[n] > 0 ? 1 : 0));
  sites_.resize(first_.back());
  for_each_index(context.workers(), problem.rows.block_count(),
                 [&](std::size_t b, int) { add_sites(problem.rows.blocks()[b], b * block_rows, fit); });
  if (fit.row_scores.size() > 0 && !problem.carried) integrate_wide_levels(fit, context);
}

void RowSites::integrate_wide_levels(const ConditionalFit& fit, const Context& context) {
  constexpr double narrow = 0.45;
  const GroupedRows& rows = problem_.rows;
  const Tilting& link = *problem_.likelihood.tilting();
  const Index effects = rows.finest().effects;
  const Matrix& covariance = fit.covariances[rows.order().front()];
  const Matrix prior = precision_of(covariance);
  const Vector predictors = predictors_of(problem_, fit.mean, context);
  const std::vector<Index> runs = level_runs(rows);
  integrated_.resize(sites_.size());
  for_each_index(context.workers(), runs.size() - 1, [&](std::size_t job, int) {
    LevelLikelihood likelihood(problem_, fit.mean, predictors);
    MixturePoints points(covariance);
    Vector z(effects);
    Eigen::ArrayXd shares;
    Eigen::ArrayXd without;
    Eigen::ArrayXXd p;
    for (Index level = runs[job]; level < runs[job + 1]; ++level) {
      const Matrix root = conditional_root(prior, fit.level_precisions.col(level));
      if (typical_width(root) < narrow * problem_.likelihood.row_term_model()->predictor_unit()) continue;
      likelihood.choose(level);
      points.place(fit.mean.segment(level * effects, effects), root);
      likelihood.add_at(points.moves, points.log_weights.data());
      shares = (points.log_weights.array() - points.log_weights.maxCoeff()).exp();
      p.resize(shares.size(), 2);
      for (Index n = 0; n < likelihood.rows(); ++n) {
        const Index row = likelihood.place(n);
        const double trials = rows.all().trials[row];
        link.probabilities(likelihood.predictors(n), shares.size(), &p(0, 0), &p(0, 1));
        for (Index e = 0; e < effects; ++e) z[e] = likelihood.feature(n, e);
        for (std::size_t site = first_[row]; site < first_[row + 1]; ++site) {
          const auto own = p.col(site == first_[row] && rows.all().events[row] > 0 ? 0 : 1).max(1e-100);
          without = trials >= 1 ? (shares / own).eval() : shares / own.pow(trials);
          const double odds = (without * p.col(0)).sum() / (without * p.col(1)).sum();
          integrated_[site] = {static_cast<float>(link.predictor_at_odds(odds)),
                               static_cast<float>(root.transpose().lazyProduct(z).squaredNorm())};
        }
      }
    }
  });
}

// Each trial's log likelihood is expanded about the mean. Under quadrature, a row's sites are then made to add up to
// its averaged score and weight.
void RowSites::add_sites(const RowBlock& block, std::size_t first_row, const ConditionalFit& fit) {
  Marginals whole;
  linear_predictors(block, fit.mean.data(), whole.mean);
  inverse_(block, whole.variance);
  TrialDerivatives event;
  TrialDerivatives non_event;
  problem_.likelihood.tilting()->trial_derivatives(whole.mean.data(), block.rows, event, non_event);
  for (std::size_t n = 0; n < block.rows; ++n) {
    const auto row = static_cast<Index>(first_row + n);
    marginals_[row] = {whole.mean[n], whole.variance[n]};
    if (fit.row_scores.size() == 0 || block.trials[n] == 0) continue;
    const double events = block.events[n] / block.trials[n];
    const double score = events * event.score[n] + (1 - events) * non_event.score[n];
    const double weight = events * event.weight[n] + (1 - events) * non_event.weight[n];
    const double averaged_weight = fit.row_weights[row] / block.trials[n];
    for (TrialDerivatives* trial : {&event, &non_event}) {
      trial->score[n] += fit.row_scores[row] / block.trials[n] - score;
      trial->weight[n] = weight > 1e-200 ? trial->weight[n] * averaged_weight / weight : averaged_weight;
    }
  }
  Site* site = &sites_[first_[first_row]];
  for (const OutcomeSide& side : sides_of(block)) *site++ = laplace_site(side, whole, event, non_event);
}

// Where the level's own part was integrated, the Gaussian adds only what the other weights do, scaled as by the probit
// rule.
void RowSites::take_out(const OutcomeSide& side, std::size_t row, bool exactly, Cavities& out) const {
  const std::size_t site = side.sign > 0 ? first_[row] : first_[row + 1] - 1;
  const double mean = side.sign * marginals_[row].mean;
  Normal without = cavity({mean, marginals_[row].variance}, sites_[site]);
  if (exactly && std::isfinite(integrated_[site].predictor)) {
    const Normal given = cavity({mean, integrated_[site].variance}, sites_[site]);
    const double widening = 1 + problem_.likelihood.tilting()->probit_variance_factor() * given.variance;
    without = {side.sign * integrated_[site].predictor + (without.mean - given.mean) / std::sqrt(widening),
               std::max(without.variance - given.variance, 0.0) / widening};
  }
  Marginals& place = side.sign > 0 ? out.without_event : out.without_non_event;
  place.mean[side.row] = side.sign * without.mean;
  place.variance[side.row] = without.variance;
}

CavityRule RowSites::cavities() const {
  return [this](const RowBlock& block, std::size_t index, const Marginals& whole, Cavities& out) {
    out.without_event = out.without_non_event = whole;
    for (const OutcomeSide& side : sides_of(block)) take_out(side, index * block_rows + side.row, false, out);
  };
}

ScoreSums RowSites::leave_row_out(const RowSource& source, ScoreSums::Keep keep, const Context& context) const {
  const auto rule = [&](const RowBlock& block, std::size_t index, Cavities& out) {
    const std::int32_t* const rows = problem_.rows.destinations(index);
    for (const OutcomeSide& side : sides_of(block)) take_out(side, rows[side.row], !integrated_.empty(), out);
  };
  return score_left_out(source, *problem_.likelihood.tilting(), rule, context, keep);
}

ScoreSums leave_class_row_out(const RowSource& source, const MultilevelProblem& problem, const ConditionalFit& fit,
                              ScoreSums::Keep keep, const Context& context) {
  return leave_one_out(RowsInSourceOrder(source, problem.rows), problem.likelihood, {{fit.mean, fit.covariance}},
                       fit.mean, context, keep);
}

}  // namespace bayeslogit
