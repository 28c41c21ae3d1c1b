#include "arguments.hpp"

#include <algorithm>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <boost/program_options/value_semantic.hpp>
#include <sstream>

#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit::app {
namespace {

namespace po = boost::program_options;

constexpr unsigned help_width = 100;

po::options_description describe(const Command& command) {
  po::options_description all(help_width);
  for (const FlagGroup& group : flag_groups(command)) {
    po::options_description part(std::string(group.title), help_width);
    for (const OptionInfo* flag : group.flags) {
      const std::string names = std::string(flag->name) + (flag->letter != 0 ? std::string{',', flag->letter} : "");
      const std::string help = flag->help_text();
      if (flag->type == OptionInfo::Type::flag) {
        part.add_options()(names.c_str(), help.c_str());
      } else {
        part.add_options()(names.c_str(), po::value<std::string>()->value_name(flag->value_text()), help.c_str());
      }
    }
    all.add(part);
  }
  return all;
}

std::vector<po::option> parse(const Command& command, const std::vector<std::string>& words) {
  const po::options_description description = describe(command);
  try {
    namespace style = po::command_line_style;
    return po::command_line_parser(words)
        .options(description)
        .style(style::default_style & ~style::allow_guessing)
        .run()
        .options;
  } catch (const po::unknown_option& error) {
    std::vector<std::string> names;
    for (const auto& flag : description.options()) names.push_back("--" + flag->long_name());
    const std::string typed = error.get_option_name();
    const std::string near = suggestion(names, typed.substr(0, typed.find('=')));
    fail(Fault::usage, "{} has no flag {}.{}", command.name, quote(typed),
         near.empty() ? fmt::format(" `bayeslogit {} --help` lists them.", command.name) : near);
  } catch (const po::error& error) {
    fail(Fault::usage, "{}.", printable(error.what()));
  }
}

}  // namespace

std::vector<FlagGroup> flag_groups(const Command& command) {
  std::vector<FlagGroup> groups;
  for (const OptionInfo& option : all_options()) {
    if (!option.serves(command.name) || option.role == OptionInfo::Role::caller) continue;
    const auto group = std::ranges::find(groups, option.group, &FlagGroup::title);
    (group == groups.end() ? groups.emplace_back(FlagGroup{option.group}) : *group).flags.push_back(&option);
  }
  return groups;
}

CommandLine parse_arguments(const Command& command, const std::vector<std::string>& words) {
  CommandLine line;
  line.spec = Spec(std::string(command.name));
  for (const po::option& option : parse(command, words)) {
    const std::string value = option.value.empty() ? "" : option.value.front();
    if (option.position_key >= 0) {
      line.operands.push_back(value);
      continue;
    }
    // The parser would take the --json of "-o --json" as a file's name.
    if (option.original_tokens.size() > 1 && value.starts_with("--") && value.size() > 2) {
      fail(Fault::usage, "--{} needs its {}, but {} follows.", option.string_key,
           find_option(command.name, option.string_key)->value_text(), quote(value));
    }
    line.spec.add(option.string_key, value);
  }
  return line;
}

std::string help_text(const Command& command) {
  std::ostringstream flags;
  flags << describe(command);
  return fmt::format("usage: bayeslogit {} {} [FLAG...]\n\n{}\n\nExamples:\n{}{}", command.name, command.usage,
                     command.summary, command.examples, flags.str());
}

}  // namespace bayeslogit::app
