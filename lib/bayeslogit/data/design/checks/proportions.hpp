#pragma once

#include "bayeslogit/data/design/response.hpp"

namespace bayeslogit {

// A target that holds the share of events among the trials, and not their number.

// The most digits that some numbers show, which tells how they were rounded.
struct Digits {
  int decimals = 0;
  int significant = 0;

  static Digits of(double x);
  void operator+=(const Digits& other);
  // The greatest error in x, whether all were rounded to so many decimals or to so many significant digits.
  double rounding(double x) const;
};

// Whether a target with trials runs from 0 to 1 and has fractions.
bool has_proportions(const Table& table, const OutcomeReader& outcomes);

// Replaces each proportion by its count of events, with a note. Fails where no count gives that proportion.
void count_events(Table& table, const OutcomeReader& outcomes, Notes& notes);

}  // namespace bayeslogit
