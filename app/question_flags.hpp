// What effects and risks share.
#pragma once

#include "bayeslogit/analysis/services/effects.hpp"
#include "common_flags.hpp"

namespace bayeslogit::app {

FlagGroup question_flags();
FlagGroup answer_flags();

TypedQuestion typed_question(const Arguments& arguments, const Model& model);

}  // namespace bayeslogit::app
