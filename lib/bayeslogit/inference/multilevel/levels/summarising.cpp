#include "bayeslogit/inference/multilevel/levels/summarising.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <map>

#include "bayeslogit/inference/multilevel/levels/level_likelihood.hpp"

namespace bayeslogit {
namespace {

constexpr double most_summary_entries = 3e6;
constexpr std::size_t most_summary_rows = 16;  // of one level
// In units of the link. A likelihood that fixes its rows' predictors more tightly than this is taken to be Gaussian.
constexpr double gaussian_width = 0.5;
constexpr double merged_width = 0.5;  // likewise: rows whose predictors are closer than this are merged

BlockedPrecision& curvature_of(const Quadratic& sum) { return static_cast<BlockedPrecision&>(*sum.negative_hessian); }

class Summariser {
 public:
  Summariser(const MultilevelProblem& problem, const ConditionalFit& fit, const Context& context)
      : problem_(problem),
        covariances_(fit.covariances),
        context_(context),
        effects_(problem.rows.finest().effects),
        unit_(problem.likelihood.row_term_model()->predictor_unit()),
        pass_(integrate_levels(problem, covariances_, {fit.mean, fit.level_precisions}, Derivatives::second, 0,
                               context)) {}

  RowSummary run() && {
    if (!std::isfinite(pass_.value)) return {};
    const Vector& w = pass_.exact.weights;
    rest_ = sum_of_row_terms(problem_, pass_.terms, Derivatives::second);
    const Vector predictors = predictors_of(problem_, w, context_);
    LevelLikelihood level(problem_, w, predictors);
    contrasts_ = predictors - predictors_of(problem_, Vector::Zero(w.size()), context_);
    pulls_.setZero(pass_.terms.rows(), pass_.terms.cols());
    RowSummary summary{{0}};
    for (Index j = 0; j < problem_.rows.finest().levels; ++j) {
      level.choose(j);
      add_if_small(level, j, predictors);
      summary.level_starts.push_back(static_cast<std::int32_t>(merged_.size()));
    }
    if (merged_.empty()) return {};

    summary.shifts.resize(w.size(), w.size());
    summary.shifts.setFromTriplets(shifts_.begin(), shifts_.end());
    summary.rows.resize(std::ssize(merged_), RowSummary::features + effects_);
    Matrix terms(summary.rows.rows(), pass_.terms.cols());
    for (Index n = 0; n < terms.rows(); ++n) {
      summary.rows.row(n) = merged_[n].row;
      terms.row(n) = merged_[n].terms;
    }
    summary.direction = direction_of(summary.rows.col(RowSummary::contrast), terms.col(RowTerm::weight));
    summary.rows.col(RowSummary::offset) -= summary.direction.dot(w) * summary.rows.col(RowSummary::contrast);
    take_rest(terms, summary);
    return summary;
  }

 private:
  struct Merged {
    Vector row;    // as in a RowSummary
    Vector terms;  // the sum of its members'
  };

