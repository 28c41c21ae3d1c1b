#include "bayeslogit/analysis/misfit/score_tests.hpp"

#include "bayeslogit/analysis/studies/row_clusters.hpp"
#include "bayeslogit/data/design/groups/levels.hpp"
#include "bayeslogit/inference/multilevel/group_posterior.hpp"
#include "bayeslogit/inference/multilevel/levels/level_quadrature.hpp"
#include "bayeslogit/inference/rows/fold.hpp"
#include "bayeslogit/inference/rows/stratified_rows.hpp"
#include "bayeslogit/inference/studies/sandwich.hpp"
#include "bayeslogit/support/linalg/products.hpp"
#include "bayeslogit/support/math/student.hpp"
#include "bayeslogit/support/math/symmetric.hpp"

namespace bayeslogit::misfit {
namespace {

constexpr std::array step_shares{1.0, 0.5, 0.25};
constexpr double least_novelty = 1e-3;  // the share of a direction's information that the model's own features lack

// A pass costs the square of all its features, so it is cheapest per feature with about as many as the model's own.
Index features_per_pass(const Shape& shape) {
  return std::max<Index>({32, shape.dense_size + static_cast<Index>(shape.coded_features), shape.features() / 8});
}

// T, for which Tᵀ·symmetric·T = I, over the eigenvalues above `least`.
Matrix whitening_of(const Matrix& symmetric, double least) {
  if (symmetric.size() == 0 || !symmetric.allFinite()) return Matrix::Zero(symmetric.rows(), 0);
  const Eigensystem system = eigensystem_of(symmetric);
  const Index kept = (system.values.array() > least).count();
  return system.vectors.rightCols(kept) * system.values.tail(kept).cwiseSqrt().cwiseInverse().asDiagonal();
}

Matrix seen_along(const Matrix& directions, const Matrix& symmetric) {
  return directions.transpose().lazyProduct(Matrix(symmetric.lazyProduct(directions)));
}

// The log posterior of the model's weights and γ, about γ = 0. A weak prior on γ keeps its Hessian regular, and is
// taken out again.
class WiderModel {
 public:
  WiderModel(const Examination& examination, const Likelihood& likelihood, std::span<const Features> sets)
      : examination_(examination),
        likelihood_(likelihood),
        examined_(examination, {sets.begin(), sets.end()}),
        narrow_(examination.rows.layout().shape),
        first_(narrow_.features() * narrow_.predictors),
        count_(examined_.shape().size() - narrow_.size()),
        own_(narrow_.size(), examined_.shape().size()) {
    const Dataset& data = examination.data;
    if (data.response.is_matched()) matched_.emplace(examined_, data.strata, data.response.weights_count_sets);
    for (Index i = 0; i < own_.rows(); ++i) own_.insert(i, i < first_ ? i : i + count_) = 1;
    point_ = own_.transpose() * examination.fit.mean;
    Quadratic local = likelihood.at(rows(), point_, Derivatives::second, examination.context);
    const Matrix hessian = std::move(*local.negative_hessian).dense().selfadjointView<Eigen::Lower>();
    if (!hessian.allFinite() || !find_novelty(hessian)) return;
    steadying_ = (information_.diagonal().array() > 0).select(information_.diagonal() / 100, 1);
    set_prior();
    local.negative_hessian = dense_precision(hessian);
    profile(examination.model.posterior.groups ? with_levels_integrated() : with_prior(std::move(local)));
  }

