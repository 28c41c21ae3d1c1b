// Priors as users state them, and the Prior that they come to for an encoding.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "bayeslogit/base/message.hpp"
#include "bayeslogit/design/encoding.hpp"

namespace bayeslogit {

class Prior;

inline constexpr double default_prior_scale = 1.5;
inline constexpr double intercept_prior_sd = 5;
inline constexpr double least_learned_scale = 1e-5;  // at which a term is switched off
inline constexpr double greatest_learned_scale = 100;

struct TermPrior {
  enum class Kind {
    scaled,      // N(0, s²) on the centred, scaled basis
    student,     // the same shape, with heavy tails
    normal,      // in the user's units, with the partners in an interaction at their means
    raw_normal,  // on the reported coefficients
    flat,
    learned,  // as `scaled`, with its own s, held in `sd`, that the evidence chose
  };
  Kind kind = Kind::scaled;
  double mean = 0;
  double sd = 0;
  double degrees_of_freedom = 0;

  bool is_scaled() const { return kind == Kind::scaled || kind == Kind::student || kind == Kind::learned; }
  bool operator==(const TermPrior&) const = default;
};

// One --prior: [TERM=]SPEC.
struct PriorClause {
  std::optional<std::string> term;
  TermPrior prior;
};

PriorClause parse_prior(const std::string& text);

// As a SPEC.
std::string prior_text(const TermPrior& prior);

struct PriorSettings {
  double scale = default_prior_scale;
  std::vector<TermPrior> terms;  // the intercept's first
  bool scale_is_learned = false;

  bool is_flat() const { return terms.front().kind == TermPrior::Kind::flat; }
  // Whether the evidence was maximised over some scale, which flatters it.
  bool is_learned() const;
  // s, or the sd of a normal prior.
  double width(std::size_t term) const;
  // With every term's width multiplied, but the intercept's.
  PriorSettings widened(double factor) const;
};

// The term that the user typed, with its variables in any order.
std::size_t find_term(const Encoding& encoding, const std::string& typed, const Option& asker);

PriorSettings resolve_priors(std::span<const PriorClause> clauses, double scale, const Encoding& encoding);

// The centre about which each term's prior is stated.
std::vector<Centre> prior_centres(const PriorSettings& settings);

Prior make_prior(const PriorSettings& settings, const Encoding& encoding, const Layout& layout);

}  // namespace bayeslogit
