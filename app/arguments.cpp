#include "arguments.hpp"

#include <algorithm>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <boost/program_options/value_semantic.hpp>
#include <charconv>
#include <sstream>

#include "bayeslogit/data/table/number.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit::app {
namespace {

namespace po = boost::program_options;

constexpr unsigned help_width = 100;

po::options_description describe(const Command& command) {
  po::options_description all(help_width);
  for (const FlagGroup& group : command.groups) {
    po::options_description part(std::string(group.title), help_width);
    for (const Flag& flag : group.flags) {
      const std::string names = std::string(flag.name) + (flag.letter != 0 ? std::string{',', flag.letter} : "");
      const std::string help(flag.help);
      if (flag.value.empty()) {
        part.add_options()(names.c_str(), help.c_str());
      } else {
        part.add_options()(names.c_str(), po::value<std::string>()->value_name(std::string(flag.value)), help.c_str());
      }
    }
    all.add(part);
  }
  return all;
}

std::vector<Flag> all_flags(const Command& command) {
  std::vector<Flag> flags;
  for (const FlagGroup& group : command.groups) flags.insert(flags.end(), group.flags.begin(), group.flags.end());
  return flags;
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
    for (const Flag& flag : all_flags(command)) names.push_back("--" + std::string(flag.name));
    const std::string typed = error.get_option_name();
    const std::string near = suggestion(names, typed.substr(0, typed.find('=')));
    fail(Fault::usage, "{} has no flag {}.{}", command.name, quote(typed),
         near.empty() ? fmt::format(" `bayeslogit {} --help` lists them.", command.name) : near);
  } catch (const po::error& error) {
    fail(Fault::usage, "{}.", printable(error.what()));
  }
}

}  // namespace

Arguments::Arguments(const Command& command, const std::vector<std::string>& words) {
  const std::vector<Flag> flags = all_flags(command);
  for (const po::option& option : parse(command, words)) {
    if (option.position_key >= 0) {
      operands_.push_back(option.value.front());
      continue;
    }
    const Flag& flag = *std::ranges::find(flags, option.string_key, &Flag::name);
    const std::string value = option.value.empty() ? "" : option.value.front();
    // The parser would take the --json of "-o --json" as a file's name.
    if (option.original_tokens.size() > 1 && value.starts_with("--") && value.size() > 2) {
      fail(Fault::usage, "--{} needs its {}, but {} follows.", flag.name, flag.value, quote(value));
    }
    if (flag.value != "FILE" && flag.value != "FOLDER" && first_invalid_byte(value) != std::string::npos) {
      fail(Fault::usage, "--{} is given {}, which is not UTF-8 text. Set the terminal, or save the script, to UTF-8.",
           flag.name, quote(value));
    }
    if (has(option.string_key) && !flag.repeats && !flag.value.empty())
      fail(Fault::usage, "--{} is given twice.", flag.name);
    values_[option.string_key].push_back(value);
  }
}

std::vector<std::string> Arguments::each(const std::string& flag) const {
  return has(flag) ? values_.at(flag) : std::vector<std::string>();
}

std::optional<std::string> Arguments::text(const std::string& flag) const {
  return has(flag) ? std::optional(values_.at(flag).front()) : std::nullopt;
}

std::vector<std::string> Arguments::list(const std::string& flag) const {
  std::vector<std::string> items;
  for (const std::string& value : each(flag)) std::ranges::move(list_items(value), std::back_inserter(items));
  return items;
}

std::optional<double> Arguments::number(const std::string& flag, const Range& range) const {
  const std::optional<std::string> value = text(flag);
  if (!value) return std::nullopt;
  const Number parsed = read_number(*value, '.');
  if (parsed.form == Number::Form::plain && parsed.value >= range.least && parsed.value <= range.greatest)
    return parsed.value;
  fail(Fault::usage, "--{} takes {}, not {}.", flag, range.described, quote(*value));
}

std::optional<std::uint64_t> Arguments::whole(const std::string& flag, std::uint64_t least,
                                              std::uint64_t greatest) const {
  const std::optional<std::string> value = text(flag);
  if (!value) return std::nullopt;
  std::uint64_t parsed = 0;
  const char* const end = value->data() + value->size();
  const auto [stop, error] = std::from_chars(value->data(), end, parsed);
  if (error == std::errc() && stop == end && parsed >= least && parsed <= greatest) return parsed;
  fail(Fault::usage, "--{} takes a whole number from {} to {}, not {}.", flag, least, greatest, quote(*value));
}

std::optional<std::size_t> Arguments::choice(const std::string& flag, std::span<const std::string_view> choices) const {
  const std::optional<std::string> value = text(flag);
  if (!value) return std::nullopt;
  const std::vector<std::string> names(choices.begin(), choices.end());
  if (const auto found = find_name(names, *value)) return found;
  fail(Fault::usage, "--{} takes one of {}, not {}.{}", flag, quoted_list(names, names.size()), quote(*value),
       suggestion(names, *value));
}

std::string help_text(const Command& command) {
  std::ostringstream flags;
  flags << describe(command);
  return fmt::format("usage: bayeslogit {} {} [FLAG...]\n\n{}\n\nExamples:\n{}{}", command.name, command.operands,
                     command.summary, command.examples, flags.str());
}

}  // namespace bayeslogit::app
