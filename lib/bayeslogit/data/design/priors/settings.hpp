// Priors as users state them, and the Prior that they come to for an encoding.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "bayeslogit/data/design/encoding.hpp"
#include "bayeslogit/data/design/priors/families.hpp"
#include "bayeslogit/inference/fit/support.hpp"
#include "bayeslogit/inference/multilevel/hyperprior.hpp"
#include "bayeslogit/support/base/message.hpp"

namespace bayeslogit {

class Prior;
struct Hyperparameters;

inline constexpr double intercept_prior_sd = 5;

struct PriorSettings {
  double scale = default_prior_scale;
  std::vector<TermPrior> terms;  // the intercept's first
  bool scale_is_learned = false;
  std::vector<CovariancePrior> groups;  // for each group term, on the scale of its centred and scaled effects
  // By default the data may widen the common scale, at a cost of ln(widening) in the log evidence.
  bool scale_may_widen = false;
  double widening = 1;  // the factor by which they did; a refit at another scale keeps it

  bool is_flat() const { return terms.front().is_flat(); }
  bool is_normal() const;
  // Whether some term other than the intercept has it.
  bool uses_common_scale() const;
  // Whether the evidence was maximised over some scale, which flatters it.
  bool is_learned() const;
  // s, or the sd of a normal prior.
  double width(std::size_t term) const;
  // With every term's width multiplied, but the intercept's. That includes the priors of the groups' sds.
  PriorSettings widened(double factor) const;
};

// Whether the user's text is a way to write the term of that name.
bool names_term(std::string_view typed, std::string_view name);

// The term that the user typed, with its variables in any order.
std::size_t find_term(const Encoding& encoding, const std::string& typed, const Option& asker);

PriorSettings resolve_priors(std::span<const PriorClause> clauses, double scale, const Encoding& encoding);

// The centre about which each term's prior is stated.
std::vector<Centre> prior_centres(const PriorSettings& settings);

Prior make_prior(const PriorSettings& settings, const Encoding& encoding, const Layout& layout);

ProblemTraits traits_of(const PriorSettings& settings, Family family);

// The scales that the settings leave to the evidence. The encoding and the layout must outlive the result.
Hyperparameters hyperparameters(const PriorSettings& settings, const Encoding& encoding, const Layout& layout);
// With those scales, in the same order, set.
PriorSettings with_scales(PriorSettings settings, std::span<const double> scales);

}  // namespace bayeslogit
