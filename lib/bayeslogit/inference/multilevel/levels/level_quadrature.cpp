#include "bayeslogit/inference/multilevel/levels/level_quadrature.hpp"

#include <Eigen/Cholesky>
#include <array>

#include "bayeslogit/inference/multilevel/levels/level_likelihood.hpp"
#include "bayeslogit/support/math/normal_rules.hpp"
#include "bayeslogit/support/parallel/loops.hpp"

namespace bayeslogit {
namespace {

// What one pass reads and writes. Threads write to the places of their own levels.
struct LevelPass {
  const MultilevelProblem& problem;
  Matrix prior_precision;  // Σ⁻¹
  int refinement;
  bool with_curvature;
  Vector start;
  Vector predictors;
  Vector prior_gradient;

  IntegratedLevels out;
  // In a column for each level: what its block of A gains, and the slope of its conditional mean in A's coupling.
  Matrix block_gains;
  Matrix couplings;
};

// `size` is the number of effects, or Eigen::Dynamic.
template <int size>
class LevelIntegrator {
  using Effects = Eigen::Matrix<double, size, 1>;
  using Square = Eigen::Matrix<double, size, size>;

 public:
  explicit LevelIntegrator(LevelPass& pass)
      : pass_(pass),
        effects_(pass.prior_precision.rows()),
        prior_(pass.prior_precision),
        identity_(Square::Identity(effects_, effects_)),
        unit_(pass.problem.likelihood.row_term_model()->predictor_unit()),
        likelihood_(pass.problem, pass.start, pass.predictors) {}

  // Returns the logarithm of the level's integral, relative to the priors' density at its starting effects.
  double integrate(Index level) {
    likelihood_.choose(level);
    const Index first = level * effects_;
    carried_ = 0 * identity_;
    for (Index j = 0; pass_.problem.carried && j < effects_; ++j) {
      for (Index i = j; i < effects_; ++i)
        carried_(i, j) = carried_(j, i) = pass_.problem.carried->negative_hessian.at(first + i, first + j);
    }
    pull_ = pass_.prior_gradient.segment(first, effects_);
    auto precision = Square::Map(pass_.out.exact.precisions.col(level).data(), effects_, effects_);
    centre_ = Effects::Zero(effects_);
    root_ = root_of(inverse_of(prior_ + precision));

    constexpr int most_moves = 200;
    for (int move = 0; move < most_moves && evaluate() && !is_centred(); ++move) recentre();
    if (!std::isfinite(log_mass_)) return -HUGE_VAL;
    const Effects mean = centre_ + root_ * standard_mean_;
    variance_ = root_ * standard_variance_ * root_.transpose();
    precision = inverse_of(variance_) - prior_;
    pass_.out.exact.weights.segment(first, effects_) += mean;
    average_terms(mean);
    if (pass_.with_curvature) match_curvature(level, precision);
    return log_mass_;
  }

 private:
  static Square inverse_of(const Square& a) {
    if constexpr (size == 1) return a.cwiseInverse();
    return a.llt().solve(Square::Identity(a.rows(), a.rows()));
  }
  static Square root_of(const Square& a) {
    if constexpr (size == 1) return a.cwiseSqrt();
    return a.llt().matrixL();
  }

  double& term(Index row, Index column) { return pass_.out.terms(likelihood_.place(row), column); }

  Effects features(Index row) const {
    return Effects::NullaryExpr(effects_, [&](Index e) { return likelihood_.feature(row, e); });
  }

  // The likelihood bends over about one unit of the linear predictor, so the points must be closer than that.
  const NormalRule& rule() {
    double squares = 0;
    for (Index n = 0; n < likelihood_.rows(); ++n) squares += (root_.transpose() * features(n)).squaredNorm();
    const double width = std::sqrt(squares / static_cast<double>(std::max<Index>(likelihood_.rows(), 1))) / unit_;
    const double points = effects_ == 1 ? 3.5 + width * (4 + 9 * width) : 2.7 + width * (0.8 + 2 * width);
    const int grade =
        std::min(normal_rule_grade(effects_, points, 4096) + 2 * pass_.refinement, normal_rule_grades - 1);
    if (!rules_.at(grade)) rules_.at(grade) = &normal_rule(effects_, grade);
    return *rules_.at(grade);
  }

