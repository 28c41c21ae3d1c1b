#include "bayeslogit/multilevel/nested_approximation.hpp"

#include <atomic>

#include "bayeslogit/base/fail.hpp"
#include "bayeslogit/base/memory.hpp"
#include "bayeslogit/math/symmetric.hpp"
#include "bayeslogit/multilevel/integration/integral.hpp"
#include "bayeslogit/multilevel/level_correction.hpp"
#include "bayeslogit/parallel/loops.hpp"

namespace bayeslogit {
namespace {

// Squared distances from convergence, in sds.
struct Tolerances {
  double rough;
  double node;
  double last;
};
constexpr Tolerances laplace_tolerances{1e-2, 1e-5, 1e-14};
constexpr Tolerances ep_tolerances{1, 1e-2, 1e-3};  // EP's evidence is stationary, and its measure cautious

constexpr Index most_fixed_in_mixture = 200;

Matrix fixed_covariance(const ConditionalFit& fit, Index size, const Context& context) {
  return lower_gram(fit.covariance->marginal_of_last(size).inverse_lower(context), context);
}

// A series of fits, each of which starts from the last.
class ConditionalFits {
 public:
  ConditionalFits(const MultilevelProblem& problem, const SiteLayout* layout, ConditionalMethod method,
                  const Covariances& covariances, Vector start, const Context& context)
      : problem_(problem), layout_(layout), uses_ep_(method == ConditionalMethod::ep) {
    // Under a Student-t prior, the mode is the one reached from the normal prior's.
    const Prior normal = problem.prior.as_normal();
    last_ = conditional_laplace({problem.rows, problem.pattern, problem.likelihood, normal, problem.carried},
                                covariances, std::move(start), 1, context);
    if (uses_ep_) add_laplace_sites(problem, *layout, last_);
  }

  const Tolerances& tolerances() const { return uses_ep_ ? ep_tolerances : laplace_tolerances; }
  ConditionalFit& last() { return last_; }
  const ConditionalFit& last() const { return last_; }
  int iterations() const { return iterations_; }

  // Threads may call these two at once.
  ConditionalFit fit(const Covariances& covariances, double tolerance, const Context& context) const {
    ConditionalFit found = uses_ep_ ? conditional_ep(problem_, *layout_, covariances, last_, tolerance, context)
                                    : conditional_laplace(problem_, covariances, last_.mean, tolerance, context);
    iterations_ += found.iterations;
    return found;
  }
  Correction correction(const ConditionalFit& fit, const Context& context) const {
    return correction_ ? (*correction_)(fit, context) : Correction{0, Vector::Zero(fit.mean.size())};
  }

  void prepare_correction(const Context& context) {
    if (uses_ep_ && !correction_) correction_.emplace(problem_, *layout_, last_, context);
  }

  void move_to(const Covariances& covariances, double tolerance, const Context& context) {
    last_.inverse = nullptr;
    last_.covariance = nullptr;
    last_ = fit(covariances, tolerance, context);
  }

 private:
  const MultilevelProblem& problem_;
  const SiteLayout* layout_;
  bool uses_ep_;
  ConditionalFit last_;
  std::optional<LevelCorrection> correction_;
  mutable std::atomic<int> iterations_ = 0;
};

// Over a term's levels, the sums of the effects' posterior covariances and of the outer products of their means.
struct LevelMoments {
  LevelMoments(const LevelRange& range, const ConditionalFit& fit)
      : within(Matrix::Zero(range.effects, range.effects)), between(within) {
    for (Index first = range.start; first < range.end(); first += range.effects) {
      for (Index i = 0; i < range.effects; ++i) {
        for (Index j = 0; j < range.effects; ++j) {
          within(i, j) += fit.inverse->at(first + i, first + j);
          between(i, j) += fit.mean[first + i] * fit.mean[first + j];
        }
      }
    }
  }

  Matrix within;
  Matrix between;
};

class MarginalPosterior : public HyperDensity {
 public:
  MarginalPosterior(const MultilevelProblem& problem, const Hyperprior& hyperprior, ConditionalFits& fits,
                    const Context& context)
      : problem_(problem), hyperprior_(hyperprior), fits_(fits), context_(context) {}

  HyperNode move_to(const Vector& theta, bool rough) override {
    context_.report("finding the groups' sds", ++nodes_);
    fits_.move_to(hyperprior_.covariances(theta), rough ? fits_.tolerances().rough : fits_.tolerances().node, context_);
    if (!rough) fits_.prepare_correction(context_);
    return centre_ = node_of(theta, fits_.last(), context_);
  }