  // The rows' curvature holds all that the regression needs: Σ τzzᵀ in the level's block, and Σ τφzᵀ below it.
  void add_if_small(const LevelLikelihood& level, Index j, const Vector& predictors) {
    const BlockedPrecision& curvature = curvature_of(rest_);
    const Index first = j * effects_;
    Matrix block(effects_, effects_);
    for (Index e = 0; e < effects_; ++e) {
      for (Index f = e; f < effects_; ++f) block(f, e) = block(e, f) = curvature.at(first + f, first + e);
    }
    block.diagonal().array() += 1e-9 * block.trace() + 1e-200;
    const Matrix inverse = block.llt().solve(Matrix::Identity(effects_, effects_));
    double variances = 0;
    for (Index e = 0; e < effects_; ++e) {
      for (Index f = 0; f < effects_; ++f) {
        for (Index n = 0; n < level.rows(); ++n) variances += inverse(e, f) * level.feature(n, e) * level.feature(n, f);
      }
    }
    if (!(variances > std::pow(gaussian_width * unit_, 2) * static_cast<double>(level.rows()))) return;

    const BlockedPattern& pattern = *problem_.pattern;
    const Vector& w = pass_.exact.weights;
    Vector s = w.segment(first, effects_);
    Vector coupling(effects_);
    for (Index k = pattern.starts[first + effects_ - 1] + 1; k < pattern.starts[first + effects_]; ++k) {
      const Index weight = pattern.rows[k];
      for (Index e = 0; e < effects_; ++e) coupling[e] = curvature.at(weight, first + e);
      if (weight >= problem_.rows.shape().features() || coupling.isZero(0)) continue;
      for (Index e = 0; e < effects_; ++e)
        s[e] += shifts_.emplace_back(first + e, weight, inverse.row(e).dot(coupling)).value() * w[weight];
    }
    Vector moments = Vector::Zero(effects_);
    for (Index n = 0; n < level.rows(); ++n) {
      for (Index e = 0; e < effects_; ++e)
        moments[e] += weight_of(level, n) * contrasts_[level.place(n)] * level.feature(n, e);
    }
    const Vector shared = inverse.lazyProduct(moments);
    for (Index n = 0; n < level.rows(); ++n) {
      for (Index e = 0; e < effects_; ++e) contrasts_[level.place(n)] -= shared[e] * level.feature(n, e);
    }
    for (const auto& [cell, members] : cells_of(level, predictors)) merge(level, members, predictors, s);
  }

  // By class, linear predictor and slopes. The cells grow until they are few.
  std::map<std::vector<double>, std::vector<Index>> cells_of(const LevelLikelihood& level,
                                                             const Vector& predictors) const {
    const Matrix& covariance = covariances_[problem_.rows.order().front()];
    std::map<std::vector<double>, std::vector<Index>> cells;
    std::vector<double> cell;
    for (double width = merged_width * unit_;; width *= 1.5) {
      cells.clear();
      for (Index n = 0; n < level.rows(); ++n) {
        if (level.trials(n) == 0) continue;
        cell = {has_classes() ? level.outcome(n) : 0,
                std::round((predictors[level.place(n)] - predictors[level.place(0)]) / width)};
        for (Index e = 0; e < effects_; ++e) {
          const double reach = std::max(std::sqrt(covariance(e, e)), 2 * unit_);
          cell.push_back(std::round((level.feature(n, e) - level.feature(0, e)) * reach / width));
        }
        cells[cell].push_back(n);
      }
      if (cells.size() <= most_summary_rows || width > 100) return cells;
    }
  }

  void merge(const LevelLikelihood& level, const std::vector<Index>& members, const Vector& predictors,
             const Vector& s) {
    auto& [row, terms] =
        merged_.emplace_back(Merged{Vector::Zero(RowSummary::features + effects_), Vector::Zero(pass_.terms.cols())});
    double total = 0;
    for (const Index n : members) {
      terms += pass_.terms.row(level.place(n));
      row[RowSummary::offset] += level.trials(n) * predictors[level.place(n)];
      row[RowSummary::outcome] = level.outcome(n) + (has_classes() ? 0 : row[RowSummary::outcome]);
      row[RowSummary::trials] += level.trials(n);
      const double weight = weight_of(level, n) + 1e-200;
      total += weight;
      row[RowSummary::contrast] += weight * contrasts_[level.place(n)];
      for (Index e = 0; e < effects_; ++e) row[RowSummary::features + e] += weight * level.feature(n, e);
    }
    row.tail(1 + effects_) /= total;
    for (const Index n : members)
      pulls_(level.place(n), RowTerm::score) = weight_of(level, n) * row[RowSummary::contrast];
    row[RowSummary::offset] = row[RowSummary::offset] / row[RowSummary::trials] - row.tail(effects_).dot(s);
  }

