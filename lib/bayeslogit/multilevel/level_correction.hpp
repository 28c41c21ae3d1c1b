// EP matches each row's marginal, and so misses that the rows of one level are skewed together. With few rows a level,
// that biases the evidence and hence the sds. The factorised correction of Cseke and Heskes (2011) adds, for each
// level,
//
//   ln E[ Π over the level's rows n of E[ tilted_n(an) / q(an) | s ] ]
//
// Both expectations are under EP's Gaussian q. They condition on s, the part of the linear predictor that the level's
// rows share: its own effects, those of the levels around it, and the fixed effects at the level's means.
//
// The same product of ratios moves the mean of the weights. By Stein's lemma it moves by A⁻¹ Σ rn·φn, where rn is the
// derivative of the correction in the mean of an.
#pragma once

#include "bayeslogit/multilevel/conditional.hpp"

namespace bayeslogit {

struct Correction {
  double log_evidence = 0;
  Vector mean_shift;
  double unshared = 0;  // the share of the rows' variance that s leaves out, in the finest term
};

class LevelCorrection {
 public:
  // `typical` chooses the quadrature. That then stays the same, so that the correction is smooth in the sds.
  LevelCorrection(const MultilevelProblem& problem, const SiteLayout& layout, const ConditionalFit& typical,
                  const Context& context);

  Correction operator()(const ConditionalFit& fit, const Context& context) const;

 private:
  struct Plan {
    std::size_t term = 0;
    std::optional<std::size_t> finer;  // a term whose own correction covers the rows that share its level
    Matrix shared;                     // the features of s, for each level
    std::vector<std::int32_t> rows;    // by level
    std::vector<std::size_t> cuts;     // of `rows` into jobs, between levels
    Vector nodes;
    Vector weights;
  };
  class Integrator;

  Plan plan_for(std::size_t position) const;
  Vector loadings(const Plan& plan, const ConditionalFit& fit, const Context& context) const;

  const MultilevelProblem& problem_;
  const SiteLayout& layout_;
  std::vector<Plan> plans_;
};

}  // namespace bayeslogit
