#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>
#include "bayeslogit/inference/likelihood/links.hpp"

namespace bayeslogit {

// In the order of family_traits. The user chooses among those before the last. Naming strata makes a binomial outcome
// matched.
enum class Family { binomial, ordinal, multinomial, matched };

// What the code above inference knows of a family. All else is answered by its Likelihood.
struct FamilyTraits {
  std::string_view name;
  const Likelihood& (*likelihood)(const BinomialLikelihood& link);
  bool takes_link = false;   // or else only the logit link is accepted
  bool has_classes = false;  // the outcome is one of several named values, and not a count of events
  bool is_ordered = false;   // so thresholds stand in for the intercept, and one weight serves all grades
  bool is_matched = false;
};

inline constexpr std::array family_traits{
    FamilyTraits{.name = "binomial", .likelihood = binomial_likelihood, .takes_link = true},
    FamilyTraits{.name = "ordinal",
                 .likelihood = ordinal_likelihood,
                 .takes_link = true,
                 .has_classes = true,
                 .is_ordered = true},
    FamilyTraits{.name = "multinomial", .likelihood = without_link<multinomial_likelihood>, .has_classes = true},
    FamilyTraits{.name = "matched", .likelihood = without_link<matched_likelihood>, .is_matched = true}};

inline constexpr auto family_names = [] {
  std::array<std::string_view, family_traits.size()> names;
  for (std::size_t i = 0; i < names.size(); ++i) names[i] = family_traits[i].name;
  return names;
}();

inline std::string_view name_of(Family family) { return family_names[static_cast<std::size_t>(family)]; }

// A target with more different values than this is taken for a measurement or an identifier.
inline constexpr std::size_t most_classes = 50;

// All that the weights and their prior need to know of the outcome.
struct OutcomeKind {
  Family family = Family::binomial;
  const BinomialLikelihood* link = &logit_likelihood();
  std::vector<std::string> classes;  // grades from the lowest, or classes with the reference first

  const FamilyTraits& traits() const { return family_traits[static_cast<std::size_t>(family)]; }
  const Likelihood& likelihood() const { return traits().likelihood(*link); }
  bool has_classes() const { return traits().has_classes; }
  bool is_ordered() const { return traits().is_ordered; }
  bool is_matched() const { return traits().is_matched; }
  bool is_binary() const { return !has_classes() && !is_matched(); }
  bool has_weights_by_class() const { return has_classes() && !is_ordered(); }
  bool has_intercept() const { return !is_ordered() && !is_matched(); }

  // What exp(coefficient) is called: "odds ratio", "hazard ratio", or nothing where it has no meaning.
  // An ordinal weight has the opposite sign to a log hazard ratio, so it is shown as it is.
  std::string_view ratio_name() const {
    if (link == &logit_likelihood()) return "odds ratio";
    return link == &cloglog_likelihood() && is_binary() ? "hazard ratio" : "";
  }
};

}  // namespace bayeslogit