  // Finds the points' shares, and their moments in the rule's coordinates. False if the integrand vanishes.
  bool evaluate() {
    const NormalRule& own = rule();
    const Index count = own.points.rows();
    if (all_moves_.rows() < count) {
      all_moves_.resize(count, effects_);
      shares_.resize(count);
    }
    auto moves = all_moves_.topRows(count);
    const Square curvature = prior_ + carried_;
    for (Index e = 0; e < effects_; ++e) {
      moves.col(e) = centre_[e] + root_(e, 0) * own.points.col(0).array();
      for (Index f = 1; f <= e; ++f) moves.col(e) += root_(e, f) * own.points.col(f);
    }
    auto shares = shares_.head(count).array();
    shares = own.log_volumes;
    for (Index e = 0; e < effects_; ++e) {
      const auto move = moves.col(e).array();
      shares += move * (pull_[e] - curvature(e, e) / 2 * move);
      for (Index f = 0; f < e; ++f) shares -= curvature(e, f) * move * moves.col(f).array();
    }
    likelihood_.add_at(moves, shares_.data());
    const double peak = shares_.head(count).maxCoeff(&best_);
    for (double& share : shares) share = std::exp(share - peak);
    const double total = shares.sum();
    shares /= total;
    points_ = count;
    log_mass_ = peak + std::log(total * root_.diagonal().prod());

    standard_mean_.resize(effects_);
    standard_variance_.resize(effects_, effects_);
    for (Index i = 0; i < effects_; ++i) {
      standard_mean_[i] = mean_of(own.points.col(i).data());
      for (Index j = 0; j <= i; ++j) {
        standard_variance_(i, j) = standard_variance_(j, i) =
            mean_of(own.points.col(i).data(), own.points.col(j).data()) - standard_mean_[i] * standard_mean_[j];
      }
    }
    return std::isfinite(log_mass_);
  }

  double mean_of(const double* x) const { return shares_.head(points_).dot(Vector::Map(x, points_)); }
  double mean_of(const double* x, const double* y) const {
    return shares_.head(points_).dot(Vector::Map(x, points_).cwiseProduct(Vector::Map(y, points_)));
  }

  bool is_centred() const {
    return standard_mean_.squaredNorm() < 0.25 && (standard_variance_ - identity_).cwiseAbs().maxCoeff() < 0.2;
  }

  // By the moments if the points have seen the peak, and else by Newton's step from the best of them.
  void recentre() {
    if (standard_mean_.squaredNorm() < 2 && standard_variance_.diagonal().minCoeff() > 0.05) {
      centre_ += root_ * standard_mean_;
      root_ = root_of(root_ * (0.99 * standard_variance_ + 0.01 * identity_) * root_.transpose());
      return;
    }
    centre_ = all_moves_.row(best_);
    Square curvature = prior_ + carried_;
    Effects gradient = pull_ - curvature * centre_;
    for (Index n = 0; n < likelihood_.rows(); ++n) {
      const Effects z = features(n);
      gradient += likelihood_.terms(n, RowTerm::score)[best_] * z;
      curvature += likelihood_.terms(n, RowTerm::weight)[best_] * z * z.transpose();
    }
    const Square variance = inverse_of(curvature);
    const Effects step = variance * gradient;
    centre_ += step / std::max(1.0, step.norm() / (2 * unit_));
    root_ = root_of(variance);
  }

  // The mean of the integrand's gradient in u is 0. What the rule leaves of it is removed from the scores, or a level
  // with very many trials would magnify the rule's error.
  void average_terms(const Effects& mean) {
    Effects gradient = pull_ - (prior_ + carried_) * mean;
    information_ = 0 * identity_;
    for (Index n = 0; n < likelihood_.rows(); ++n) {
      for (Index c = RowTerm::score; c < term_count_; ++c) term(n, c) = mean_of(likelihood_.terms(n, c));
      const Effects z = features(n);
      gradient += term(n, RowTerm::score) * z;
      information_ += term(n, RowTerm::weight) * z * z.transpose();
    }
    const Effects step = inverse_of(prior_ + carried_ + information_) * gradient;
    for (Index n = 0; n < likelihood_.rows(); ++n) {
      const double move = features(n).dot(step);
      for (Index c = RowTerm::score; c + 1 < term_count_; c += 2) term(n, c) -= move * term(n, c + 1);
    }
  }

  struct Elimination {
    Square k;
    Square coupling;
  };

