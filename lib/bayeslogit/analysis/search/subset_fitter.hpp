// Fits of many sub-models of one model, each started from another's.
#pragma once

#include <functional>

#include "bayeslogit/analysis/evidence/refit.hpp"
#include "bayeslogit/analysis/search/dense_subsets.hpp"
#include "bayeslogit/analysis/search/model_space.hpp"
#include "bayeslogit/support/base/fail.hpp"

namespace bayeslogit {

struct SubsetFit {
  TermSet terms;
  std::vector<Index> sources;  // where its weights stand among the whole model's, in ascending order
  Approximation laplace;
};

// A sub-model, as a search leaves it.
struct ScoredSubset {
  TermSet terms;
  double log_evidence = 0;
  double log_weight = 0;  // that and the log of its prior weight
  double probability = 0;
  // Its weight in averages; these sum to 1. In a chain's sample it also stands for models that were not visited.
  double share = 0;
  bool refitted = false;  // by EP or sampling
};

// Threads may use it at once.
class SubsetFitter {
 public:
  // Fits the whole model. The prior must be proper.
  SubsetFitter(const Dataset& data, const PriorSettings& settings, const Context& context);

  const EncodedRows& rows() const { return rows_; }
  const Prior& prior() const { return prior_; }
  const Problem& problem() const { return problem_; }
  const SubsetFit& whole() const { return whole_; }

  std::vector<Index> sources(const TermSet& terms) const;

  // Any fit will do as `near`: it only saves steps.
  SubsetFit fit(const TermSet& terms, const SubsetFit& near, const Context& context) const;
  Fit posterior(const TermSet& terms, Method method, std::uint64_t seed, const Context& context) const;

  // Rough processor cycles to fit a sub-model with this share of the weights. Work is bounded by these and never by
  // a clock, so that results repeat.
  double cost(Method method, double share) const;

  // Whether a fit takes so much memory that few should be held at once.
  bool is_wide() const { return rows_.shape().size() > 400; }

  // As run_fits, in turn if the fits are wide or few.
  void for_each(std::size_t count, std::string_view stage, const Context& context,
                const std::function<void(std::size_t, const Context&)>& job, double from = 0, double to = 1) const;

 private:
  Approximation laplace_of(const TermSet& terms, WarmStart start, const Context& context) const;
  [[noreturn]] void blame(const TermSet& terms, const Failure& error) const;

  const Dataset& data_;
  const PriorSettings& settings_;
  EncodedRows rows_;
  Prior prior_;
  Problem problem_;
  std::vector<std::size_t> term_of_weight_;
  std::optional<DenseSubsets> dense_subsets_;
  SubsetFit whole_;
};

// What the whole model's Gaussian suggests about its terms. It guides a search and never enters a result.
struct TermHints {
  struct CorrelatedPair {
    std::size_t first;
    std::size_t second;
    double correlation;  // the largest in size between their weights
  };

  TermHints(const SubsetFitter& fitter, const Context& context);

  std::vector<double> strength;                  // by term: Σ (mean / sd)² over its weights
  std::vector<CorrelatedPair> correlated_pairs;  // each term with the few that are likeliest to stand in for it
};

}  // namespace bayeslogit
