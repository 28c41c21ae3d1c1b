// The options that were given to one command, checked against the table of options.
//
//   Spec spec("train");
//   spec.set("formula", "low ~ age").set("ignore", "id,bwt").set("prior_scale", "2");
//   spec.number("prior-scale");  // 2
//
// Values are kept as text, so that a front end needs to know no option's type.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bayeslogit {

struct OptionInfo;

class Spec {
 public:
  using Items = std::vector<std::string>;

  Spec() = default;  // of no command: what is known of a model whose file does not say how it was made
  explicit Spec(std::string command) : command_(std::move(command)) {}

  const std::string& command() const { return command_; }
  const std::map<std::string, Items, std::less<>>& given() const { return given_; }

  // These fail, as bad usage, if the command has no such option or the value does not suit it. A name may have _ for -.
  //
  // One use of a flag, as typed: a list is split at its commas, and a switch takes nothing, "true" or "false".
  Spec& add(std::string_view name, const std::string& typed);
  // The same, in place of any earlier value.
  Spec& set(std::string_view name, const std::string& typed);
  // Each item stays whole. No items unset an option, unless it is a list.
  Spec& set_items(std::string_view name, Items items);
  Spec& erase(std::string_view name);

  // Whether it was given. The others give the table's default if it was not, and nothing if the command lacks it.
  bool has(std::string_view name) const;
  std::optional<std::string> text(std::string_view name) const;
  Items list(std::string_view name) const;
  std::optional<double> number(std::string_view name) const;        // empty for a word such as "learn"
  std::optional<std::uint64_t> whole(std::string_view name) const;  // of a size, its bytes
  template <class Enum = std::size_t>
  std::optional<Enum> choice(std::string_view name) const {
    const std::optional<std::size_t> place = place_of_choice(name);
    return place ? std::optional(static_cast<Enum>(*place)) : std::nullopt;
  }

  // Only the options that bear on the result. A model keeps these, so that its bytes do not depend on the others.
  Spec recorded(bool with_reading = true) const;
  // As the program would be given them, unquoted, in the order of the help.
  Items flags() const;

 private:
  const OptionInfo& option_named(std::string_view name) const;
  std::optional<std::size_t> place_of_choice(std::string_view name) const;

  std::string command_;
  std::map<std::string, Items, std::less<>> given_;
};

// A run of the program, for a note or a report to quote.
struct CommandLine {
  CommandLine() = default;  // where there is none to quote
  // It keeps the options that bear on the result, and the output.
  CommandLine(const Spec& given, std::vector<std::string> own_operands);

  bool empty() const { return spec.command().empty(); }
  std::vector<std::string> words() const;

  Spec spec;
  std::vector<std::string> operands;
};

}  // namespace bayeslogit
