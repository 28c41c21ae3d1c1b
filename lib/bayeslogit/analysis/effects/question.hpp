#pragma once

#include "bayeslogit/analysis/effects/effects.hpp"

namespace bayeslogit {

// What effects or risks is asked.
struct RiskRequest : Conditions {
  std::vector<Division> divisions;
  RiskOptions options;
  std::optional<DataSource> over;      // averaged over in place of the training rows
  std::optional<std::string> weights;  // of those rows
};

// What the user typed to effects and risks, read against a model. Each function fails with the reason if it makes no
// sense.

// `reading` is that of training, which knows the labels of codes.
// Each is COLUMN, COLUMN=STEP, COLUMN=LEVEL or COLUMN=FROM..TO.
std::vector<Move> parse_moves(const Encoding& encoding, const ReadOptions& reading, std::span<const std::string> typed);

// Each is COLUMN=V1,V2. Of a numeric column, a value may be a range, FROM..TO.
std::vector<Assignment> parse_assignments(const Encoding& encoding, const ReadOptions& reading,
                                          std::span<const std::string> typed);

// Each is a list of COLUMN, factor(COLUMN) and bins(COLUMN, CUT...). The model need not use those columns.
std::vector<Division> parse_divisions(const Encoding& encoding, std::span<const std::string> typed);

}  // namespace bayeslogit
