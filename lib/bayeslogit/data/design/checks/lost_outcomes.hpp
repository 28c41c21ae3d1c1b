#pragma once

#include "bayeslogit/data/design/screening.hpp"
#include "bayeslogit/support/base/message.hpp"

namespace bayeslogit {

// What the rows that were dropped for missing values held, of those whose outcome is known.
struct LostOutcomes {
  std::uint64_t rows = 0;
  double events = 0;
  double trials = 0;
};

// Sentences for the note on those rows: how many events they held, and a warning if that is far more than their share.
std::string describe_lost_outcomes(const LostOutcomes& lost, const Totals& kept);

}  // namespace bayeslogit
