#include "bayeslogit/multilevel/level_correction.hpp"

#include <utility>

#include "bayeslogit/linalg/products.hpp"
#include "bayeslogit/math/gauss_hermite.hpp"
#include "bayeslogit/parallel/loops.hpp"

namespace bayeslogit {
namespace {

// A level adds about 1 / (12·the trials of its rarer outcome) at most.
bool is_worth_correcting(const GroupedRows& rows, std::size_t term) {
  Eigen::Array2Xd counts = Eigen::Array2Xd::Zero(2, rows.ranges()[term].levels);
  const RowBlock& all = rows.all();
  for (std::size_t n = 0; n < all.rows; ++n)
    counts.col(rows.level(term, n)) += Eigen::Array2d(all.events[n], all.trials[n] - all.events[n]);
  return (1 + counts.colwise().minCoeff()).inverse().sum() / 12 > 0.03;
}

// Nodes and weights for N(0, 1), where one sd moves a linear predictor by up to `widest`. When that is large, a level
// with one outcome has a cliff on one side and its prior's long tail on the other, which needs an even grid.
std::pair<Vector, Vector> quadrature_for(double widest) {
  if (widest < 2.5) return gauss_hermite(widest < 0.9 ? 5 : widest < 1.6 ? 9 : 19);
  constexpr double reach = 9;
  const Vector nodes = Vector::LinSpaced(static_cast<Index>(std::min(14 * widest, 300.0)), -reach, reach);
  const Vector weights = (-nodes.array().square() / 2).exp();
  return {nodes, weights / weights.sum()};
}

// The mean over each level's trials of every feature that has the same coefficient in all of them, and 0 for the rest.
Matrix shared_features(const GroupedRows& rows, std::size_t term) {
  const RowBlock& all = rows.all();
  const Index coded = std::ssize(all.coded);
  Matrix shared = Matrix::Zero(coded + std::ssize(all.dense), rows.ranges()[term].levels);
  if (!rows.has_intercept(term)) {
    shared.row(static_cast<Index>(rows.first_feature(term))).setOnes();
    return shared;
  }
  Vector trials = Vector::Zero(shared.cols());
  std::vector<std::size_t> first_row(shared.cols());
  for (std::size_t n = 0; n < all.rows; ++n) {
    const Index level = rows.level(term, n);
    if (trials[level] == 0) first_row[level] = n;
    trials[level] += all.trials[n];
    for (Index f = 0; f < coded; ++f) {
      const auto [index, value] = all.coded[f];
      shared(f, level) += index[n] == index[first_row[level]] ? all.trials[n] * value[n] : NAN;
    }
    for (Index f = coded; f < shared.rows(); ++f) shared(f, level) += all.trials[n] * all.dense[f - coded].values[n];
  }
  shared.array().rowwise() /= trials.transpose().array();
  return shared.array().isNaN().select(0, shared);
}

}  // namespace

// Sums sign·ln Σ weight·exp(sum), over the nodes, for a series of levels. Adds the derivatives to `row_scores`.
class LevelSums {
 public:
  LevelSums(const Vector& weights, double sign, Vector& row_scores)
      : weights_(weights), sign_(sign), row_scores_(row_scores), sums_(Vector::Zero(weights.size())) {}

  void add(Index level, const OutcomeSide& side, const double* log_ratios, const double* slopes) {
    if (std::exchange(level_, level) != level) close();
    for (Index q = 0; q < sums_.size(); ++q) sums_[q] += side.copies() * log_ratios[q];
    sites_ += side.copies();
    sides_.push_back(side);
    slopes_.insert(slopes_.end(), slopes, slopes + sums_.size());
  }
  // A single site needs no correction.
  double close() {
    if (sites_ > 1) {
      const double greatest = sums_.maxCoeff();
      sums_ = weights_.array() * (sums_.array() - greatest).exp();
      const double mass = sums_.sum();
      total_ += sign_ * (greatest + std::log(mass));
      const double* slopes = slopes_.data();
      for (const OutcomeSide& side : sides_) {
        row_scores_[static_cast<Index>(side.row)] +=
            sign_ * side.sign * side.copies() * sums_.dot(Vector::Map(slopes, sums_.size())) / mass;
        slopes += sums_.size();
      }
    }
    sums_.setZero();
    sites_ = 0;
    sides_.clear();
    slopes_.clear();
    return total_;
  }

