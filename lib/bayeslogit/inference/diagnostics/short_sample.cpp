#include "bayeslogit/inference/diagnostics/short_sample.hpp"

#include <algorithm>
#include <cmath>

#include "bayeslogit/inference/sampling/importance.hpp"
#include "bayeslogit/support/math/normal.hpp"
#include "bayeslogit/support/parallel/loops.hpp"

namespace bayeslogit {
namespace {

constexpr double small_noise = 0.006;
constexpr double most_short_draws = 32'768;
constexpr double most_stored_numbers = 1 << 23;

struct TwiceWeighted {
  Matrix deviations;    // of the weights from the Gaussian's mean
  Vector by_posterior;  // log weights
  Vector by_gaussian;

  void extend_to(Index count, const WhitenedPosterior& posterior, const Context& context) {
    const Index first = by_posterior.size() / batch_draws;
    deviations.conservativeResize(posterior.size(), count);
    by_posterior.conservativeResize(count);
    by_gaussian.conservativeResize(count);
    for_each_index(context.workers(), count / batch_draws - first, [&](std::size_t job, int worker) {
      if (worker == 0) context.report("checking", 0);
      const Index start = (first + static_cast<Index>(job)) * batch_draws;
      Random random(Stream{0} / 0xC4 / start);
      const Matrix z = posterior.proposal().draw(random);
      const Vector proposal = posterior.proposal().at(z, Gradients::without).values;
      const Vector standard =
          (z.colwise().squaredNorm().transpose().array() + static_cast<double>(z.rows()) * log_two_pi) / -2;
      by_posterior.segment(start, batch_draws) = posterior.at(z, Gradients::without).values - proposal;
      by_gaussian.segment(start, batch_draws) = standard - proposal;
      deviations.middleCols(start, batch_draws) = posterior.reference().covariance->colour_each(z, Context::serial());
    });
  }
};

Vector shares_of(const Vector& log_weights) {
  const Vector weights = relative_weights(log_weights);
  return weights / weights.sum();
}

double log_total(const Vector& log_weights) {
  return log_weights.maxCoeff() + std::log(relative_weights(log_weights).sum());
}

}  // namespace

ShortSample::ShortSample(const Problem& problem, const Gaussian& gaussian, const LinearMap& quantities,
                         const Vector& sds, double cycles, const Context& context) {
  // Each batch of draws is a sum over the ranks, so they must take the batches in one order.
  const Context ordered{problem.rows.communicator().is_single() ? context.threads : 1, context.on_progress};
  const WhitenedPosterior posterior(problem, gaussian, ordered);
  const double most = std::min(
      {cycles / posterior.cost(), most_short_draws, most_stored_numbers / static_cast<double>(gaussian.size())});
  TwiceWeighted draws;
  Vector exact;
  Vector control;
  // Rare draws in a tail can carry much of the error, so a quiet start ends the sample only if it is not tiny.
  for (Index count = most < 2048 ? fewest_draws : 2048;; count *= 2) {
    draws.extend_to(count, posterior, ordered);
    exact = shares_of(draws.by_posterior);
    control = shares_of(draws.by_gaussian);
    noise_ = (exact - control).norm();
    if (noise_ < small_noise || 2 * static_cast<double>(count) > most) break;
  }

  mean_shift_ = draws.deviations * (exact - control);
  found_ = {quantities * (gaussian.mean + mean_shift_), sds,
            log_total(draws.by_posterior) - log_total(draws.by_gaussian)};
  standard_errors_ = {sds, sds, noise_};
  const Matrix values = Matrix(quantities * draws.deviations).transpose();
  for (Index j = 0; j < values.cols(); ++j) {
    const Eigen::ArrayXd x = values.col(j).array() - values.col(j).dot(exact);
    const Eigen::ArrayXd y = values.col(j).array() - values.col(j).dot(control);
    const double exact_variance = std::max((exact.array() * x.square()).sum(), 1e-12 * sds[j] * sds[j]);
    const double control_variance = (control.array() * y.square()).sum();
    found_.sds[j] *= std::sqrt(exact_variance / control_variance);
    // By the delta method.
    standard_errors_.means[j] = (exact.array() * x - control.array() * y).matrix().norm();
    standard_errors_.sds[j] =
        found_.sds[j] / 2 *
        (exact.array() * (x.square() / exact_variance - 1) - control.array() * (y.square() / control_variance - 1))
            .matrix()
            .norm();
  }
}

void ShortSample::correct(PosteriorMoments& estimate) const {
  // Among many figures some are far off by chance, and with uneven weights their standard errors can be far too small.
  const double telling = std::sqrt(9 + 2 * std::log(std::max(static_cast<double>(found_.sds.size()) / 4, 1.0)));
  const auto take = [&](double& figure, double found, double standard_error, double unit, double well_measured) {
    const double doubt = std::max(standard_error, noise_ * unit);
    if (standard_error < well_measured * unit || std::abs(found - figure) > telling * doubt) figure = found;
  };
  for (Index j = 0; j < found_.sds.size(); ++j) {
    take(estimate.means[j], found_.means[j], standard_errors_.means[j], found_.sds[j], 0.015);
    take(estimate.sds[j], found_.sds[j], standard_errors_.sds[j], found_.sds[j], 0.01);
  }
  take(estimate.log_evidence, found_.log_evidence, standard_errors_.log_evidence, 1, 0.02);
}

}  // namespace bayeslogit
