// The accuracy check. It keeps the best estimate of the exact posterior that it can afford, and measures each Gaussian
// against that. The estimate comes from up to three sources, each used only if the one before leaves a doubt:
//
//   1. the next terms of the expansion about the mode;
//   2. EP, with the next terms of its own expansion, for a binomial likelihood;
//   3. a short importance sample, for any likelihood and any prior.
#pragma once

#include <memory>
#include <optional>

#include "bayeslogit/inference/diagnostics/posterior_moments.hpp"
#include "bayeslogit/inference/diagnostics/row_marginals.hpp"
#include "bayeslogit/inference/ep/ep.hpp"
#include "bayeslogit/inference/laplace/problem.hpp"

namespace bayeslogit {

// A Gaussian, with its expansion.
struct ExpandedGaussian {
  Gaussian gaussian;
  PosteriorMoments moments;
  std::unique_ptr<RowMarginals> marginals;  // under a binomial likelihood
  std::optional<Expansion> expansion;       // unless it left the posterior's support

  bool converges() const { return expansion && expansion->converges; }
};

class Assessment {
 public:
  // A verdict on Laplace tolerates larger errors than a note on another method or a choice of one, and so takes less
  // work.
  enum class Care { verdict, choice };

  // The arguments must outlive it. Each expansion is made when it is first needed.
  Assessment(const Problem& problem, const Approximation& laplace, const LinearMap& quantities, const Context& context)
      : problem_(problem), laplace_(laplace), quantities_(quantities), context_(context) {}

  const ExpandedGaussian& about_mode();
  // Expands again with more probes, if they are what limits it. A check needs fewer than a correction.
  void sharpen();
  void use_ep(const EpPosterior& ep);
  const std::optional<ExpandedGaussian>& about_ep() const { return about_ep_; }

  // The cycles that EP is worth, if it is run only to check Laplace.
  double worth_of_ep();
  // About the best Gaussian so far, if there is a doubt and the sample is cheap.
  void sample_if_in_doubt(Care care);

  // Under a binomial likelihood, its shift is that of the expansion wherever that converges.
  Accuracy laplace_check();
  // With the best estimate of each error. The last two include the doubt about that estimate.
  Accuracy laplace_errors() { return errors_of(about_mode().moments); }
  Accuracy corrected_errors();
  Accuracy ep_errors();
  // Whether the estimate has seen the whole posterior. The expansions miss the tails of a Student-t prior.
  bool is_complete() const { return !has_heavy_tails() || has_precise_sample_; }

  // The best estimate of the posterior mean, less the mode.
  Vector mean_shift();

 private:
  void take_estimate(const ExpandedGaussian& source);
  Accuracy errors_of(const PosteriorMoments& moments) const;
  Accuracy errors_with_doubt(const PosteriorMoments& moments) const;

  bool has_heavy_tails() const { return problem_.prior.is_proper() && !problem_.prior.is_normal(); }
  bool expansion_is_sure();

  const Problem& problem_;
  const Approximation& laplace_;
  const LinearMap& quantities_;
  const Context& context_;
  std::optional<ExpandedGaussian> about_mode_;
  std::optional<ExpandedGaussian> about_ep_;
  std::optional<PosteriorMoments> exact_;
  Accuracy doubt_;  // about `exact_`
  Vector sampled_shift_;
  double sampled_cycles_ = 0;  // spent about the best Gaussian
  bool has_precise_sample_ = false;
  bool is_sharpened_ = false;
};

}  // namespace bayeslogit
