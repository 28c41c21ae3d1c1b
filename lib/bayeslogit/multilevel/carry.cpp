#include "bayeslogit/multilevel/carry.hpp"

#include <algorithm>
#include "bayeslogit/inference/laplace.hpp"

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

}  // namespace

CarriedBatches carry_batches(const EarlierBatches& earlier, const GroupedRows& rows) {
  const GroupPosterior& old = earlier.posterior;
  const Index size = old.fixed_size();
  BlockedPrecision precision = old.covariance->precision();
  Quadratic prior{0, Vector::Zero(size), dense_precision(Matrix::Zero(size, size))};
  earlier.prior.add_to(prior, old.mean.tail(size));
  const Matrix prior_precision = std::move(*prior.negative_hessian).dense().selfadjointView<Eigen::Lower>();
  Vector gradient = precision * old.mean;
  gradient.tail(size) -= prior.gradient + prior_precision.lazyProduct(old.mean.tail(size));
  precision.add_to_last(-prior_precision);
  add_level_precisions(old.ranges, old.covariances, -1, precision);

  const std::vector<std::int32_t> place = new_places(earlier, rows);
  const auto lower = [&](Index row, Index column) {
    return MatrixPlace{std::min(place[row], place[column]), std::max(place[row], place[column])};
  };
  std::vector<MatrixPlace> places = rows.places();
  precision.for_each_entry([&](Index row, Index column, double value) {
    if (value != 0 && row != column && lower(row, column).row < rows.shape().coded_size)
      places.push_back(lower(row, column));
  });
  // A level's own effects meet in its prior, even if it has no row here.
  for (const LevelRange& range : rows.ranges()) {
    for (Index i = range.start; i < range.end(); ++i)
      places.push_back(
          {static_cast<std::int32_t>(i - (i - range.start) % range.effects), static_cast<std::int32_t>(i)});
  }
  std::ranges::sort(places, {}, &MatrixPlace::column);

  const SharedPattern pattern = pattern_for(rows, places);
  CarriedBatches carried{
      pattern, {Vector::Zero(pattern->size), BlockedPrecision(pattern)}, Vector::Zero(pattern->size)};
  precision.for_each_entry([&](Index row, Index column, double value) {
    if (value != 0)
      carried.likelihood.negative_hessian.at(lower(row, column).row, lower(row, column).column) = earlier.kept * value;
  });
  carried.likelihood.gradient(place) = earlier.kept * gradient;
  carried.start(place) = old.mean;
  return carried;
}

double log_carried_mass(const MultilevelProblem& problem, const Covariances& covariances, const Vector& start,
                        const Context& context) {
  return laplace_approximation(CarriedPosterior(problem, covariances), start,
                               {.tolerance = 1e-6, .rounding_tolerance = 1e-4, .rough = true}, context)
      .log_normaliser;
}

}  // namespace bayeslogit
