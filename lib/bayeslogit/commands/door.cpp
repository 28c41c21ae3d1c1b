// The one table of commands. To add one, write its work in a file of its name, and its row here.
#include "bayeslogit/commands/door.hpp"

#include <algorithm>
#include <array>

#include "bayeslogit/analysis/options/table.hpp"
#include "bayeslogit/commands/call.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {

Answer run_train(Call& call);
Answer run_summary(Call& call);
Answer run_predict(Call& call);
Answer run_evidence(Call& call);
Answer run_evaluate(Call& call);
Answer run_diagnose(Call& call);
Answer run_estimate(Call& call);
Answer run_effects(Call& call);
Answer run_risks(Call& call);
Answer run_update(Call& call);
Answer run_report(Call& call);

std::span<const Command> all_commands() {
  using enum Command::Operands;
  static constexpr std::array commands{
      Command{"train", run_train, tables, "DATA...", "Fit a model to a table, print a summary and save the model.",
              "  bayeslogit train penguins.csv\n"
              "  bayeslogit train birthwt.csv -t low --ignore bwt --categorical race\n"
              "  bayeslogit train birthwt.csv -f 'low ~ age*log(lwt) + smoke' --prior 'smoke=or(1.2,3.5)'\n"
              "  bayeslogit train cbpp.csv --trials size -f 'incidence ~ factor(period) + (1|herd)'\n"
              "  bayeslogit train housing.csv -t Sat --weights Freq --family ordinal --order Low,Medium,High\n"
              "  bayeslogit train infert.csv -f 'case ~ spontaneous + induced' --strata stratum\n"
              "  bayeslogit train pima.csv --method sample --json -o pima.json\n"},
      Command{"summary", run_summary, models, "[MODEL]",
              "Show again what train printed, or write a model's estimates as CSV. It needs no data.",
              "  bayeslogit summary\n"
              "  bayeslogit summary pima.json --csv > coefficients.csv\n"
              "  bayeslogit summary --levels herd > herds.csv\n"},
      Command{"predict", run_predict, tables, "[DATA...]",
              "Score rows: CSV in, and CSV out with p,p_lower,p_upper,note. Without DATA, reads standard input.",
              "  bayeslogit predict new.csv > scored.csv\n"
              "  bayeslogit predict new.csv -m pima.json --keep id --threshold 0.3\n"
              "  tail -n +1 -f events.csv | bayeslogit predict\n"},
      Command{"diagnose", run_diagnose, models, "[MODEL]",
              "Test whether the model fits its training rows, say how to mend it, and list the most influential rows.",
              "  bayeslogit diagnose\n"
              "  bayeslogit diagnose pima.json --plot residuals.svg\n"
              "  bayeslogit diagnose --by 'bins(age, 30, 50)'\n"},
      Command{"evidence", run_evidence, models, "[MODEL...]",
              "Test one model's terms, or compare several models, by Bayes factors and leave-one-out.",
              "  bayeslogit evidence\n"
              "  bayeslogit evidence small.json large.json\n"
              "  bayeslogit evidence --search --always smoke -o average.json\n"
              "  bayeslogit evidence model.json --data moved/birthwt.csv --method auto\n"},
      Command{"evaluate", run_evaluate, tables, "DATA...",
              "Show how well the model's probabilities match labelled rows.",
              "  bayeslogit evaluate test.csv\n"
              "  bayeslogit evaluate test.csv -m pima.json --json\n"
              "  bayeslogit evaluate test.csv -m small.json -m large.json --score published --plot curves.svg\n"},
      Command{"effects", run_effects, words, "[MODEL] [COLUMN[=STEP|=FROM..TO]...]",
              "Show the average change in probability when a column moves. It moves in every term that holds it: by "
              "STEP (a round number near its sd), from its reference level to each other or to COLUMN=LEVEL, or FROM "
              "one value TO another.",
              "  bayeslogit effects\n"
              "  bayeslogit effects age=10 smoke race=3\n"
              "  bayeslogit effects drug=placebo..active --by sex --scale ratio\n"
              "  bayeslogit effects wells.json dist=100 --json\n"},
      Command{"risks", run_risks, words, "[MODEL]",
              "Show the probability of the event, averaged over rows: in subgroups, with columns set, or in another "
              "population.",
              "  bayeslogit risks --at drug=active,placebo --by sex\n"
              "  bayeslogit risks --at age=30..80 --at drug=active,placebo --by sex --plot risks.svg\n"
              "  bayeslogit risks --by 'bins(age, 40, 60)' --above 0.2\n"
              "  bayeslogit risks --over census.csv --weights people\n"},
      Command{"estimate", run_estimate, words, "[MODEL] 'NAME = EXPRESSION'...",
              "Show the posterior of any function of the coefficients, thresholds and group sds. Put a name that has "
              "signs in backquotes. normal() is a fresh standard normal.",
              "  bayeslogit estimate 'ed50 = -`(Intercept)` / dose'\n"
              "  bayeslogit estimate 'ratio = exp(`race[2]` - `race[3]`)' 'ratio > 1.5'\n"
              "  bayeslogit estimate trials.json 'new_trial = exp(vacc + `sd(vacc|trial)` * normal())'\n"},
      Command{"update", run_update, tables, "DATA...",
              "Carry the posterior on to new rows. They are scored first, and new levels join the model.",
              "  bayeslogit update tuesday.csv\n"
              "  bayeslogit update tuesday.csv -m monday.json -o tuesday.json --forget 0.1\n"},
      Command{"report", run_report, models, "[MODEL...]",
              "Write one HTML file, with figures, on a model or on a comparison of several. It needs no network.",
              "  bayeslogit report\n"
              "  bayeslogit report --title 'Smoking and birth weight' --labels labels.csv --figures figures\n"
              "  bayeslogit report small.json large.json -o comparison.html\n"
              "  bayeslogit report model.json --data moved/birthwt.csv --level 0.9\n"},
  };
  return commands;
}

const Command& command_named(const std::string& name) {
  const std::span<const Command> commands = all_commands();
  if (const auto found = std::ranges::find(commands, name, &Command::name); found != commands.end()) return *found;
  std::vector<std::string> names(commands.size());
  std::ranges::transform(commands, names.begin(), &Command::name);
  const std::string near = suggestion(names, name);
  fail(Fault::usage, "{} is not a command.{}", quote(name),
       near.empty() ? " Start with one of " + quoted_list(names, names.size()) + "." : near);
}

Answer run(const Spec& spec, const Inputs& inputs, Notes& notes, const Context& context) {
  const Command& command = command_named(spec.command());
  Call call(command, spec, inputs, notes, context);
  Answer answer = command.work(call);
  call.deliver(answer);
  return answer;
}

bool is_offered_to_callers(const Option& option) {
  if (option.is_command()) return option.value.find(' ') == std::string::npos;
  const auto offers = [&](const OptionInfo& row) {
    return row.name == option.name && row.role != OptionInfo::Role::program;
  };
  return option.name != "data" && option.name != "output" && std::ranges::any_of(all_options(), offers);
}

std::string_view library_version() { return BAYESLOGIT_VERSION; }

}  // namespace bayeslogit
