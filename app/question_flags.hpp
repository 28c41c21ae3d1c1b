// What effects and risks share.
#pragma once

#include "bayeslogit/analysis/services/effects.hpp"
#include "bayeslogit/output/effects_report.hpp"
#include "common_flags.hpp"

namespace bayeslogit::app {

FlagGroup question_flags();
FlagGroup answer_flags();

TypedQuestion typed_question(const Arguments& arguments, const Model& model);
AnswerStyle answer_style(const Arguments& arguments, const TypedQuestion& question);

}  // namespace bayeslogit::app
