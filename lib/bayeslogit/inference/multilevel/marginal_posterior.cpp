#include "bayeslogit/inference/multilevel/marginal_posterior.hpp"

#include "bayeslogit/inference/multilevel/integration/integral.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/memory.hpp"
#include "bayeslogit/support/parallel/loops.hpp"

namespace bayeslogit {
namespace {

// Squared distances from convergence, in sds. Under quadrature the last step is taken too.
struct Tolerances {
  double rough;
  double node;
  double last;
};
Tolerances tolerances_of(const ConditionalMethod& method) {
  return method.by_quadrature ? Tolerances{1, 1e-2, 1e-4} : Tolerances{1e-2, 1e-4, 1e-14};
}

// Over a term's levels, the sums of the effects' posterior covariances and of the outer products of their means.
struct LevelMoments {
  LevelMoments(const LevelRange& range, const Vector& mean, const SelectedInverse& inverse)
      : within(Matrix::Zero(range.effects, range.effects)), between(within) {
    for (Index first = range.start; first < range.end(); first += range.effects) {
      for (Index i = 0; i < range.effects; ++i) {
        for (Index j = 0; j < range.effects; ++j) {
          within(i, j) += inverse.at(first + i, first + j);
          between(i, j) += mean[first + i] * mean[first + j];
        }
      }
    }
  }

