#include "question_flags.hpp"

#include "bayeslogit/support/base/fail.hpp"

namespace bayeslogit::app {

FlagGroup question_flags() {
  return {"The question",
          {{"model", 'm', "FILE", "the model (bayeslogit-model.json)"},
           {"by", 0, "LIST", "a result for each subgroup, as in sex or 'bins(age, 40, 60)'", true},
           {"at", 0, "COLUMN=V1,V2", "set the column in every row, to each value in turn; may repeat", true},
           {"over", 0, "FILE", "average over these rows, and not the training rows; they need no outcome"},
           {"weights", 0, "COLUMN", "how much each row of --over counts"},
           {"population", 0, "", "average over new groups, where otherwise each row keeps its own"},
           {"above", 0, "X", "add the probability that the result exceeds X, such as 0.2"},
           {"seed", 0, "N", "for the draws from the posterior (1)"}}};
}

FlagGroup answer_flags() {
  return {"Output",
          {{"json", 0, "", "print JSON, as probabilities and at full precision"},
           {"csv", 0, "", "print the same as CSV"},
           {"raw-text", 0, "", "do not put ' before text that a spreadsheet would run"}}};
}

TypedQuestion typed_question(const Arguments& arguments, const Model& model) {
  if (arguments.has("json") && arguments.has("csv")) fail(Fault::usage, "give only one of --json and --csv.");
  TypedQuestion question{arguments.operands(), arguments.each("at"), arguments.each("by")};
  question.above = arguments.number("above", {-1e300, 1e300, "a number"});
  question.options = {
      .level = interval_level(arguments), .seed = seed(arguments), .population = arguments.has("population")};
  question.training = study_source(arguments, model);
  question.weights = arguments.text("weights");
  if (arguments.has("over"))
    question.over = {arguments.each("over"), read_options(arguments, model.training.reading.for_new_rows()),
                     memory_budget(arguments)};
  return question;
}

}  // namespace bayeslogit::app