 private:
  const Vector& weights_;
  double sign_;
  Vector& row_scores_;
  Vector sums_;
  std::vector<OutcomeSide> sides_;
  std::vector<double> slopes_;
  Index level_ = -1;
  double sites_ = 0;
  double total_ = 0;
};

// Takes rows level by level, and integrates a block of their sites at a time.
class LevelCorrection::Integrator {
 public:
  Integrator(const LevelCorrection& owner, const Plan& plan, const ConditionalFit& fit, const Vector& loadings,
             Vector& row_scores)
      : owner_(owner),
        plan_(plan),
        fit_(fit),
        loadings_(loadings),
        log_ratios_(plan.nodes.size(), block_rows),
        slopes_(plan.nodes.size(), block_rows),
        levels_(plan.weights, 1, row_scores),
        finer_levels_(plan.weights, -1, row_scores) {}

  double over(std::span<const std::int32_t> rows) {
    const RowBlock& all = owner_.problem_.rows.all();
    for (const std::size_t n : rows) {
      if (sides_.size() + 2 > block_rows) flush();
      const Site* site = &fit_.sites[owner_.layout_.first(n)];
      for (const OutcomeSide side :
           {OutcomeSide{n, 1, all.events[n]}, OutcomeSide{n, -1, all.trials[n] - all.events[n]}}) {
        if (side.weight <= 0) continue;
        sites_[sides_.size()] = *site++;
        sides_.push_back(side);
      }
    }
    flush();
    return levels_.close() + finer_levels_.close();
  }

 private:
  // ln E[likelihood / site] and its slope in the mean, for each side, where b is N(its mean + node·loading, its
  // variance − explained·loading²).
  template <class Visit>
  void log_means(double explained, const Vector& nodes, const Visit& visit) {
    const std::size_t count = sides_.size();
    RowValues centre;
    RowValues loading;
    RowValues widening;
    widening.fill(1);
    Marginals cavities{};
    for (std::size_t i = 0; i < count; ++i) {
      const auto n = static_cast<Index>(sides_[i].row);
      centre[i] = sides_[i].sign * fit_.row_means[n];
      loading[i] = sides_[i].sign * loadings_[n];
      cavities.variance[i] =
          cavity({0, std::max(fit_.row_variances[n] - explained * loading[i] * loading[i], 0.0)}, sites_[i]).variance;
      widening[i] += sites_[i].tau * cavities.variance[i];
    }
    kernels::logarithms(widening.data(), count, widening.data());
    for (Index q = 0; q < nodes.size(); ++q) {
      RowValues rest;
      RowValues scores;
      for (std::size_t i = 0; i < count; ++i) {
        const double b = centre[i] + nodes[q] * loading[i];
        const double score = scores[i] = sites_[i].score(b);
        cavities.mean[i] = b - cavities.variance[i] * score;
        rest[i] = (widening[i] + cavities.variance[i] * score * score - b * (sites_[i].nu + score)) / 2;
      }
      owner_.problem_.likelihood.binomial()->tilt(sides_, cavities.mean.data(), cavities.variance.data(),
                                                  tilted_.data());
      for (std::size_t i = 0; i < count; ++i) {
        visit(q, static_cast<Index>(i), tilted_[i].log_mass + rest[i],
              (1 + sites_[i].tau * cavities.variance[i]) * (tilted_[i].gradient - scores[i]));
      }
    }
  }

  void flush() {
    RowValues whole;
    RowValues whole_slopes;  // 0 once EP has converged
    log_means(0, Vector::Zero(1), [&](Index, Index i, double value, double slope) {
      whole[i] = value;
      whole_slopes[i] = slope;
    });
    log_means(1, plan_.nodes, [&](Index q, Index i, double value, double slope) {
      log_ratios_(q, i) = value - whole[i];
      slopes_(q, i) = slope - whole_slopes[i];
    });
    const GroupedRows& rows = owner_.problem_.rows;
    for (Index i = 0; i < std::ssize(sides_); ++i) {
      const OutcomeSide& side = sides_[i];
      const Index level = rows.level(plan_.term, side.row);
      levels_.add(level, side, log_ratios_.col(i).data(), slopes_.col(i).data());
      if (plan_.finer)
        finer_levels_.add(level << 32 | rows.level(*plan_.finer, side.row), side, log_ratios_.col(i).data(),
                          slopes_.col(i).data());
    }
    sides_.clear();
  }