  std::vector<ScoreTest> test(std::span<const Features> sets) const {
    std::vector<ScoreTest> tests(sets.size());
    if (follow_.size() == 0) return tests;
    const Matrix spread = design_based_variance();
    std::vector<std::size_t> suspects;
    Matrix steps = Matrix::Zero(count_, 1 + std::ssize(step_shares) * std::ssize(sets));
    Index tried = 1;
    for (Index t = 0, start = 0; t < std::ssize(sets); start += sets[t++].width * narrow_.predictors) {
      const Index size = sets[t].width * narrow_.predictors;
      const Matrix directions = directions_in(start, size);
      const Vector z = directions.transpose().lazyProduct(score_.segment(start, size));
      tests[t] = {z.size(), z.squaredNorm()};
      if (z.size() == 0) continue;
      const auto degrees = static_cast<double>(z.size());
      if (spread.size() > 0) {
        const Matrix effects = seen_along(directions, spread.block(start, start, size, size));
        tests[t].inflation = effects.trace() / degrees;
        if (effects.trace() > 0) tests[t].evenness = effects.trace() * tests[t].inflation / effects.squaredNorm();
      }
      if (student_tail(z.squaredNorm(), degrees, HUGE_VAL) > 0.05) continue;
      suspects.push_back(t);
      for (const double share : step_shares) steps.block(start, tried++, size, 1) = share * directions.lazyProduct(z);
    }
    if (suspects.empty()) return tests;
    const Vector values = values_at(steps.leftCols(tried));
    for (Index s = 0; s < std::ssize(suspects); ++s) {
      double gain = 0;
      for (const double value : values.segment(1 + s * std::ssize(step_shares), std::ssize(step_shares)))
        gain = std::max(gain, value - values[0]);
      tests[suspects[s]].statistic = std::min(tests[suspects[s]].statistic, 2 * gain);
    }
    return tests;
  }

 private:
  const RowSource& rows() const { return matched_ ? static_cast<const RowSource&>(*matched_) : examined_; }

  // What the model's own features can stand in for is set aside, or only the prior would be tested there.
  bool find_novelty(const Matrix& hessian) {
    const Matrix of_own = own_ * hessian;
    Matrix among_own = of_own * own_.transpose();
    among_own.diagonal() = (among_own.diagonal().array() > 0).select((1 + 1e-8) * among_own.diagonal(), 1);
    const SharedCovariance covariance = dense_covariance(Cholesky::of(std::move(among_own), examination_.context));
    if (!covariance) return false;
    const Matrix shared = covariance->whiten_each_gradient(of_own.middleCols(first_, count_), examination_.context);
    information_ = hessian.block(first_, first_, count_, count_);
    novelty_ = information_ - product(shared.transpose(), shared);
    return true;
  }

  void set_prior() {
    const Prior own = make_prior(examination_.model.prior, examination_.rows.encoding(), examination_.rows.layout());
    LinearMap coordinates = own.is_proper() ? LinearMap(own.coordinates() * own_) : LinearMap(0, own_.cols());
    std::vector<SharedPriorTerm> terms = own.terms();
    const Index start = coordinates.rows();
    coordinates.conservativeResize(start + count_, own_.cols());
    for (Index j = 0; j < count_; ++j) {
      coordinates.insert(start + j, first_ + j) = 1;
      terms.push_back(normal_term({.start = start + j, .sd = 1 / std::sqrt(steadying_[j])}));
    }
    coordinates.makeCompressed();
    prior_ = Prior(coordinates, std::move(terms));
  }

  FactoredQuadratic with_prior(Quadratic local) const {
    prior_.add_to(local, point_);
    return {local.value, local.gradient, std::move(*local.negative_hessian).factor(examination_.context)};
  }

  // The sds stay at their estimates.
  FactoredQuadratic with_levels_integrated() {
    const Model& model = examination_.model;
    const GroupPosterior& groups = *model.posterior.groups;
    grouped_.emplace(examined_, group_terms_of(examination_.data, model.encoding, model.prior)->columns, groups.ranges);
    multilevel_.emplace(MultilevelProblem{*grouped_, pattern_for(*grouped_, grouped_->places()), likelihood_, prior_});
    LevelGuess guess{
        Vector(groups.group_size() + point_.size()),
        level_precisions(*groups.covariance, grouped_->finest(), groups.covariances[groups.finest_term()])};
    guess.weights << groups.mean.head(groups.group_size()), point_;
    IntegratedLevels here = integrate_levels(*multilevel_, groups.covariances, std::move(guess), Derivatives::second, 0,
                                             examination_.context);
    point_ = std::move(here.exact.weights);
    level_precisions_ = std::move(here.exact.precisions);
    return {here.value, here.gradient, here.covariance};
  }

