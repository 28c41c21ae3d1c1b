// The accuracy check. It keeps the best estimate of the exact posterior that it can afford, and measures Laplace and EP
// against that. The estimate comes from up to three sources, each used only if the one before leaves a doubt:
//
//   1. the next terms of the expansion about the mode;
//   2. EP, with the next terms of its own expansion, for a binomial likelihood;
//   3. a short importance sample, for any likelihood and any prior.
#pragma once

#include <memory>
#include <optional>

#include "bayeslogit/diagnostics/posterior_moments.hpp"
#include "bayeslogit/diagnostics/row_marginals.hpp"
#include "bayeslogit/inference/ep/ep.hpp"
#include "bayeslogit/inference/problem.hpp"

namespace bayeslogit {

class Assessment {
 public:
  // A verdict on Laplace tolerates larger errors than a note on EP or a choice of method, and so takes less work.
  enum class Care { verdict, choice };

  // Expands about the mode. The arguments must outlive it.
  Assessment(const Problem& problem, const Approximation& laplace, const LinearMap& quantities, const Context& context);

  // The cycles that EP is worth, if it is run only to check Laplace.
  double worth_of_ep() const;
  void use_ep(const EpPosterior& ep);
  // About the best Gaussian so far, if there is a doubt and the sample is cheap.
  void sample_if_in_doubt(Care care);

  // Under a binomial likelihood, its shift is always that of the expansion.
  Accuracy laplace_check() const;
  // The same, with the best estimate of the error in the means.
  Accuracy laplace_errors() const { return errors_of(laplace_moments_); }
  std::optional<Accuracy> ep_errors() const;
  // Whether the estimate has seen the whole posterior. The expansions miss the tails of a Student-t prior.
  bool is_complete() const;

  const Vector& mean_shift() const { return mean_shift_; }
  // Null without a binomial likelihood, and the second also without EP.
  const RowMarginals* laplace_marginals() const { return laplace_marginals_.get(); }
  const RowMarginals* ep_marginals() const { return ep_marginals_.get(); }

 private:
  Accuracy errors_of(const PosteriorMoments& moments) const;

  bool expansions_apply() const;
  bool expansion_is_sure() const;

  const Problem& problem_;
  const LinearMap& quantities_;
  const Context& context_;
  Gaussian best_gaussian_;
  PosteriorMoments laplace_moments_;
  std::optional<PosteriorMoments> ep_moments_;
  PosteriorMoments exact_;
  Vector mean_shift_;
  std::unique_ptr<RowMarginals> laplace_marginals_;
  std::unique_ptr<RowMarginals> ep_marginals_;
  bool is_expanded_ = true;
  bool has_precise_sample_ = false;
};

}  // namespace bayeslogit
