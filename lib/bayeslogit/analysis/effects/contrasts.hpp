#pragma once

#include "bayeslogit/analysis/model/coefficients.hpp"

namespace bayeslogit {

// The model's terms as differences in log-odds that a reader can be told in words.
//
// A column that enters through several variables, as in a spline or a polynomial, changes in all of them at once,
// between stated values. Where an interaction holds a term, the partners stand at their reference levels or their
// means.

struct Change {
  enum class Kind {
    level,     // from the reference to the level `to`
    unit,      // the variable rises by 1
    interval,  // its column goes `from` one number `to` another
  };
  std::size_t variable = 0;  // of an interval, the column's spline if it has one
  Kind kind = Kind::unit;
  double from = 0;
  double to = 0;
};

struct HeldColumn {
  std::size_t variable = 0;
  double value = 0;  // a number, or the index of a level
};

struct Contrast {
  std::size_t term = 0;         // the first of those that it stands for
  std::vector<Change> changes;  // with several, it is a difference of differences
  std::vector<HeldColumn> held;
  Estimate estimate;
};

std::vector<Contrast> estimate_term_contrasts(const Encoding& encoding, const Posterior& posterior, double level,
                                              const Context& context);

}  // namespace bayeslogit
