#include "bayeslogit/inference/multilevel/sampling/draw_sums.hpp"

#include "bayeslogit/inference/multilevel/levels/level_likelihood.hpp"
#include "bayeslogit/inference/multilevel/levels/level_quadrature.hpp"
#include "bayeslogit/inference/multilevel/levels/skewed_shift.hpp"

namespace bayeslogit {

DrawSums::DrawSums(const MultilevelProblem& problem, const GroupPosterior& start)
    : problem_(problem),
      distances_(start.mean.tail(problem.rows.shape().thresholds)),
      typical_spreads_(start.spreads.rowwise().mean()),
      powers_(Eigen::ArrayX3d::Zero(start.mean.size() + problem.row_count(), 3)),
      spread_squares_(Matrix::Zero(start.spreads.rows() + 1, start.spreads.rows() + 1)),
      by_spreads_(Matrix::Zero(start.mean.size(), spread_squares_.cols())),
      terms_(Matrix::Zero(problem.row_count(), problem.likelihood.row_term_model()->term_count())),
      score_products_(Vector::Zero(problem.row_count())) {}

void DrawSums::add(const Vector& weights, const Vector& spreads) {
  ++count_;
  Vector r(spreads.size() + 1);
  r << 1, spreads - typical_spreads_;
  spread_squares_ += r.lazyProduct(r.transpose());
  by_spreads_ += weights.lazyProduct(r.transpose());

  Eigen::ArrayXd values(powers_.rows());
  values.head(weights.size()) = weights;
  Matrix terms(block_rows, terms_.cols());
  for (Index first = 0; const RowBlock& block : problem_.rows.blocks()) {
    const auto rows = static_cast<Index>(block.rows);
    RowValues a;
    linear_predictors(block, weights.data(), a);
    problem_.likelihood.row_term_model()->row_terms(block, a.data(), distances_, terms);
    values.segment(weights.size() + first, rows) = Vector::Map(a.data(), rows);
    terms_.middleRows(first, rows) += terms.topRows(rows);
    score_products_.segment(first, rows) +=
        terms.col(RowTerm::score).head(rows).cwiseProduct(Vector::Map(a.data(), rows));
    first += rows;
  }
  powers_.col(0) += values;
  powers_.col(1) += values.square();
  powers_.col(2) += values.cube();
}

void DrawSums::add(const DrawSums& other) {
  count_ += other.count_;
  powers_ += other.powers_;
  spread_squares_ += other.spread_squares_;
  by_spreads_ += other.by_spreads_;
  terms_ += other.terms_;
  score_products_ += other.score_products_;
}

Vector DrawSums::variances() const { return (powers_.col(1) / count_ - (powers_.col(0) / count_).square()).max(1e-12); }

Vector DrawSums::third_cumulants() const {
  const Eigen::ArrayXd means = powers_.col(0) / count_;
  return powers_.col(2) / count_ - means * (3 * variances().array() + means.square());
}

void DrawSums::set_gaussian(GroupPosterior& posterior, const Context& context) const {
  posterior.mean = by_spreads_.col(0) / count_;
  if (const Index size = posterior.sensitivity.cols(); size > 0) {
    const Vector sums = spread_squares_.col(0).tail(size);
    posterior.sensitivity =
        regression_slopes(by_spreads_.rightCols(size) - posterior.mean.lazyProduct(sums.transpose()),
                          spread_squares_.bottomRightCorner(size, size) - sums.lazyProduct(sums.transpose()) / count_);
  }

  Matrix terms = terms_ / count_;
  const Vector row_variances = variances().tail(terms.rows());
  for (Index n = 0; n < terms.rows(); ++n) {
    const double mean = powers_(posterior.mean.size() + n, 0) / count_;
    const double tau = (terms(n, RowTerm::score) * mean - score_products_[n] / count_) / row_variances[n];
    const double factor = terms(n, RowTerm::weight) > 0 ? std::clamp(tau / terms(n, RowTerm::weight), 0.25, 2.0) : 1;
    for (Index c = RowTerm::weight; c < terms.cols(); c += 2) terms(n, c) *= factor;
  }
  Covariances covariances = mean_covariances(posterior.spreads, posterior.covariances);
  const Prior normal = problem_.prior.as_normal();
  const MultilevelProblem concave{problem_.rows, problem_.pattern, problem_.likelihood, normal};
  Quadratic sum = sum_of_row_terms(concave, terms, Derivatives::second);
  ConditionalPosterior(concave, covariances).add_priors(posterior.mean, sum);
  if (auto factor = std::move(static_cast<BlockedPrecision&>(*sum.negative_hessian)).blocked_factor(context)) {
    posterior.covariance = std::move(factor);
    posterior.covariances = std::move(covariances);
  }
}

// Each level starts with its own cumulant. That leaves out what its rows' other levels add through their correlations
// with it. So in a few sweeps, a level's skewness gains the mean of what its rows still lack of theirs.
void DrawSums::set_third_cumulants(GroupPosterior& posterior) const {
  const GroupedRows& rows = problem_.rows;
  const Index size = posterior.group_size();
  const Index effects = rows.finest().effects;
  const Vector all_variances = variances();
  const Vector all_cumulants = third_cumulants();
  const Vector row_cubes = all_variances.tail(problem_.row_count()).array().pow(1.5);
  Vector wanted = all_cumulants.tail(problem_.row_count());
  Vector cumulants = all_cumulants.head(size);
  Vector cubes = all_variances.head(size).array().pow(1.5);

  Vector z(effects);
  for (Index k = 0; k < posterior.tables.count(); ++k) {
    const Index level = posterior.tables.levels[k];
    cumulants.segment(level * effects, effects).setZero();
    cubes.segment(level * effects, effects).setZero();
    for (Index n = rows.level_starts()[level]; n < rows.level_starts()[level + 1] && size > rows.finest().size(); ++n) {
      for (Index e = 0; e < effects; ++e) z[e] = rows.all().coded[e].value[n];
      wanted[n] -= SkewedShift(posterior.table(k), z).third_cumulant();
    }
  }

  const auto for_each_effect = [&](Index n, const auto& visit) {
    rows.for_each_feature(n, [&](Index i, double value) {
      if (i < size) visit(i, value);
    });
  };
  for (int sweep = 0; sweep < 4; ++sweep) {
    Eigen::ArrayXd gains = Eigen::ArrayXd::Zero(size);
    Eigen::ArrayXd counts = Eigen::ArrayXd::Constant(size, 0.01);
    for (Index n = 0; n < wanted.size(); ++n) {
      double lacking = wanted[n];
      double room = 0;
      for_each_effect(n, [&](Index i, double value) {
        lacking -= value * value * value * cumulants[i];
        room += std::abs(value * value * value) * cubes[i];
      });
      for_each_effect(n, [&](Index i, double value) {
        gains[i] += value * lacking / std::max(room, row_cubes[n]);
        counts[i] += std::abs(value);
      });
    }
    cumulants.array() += cubes.array() * gains / counts;
  }
  posterior.set_third_cumulants(cumulants, all_variances.head(size));
}

}  // namespace bayeslogit
