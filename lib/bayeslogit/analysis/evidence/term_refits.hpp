// The fits without each term, at three widths of the prior. Shortcuts spare most Hessians where they are costly:
//
//   1. A refit takes its steps with the whole model's A, and so needs only the exact Hessian at its own mode.
//   2. Under EP, a refit starts from the whole model's sites, and needs about two sweeps. It shares the whole model's
//      correction to EP's evidence, if that is small.
//   3. The evidence at the other widths is predicted from the refit at the first, as prior_change.hpp describes. The
//      whole model is both predicted and fitted, which shows the error. If it is small, most of it cancels in a
//      Bayes factor. If it is large, or what is left might matter, the term is refitted after all.
//
// The last two apply only where it `may_predict`. With group terms, the other widths come from reweighting
// (group_widths.hpp) wherever that can be trusted.
#pragma once

#include <array>

#include "bayeslogit/analysis/evidence/prior_change.hpp"
#include "bayeslogit/analysis/evidence/refit.hpp"
#include "bayeslogit/inference/ep/ep.hpp"

namespace bayeslogit {

inline constexpr std::array<double, 3> prior_widths{1, 0.5, 2};

class TermRefits {
 public:
  struct Result {
    double log_bf = 0;
    std::optional<ValueWithError> loo_gain;  // at the first width
  };

  // `rows` are those of the whole model. The arguments must outlive it.
  TermRefits(const Dataset& data, const EncodedRows& rows, const PriorSettings& prior, const RefitMethod& how,
             bool may_predict);

  // Call it for each width in turn, before that width's tests. At the first width it has its checks, and is kept.
  // Unless it `needs_posterior`, a later width may have only its own evidence, and the first width's posterior.
  const Fit& fit_whole(std::size_t width, const Vector& start, bool needs_posterior, const Context& context);
  // Threads may test different terms at once.
  Result test(std::size_t term, std::size_t width, const Context& context);
  Fit take_first() { return std::move(first_); }

 private:
  struct Prediction {
    double log_evidence = 0;           // at the first width
    std::vector<PriorChange> changes;  // at each of the others; empty if there is no prediction
    std::array<std::optional<double>, prior_widths.size()> reweighted;
  };

  const Fit& refit_whole(std::size_t width, const Vector& start, bool needs_posterior, const Context& context);
  std::optional<double> predicted_log_bf(std::size_t term, std::size_t width, double whole_log_evidence) const;

  const Dataset& data_;
  const EncodedRows& rows_;
  const PriorSettings& prior_;
  RefitMethod how_;
  bool may_predict_;
  bool starts_warm_;
  bool predicts_;
  std::optional<EpPosterior> ep_;  // of the whole model at the latest width, if refits may start from it
  Fit first_;
  Fit latest_;  // of the whole model, at a later width
  Prediction whole_;
  std::vector<Prediction> without_;  // by term
};

}  // namespace bayeslogit
