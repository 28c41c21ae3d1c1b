#pragma once

#include "bayeslogit/base/message.hpp"
#include "bayeslogit/effects/effects.hpp"
#include "bayeslogit/model/model.hpp"

namespace bayeslogit {

// "+10", or "1 to 2". Levels are cut to `width`.
std::string move_text(const Effect& effect, std::size_t width);

// The mean and the interval's ends in percentage points, with as many decimals as the interval's width warrants.
std::array<std::string, 3> points_text(const Risk& change);

std::string effects_summary(const Model& model, const Effects& effects, double level, bool all);
std::string effects_json(const Model& model, const Effects& effects, double level, const Notes& notes);

}  // namespace bayeslogit
