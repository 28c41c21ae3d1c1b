// The density of θ with the weights integrated out, by a series of conditional fits that each start from the last.
#pragma once

#include <atomic>

#include "bayeslogit/inference/multilevel/integration/hyper_density.hpp"
#include "bayeslogit/inference/multilevel/surrogate.hpp"

namespace bayeslogit {

// Empty if the fixed effects are so many that a mixture of their covariances would be costly.
Matrix fixed_covariance_if_small(const BlockedCovariance& joint, Index fixed_size, const Context& context);

class MarginalPosterior : public HyperDensity {
 public:
  // `weights` are all of them. The first two arguments and the context must outlive it.
  MarginalPosterior(const MultilevelProblem& problem, const Hyperprior& hyperprior, const ConditionalMethod& method,
                    const Vector& theta, Vector weights, const Context& context);

  const Hyperprior& hyperprior() const override { return hyperprior_; }
  HyperNode move_to(const Vector& theta, bool rough) override;
  std::vector<HyperNode> at_each(const std::vector<Vector>& thetas, bool with_gradients) override;
  Vector information() const override { return information_; }
  double cycles_per_node() const override;
  HyperNode surrogate_at(const Vector& theta, bool with_moments) const override;
  double cycles_per_surrogate() const override { return problem_.pattern->factor_cost() + 1e4; }

  // Moves there, and converges as far as the method can.
  ConditionalFit& settle_at(const Covariances& covariances);
  // A fit that starts from the last, and leaves that as it is. Threads may call it at once.
  ConditionalFit fit_near(const Covariances& covariances, const ConditionalMethod& method,
                          const Context& context) const;
  // Of the log density in θ, at a fit.
  Vector gradient(const Vector& theta, const ConditionalFit& fit, const SelectedInverse& inverse) const;

  int iterations() const { return iterations_; }
  // Whether some node could not be fitted, and was left out.
  bool has_failed() const { return has_failed_; }

 private:
  void refit(const Covariances& covariances, double tolerance);
  ConditionalFit fit_from(LevelGuess guess, const Covariances& covariances, const ConditionalMethod& method,
                          double tolerance, const Context& context) const;
  LevelGuess guess_for(const Covariances& covariances) const;
  HyperNode node_of(const Vector& theta, const ConditionalFit& fit, const Context& context) const;
  int workers_that_fit() const;

  const MultilevelProblem& problem_;
  const Hyperprior& hyperprior_;
  ConditionalMethod method_;
  const Context& context_;
  ConditionalFit last_;
  HyperNode centre_;
  Vector information_;
  std::optional<Surrogate> surrogate_;  // of the last fit, if it is cheap
  double nodes_ = 0;
  mutable std::atomic<int> iterations_ = 0;
  std::atomic<bool> has_failed_ = false;
};

}  // namespace bayeslogit
