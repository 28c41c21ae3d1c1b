// What a posterior says of each term by itself, with no refit. That is all there is after a survey design or pooling.
#pragma once

#include "bayeslogit/analysis/model/model.hpp"

namespace bayeslogit {

struct TermTest {
  std::string term;
  Index coefficients = 0;
  bool is_in_interaction = false;
  // The posterior probability of all values that are less probable than 0. Empty if the term has more coefficients
  // than a survey has degrees of freedom.
  std::optional<double> tail_probability;
  std::optional<double> log_bf;  // by Savage–Dickey; empty under a survey design or a flat prior
};

// Of each term but the intercept and the group terms.
std::vector<TermTest> test_terms_in_posterior(const Model& model, const Context& context);

// The log of a term's prior density at 0 over its posterior density there. No interaction may hold the term.
double savage_dickey(const PriorTerm& prior, const LinearMap& coordinates, const Gaussian& posterior,
                     const Context& context);

}  // namespace bayeslogit