  const LevelCorrection& owner_;
  const Plan& plan_;
  const ConditionalFit& fit_;
  const Vector& loadings_;
  std::vector<OutcomeSide> sides_;
  std::array<Site, block_rows> sites_{};
  std::array<TiltedMoments, block_rows> tilted_;
  Matrix log_ratios_;
  Matrix slopes_;
  LevelSums levels_;
  LevelSums finer_levels_;
};

LevelCorrection::LevelCorrection(const MultilevelProblem& problem, const SiteLayout& layout,
                                 const ConditionalFit& typical, const Context& context)
    : problem_(problem), layout_(layout) {
  for (std::size_t position = 0; position < problem.rows.order().size(); ++position) {
    if (!is_worth_correcting(problem.rows, problem.rows.order()[position])) continue;
    Plan& plan = plans_.emplace_back(plan_for(position));
    // With few levels, other values of the sds may be far from the typical one.
    const double margin = 1 + 3 / std::sqrt(static_cast<double>(plan.shared.cols()));
    const double widest = margin * loadings(plan, typical, context).cwiseAbs().maxCoeff();
    std::tie(plan.nodes, plan.weights) = quadrature_for(widest);
  }
}

LevelCorrection::Plan LevelCorrection::plan_for(std::size_t position) const {
  const GroupedRows& rows = problem_.rows;
  Plan plan{rows.order()[position]};
  for (std::size_t before = 0; before < position && rows.has_intercept(plan.term); ++before) {
    const std::size_t other = rows.order()[before];
    if (rows.has_intercept(other) && (!plan.finer || rows.is_nested(other, plan.term))) plan.finer = other;
  }
  plan.shared = shared_features(rows, plan.term);
  plan.rows = row_numbers(rows.row_count());
  for (const std::size_t term : {plan.finer.value_or(plan.term), plan.term})
    plan.rows = sorted_by(plan.rows, rows.ranges()[term].levels, [&](std::int32_t n) { return rows.level(term, n); });
  plan.cuts = {0};
  for (std::size_t i = 8 * block_rows; i < plan.rows.size(); ++i) {
    if (rows.level(plan.term, plan.rows[i]) == rows.level(plan.term, plan.rows[i - 1])) continue;
    plan.cuts.push_back(i);
    i += 8 * block_rows;
  }
  plan.cuts.push_back(plan.rows.size());
  return plan;
}

// cov(a, s) / sd(s) for each row, from the variances of a, s and a + s.
Vector LevelCorrection::loadings(const Plan& plan, const ConditionalFit& fit, const Context& context) const {
  const GroupedRows& rows = problem_.rows;
  Vector loadings(fit.row_means.size());
  for_each_index(context.workers(), rows.block_count(), [&](std::size_t b, int) {
    const RowBlock& block = rows.blocks()[b];
    const auto count = static_cast<Index>(block.rows);
    const auto first = static_cast<Index>(b * block_rows);
    thread_local Matrix values;
    values.setZero(block_rows, plan.shared.rows());
    for (Index n = 0; n < count; ++n) values.row(n) = plan.shared.col(rows.level(plan.term, first + n));
    FeatureBlock part = block;
    Index f = 0;
    for (CodedFeature& feature : part.coded) feature.value = values.col(f++).data();
    for (kernels::Column& column : part.dense) column.values = values.col(f++).data();
    RowValues of_shared;
    (*fit.inverse)(part, of_shared);

    f = 0;
    for (const CodedFeature& feature : block.coded) values.col(f++).head(count) += Vector::Map(feature.value, count);
    for (const kernels::Column& column : block.dense) values.col(f++).head(count) += Vector::Map(column.values, count);
    RowValues of_sum;
    (*fit.inverse)(part, of_sum);
    for (Index n = 0; n < count; ++n)
      loadings[first + n] =
          of_shared[n] > 0 ? (of_sum[n] - of_shared[n] - fit.row_variances[first + n]) / (2 * std::sqrt(of_shared[n]))
                           : 0;
  });
  return loadings;
}

Correction LevelCorrection::operator()(const ConditionalFit& fit, const Context& context) const {
  Correction total{0, Vector::Zero(fit.mean.size())};
  if (plans_.empty()) return total;
  Vector row_scores = Vector::Zero(fit.row_means.size());
  for (const Plan& plan : plans_) {
    const Vector row_loadings = loadings(plan, fit, context);
    if (&plan == &plans_.front()) total.unshared = 1 - row_loadings.squaredNorm() / fit.row_variances.sum();
    std::vector<double> parts(plan.cuts.size() - 1);
    for_each_index(context.workers(), parts.size(), [&](std::size_t i, int) {
      parts[i] = Integrator(*this, plan, fit, row_loadings, row_scores)
                     .over(std::span(plan.rows).subspan(plan.cuts[i], plan.cuts[i + 1] - plan.cuts[i]));
    });
    total.log_evidence = std::accumulate(parts.begin(), parts.end(), total.log_evidence);
  }
  const double* next = row_scores.data();
  for (const RowBlock& block : problem_.rows.blocks()) {
    RowValues scores{};
    std::copy_n(std::exchange(next, next + block.rows), block.rows, scores.begin());
    add_transposed(block, scores, total.mean_shift.data());
  }
  total.mean_shift = fit.covariance->solve(total.mean_shift);
  return total;
}

}  // namespace bayeslogit
