#include "bayeslogit/analysis/options/spec.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "bayeslogit/analysis/options/table.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

template <class Number>
std::optional<Number> parsed(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  Number value = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  return error == std::errc() && stop == end ? std::optional(value) : std::nullopt;
}

std::optional<std::uint64_t> bytes_in(const std::string& typed) {
  const std::string text = case_folded(typed);
  const std::size_t unit = text.find_first_not_of("0123456789. ");
  if (unit == std::string::npos) return std::nullopt;
  const std::optional<double> number = parsed<double>(trimmed(std::string_view(text).substr(0, unit)));
  const std::size_t power = std::string_view("kmgt").find(text[unit]) + 1;
  const std::string rest = text.substr(unit + 1);
  if (!number || power == 0 || !(rest.empty() || rest == "b" || rest == "ib")) return std::nullopt;
  const double bytes = std::ldexp(*number, 10 * static_cast<int>(power));
  return bytes < 0x1p62 ? std::optional(static_cast<std::uint64_t>(bytes)) : std::nullopt;
}

std::optional<std::string> choice_meant(const OptionInfo& option, const std::string& typed) {
  const std::string folded = case_folded(typed);
  for (const auto& [alias, choice] : option.aliases) {
    if (alias == folded) return std::string(choice);
  }
  return std::ranges::count(option.choices, folded) > 0 ? std::optional(folded) : std::nullopt;
}

// The value as it is kept, which for a choice is the table's spelling.
std::string checked_value(const OptionInfo& option, const std::string& typed) {
  using enum OptionInfo::Type;
  const Option named{option.name};
  if (!option.names_files() && first_invalid_byte(typed) != std::string::npos) {
    fail(Fault::usage, "{} is given {}, which is not UTF-8 text. Set the terminal, or save the script, to UTF-8.",
         named, quote(typed));
  }
  if (std::optional<std::string> meant = option.choices.empty() ? std::nullopt : choice_meant(option, typed))
    return *meant;
  const auto& [least, greatest, described] = option.range;
  const auto is_within = [&](const auto& value) {
    return value && static_cast<double>(*value) >= option.range.least &&
           static_cast<double>(*value) <= option.range.greatest;
  };
  if (option.type == choice) {
    const std::vector<std::string> names(option.choices.begin(), option.choices.end());
    fail(Fault::usage, "{} takes one of {}, not {}.{}", named, quoted_list(names, names.size()), quote(typed),
         suggestion(names, typed));
  }
  if (option.type == number && !is_within(parsed<double>(typed)))
    fail(Fault::usage, "{} takes {}, not {}.", named, described, quote(typed));
  if (option.type == whole && !is_within(parsed<std::uint64_t>(typed))) {
    fail(Fault::usage, "{} takes a whole number from {} to {}, not {}.", named, with_commas(least),
         std::isinf(greatest) ? "2^64 - 1" : with_commas(greatest), quote(typed));
  }
  if (option.type == size && !bytes_in(typed))
    fail(Fault::usage, "{} takes a size with its unit, K, M, G or T, such as 256M; not {}.", named, quote(typed));
  return typed;
}

bool is_on(const OptionInfo& option, const std::string& typed) {
  const std::string folded = case_folded(typed);
  if (!folded.empty() && folded != "true" && folded != "false")
    fail(Fault::usage, "{} is true or false, not {}.", Option{option.name}, quote(typed));
  return folded != "false";
}

// A misspelt name in our own code would otherwise read as an option that nobody gave.
void require_in_table(std::string_view name) {
  if (!find_option({}, name)) throw std::logic_error(fmt::format("the table of options lacks {}", name));
}

std::string typed_list(Spec::Items items) {
  for (std::string& item : items) {
    if (item.find(',') != std::string::npos) item.insert(0, "`").append("`");
  }
  return joined(items, ",");
}

}  // namespace

const OptionInfo& Spec::option_named(std::string_view name) const {
  std::string hyphenated(name);
  std::ranges::replace(hyphenated, '_', '-');
  if (const OptionInfo* const found = find_option(command_, hyphenated)) return *found;
  std::vector<std::string> names;
  for (const OptionInfo& option : all_options()) {
    if (option.serves(command_) && option.role != OptionInfo::Role::program) names.emplace_back(option.name);
  }
  const std::string near = suggestion(names, hyphenated);
  fail(Fault::usage, "{} has no option {}.{}", printable(command_), quote(name),
       near.empty() ? fmt::format(" It has {}.", quoted_list(names, names.size())) : near);
}

