#include "bayeslogit/inference/fit/draws.hpp"

#include <numeric>

#include "bayeslogit/inference/likelihood/threshold_order.hpp"

namespace bayeslogit {
namespace {

// A shuffle, so that no saved draw comes again before all have come.
Matrix shuffled_columns(const Matrix& saved, Index count, Random random) {
  Matrix weights(saved.rows(), count);
  std::vector<Index> order(saved.cols());
  std::iota(order.begin(), order.end(), 0);
  for (Index s = 0; s < count; ++s) {
    const Index next = s % saved.cols();
    std::swap(order[next], order[next + random.below(saved.cols() - next)]);
    weights.col(s) = saved.col(order[next]);
  }
  return weights;
}

Matrix gaussian_departures(const Gaussian& q, Index count, Stream stream, Spacing spacing, const Context& context) {
  Matrix departures = Matrix::Zero(q.size(), count);
  if (spacing == Spacing::balanced) {
    departures.leftCols(count / 2) = q.covariance->colour_each(Random(stream).normals(q.size(), count / 2), context);
    departures.middleCols(count / 2, count / 2) = -departures.leftCols(count / 2);
    return departures;
  }
  Random random(stream / 0);
  for (Index s = 0; s < count; ++s) departures.col(s) = q.covariance->colour(random.normals(q.size(), 1));
  return departures;
}

// A multivariate t is a Gaussian whose every draw has a scale of its own. A mirrored pair shares one.
void stretch(Matrix& departures, double degrees, Stream stream, Spacing spacing) {
  if (!std::isfinite(degrees)) return;
  Random random(stream / 0x7);
  const Index count = spacing == Spacing::balanced ? departures.cols() / 2 : departures.cols();
  for (Index s = 0; s < count; ++s) {
    const double scale = std::sqrt(degrees / random.chi_squared(degrees));
    departures.col(s) *= scale;
    if (spacing == Spacing::balanced) departures.col(count + s) *= scale;
  }
}

}  // namespace

GroupPosterior::Draws draw_from(const Posterior& posterior, Index count, Stream stream, Index thresholds,
                                Spacing spacing, const Context& context) {
  const bool is_balanced = spacing == Spacing::balanced;
  const Vector& mean = posterior.groups ? posterior.groups->mean : posterior.gaussian.mean;
  GroupPosterior::Draws drawn;
  if (posterior.groups) {
    drawn = posterior.groups->draw(count, stream.key, context);
    if (is_balanced) drawn.weights.colwise() += (mean - drawn.weights.rowwise().mean()).eval();
  } else if (!posterior.has_draws()) {
    drawn.weights = gaussian_departures(posterior.gaussian, count, stream, spacing, context);
    stretch(drawn.weights, posterior.degrees_of_freedom, stream, spacing);
    drawn.weights.colwise() += mean;
  } else if (is_balanced) {
    drawn.weights = posterior.draws.leftCols(std::min(count, posterior.draws.cols()));
  } else {
    drawn.weights = shuffled_columns(posterior.draws, count, Random(stream / 0));
  }
  if (!posterior.has_draws()) keep_thresholds_in_order(drawn.weights, mean, thresholds);
  return drawn;
}

}  // namespace bayeslogit
