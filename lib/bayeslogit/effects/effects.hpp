// Average effects: the change in the probability of the event, averaged over the training rows, when a column moves
// in every term that holds it.
#pragma once

#include "bayeslogit/effects/average_risk.hpp"

namespace bayeslogit {

// With neither a step nor a level: each level against the reference, the higher of two numbers against the lower, or
// a rise by a round number near the sd.
struct Move {
  std::size_t column = 0;
  std::optional<double> step;
  std::optional<std::size_t> level;
};

struct Effect {
  std::string name;  // the column's, with [LEVEL] for a categorical
  std::size_t column = 0;
  std::optional<double> step;  // of a numeric column
  std::string from;            // empty where each row rises from its own value
  std::string to;
  Risk change;
};

struct Effects {
  std::vector<Effect> effects;
  RiskEffort effort;
  std::vector<std::string> omitted;  // for each default move that a derived column rules out: the column, and why
};

// The round number nearest the sd: 1, 2 or 5 times a power of ten, but no fraction of what looks like a count.
double round_step(const ColumnStats& spread);

// The columns of the file that some term depends on, in the order of their first terms.
std::vector<std::size_t> movable_columns(const Encoding& encoding);

// Fails if a step takes a row to where a term is undefined.
Effects average_effects(const Dataset& data, const Encoding& encoding, const Posterior& posterior,
                        std::span<const Move> moves, const RiskOptions& options, const Context& context);

}  // namespace bayeslogit