  std::vector<HyperNode> at_each(const std::vector<Vector>& thetas) override {
    std::vector<HyperNode> nodes(thetas.size());
    const int workers = std::min(workers_that_fit(), static_cast<int>(thetas.size()));
    const std::function<void(const Progress&)> silent;
    for_each_index(std::max(workers, 1), thetas.size(), [&](std::size_t i, int worker) {
      const Context inner{workers > 1 ? 1 : context_.threads, worker == 0 ? context_.on_progress : silent};
      inner.report("integrating over the groups' sds", nodes_ + static_cast<double>(i));
      try {
        nodes[i] =
            node_of(thetas[i], fits_.fit(hyperprior_.covariances(thetas[i]), fits_.tolerances().node, inner), inner);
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

  // Each level tells as much as the square of its reliability, 1 − posterior variance / prior variance.
  Vector information() const override {
    std::vector<Vector> reliabilities;
    for (std::size_t t = 0; t < problem_.rows.ranges().size(); ++t) {
      const LevelRange& range = problem_.rows.ranges()[t];
      const Vector prior = static_cast<double>(range.levels) * fits_.last().covariances[t].diagonal();
      reliabilities.emplace_back(1 - LevelMoments(range, fits_.last()).within.diagonal().array() / prior.array());
    }
    Vector information(hyperprior_.size());
    for (Index c = 0; c < information.size(); ++c) {
      const auto [term, i, j] = hyperprior_.coordinates()[c];
      const double effective_levels =
          static_cast<double>(problem_.rows.ranges()[term].levels) * reliabilities[term][i] * reliabilities[term][j];
      information[c] = i == j ? 1 + 2 * effective_levels : 4 + effective_levels;  // the prior's share, and the levels'
    }
    return information;
  }

  double cycles_per_node() const override { return 5 * problem_.sweep_cycles(); }
  bool has_failed() const { return has_failed_; }

 private:
  int workers_that_fit() const {
    const double bytes = 64.0 * static_cast<double>(problem_.rows.row_count()) +
                         24.0 * static_cast<double>(problem_.pattern->rows.size()) +
                         32 * std::pow(static_cast<double>(problem_.pattern->core_size()), 2);
    if (bytes < 1e7) return context_.workers();
    return static_cast<int>(
        std::clamp(static_cast<double>(available_memory()) / 2 / bytes, 1.0, static_cast<double>(context_.workers())));
  }

  HyperNode node_of(const Vector& theta, const ConditionalFit& fit, const Context& context) const {
    const Correction correction = fits_.correction(fit, context);
    const Index size = problem_.rows.fixed_size();
    return {theta,
            fit.log_evidence + correction.log_evidence + hyperprior_.log_density(theta),
            gradient(theta, fit),
            correction.log_evidence,
            fit.mean + correction.mean_shift,
            size <= most_fixed_in_mixture ? fixed_covariance(fit, size, context) : Matrix()};
  }

  // Fisher's identity: the gradient of the log evidence is the posterior mean of that of ln p(effects | θ).
  Vector gradient(const Vector& theta, const ConditionalFit& fit) const {
    Covariances in_covariance;
    for (std::size_t t = 0; t < fit.covariances.size(); ++t) {
      const LevelRange& range = problem_.rows.ranges()[t];
      const LevelMoments moments(range, fit);
      const Matrix precision = map_eigenvalues(fit.covariances[t], [](double value) { return 1 / value; });
      const Matrix excess = moments.within + moments.between - static_cast<double>(range.levels) * fit.covariances[t];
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

  const MultilevelProblem& problem_;
  const Hyperprior& hyperprior_;
  ConditionalFits& fits_;
  const Context& context_;
  HyperNode centre_;
  double nodes_ = 0;
  std::atomic<bool> has_failed_ = false;
};

// The nodes' fits, weighted by the density.
struct Mixture {
  Mixture(const Lattice& lattice, const Hyperprior& hyperprior) {
    const double peak = lattice.peak();
    double total = 0;
    for (const auto& [point, node] : lattice.nodes) total += std::exp(node.log_density - peak);
    for (const auto& [point, node] : lattice.nodes)
      parts.push_back(
          {std::exp(node.log_density - peak) / total, &node, spreads_of(hyperprior.covariances(node.theta))});
  }

  Vector mean() const {
    Vector sum = Vector::Zero(parts.front().node->mean.size());
    for (const Part& part : parts) sum += part.weight * part.node->mean;
    return sum;
  }

  Matrix fixed_covariance(const Vector& fixed_mean) const {
    Matrix sum = Matrix::Zero(fixed_mean.size(), fixed_mean.size());
    for (const Part& part : parts) {
      const Vector away = part.node->mean.tail(fixed_mean.size()) - fixed_mean;
      sum += part.weight * (part.node->fixed_covariance + away.lazyProduct(away.transpose()));
    }
    return sum;
  }

  // The regression of the means on the spreads.
  Matrix sensitivity() const {
    const Index count = parts.front().spreads.size();
    Vector centre = Vector::Zero(count);
    for (const Part& part : parts) centre += part.weight * part.spreads;
    Matrix scatter = Matrix::Zero(count, count);
    Matrix cross = Matrix::Zero(parts.front().node->mean.size(), count);
    for (const Part& part : parts) {
      const Vector away = part.spreads - centre;
      scatter += part.weight * away.lazyProduct(away.transpose());
      cross += part.node->mean.lazyProduct(part.weight * away.transpose());
    }
    const double least = 1e-10 * scatter.trace();
    return product(cross, map_eigenvalues(scatter, [&](double value) { return value > least ? 1 / value : 0; }));
  }

  struct Part {
    double weight;
    const HyperNode* node;
    Vector spreads;
  };
  std::vector<Part> parts;
};

// Sets the draws of the spreads, and the mean of the covariances.
void describe_spreads(const Hyperprior& hyperprior, const Matrix& theta_draws, GroupPosterior& posterior) {
  posterior.covariances = hyperprior.covariances(theta_draws.col(0));
  posterior.spreads.resize(spreads_of(posterior.covariances).size(), theta_draws.cols());
  for (Matrix& covariance : posterior.covariances) covariance.setZero();
  for (Index s = 0; s < theta_draws.cols(); ++s) {
    const Covariances drawn = hyperprior.covariances(theta_draws.col(s));
    posterior.spreads.col(s) = spreads_of(drawn);
    for (std::size_t t = 0; t < drawn.size(); ++t)
      posterior.covariances[t] += drawn[t] / static_cast<double>(theta_draws.cols());
  }
}

}  // namespace

NestedApproximation approximate_given(const MultilevelProblem& problem, const SiteLayout* layout,
                                      const Covariances& covariances, ConditionalMethod method, Vector start,
                                      const Context& context) {
  ConditionalFits fits(problem, layout, method, covariances, std::move(start), context);
  fits.move_to(covariances, fits.tolerances().last, context);
  fits.prepare_correction(context);
  const ConditionalFit& fit = fits.last();
  const Index size = problem.rows.fixed_size();
  const Correction correction = fits.correction(fit, context);
  NestedApproximation result;
  result.posterior = {
      problem.rows.ranges(),     covariances, fit.mean + correction.mean_shift, fit.covariance, spreads_of(covariances),
      Matrix(fit.mean.size(), 0)};
  result.fixed = {result.posterior.mean.tail(size), dense_covariance(fit.covariance->marginal_of_last(size))};
  result.correction = correction.log_evidence;
  result.log_evidence = fit.log_evidence + result.correction;
  result.iterations = fits.iterations();
  result.unshared = correction.unshared;
  result.typical = std::move(fits.last());
  return result;
}

NestedApproximation approximate_nested(const MultilevelProblem& problem, const SiteLayout* layout,
                                       const Hyperprior& hyperprior, ConditionalMethod method, const Vector& start,
                                       const Context& context) {
  const Index size = start.size();
  Vector weights = Vector::Zero(problem.pattern->size);
  weights.tail(size) = start;
  const Covariances first = hyperprior.covariances(hyperprior.start());
  if (hyperprior.size() == 0) return approximate_given(problem, layout, first, method, std::move(weights), context);

  ConditionalFits fits(problem, layout, method, first, std::move(weights), context);
  MarginalPosterior marginal(problem, hyperprior, fits, context);
  HyperIntegral integral = integrate_hyperparameters(marginal, hyperprior.start());
  const Lattice& lattice = integral.lattice;
  NestedApproximation result{.log_evidence = integral.log_mass,
                             .is_rough = integral.is_rough || marginal.has_failed(),
                             .correction = lattice.on_axis(0, 0).correction};
  for (Index i = 0; i < lattice.size(); ++i) {
    const double pull = (lattice.on_axis(i, 1).correction - lattice.on_axis(i, -1).correction) / (2 * Lattice::spacing);
    result.correction_pull = std::max(result.correction_pull, std::abs(pull));
  }

  GroupPosterior& posterior = result.posterior;
  describe_spreads(hyperprior, integral.draws, posterior);
  fits.move_to(posterior.covariances, fits.tolerances().last, context);
  const Correction correction = fits.correction(fits.last(), context);
  const Mixture mixture(lattice, hyperprior);
  posterior.ranges = problem.rows.ranges();
  posterior.covariance = fits.last().covariance;
  posterior.sensitivity = mixture.sensitivity();
  if (integral.is_full_grid && size <= most_fixed_in_mixture) {
    posterior.mean = mixture.mean();
    result.fixed =
        gaussian_with(posterior.mean.tail(size), mixture.fixed_covariance(posterior.mean.tail(size)), context);
  } else {
    posterior.mean = fits.last().mean + correction.mean_shift +
                     posterior.sensitivity.lazyProduct(
                         (posterior.spreads.rowwise().mean() - spreads_of(posterior.covariances)).eval());
    const Matrix root = posterior.root_of_spread_uncertainty().bottomRows(size);
    result.fixed =
        gaussian_with(posterior.mean.tail(size),
                      fixed_covariance(fits.last(), size, context) + product(root, root.transpose()), context);
  }
  result.iterations = fits.iterations();
  result.unshared = correction.unshared;
  result.typical = std::move(fits.last());
  result.theta_draws = std::move(integral.draws);
  return result;
}

}  // namespace bayeslogit
