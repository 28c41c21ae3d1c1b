#include "dispatch.hpp"

#include <algorithm>
#include <csignal>
#include <new>

#include "arguments.hpp"
#include "bayeslogit/output/flags.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"
#include "console.hpp"

namespace bayeslogit::app {
namespace {

constexpr std::string_view version_line = "bayeslogit " BAYESLOGIT_VERSION "\n";

std::string overview(const std::vector<Command>& commands) {
  std::string text = "usage: bayeslogit COMMAND [DATA...] [FLAG...]\n\nBayesian logistic regression on CSV files.\n\n";
  for (const Command& command : commands) {
    text += fmt::format("  {:<9}{}\n", command.name, command.summary.substr(0, command.summary.find('.') + 1));
  }
  return text +
         "\nExample:\n  bayeslogit train data.csv\n  bayeslogit predict new.csv\n\n"
         "`bayeslogit COMMAND --help` shows a command's flags.\n";
}

}  // namespace

void dispatch(const std::vector<Command>& commands, std::vector<std::string> words, Console& console) {
  if (words.empty()) fail(Fault::usage, "no command was given.\n\n{}", trimmed(overview(commands)));
  if (words.front() == "help" && words.size() > 1) words = {words[1], "--help"};
  const std::string& name = words.front();
  if (name == "--help" || name == "-h" || name == "help") return Console::print(overview(commands));
  if (name == "--version") return Console::print(version_line);

  const auto command = std::ranges::find(commands, name, &Command::name);
  if (command == commands.end()) {
    std::vector<std::string> names(commands.size());
    std::ranges::transform(commands, names.begin(), &Command::name);
    const std::string near = suggestion(names, name);
    fail(Fault::usage, "{} is not a command.{}", quote(name),
         near.empty() ? " Start with one of " + quoted_list(names) + "." : near);
  }
  const Arguments arguments(*command, {words.begin() + 1, words.end()});
  if (arguments.has("help")) return Console::print(help_text(*command));
  if (arguments.has("version")) return Console::print(version_line);
  command->run(arguments, console);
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