  // From the joint quadratic to U and V, and to how all the weights follow γ.
  void profile(const FactoredQuadratic& joint) {
    if (!joint.covariance) return;
    const Index first = point_.size() - own_.cols() + first_;
    Matrix columns(point_.size(), count_);
    for (Index j = 0; j < count_; ++j) columns.col(j) = joint.covariance->solve(Vector::Unit(point_.size(), first + j));
    const SharedCovariance inverse = dense_covariance(Cholesky::of(columns.middleRows(first, count_)));
    if (!inverse) return;
    variance_ = inverse->matrix(examination_.context);
    follow_ = product(columns, variance_);
    const Vector step = joint.covariance->solve(joint.gradient);
    score_ = variance_ * step.segment(first, count_);
    point_ += step - follow_ * step.segment(first, count_);
    variance_.diagonal() -= steadying_;
  }

  // The new directions among some of γ, scaled so that V is I along them.
  Matrix directions_in(Index start, Index size) const {
    const auto of = [&](const Matrix& all) { return Matrix(all.block(start, start, size, size)); };
    Matrix directions = whitening_of(of(information_), 1e-10 * of(information_).trace());
    directions = directions.lazyProduct(whitening_of(seen_along(directions, of(novelty_)), least_novelty)).eval();
    return directions.lazyProduct(whitening_of(seen_along(directions, of(variance_)), 1e-6));
  }

  // Of U. Empty unless the rows are a survey.
  Matrix design_based_variance() const {
    const Dataset& data = examination_.data;
    if (!data.survey) return {};
    const Matrix scores = score_covariance(rows(), likelihood_, own_.transpose() * examination_.fit.mean,
                                           data.survey->design, clusters_of(data), examination_.context);
    return product(follow_.transpose(), product(scores, follow_));
  }

  // The log posterior at each column of γ, with the other weights following.
  Vector values_at(const Matrix& steps) const {
    const Matrix points = product(follow_, steps).colwise() + point_;
    LogDensities sums{steps.cwiseAbs2().transpose().lazyProduct(steadying_) / 2};
    for (Index j = 0; multilevel_ && j < points.cols(); ++j) {
      sums.values[j] +=
          integrate_levels(*multilevel_, examination_.model.posterior.groups->covariances,
                           {points.col(j), level_precisions_}, Derivatives::first, 0, examination_.context)
              .value;
    }
    if (multilevel_) return sums.values;
    prior_.add_to_each(sums, points);
    const auto add = [&](LogDensities& part, const RowBlock& block, std::size_t) {
      likelihood_.add_each(block, points, part);
    };
    const double cycles = gradient_cost(rows().shape()) * static_cast<double>(points.cols());
    return sums.values +
           fold(rows(), examination_.context, cycles, LogDensities{Vector::Zero(points.cols())}, add).values;
  }

  const Examination& examination_;
  const Likelihood& likelihood_;
  ExaminedRows examined_;
  std::optional<StratifiedRows> matched_;
  std::optional<GroupedRows> grouped_;
  std::optional<MultilevelProblem> multilevel_;
  Matrix level_precisions_;
  Shape narrow_;
  Index first_;    // of γ, among the fixed effects
  Index count_;    // of γ
  LinearMap own_;  // picks the model's own weights
  Prior prior_;
  Vector steadying_;  // the precision of the prior on γ
  Vector point_;      // the best weights for γ = 0, after any group effects
  Matrix follow_;
  Matrix information_;  // on γ, were the other weights known
  Matrix novelty_;      // were they unknown, and without any prior
  Vector score_;        // U
  Matrix variance_;     // V
};

}  // namespace

std::vector<ScoreTest> score_tests(const Examination& examination, const Likelihood& likelihood,
                                   std::span<const Features> sets) {
  const Index most = features_per_pass(examination.rows.layout().shape);
  std::vector<ScoreTest> tests;
  while (tests.size() < sets.size()) {
    examination.context.report("testing the model", static_cast<double>(tests.size()),
                               static_cast<double>(sets.size()));
    std::size_t end = tests.size();
    for (Index width = 0; end < sets.size() && width < most;) width += sets[end++].width;
    const std::span<const Features> together = sets.first(end).subspan(tests.size());
    std::ranges::copy(WiderModel(examination, likelihood, together).test(together), std::back_inserter(tests));
  }
  return tests;
}

double score_test_cycles(const Shape& shape, Index features) {
  const Index each = std::min(features, features_per_pass(shape));
  Shape wider = shape;
  wider.dense_size += each;
  return std::ceil(static_cast<double>(features) / static_cast<double>(std::max<Index>(each, 1))) * hessian_cost(wider);
}

}  // namespace bayeslogit::misfit
