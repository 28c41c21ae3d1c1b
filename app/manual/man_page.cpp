#include <fmt/format.h>

#include <map>

#include "bayeslogit/support/base/text.hpp"
#include "manual.hpp"

namespace bayeslogit::app {
namespace {

constexpr std::string_view opening = R"(.TH BAYESLOGIT 1 "" "bayeslogit {}" "User Commands"
.nh
.ad l
.SH NAME
bayeslogit \- Bayesian logistic regression on CSV files
.SH SYNOPSIS
.nf
{}.fi
.SH DESCRIPTION
.B bayeslogit
takes a table to a posterior, probabilities with intervals and the model's evidence.
Results go to standard output; notes, progress and errors go to standard error.
As DATA, \- is standard input, and several files are one table.
A LIST is separated by commas.
)";

constexpr std::string_view closing = R"(.SH EXIT STATUS
.TP
0
Done, with or without notes.
.TP
1
Bad data or model file, or a failure to read or write.
.TP
2
Bad usage.
.TP
3
No valid fit.
.SH ENVIRONMENT
.TP
.B NO_COLOR
If not empty, turns colour off.
.TP
.B TMPDIR
The folder for temporary files, such as the copy of a pipe.
.SH SEE ALSO
The full manual and example tables are in
.I share/doc/bayeslogit
under the installation's prefix.
)";

// Text that roff shows as it is, so that a command can be copied from the page.
std::string literal(std::string_view text) {
  static const std::map<char, std::string_view> escapes{{'\\', "\\e"},  {'-', "\\-"},   {'\'', "\\(aq"}, {'`', "\\(ga"},
                                                        {'~', "\\(ti"}, {'^', "\\(ha"}, {'\n', "\n\\&"}};
  std::string out = "\\&";
  for (const char byte : text) {
    if (escapes.contains(byte)) {
      out += escapes.at(byte);
    } else {
      out += byte;
    }
  }
  return out;
}

std::string flag_list(const FlagGroup& group) {
  std::string text = fmt::format(".SS \"{}\"\n", literal(group.title));
  for (const OptionInfo* flag : group.flags) {
    text += ".TP\n";
    if (flag->letter != 0) text += fmt::format("\\fB\\-{}\\fR, ", flag->letter);
    text += fmt::format("\\fB\\-\\-{}\\fR", literal(flag->name));
    if (flag->type != OptionInfo::Type::flag) text += fmt::format(" \\fI{}\\fR", literal(flag->value_text()));
    text += fmt::format("\n{}\n", literal(flag->help_text()));
  }
  return text;
}

}  // namespace

std::string man_page(std::span<const Command> commands, std::string_view version) {
  std::map<std::string, std::vector<std::string>> users;  // of each list of flags
  for (const Command& command : commands) {
    for (const FlagGroup& group : flag_groups(command)) users[flag_list(group)].emplace_back(command.name);
  }
  std::string synopsis;
  std::string sections;
  std::string shared;
  for (const Command& command : commands) {
    synopsis += fmt::format("\\fBbayeslogit {}\\fR {} [FLAG...]\n", command.name, literal(command.usage));
    sections += fmt::format(".SH \"bayeslogit {}\"\n{}\n.PP\n.EX\n{}\n.EE\n", command.name, literal(command.summary),
                            literal(command.examples.substr(0, command.examples.find_last_not_of('\n') + 1)));
    for (const FlagGroup& group : flag_groups(command)) {
      std::string list = flag_list(group);
      const std::vector<std::string>& names = users.at(list);
      if (names.size() == 1) {
        sections += list;
      } else if (names.front() == command.name) {
        shared += list.insert(list.find('\n') + 1, fmt::format("For {}.\n", listed(names, names.size())));
      }
    }
  }
  return fmt::format(opening, version, synopsis) + sections + ".SH FLAGS OF SEVERAL COMMANDS\n" + shared +
         std::string(closing);
}

}  // namespace bayeslogit::app
