// The kinds of prior that a user can give a term, and how each is written.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include "bayeslogit/inference/prior/sd_prior.hpp"

namespace bayeslogit {

class PriorTerm;
struct TermPrior;
struct TermScale;

inline constexpr double default_prior_scale = 1.5;

// The coefficients on which a prior is stated.
enum class PriorBasis {
  standardised,  // those of centred, scaled variables
  centred,       // in the user's units, with the partners in an interaction at their means
  raw,           // the reported ones
};

struct PriorFamily {
  std::string_view name;  // as the model file has it
  PriorBasis basis = PriorBasis::standardised;
  std::string_view spec;  // as users write it: a pattern of fmt's, for the mean, the sd and the degrees of freedom
  std::shared_ptr<const PriorTerm> (*density)(TermScale scale, const TermPrior& prior) = nullptr;  // null if flat
  bool is_normal = true;
  bool is_learned = false;  // the term has a scale of its own, which the evidence chooses
};

// Null if there is none of that name.
const PriorFamily* find_prior_family(std::string_view name);
const PriorFamily* default_prior_family();

struct TermPrior {
  const PriorFamily* family = default_prior_family();
  double mean = 0;
  double sd = 0;  // unless it uses the common scale
  double degrees_of_freedom = 0;

  bool is_scaled() const { return family->basis == PriorBasis::standardised; }
  bool is_raw() const { return family->basis == PriorBasis::raw; }
  bool is_flat() const { return family->density == nullptr; }
  bool is_normal() const { return family->is_normal; }
  bool is_learned() const { return family->is_learned; }
  bool uses_common_scale() const { return is_scaled() && !is_learned(); }
  std::string text() const;
  bool operator==(const TermPrior&) const = default;
};

// [TERM=]SPEC
struct PriorClause {
  std::optional<std::string> term;
  TermPrior prior;
  std::optional<SdPrior> sd_prior;  // if the term is a group's sd
};
PriorClause parse_prior(const std::string& text);

// As a SPEC.
std::string sd_prior_text(const SdPrior& prior);

}  // namespace bayeslogit