  // It must take in every feature that varies within the levels, or the Gaussian factor would not be concave. Each
  // coded one then meets every level in the precision, so with many of those it is 0, and the contrasts stay as they
  // are.
  Vector direction_of(const Vector& contrasts, const Vector& weights) const {
    constexpr Index most_coded = 40;
    const Shape shape = problem_.rows.shape();
    // The ridge keeps it from following contrasts that are mere rounding.
    const double squares = weights.dot((contrasts.array().square() + 1e-3 * unit_ * unit_).matrix()) + 1e-200;
    Vector direction = sum_of_row_terms(problem_, pulls_, Derivatives::first).gradient / squares;
    direction.head(problem_.rows.finest().size()).setZero();
    direction.tail(shape.thresholds).setZero();
    auto coded = direction.head(shape.coded_size).array();
    coded = (coded.abs() < 1e-8).select(0, coded);
    if ((coded != 0).count() > most_coded || !direction.head(problem_.pattern->core_start()).isZero(0))
      direction.setZero();
    return direction;
  }

  // The Gaussian factor is the rows' averaged quadratic less that of the summary rows. Its slope is then set so that,
  // with the levels integrated out, the whole summary has the gradient that the rows have.
  void take_rest(const Matrix& terms, RowSummary& summary) {
    const Vector& w = pass_.exact.weights;
    const auto rows = std::make_shared<const SummarisedRows>(problem_.rows, summary);
    const Quadratic part = sum_of_terms(problem_, rows->rows, terms, Derivatives::second);
    // The contrasts are orthogonal to each level's effects, and the pattern has no room for what rounding leaves.
    for (Index i = 0; i < problem_.rows.finest().size(); ++i)
      curvature_of(part).at(problem_.rows.shape().coded_size, i) = 0;
    rows->add(part, -1, rest_);
    BlockedPrecision& curvature = curvature_of(rest_);
    const BlockedPattern& pattern = *problem_.pattern;
    for (Index j = 0; effects_ == 1 && j < problem_.rows.finest().levels; ++j) {
      if (summary.level_starts[j] == summary.level_starts[j + 1]) continue;
      for (Index k = pattern.starts[j]; k < pattern.starts[j + 1]; ++k)
        curvature.at(pattern.rows[k], j) = 0;  // but for rounding
    }
    summary.gradient = rest_.gradient + curvature * w;
    if (problem_.carried) {
      summary.gradient += problem_.carried->gradient;
      curvature.merge(problem_.carried->negative_hessian);
    }
    summary.curvature = lower_triangle_of(curvature, w.size());

    const CarriedLikelihood carried{summary.gradient, std::move(curvature), rows};
    const GroupedRows none(problem_.rows, RowSummary());
    const IntegratedLevels alone =
        integrate_levels({none, problem_.pattern, problem_.likelihood, problem_.prior, &carried}, covariances_,
                         pass_.exact, Derivatives::first, 0, context_);
    if (std::isfinite(alone.value)) summary.gradient += pass_.gradient - alone.gradient;
  }

  double weight_of(const LevelLikelihood& level, Index n) const { return pass_.terms(level.place(n), RowTerm::weight); }
  bool has_classes() const { return problem_.rows.all().classes != nullptr; }

  const MultilevelProblem& problem_;
  const Covariances& covariances_;
  const Context& context_;
  Index effects_;
  double unit_;
  IntegratedLevels pass_;
  Quadratic rest_;
  Vector contrasts_;  // of each row
  Matrix pulls_;      // as terms whose scores are τc, so that their gradient is Σ τcφ
  std::vector<Eigen::Triplet<double, Index>> shifts_;
  std::vector<Merged> merged_;
};

}  // namespace

RowSummary summarise_rows(const MultilevelProblem& problem, const ConditionalFit& fit, const Context& context) {
  const BlockedPattern& pattern = *problem.pattern;
  const double entries =
      static_cast<double>(pattern.rows.size()) + std::pow(static_cast<double>(pattern.core_size()), 2) / 2 +
      4 * static_cast<double>(std::min(problem.row_count(), Index{most_summary_rows} * problem.rows.finest().levels));
  if (entries > most_summary_entries) return {};
  context.report("summarising small levels", 0);
  return Summariser(problem, fit, context).run();
}

}  // namespace bayeslogit