  // Given the precision P of the rows. A Gaussian level would have the variance (Σ⁻¹ + P)⁻¹, and K would be the same.
  // Directions of which the rows say next to nothing stay Gaussian.
  Elimination elimination(const Square& rows) const {
    const Square gaussian = inverse_of(prior_ + rows);
    const Square through = prior_ * inverse_of(rows + 0.01 * prior_);
    const Square excess = (variance_ - gaussian) * through;
    Elimination found{gaussian + through.transpose() * excess, gaussian - excess};
    const Square margin = found.k - gaussian / 4;
    const bool is_sound = size == 1 ? margin(0, 0) > 0 : margin.llt().info() == Eigen::Success;
    return is_sound ? found : Elimination{gaussian, gaussian};
  }

  void match_curvature(Index level, const Square& precision) {
    const Square covariance = inverse_of(prior_);
    const double seen = covariance.cwiseProduct(information_).sum();
    const double kept = seen > 0 ? std::clamp(covariance.cwiseProduct(precision - carried_).sum() / seen, 0.0, 1.0) : 0;
    const Square first_k = elimination(carried_ + information_).k;
    Square matched = carried_;
    for (Index n = 0; n < likelihood_.rows(); ++n) {
      const Effects z = features(n);
      const double weight = term(n, RowTerm::weight);
      pass_.out.row_weights[likelihood_.place(n)] = kept * weight;
      const double* const scores = likelihood_.terms(n, RowTerm::score);
      const double scatter = mean_of(scores, scores) - std::pow(mean_of(scores), 2);
      const double factor = weight > 0 ? std::clamp(1 - scatter / weight + weight * z.dot(first_k * z), 0.5, 1.1) : 1;
      for (Index c = RowTerm::weight; c < term_count_; c += 2) term(n, c) *= factor;
      matched += factor * weight * z * z.transpose();
    }
    const Elimination found = elimination(matched);
    Square::Map(pass_.block_gains.col(level).data(), effects_, effects_) = inverse_of(found.k) - prior_ - matched;
    Square::Map(pass_.couplings.col(level).data(), effects_, effects_) = found.coupling;
  }

  LevelPass& pass_;
  Index effects_;
  Index term_count_ = pass_.out.terms.cols();
  Square prior_;
  Square identity_;
  double unit_;
  LevelLikelihood likelihood_;
  std::array<const NormalRule*, normal_rule_grades> rules_{};

