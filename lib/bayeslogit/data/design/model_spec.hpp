#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <functional>
#include "bayeslogit/data/design/outcomes/kind.hpp"
#include "bayeslogit/data/design/studies/study_design.hpp"

namespace bayeslogit {

enum class MissingPolicy { drop, error, impute, multiple };

struct Formula;

// What the user says about the columns. Names are as typed.
struct ModelSpec {
  std::optional<std::string> target;
  std::optional<std::string> positive;
  std::optional<std::string> formula;
  std::optional<std::string> trials;
  std::optional<std::string> weights;
  std::optional<std::string> offset;
  std::optional<std::string> subset;
  std::vector<std::string> ignore;
  std::vector<std::string> categorical;
  std::vector<std::string> references;  // COLUMN=LEVEL
  std::vector<std::string> mentioned;   // by other flags, and so not to be left out; need not be columns
  // The terms that have a prior in the user's own units. An empty entry stands for all.
  std::vector<std::optional<std::string>> unscaled_priors;
  MissingPolicy missing = MissingPolicy::drop;
  Family family = Family::binomial;
  const BinomialLikelihood* link = &logit_likelihood();
  std::vector<std::string> order;     // of the grades
  std::optional<std::string> strata;  // a column, or several with commas between them
  StudyDesign study;
  bool allows_fractions = false;  // among the frequency weights
  // Whether a dot keeps even the columns that look like ids or are mostly empty.
  bool keeps_every_column = false;
  // Called before any row is read, so that it can refuse early.
  std::function<void(const Formula&)> vet_formula;

  // `formula_has_strata` is known only once the formula is parsed.
  Family whole_family(bool formula_has_strata = false) const {
    return (strata || formula_has_strata) && family == Family::binomial ? Family::matched : family;
  }
};

}  // namespace bayeslogit
