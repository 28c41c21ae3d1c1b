#include "bayeslogit/data/design/outcomes/kind.hpp"

#include "bayeslogit/inference/likelihood/binomial.hpp"

namespace bayeslogit {

const Likelihood& OutcomeKind::likelihood() const {
  switch (family) {
    case Family::ordinal:
      return ordinal_likelihood(*link);
    case Family::multinomial:
      return multinomial_likelihood();
    case Family::matched:
      return matched_likelihood();
    default:
      return *link;
  }
}

// An ordinal weight has the opposite sign to a log hazard ratio, so it is shown as it is.
std::string_view OutcomeKind::ratio_name() const {
  if (link == &logit_likelihood()) return "odds ratio";
  return link == &cloglog_likelihood() && family == Family::binomial ? "hazard ratio" : "";
}

}  // namespace bayeslogit
