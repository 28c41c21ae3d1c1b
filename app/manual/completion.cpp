#include <fmt/format.h>

#include <algorithm>

#include "manual.hpp"

namespace bayeslogit::app {
namespace {

// With no words to offer, `-o default` lets bash complete the name of a file.
constexpr std::string_view script = R"(# bash completion for bayeslogit
_bayeslogit() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} before=${{COMP_WORDS[COMP_CWORD - 1]}} offer=''
  # bash cuts --flag=value into three words.
  if [[ $word == = ]]; then
    word=''
  elif [[ $before == = ]]; then
    before=${{COMP_WORDS[COMP_CWORD - 2]}}
  fi
  COMPREPLY=()
  if ((COMP_CWORD == 1)) || [[ ${{COMP_WORDS[1]}} == help ]]; then
    offer='{}--help --version'
  else
    case "${{COMP_WORDS[1]}} $before" in
{}      *) return ;;
    esac
  fi
  compopt +o default 2>/dev/null
  mapfile -t COMPREPLY < <(compgen -W "$offer" -- "$word")
}}
complete -o default -F _bayeslogit bayeslogit
)";

// What may follow a flag: a file, one of its choices, or something unknown.
std::string value_case(const Command& command, const OptionInfo& flag) {
  if (flag.type == OptionInfo::Type::flag) return "";
  std::string patterns = fmt::format("'{} --{}'", command.name, flag.name);
  if (flag.letter != 0) patterns += fmt::format(" | '{} -{}'", command.name, flag.letter);
  std::string choices = flag.placeholder.empty() ? flag.value_text() : "";
  std::ranges::replace(choices, '|', ' ');
  return fmt::format("      {}) {} ;;\n", patterns, flag.names_files() ? "return" : fmt::format("offer='{}'", choices));
}

}  // namespace

std::string bash_completion(std::span<const Command> commands) {
  std::string names;
  std::string cases;
  for (const Command& command : commands) {
    names += fmt::format("{} ", command.name);
    std::string flags;
    for (const FlagGroup& group : flag_groups(command)) {
      for (const OptionInfo* flag : group.flags) {
        flags += fmt::format(" --{}", flag->name);
        cases += value_case(command, *flag);
      }
    }
    cases += fmt::format("      '{} '*)\n        [[ $word == -* ]] || return\n        offer='{}'\n        ;;\n",
                         command.name, flags);
  }
  return fmt::format(script, names, cases);
}

}  // namespace bayeslogit::app
