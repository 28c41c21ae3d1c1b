#pragma once

#include "bayeslogit/base/message.hpp"
#include "bayeslogit/effects/effects.hpp"
#include "bayeslogit/services/study.hpp"

namespace bayeslogit {

// Each of `typed` is COLUMN, COLUMN=STEP or COLUMN=LEVEL. With none, every column has its default move.
std::vector<Move> parse_moves(const Encoding& encoding, std::span<const std::string> typed);

Effects effects(const Study& study, std::span<const Move> moves, const RiskOptions& options, Notes& notes,
                const Context& context);

}  // namespace bayeslogit
