#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"
#include "question_flags.hpp"

namespace bayeslogit::app {
namespace {

void run_risks(const Arguments& arguments, Console& console) {
  if (!arguments.operands().empty()) {
    fail(Fault::usage,
         "risks takes only flags, and not {}. Use --at COLUMN=VALUE, --by COLUMN, --over FILE or -m MODEL.",
         quote(arguments.operands().front()));
  }
  const Context context = make_context(arguments, console);
  const std::string path = arguments.text("model").value_or(default_model_path);
  const Model model = open_model(path, console);
  const TypedQuestion question = typed_question(arguments, model);
  const AverageRisks result = risks(path, model, question, console.notes, context);
  console.show_notes();
  Console::print(result_text(describe_risks(model, question, result), arguments, console));
}

}  // namespace

Command risks_command() {
  return {"risks",
          "",
          "Show the probability of the event, averaged over rows: in subgroups, with columns set, or in another "
          "population.",
          {question_flags(), answer_flags(), study_flags(), reading_flags(), general_flags()},
          "  bayeslogit risks --at drug=active,placebo --by sex\n"
          "  bayeslogit risks --by 'bins(age, 40, 60)' --above 0.2\n"
          "  bayeslogit risks --over census.csv --weights people\n",
          run_risks};
}

}  // namespace bayeslogit::app