Spec& Spec::add(std::string_view name, const std::string& typed) {
  const OptionInfo& option = option_named(name);
  const bool is_switch = option.type == OptionInfo::Type::flag;
  if (is_switch && !is_on(option, typed)) return erase(option.name);
  if (!is_switch && !option.repeats() && has(option.name))
    fail(Fault::usage, "{} is given twice.", Option{option.name});
  Items added;
  if (!is_switch) added = {checked_value(option, typed)};
  if (option.type == OptionInfo::Type::list) added = list_items(typed);
  std::ranges::move(added, std::back_inserter(given_[std::string(option.name)]));
  return *this;
}

Spec& Spec::set(std::string_view name, const std::string& typed) {
  return erase(option_named(name).name).add(name, typed);
}

Spec& Spec::set_items(std::string_view name, Items items) {
  const OptionInfo& option = option_named(name);
  if (items.empty() && option.type != OptionInfo::Type::list) return erase(option.name);
  if (!option.repeats()) {
    if (items.size() > 1) fail(Fault::usage, "{} takes one value, not {}.", Option{option.name}, items.size());
    return set(name, items.front());
  }
  for (std::string& item : items) item = checked_value(option, item);
  given_[std::string(option.name)] = std::move(items);
  return *this;
}

Spec& Spec::erase(std::string_view name) {
  given_.erase(std::string(name));
  return *this;
}

bool Spec::has(std::string_view name) const {
  require_in_table(name);
  return given_.contains(name);
}

Spec::Items Spec::list(std::string_view name) const {
  if (has(name)) return given_.find(name)->second;
  const OptionInfo* const option = command_.empty() ? nullptr : find_option(command_, name);
  return option && !option->preset.empty() ? Items{std::string(option->preset)} : Items();
}

std::optional<std::string> Spec::text(std::string_view name) const {
  const Items items = list(name);
  return items.empty() ? std::nullopt : std::optional(items.front());
}

std::optional<double> Spec::number(std::string_view name) const { return parsed<double>(text(name).value_or("")); }

std::optional<std::uint64_t> Spec::whole(std::string_view name) const {
  const std::optional<std::string> typed = text(name);
  if (!typed) return std::nullopt;
  return option_named(name).type == OptionInfo::Type::size ? bytes_in(*typed) : parsed<std::uint64_t>(*typed);
}

std::optional<std::size_t> Spec::place_of_choice(std::string_view name) const {
  const std::optional<std::string> typed = text(name);
  if (!typed) return std::nullopt;
  const std::vector<std::string_view>& choices = option_named(name).choices;
  const auto found = std::ranges::find(choices, *typed);
  return found == choices.end() ? std::nullopt : std::optional<std::size_t>(found - choices.begin());
}

Spec Spec::recorded(bool with_reading) const {
  Spec kept = *this;
  std::erase_if(kept.given_, [&](const auto& entry) {
    const OptionInfo::Role role = option_named(entry.first).role;
    return role != OptionInfo::Role::result && !(with_reading && role == OptionInfo::Role::reading);
  });
  return kept;
}

Spec::Items Spec::flags() const {
  Items words;
  for (const OptionInfo& option : all_options()) {
    const auto entry = given_.find(option.name);
    if (entry == given_.end() || !option.serves(command_) || option.name == "output") continue;
    const std::string flag = fmt::format("--{}", option.name);
    if (option.type == OptionInfo::Type::flag) words.push_back(flag);
    for (const std::string& value :
         option.type == OptionInfo::Type::list ? Items{typed_list(entry->second)} : entry->second)
      words.insert(words.end(), {flag, value});
  }
  if (has("output")) words.insert(words.end(), {"-o", *text("output")});
  return words;
}

CommandLine::CommandLine(const Spec& given, std::vector<std::string> own_operands)
    : spec(given.recorded()), operands(std::move(own_operands)) {
  if (given.has("output")) spec.set("output", *given.text("output"));
}

std::vector<std::string> CommandLine::words() const {
  std::vector<std::string> all{"bayeslogit", spec.command()};
  all.insert(all.end(), operands.begin(), operands.end());
  std::ranges::move(spec.flags(), std::back_inserter(all));
  return all;
}

}  // namespace bayeslogit
