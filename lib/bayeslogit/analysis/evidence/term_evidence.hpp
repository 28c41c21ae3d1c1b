// A term's Bayes factor is the evidence of the model against that of the model refitted without it.
//
// Where the refits would take many minutes, the Savage–Dickey ratio stands in: the term's prior density at 0 over its
// posterior density there. That identity is exact, but the Gaussian's density far from its mean is not.
#pragma once

#include <string_view>

#include "bayeslogit/analysis/evidence/refit.hpp"

namespace bayeslogit {

// Kass and Raftery's: "inconclusive", "positive", "strong" or "very strong", perhaps followed by " against".
std::string_view bayes_factor_label(double log_bf);

struct TermEvidence {
  struct Factors {
    double log_bf = 0;
    double half = 0;  // the same at half and at double the width of every term's prior
    double twice = 0;

    bool label_changes() const;
  };
  std::string term;
  std::optional<Factors> factors;  // empty if an interaction holds the term
  std::optional<ValueWithError> loo_gain;
};

struct TermsEvidence {
  Fit whole;  // with its checks
  std::vector<TermEvidence> terms;
  bool refitted = true;  // else by Savage–Dickey, and without leave-one-out gains
};

struct TermTestOptions {
  RefitMethod how;
  std::optional<bool> refit;  // true: at every width of the prior; empty: if that takes a few minutes at most
};

TermsEvidence test_terms(const Dataset& data, const PriorSettings& prior, const Vector& start,
                         const TermTestOptions& options, const Context& context);

// The log evidence with every term's prior width multiplied by each factor in turn. `fit` is the model's own, and may
// lack all but its posterior. With `is_comparable`, it also has an evidence that these refits would give.
std::vector<double> evidence_curve(const Dataset& data, const PriorSettings& prior, const Fit& fit, bool is_comparable,
                                   std::span<const double> factors, const RefitMethod& how, const Context& context);

}  // namespace bayeslogit