  // Of the level in hand. The priors' log density gains pullᵀΔ − ½ Δᵀ(prior + carried)Δ when its effects move by Δ, and
  // the rule's point x stands for Δ = centre + root·x.
  Square carried_;
  Effects pull_;
  Effects centre_;
  Square root_;
  Matrix all_moves_;
  Vector shares_;
  Index points_ = 0;
  Index best_ = 0;
  double log_mass_ = 0;
  Effects standard_mean_;
  Square standard_variance_;
  Square variance_;
  Square information_;  // Σ E[−l″]zzᵀ
};

template <int size>
double integrate_run(LevelPass& pass, Index first, Index end) {
  LevelIntegrator<size> integrator(pass);
  double sum = 0;
  for (Index level = first; level < end; ++level) sum += integrator.integrate(level);
  return sum;
}

// With the level's block L and the rows M below it, A couples the level to the rest by LMᵀ. The new block L′ is the
// factor of the exact conditional precision, and M′ᵀ = L′ᵀ·coupling·LMᵀ.
template <int size>
double set_level_columns(const LevelPass& pass, const BlockedPattern& pattern, Vector& values) {
  using Square = Eigen::Matrix<double, size, size>;
  const Index effects = pass.prior_precision.rows();
  double log_peaks = 0;
  Square old = Square::Zero(effects, effects);
  Eigen::Matrix<double, size, 1> below(effects);
  for (Index level = 0; level < pass.couplings.cols(); ++level) {
    const Index* const starts = &pattern.starts[level * effects];
    const Square precision =
        pass.prior_precision + Square::Map(pass.out.exact.precisions.col(level).data(), effects, effects);
    const Square block = precision.llt().matrixL();
    for (Index j = 0; j < effects; ++j) {
      for (Index i = j; i < effects; ++i) old(i, j) = std::exchange(values[starts[j] + i - j], block(i, j));
    }
    const Square map = block.transpose() * Square::Map(pass.couplings.col(level).data(), effects, effects) * old;
    for (Index k = starts[1] - starts[0] - effects; k > 0; --k) {
      for (Index j = 0; j < effects; ++j) below[j] = values[starts[j + 1] - k];
      for (Index j = 0; j < effects; ++j) values[starts[j + 1] - k] = map.row(j).dot(below);
    }
    log_peaks += std::log(block.diagonal().prod()) - static_cast<double>(effects) * log_two_pi / 2;
  }
  return log_peaks;
}

void factor_with_levels(LevelPass& pass, BlockedPrecision& precision, const Context& context) {
  const Index effects = pass.prior_precision.rows();
  for (Index level = 0; level < pass.block_gains.cols(); ++level) {
    precision.add_diagonal_blocks(level * effects, 1,
                                  Matrix::Map(pass.block_gains.col(level).data(), effects, effects));
  }
  pass.out.covariance = std::move(precision).blocked_factor(context, [&](Vector& values) {
    const BlockedPattern& pattern = *pass.problem.pattern;
    pass.out.log_level_peaks = effects == 1 ? set_level_columns<1>(pass, pattern, values)
                                            : set_level_columns<Eigen::Dynamic>(pass, pattern, values);
  });
}

}  // namespace

Matrix level_precisions(const BlockedCovariance& joint, const LevelRange& finest, const Matrix& covariance) {
  const Index effects = finest.effects;
  const Matrix prior = precision_of(covariance);
  Matrix precisions = (-prior).reshaped().replicate(1, finest.levels);
  for (Index column = 0; column < finest.size(); ++column) {
    const Index k = column % effects;
    const double* const entries = &joint.values()[joint.pattern().starts[column]];
    for (Index j = k; j < effects; ++j) {
      for (Index i = k; i < effects; ++i)
        precisions(j * effects + i, column / effects) += entries[i - k] * entries[j - k];
    }
  }
  return precisions;
}

Quadratic sum_of_terms(const MultilevelProblem& problem, const GroupedRows& rows, const Eigen::Ref<const Matrix>& terms,
                       Derivatives derivatives) {
  RowSum sum = problem.empty_sum(derivatives);
  for (std::size_t b = 0; b < rows.block_count(); ++b) {
    const RowBlock& block = rows.blocks()[b];
    problem.likelihood.row_term_model()->add_terms(
        block, terms.middleRows(static_cast<Index>(b * block_rows), static_cast<Index>(block.rows)),
        rows.shape().thresholds, sum);
  }
  return std::move(sum).result();
}

Quadratic sum_of_row_terms(const MultilevelProblem& problem, const Matrix& terms, Derivatives derivatives) {
  Quadratic sum = sum_of_terms(problem, problem.rows, terms, derivatives);
  if (const SummarisedRows* summary = problem.summary())
    summary->add(sum_of_terms(problem, summary->rows, terms.bottomRows(summary->rows.row_count()), derivatives), 1,
                 sum);
  return sum;
}

IntegratedLevels integrate_levels(const MultilevelProblem& problem, const Covariances& covariances, LevelGuess guess,
                                  Derivatives derivatives, int refinement, const Context& context) {
  const GroupedRows& rows = problem.rows;
  const RowTermModel& model = *problem.likelihood.row_term_model();
  const ConditionalPosterior posterior(problem, covariances);
  Quadratic priors{0, Vector::Zero(guess.weights.size())};
  posterior.add_priors(guess.weights, priors);
  if (!std::isfinite(priors.value)) return {-HUGE_VAL};

  LevelPass pass{problem,
                 precision_of(covariances[rows.order().front()]),
                 refinement,
                 derivatives != Derivatives::first,
                 guess.weights,
                 predictors_of(problem, guess.weights, context),
                 std::move(priors.gradient),
                 {priors.value, {}, std::move(guess)}};
  IntegratedLevels& out = pass.out;
  out.terms.setZero(pass.predictors.size(), model.term_count());
  if (pass.with_curvature) {
    pass.block_gains = pass.couplings = out.exact.precisions;
    out.row_weights.resize(out.terms.rows());
  }
  const std::vector<Index> runs = level_runs(rows);
  std::vector<double> values(runs.size() - 1);
  const auto run = rows.finest().effects == 1 ? integrate_run<1> : integrate_run<Eigen::Dynamic>;
  for_each_index(context.workers(), values.size(),
                 [&](std::size_t i, int) { values[i] = run(pass, runs[i], runs[i + 1]); });
  out.value = std::accumulate(values.begin(), values.end(), out.value);
  if (!std::isfinite(out.value)) return {-HUGE_VAL};

  Quadratic sum = sum_of_row_terms(problem, out.terms, derivatives);
  posterior.add_priors(out.exact.weights, sum);
  out.gradient = std::move(sum.gradient);
  out.gradient.head(rows.finest().size()).setZero();
  if (pass.with_curvature) factor_with_levels(pass, static_cast<BlockedPrecision&>(*sum.negative_hessian), context);
  return std::move(out);
}

}  // namespace bayeslogit
