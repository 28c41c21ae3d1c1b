#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>
#include "bayeslogit/inference/likelihood/links.hpp"

namespace bayeslogit {

// The user chooses among the first three. Naming strata makes a binomial outcome matched.
enum class Family { binomial, ordinal, multinomial, matched };
inline constexpr std::array<std::string_view, 4> family_names{"binomial", "ordinal", "multinomial", "matched"};

inline std::string_view name_of(Family family) { return family_names[static_cast<std::size_t>(family)]; }

// A target with more different values than this is taken for a measurement or an identifier.
inline constexpr std::size_t most_classes = 50;

// All that the weights and their prior need to know of the outcome.
struct OutcomeKind {
  Family family = Family::binomial;
  const BinomialLikelihood* link = &logit_likelihood();
  std::vector<std::string> classes;  // grades from the lowest, or classes with the reference first

  bool has_classes() const { return family == Family::ordinal || family == Family::multinomial; }
  const Likelihood& likelihood() const;
  // What exp(coefficient) is called: "odds ratio", "hazard ratio", or nothing where it has no meaning.
  std::string_view ratio_name() const;
};

}  // namespace bayeslogit