  Matrix within;
  Matrix between;
};

// The mean less the mode, roughly, from one short probe as in gradient_probes.hpp. Its noise averages out over the
// levels.
Vector rough_mean_shift(const MultilevelProblem& problem, const ConditionalFit& fit) {
  constexpr double reach = 0.1;
  const ConditionalPosterior posterior(problem, fit.covariances);
  const Vector probe = reach * fit.covariance->colour(Random(Stream{0} / 0x6B).normals(fit.mean.size(), 1).cwiseSign());
  Quadratic bend = posterior.at(fit.mean, Derivatives::first);
  bend *= -2;
  for (const double side : {-1.0, 1.0}) {
    const Quadratic there = posterior.at(fit.mean + side * probe, Derivatives::first);
    if (!std::isfinite(there.value)) return Vector::Zero(probe.size());
    bend.gradient += there.gradient;
  }
  return fit.covariance->solve(bend.gradient) / (2 * reach * reach);
}

// Each level tells as much as the square of its reliability, 1 − posterior variance / prior variance.
Vector guess_at_information(const Hyperprior& hyperprior, std::span<const LevelRange> ranges, const ConditionalFit& fit,
                            const SelectedInverse& inverse) {
  std::vector<Vector> reliabilities;
  for (std::size_t t = 0; t < ranges.size(); ++t) {
    const Vector prior = static_cast<double>(ranges[t].levels) * fit.covariances[t].diagonal();
    reliabilities.emplace_back(1 -
                               LevelMoments(ranges[t], fit.mean, inverse).within.diagonal().array() / prior.array());
  }
  Vector information(hyperprior.size());
  for (Index c = 0; c < information.size(); ++c) {
    const auto [term, i, j] = hyperprior.coordinates()[c];
    const double effective_levels =
        std::max(static_cast<double>(ranges[term].levels) * reliabilities[term][i] * reliabilities[term][j], 0.0);
    information[c] = i == j ? 1 + 2 * effective_levels : 4 + effective_levels;  // the prior's share, and the levels'
  }
  return information;
}

}  // namespace

Matrix fixed_covariance_if_small(const BlockedCovariance& joint, Index fixed_size, const Context& context) {
  constexpr Index most_fixed_in_mixture = 200;
  if (fixed_size > most_fixed_in_mixture) return {};
  return lower_gram(joint.marginal_of_last(fixed_size).inverse_lower(context), context);
}

MarginalPosterior::MarginalPosterior(const MultilevelProblem& problem, const Hyperprior& hyperprior,
                                     const ConditionalMethod& method, const Vector& theta, Vector weights,
                                     const Context& context)
    : problem_(problem), hyperprior_(hyperprior), method_(method), context_(context) {
  // Under a Student-t prior, the mode is the one reached from the normal prior's.
  const Prior normal = problem.prior.as_normal();
  last_ = fit_conditional({problem.rows, problem.pattern, problem.likelihood, normal, problem.carried}, {},
                          hyperprior.covariances(theta), {std::move(weights)}, 1, context);
}

LevelGuess MarginalPosterior::guess_for(const Covariances& covariances) const {
  LevelGuess guess = guess_from(last_, problem_.rows.finest(), problem_.rows.order().front(), covariances);
  // The surrogate moves every weight, but knows nothing of the order of thresholds.
  if (const auto moved = surrogate_ ? surrogate_->at(covariances) : std::nullopt) {
    const Index free = guess.weights.size() - problem_.rows.shape().thresholds;
    guess.weights.head(free) = moved->mean().head(free);
  }
  return guess;
}

ConditionalFit MarginalPosterior::fit_from(LevelGuess guess, const Covariances& covariances,
                                           const ConditionalMethod& method, double tolerance,
                                           const Context& context) const {
  ConditionalFit fit = fit_conditional(problem_, method, covariances, std::move(guess), tolerance, context);
  iterations_ += fit.iterations;
  return fit;
}

ConditionalFit MarginalPosterior::fit_near(const Covariances& covariances, const ConditionalMethod& method,
                                           const Context& context) const {
  return fit_from(guess_for(covariances), covariances, method, tolerances_of(method).node, context);
}

void MarginalPosterior::refit(const Covariances& covariances, double tolerance) {
  LevelGuess guess = guess_for(covariances);
  last_ = {};
  surrogate_.reset();
  last_ = fit_from(std::move(guess), covariances, method_, tolerance, context_);
  if (cycles_per_surrogate() <= most_surrogate_cycles) surrogate_.emplace(problem_, last_);
}

ConditionalFit& MarginalPosterior::settle_at(const Covariances& covariances) {
  refit(covariances, tolerances_of(method_).last);
  return last_;
}

HyperNode MarginalPosterior::move_to(const Vector& theta, bool rough) {
  context_.report("finding the groups' sds", ++nodes_);
  refit(hyperprior_.covariances(theta), rough ? tolerances_of(method_).rough : tolerances_of(method_).node);
  const SelectedInverse inverse(last_.covariance, context_);
  information_ = guess_at_information(hyperprior_, problem_.rows.ranges(), last_, inverse);
  centre_ = node_of(theta, last_, context_);
  centre_.gradient = gradient(theta, last_, inverse);
  return centre_;
}

std::vector<HyperNode> MarginalPosterior::at_each(const std::vector<Vector>& thetas, bool with_gradients) {
  std::vector<HyperNode> nodes(thetas.size());
  const int workers = std::min(workers_that_fit(), static_cast<int>(thetas.size()));
  const std::function<void(const Progress&)> silent;
  for_each_index(std::max(workers, 1), thetas.size(), [&](std::size_t i, int worker) {
    const Context inner{workers > 1 ? 1 : context_.threads, worker == 0 ? context_.on_progress : silent};
    inner.report("integrating over the groups' sds", nodes_ + static_cast<double>(i));
    try {
      const ConditionalFit fit = fit_near(hyperprior_.covariances(thetas[i]), method_, inner);
      nodes[i] = node_of(thetas[i], fit, inner);
      if (with_gradients) nodes[i].gradient = gradient(thetas[i], fit, SelectedInverse(fit.covariance, inner));
    } catch (const Failure& error) {
      if (error.fault() != Fault::fit) throw;
      nodes[i] = centre_;
      nodes[i].theta = thetas[i];
      nodes[i].log_density -= 50;  // a node that cannot be fitted weighs nothing
      has_failed_ = true;
    }
  });
  nodes_ += static_cast<double>(thetas.size());
  return nodes;
}

double MarginalPosterior::cycles_per_node() const {
  return 3 * (problem_.hessian_cycles() + (method_.by_quadrature ? problem_.quadrature_cycles() : 0));
}

HyperNode MarginalPosterior::surrogate_at(const Vector& theta, bool with_moments) const {
  const std::optional<Surrogate::Fit> fit = surrogate_->at(hyperprior_.covariances(theta));
  if (!fit) return {theta, -HUGE_VAL, {}, centre_.mean, centre_.fixed_covariance};
  HyperNode node{theta, fit->log_evidence + hyperprior_.log_density(theta)};
  if (!with_moments) return node;
  node.mean = fit->mean();
  node.fixed_covariance = fixed_covariance_if_small(*fit->covariance, problem_.rows.fixed_size(), Context::serial());
  return node;
}

int MarginalPosterior::workers_that_fit() const {
  const double bytes = 64.0 * static_cast<double>(problem_.rows.row_count()) +
                       24.0 * static_cast<double>(problem_.pattern->rows.size()) +
                       32 * std::pow(static_cast<double>(problem_.pattern->core_size()), 2);
  if (bytes < 1e7) return context_.workers();
  return static_cast<int>(
      std::clamp(static_cast<double>(available_memory()) / 2 / bytes, 1.0, static_cast<double>(context_.workers())));
}

HyperNode MarginalPosterior::node_of(const Vector& theta, const ConditionalFit& fit, const Context& context) const {
  return {theta,
          fit.log_evidence + hyperprior_.log_density(theta),
          {},
          fit.mean,
          fixed_covariance_if_small(*fit.covariance, problem_.rows.fixed_size(), context)};
}

// Fisher's identity: the gradient of the log evidence is the posterior mean of that of ln p(effects | θ). Under
// Laplace's method A moves with the mode, which is as if the effects had their means, to first order.
Vector MarginalPosterior::gradient(const Vector& theta, const ConditionalFit& fit,
                                   const SelectedInverse& inverse) const {
  const Vector shift = method_.by_quadrature ? Vector::Zero(fit.mean.size()) : rough_mean_shift(problem_, fit);
  Covariances in_covariance;
  for (std::size_t t = 0; t < fit.covariances.size(); ++t) {
    const LevelRange& range = problem_.rows.ranges()[t];
    const LevelMoments moments(range, fit.mean, inverse);
    const Matrix precision = precision_of(fit.covariances[t]);
    const auto by_level = [&](const Vector& all) {
      return Matrix::Map(&all[range.start], range.effects, range.levels);
    };
    const Matrix cross = by_level(fit.mean).lazyProduct(by_level(shift).transpose());
    const Matrix excess = moments.within + moments.between + cross + cross.transpose() -
                          static_cast<double>(range.levels) * fit.covariances[t];
    in_covariance.push_back(product(product(precision, excess), precision) / 2);
  }
  const auto linearised = [&](const Vector& at) {
    double sum = hyperprior_.log_density(at);
    const Covariances covariances = hyperprior_.covariances(at);
    for (std::size_t t = 0; t < covariances.size(); ++t) sum += covariances[t].cwiseProduct(in_covariance[t]).sum();
    return sum;
  };
  constexpr double step = 1e-4;
  Vector gradient(theta.size());
  for (Index c = 0; c < theta.size(); ++c) {
    const Vector nudge = step * Vector::Unit(theta.size(), c);
    gradient[c] = (linearised(theta + nudge) - linearised(theta - nudge)) / (2 * step);
  }
  return gradient;
}

}  // namespace bayeslogit
