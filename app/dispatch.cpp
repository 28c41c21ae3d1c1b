#include "dispatch.hpp"

#include <algorithm>
#include <csignal>
#include <new>

#include "arguments.hpp"
#include "bayeslogit/output/flags.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"
#include "bayeslogit/support/parallel/communicator.hpp"

namespace bayeslogit::app {
namespace {

std::string overview(std::span<const Command> commands) {
  std::string text = "usage: bayeslogit COMMAND [DATA...] [FLAG...]\n\nBayesian logistic regression on CSV files.\n\n";
  for (const Command& command : commands) {
    text += fmt::format("  {:<9}{}\n", command.name, command.summary.substr(0, command.summary.find('.') + 1));
  }
  return text +
         "\nExample:\n  bayeslogit train data.csv\n  bayeslogit predict new.csv\n\n"
         "`bayeslogit COMMAND --help` shows a command's flags.\n";
}

}  // namespace

std::optional<CommandLine> read_command_line(std::span<const Command> commands, std::vector<std::string> words,
                                             Console& console) {
  const auto only_print = [&](const std::string& text) {
    console.print(text);
    return std::nullopt;
  };
  const std::string version = fmt::format("bayeslogit {}\n", library_version());
  if (words.empty()) fail(Fault::usage, "no command was given.\n\n{}", trimmed(overview(commands)));
  if (words.front() == "help" && words.size() > 1) words = {words[1], "--help"};
  const std::string& name = words.front();
  if (name == "--help" || name == "-h" || name == "help") return only_print(overview(commands));
  if (name == "--version") return only_print(version);

  const auto command = std::ranges::find(commands, command_named(name).name, &Command::name);
  if (command == commands.end()) fail(Fault::usage, "only train runs on several ranks. Use: bayeslogit {}", name);
  CommandLine line = parse_arguments(*command, {words.begin() + 1, words.end()});
  if (line.spec.has("help")) return only_print(help_text(*command));
  if (line.spec.has("version")) return only_print(version);
  return line;
}

void run_command(const CommandLine& line, Console& console, const Communicator* communicator) {
  const bool shows_progress = !line.spec.has("quiet") && (!communicator || communicator->rank() == 0);
  Inputs inputs;
  inputs.operands = line.operands;
  inputs.terminal = &console;
  inputs.communicator = communicator;
  run(line.spec, inputs, console.notes, console.context(shows_progress));
}

int exit_status(const std::function<void(Console&)>& work) {
  // A closed pipe or a file past its size limit is then an error of write(), which we can answer.
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  Console console;
  try {
    work(console);
    return 0;
  } catch (const Failure& error) {
    console.show_error(error.message().render(as_flag));
    return static_cast<int>(error.fault());
  } catch (const std::bad_alloc&) {
    console.show_error("out of memory. Use fewer rows, columns or --threads.");
  } catch (const std::exception& error) {
    console.show_error(error.what());
  }
  return 1;
}

}  // namespace bayeslogit::app
