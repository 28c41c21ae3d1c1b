// The posterior of all the weights for one value of the group terms' covariances, by Laplace's method or by EP.
#pragma once

#include "bayeslogit/inference/ep/site.hpp"
#include "bayeslogit/linalg/blocked/selected_inverse.hpp"
#include "bayeslogit/multilevel/problem.hpp"

namespace bayeslogit {

// EP's sites for all rows: one for a row's events, if it has any, and then one for its non-events.
class SiteLayout {
 public:
  explicit SiteLayout(const GroupedRows& rows);

  std::size_t first(std::size_t row) const { return first_[row]; }
  std::size_t size() const { return first_.back(); }

 private:
  std::vector<std::uint32_t> first_{0};
};

struct ConditionalFit {
  Covariances covariances;
  double log_evidence = 0;
  Vector mean;
  SharedBlockedCovariance covariance;
  int iterations = 0;

  // These are as large as the data, so only the fit from which others start keeps them.
  std::shared_ptr<const SelectedInverse> inverse;
  std::vector<Site> sites;  // empty under Laplace's method, until add_laplace_sites()
  Vector row_means;
  Vector row_variances;
  double damping = 1;
};

// `tolerance` is on the squared distance from convergence, in sds. Both throw an Error of Fault::fit.
ConditionalFit conditional_laplace(const MultilevelProblem& problem, const Covariances& covariances, Vector start,
                                   double tolerance, const Context& context);
// It starts from the sites of `near`. The likelihood must be binomial, and the prior normal.
ConditionalFit conditional_ep(const MultilevelProblem& problem, const SiteLayout& layout,
                              const Covariances& covariances, const ConditionalFit& near, double tolerance,
                              const Context& context);

// Gives a Laplace fit its rows' marginals, and the sites that expand each trial's log likelihood about the mode.
void add_laplace_sites(const MultilevelProblem& problem, const SiteLayout& layout, ConditionalFit& fit);

}  // namespace bayeslogit
