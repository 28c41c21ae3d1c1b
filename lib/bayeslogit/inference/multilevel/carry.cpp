#include "bayeslogit/inference/multilevel/carry.hpp"

#include <algorithm>
#include "bayeslogit/inference/laplace/laplace.hpp"
#include "bayeslogit/inference/likelihood/row_terms.hpp"
#include "bayeslogit/inference/multilevel/integration/cube_roots.hpp"
#include "bayeslogit/inference/multilevel/levels/level_quadrature.hpp"
#include "bayeslogit/inference/multilevel/surrogate.hpp"

namespace bayeslogit {

namespace {

class CarriedPosterior : public LogDensity {
 public:
  CarriedPosterior(const MultilevelProblem& problem, const Covariances& covariances)
      : problem_(problem), whole_(problem, covariances) {}

  Quadratic at(const Vector& w, Derivatives derivatives) const override {
    Quadratic sum = problem_.empty_sum(derivatives).result();
    whole_.add_priors(w, sum);
    return sum;
  }

 private:
  const MultilevelProblem& problem_;
  ConditionalPosterior whole_;
};

std::vector<std::int32_t> new_places(const EarlierBatches& earlier, const GroupedRows& rows) {
  std::vector<std::int32_t> places(earlier.posterior.mean.size());
  for (std::size_t t = 0; t < rows.ranges().size(); ++t) {
    const LevelRange& old = earlier.posterior.ranges[t];
    std::iota(places.begin() + old.start, places.begin() + old.end(), rows.ranges()[t].start);
  }
  const Index first_old = earlier.posterior.group_size();
  const Index first_new = rows.shape().size() - rows.fixed_size();
  for (Index i = 0; i < earlier.fixed_places.rows(); ++i) {
    for (LinearMap::InnerIterator entry(earlier.fixed_places, i); entry; ++entry)
      places[first_old + entry.col()] = static_cast<std::int32_t>(first_new + i);
  }
  return places;
}

// The prior makes the coordinates independent, so each is integrated along its own line.
Gaussian prior_of_cube_roots(const Hyperprior& hyperprior, const Context& context) {
  constexpr Index points = 400;
  Vector means(hyperprior.size());
  Vector variances(hyperprior.size());
  for (Index c = 0; c < hyperprior.size(); ++c) {
    Matrix line = hyperprior.start().replicate(1, points);
    line.row(c).array() += Eigen::ArrayXd::LinSpaced(points, -10, 10);
    Vector shares(points);
    for (Index k = 0; k < points; ++k) shares[k] = std::exp(hyperprior.log_density(line.col(k)));
    shares /= shares.sum();
    const Vector roots = cube_roots_of(hyperprior, line).row(c);
    means[c] = shares.dot(roots);
    variances[c] = shares.dot((roots.array() - means[c]).square().matrix());
  }
  return gaussian_with(means, variances.asDiagonal(), context);
}

Gaussian carried_cube_roots(const Hyperprior& hyperprior, const EarlierBatches& earlier, const Context& context) {
  const GroupPosterior& old = earlier.posterior;
  Matrix thetas(hyperprior.size(), old.spreads.cols());
  for (Index s = 0; s < thetas.cols(); ++s)
    thetas.col(s) = hyperprior.theta_of(covariances_of(old.spreads.col(s), old.covariances));
  const Matrix roots = cube_roots_of(hyperprior, std::move(thetas));
  const Gaussian posterior = gaussian_with(roots.rowwise().mean(), covariance_of_columns(roots), context);
  const Gaussian prior = prior_of_cube_roots(hyperprior, context);
  const Matrix kept = earlier.kept * posterior.covariance->dense().matrix();
  const Matrix restored = (1 - earlier.kept) * prior.covariance->dense().matrix();
  const SharedCovariance covariance = dense_covariance(Cholesky::of(kept + restored));
  return {covariance->solve(kept.lazyProduct(posterior.mean) + restored.lazyProduct(prior.mean)), covariance};
}

// As a summary without rows.
RowSummary gaussian_factor_of(const EarlierBatches& earlier) {
  const GroupPosterior& old = earlier.posterior;
  const Index size = old.fixed_size();
  BlockedPrecision precision = old.covariance->precision();
  Quadratic prior{0, Vector::Zero(size), dense_precision(Matrix::Zero(size, size))};
  earlier.prior.add_to(prior, old.mean.tail(size));
  const Matrix prior_precision = std::move(*prior.negative_hessian).dense().selfadjointView<Eigen::Lower>();
  RowSummary factor{.gradient = precision * old.mean};
  factor.gradient.tail(size) -= prior.gradient + prior_precision.lazyProduct(old.mean.tail(size));
  precision.add_to_last(-prior_precision);
  add_level_precisions(old.ranges, old.covariances, -1, precision);
  factor.curvature = lower_triangle_of(precision, old.mean.size());
  return factor;
}

template <class Visit>
void for_each_entry_of(const LinearMap& map, const Visit& visit) {
  for (Index row = 0; row < map.rows(); ++row) {
    for (LinearMap::InnerIterator entry(map, row); entry; ++entry) visit(row, entry.col(), entry.value());
  }
}

std::shared_ptr<const SummarisedRows> kept_summary_rows(const EarlierBatches& earlier, const GroupedRows& rows,
                                                        std::span<const std::int32_t> places) {
  const RowSummary& old = earlier.posterior.summary;
  if (old.is_empty() || earlier.kept == 0) return nullptr;
  RowSummary kept{old.level_starts, old.rows, LinearMap(rows.shape().size(), rows.shape().size()),
                  Vector::Zero(rows.shape().size())};
  for (Index j = 0; j < old.direction.size(); ++j) kept.direction[places[j]] = old.direction[j];
  kept.rows.col(RowSummary::trials) *= earlier.kept;
  if (!rows.all().classes) kept.rows.col(RowSummary::outcome) *= earlier.kept;
  std::vector<Eigen::Triplet<double, Index>> entries;
  for_each_entry_of(old.shifts,
                    [&](Index row, Index column, double value) { entries.emplace_back(row, places[column], value); });
  kept.shifts.setFromTriplets(entries.begin(), entries.end());
  return std::make_shared<const SummarisedRows>(rows, kept);
}

}  // namespace

CarriedBatches carry_batches(const EarlierBatches& earlier, const GroupedRows& rows) {
  const GroupPosterior& old = earlier.posterior;
  const RowSummary gaussian = old.summary.is_empty() ? gaussian_factor_of(earlier) : RowSummary();
  const RowSummary& summary = old.summary.is_empty() ? gaussian : old.summary;
  const std::vector<std::int32_t> place = new_places(earlier, rows);
  const auto lower = [&](Index row, Index column) {
    return MatrixPlace{std::min(place[row], place[column]), std::max(place[row], place[column])};
  };
  std::vector<MatrixPlace> places = rows.places();
  const auto add_place = [&](Index row, Index column, double /*value*/) {
    if (row != column && lower(row, column).row < rows.shape().coded_size) places.push_back(lower(row, column));
  };
  for_each_entry_of(summary.curvature, add_place);
  for_each_entry_of(summary.shifts, [&](Index row, Index column, double value) {
    add_place(row - row % rows.finest().effects, column, value);
  });
  for (Index j = 0; j < summary.direction.size(); ++j) {
    for (Index level = 0; summary.direction[j] != 0 && level + 1 < std::ssize(summary.level_starts); ++level)
      add_place(rows.finest().first_of(level), j, 0);
  }
  // A level's own effects meet in its prior, even if it has no row here.
  for (const LevelRange& range : rows.ranges()) {
    for (Index i = range.start; i < range.end(); ++i)
      places.push_back(
          {static_cast<std::int32_t>(i - (i - range.start) % range.effects), static_cast<std::int32_t>(i)});
  }
  std::ranges::sort(places, {}, &MatrixPlace::column);

  const SharedPattern pattern = pattern_for(rows, places);
  CarriedBatches carried{
      pattern,
      {Vector::Zero(pattern->size), BlockedPrecision(pattern), kept_summary_rows(earlier, rows, place)},
      Vector::Zero(pattern->size),
      place};
  for_each_entry_of(summary.curvature, [&](Index row, Index column, double value) {
    carried.likelihood.negative_hessian.at(lower(row, column).row, lower(row, column).column) = earlier.kept * value;
  });
  carried.likelihood.gradient(place) = earlier.kept * summary.gradient;
  carried.start(place) = old.mean;
  return carried;
}

std::function<double(const Vector& theta)> carried_log_density(const MultilevelProblem& problem,
                                                               const Hyperprior& hyperprior,
                                                               const EarlierBatches& earlier, const Vector& start,
                                                               const Context& context) {
  if (earlier.kept == 0 || problem.summary()) return {};
  const Covariances& typical = earlier.posterior.covariances;
  const Approximation before =
      laplace_approximation(CarriedPosterior(problem, typical), start,
                            {.tolerance = 1e-6, .rounding_tolerance = 1e-4, .rough = true}, context);
  const auto mass = std::make_shared<const Surrogate>(
      problem.rows.ranges(), typical, before.gaussian.mean,
      static_cast<const BlockedCovariance&>(*before.gaussian.covariance), before.log_normaliser);
  if (hyperprior.size() == 0) return [value = -before.log_normaliser](const Vector&) { return value; };
  return [hyperprior, mass, roots = carried_cube_roots(hyperprior, earlier, context)](const Vector& theta) {
    const std::optional<Surrogate::Fit> fit = mass->at(hyperprior.covariances(theta));
    if (!fit) return -HUGE_VAL;
    return roots.log_density(cube_roots_of(hyperprior, theta)) +
           cube_root_slopes(hyperprior, theta).array().log().sum() - fit->log_evidence;
  };
}

bool lacks_needed_summary(const GroupPosterior& posterior, const Likelihood& likelihood) {
  if (!posterior.summary.is_empty()) return false;
  const std::size_t term = posterior.finest_term();
  const LevelRange& finest = posterior.ranges[term];
  const Matrix precisions = level_precisions(*posterior.covariance, finest, posterior.covariances[term]);
  const double unit = likelihood.row_term_model()->predictor_unit();
  return 2 * (precisions.row(0).array() * unit * unit < 1).count() > finest.levels;
}

}  // namespace bayeslogit
