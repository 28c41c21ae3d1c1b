// Priors as users state them, and the Prior that they come to for an encoding.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "bayeslogit/design/encoding.hpp"

namespace bayeslogit {

class Prior;

inline constexpr double default_prior_scale = 1.5;
inline constexpr double intercept_prior_sd = 5;

struct TermPrior {
  enum class Kind {
    scaled,      // N(0, s²) on the centred, scaled basis
    student,     // the same shape, with heavy tails
    normal,      // in the user's units, with the partners in an interaction at their means
    raw_normal,  // on the reported coefficients
    flat,
  };
  Kind kind = Kind::scaled;
  double mean = 0;
  double sd = 0;
  double degrees_of_freedom = 0;

  bool is_scaled() const { return kind == Kind::scaled || kind == Kind::student; }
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

  bool is_flat() const { return terms.front().kind == TermPrior::Kind::flat; }
};

PriorSettings resolve_priors(std::span<const PriorClause> clauses, double scale, const Encoding& encoding);

// The centre about which each term's prior is stated.
std::vector<Centre> prior_centres(const PriorSettings& settings);

Prior make_prior(const PriorSettings& settings, const Encoding& encoding, const Layout& layout);

}  // namespace bayeslogit
