// A note or an error, kept as a pattern and its arguments until a front end puts it into words:
//
//   message("{} has missing values. Use {}.", quote(name), Option{"missing", "impute"})
//
// The program writes that option as a flag, and Python as a keyword argument. Users' text is always an argument, so
// nothing in it is ever taken for an option.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

namespace bayeslogit {

// An option, by its name in the table of options, and any choice such as "impute" or placeholder such as "COLUMN".
struct Option {
  explicit Option(std::string_view own_name, std::string_view choice = {}) : name(own_name), value(choice) {}
  // A command is worded in the same way, as `bayeslogit diagnose` or diagnose(). Only the program offers one that has
  // words after its name.
  static Option command(std::string_view words) { return Option("command", words); }
  bool is_command() const { return name == "command"; }

  std::string name;
  std::string value;
};

// How a front end writes an option. Empty if it does not offer that option.
using Wording = std::optional<std::string> (*)(const Option& option);

class Message {
 public:
  Message() = default;
  Message(std::string text) : pattern_("{}"), arguments_{std::move(text)} {}
  Message(const char* text) : Message(std::string(text)) {}

  // `pattern` is a literal in fmt's syntax. Call message(), which has the compiler check it.
  template <class... Args>
  static Message of(const char* pattern, const Args&... args) {
    Message result;
    result.pattern_ = pattern;
    (result.add(args), ...);
    return result;
  }

  // `advice` for a front end that offers the option, and `otherwise` for one that does not.
  friend Message if_offered(const Option& option, Message advice, Message otherwise);

  std::string render(Wording wording) const;
  // In words that suppose no front end.
  std::string text() const;

 private:
  struct Alternatives;
  using Argument = std::variant<std::string, double, std::int64_t, std::uint64_t, Option,
                                std::shared_ptr<const Message>, std::shared_ptr<const Alternatives>>;

  void add(std::string_view text);
  void add(const std::string& text) { add(std::string_view(text)); }
  void add(const char* text) { add(std::string_view(text)); }
  void add(char letter) { add(std::string_view(&letter, 1)); }
  void add(double number);
  void add(std::int64_t number);
  void add(std::uint64_t number);
  void add(int number) { add(std::int64_t{number}); }
  void add(const Option& option);
  void add(const Message& part);

  const char* pattern_ = "";
  std::vector<Argument> arguments_;
};

Message if_offered(const Option& option, Message advice, Message otherwise = {});

using Notes = std::vector<Message>;

// A literal that the compiler has checked against the arguments' types.
template <class... Args>
struct CheckedPattern {
  template <class T>
  using Shown = std::conditional_t<std::is_same_v<T, Option> || std::is_same_v<T, Message>, std::string, T>;

  template <std::size_t size>
  consteval CheckedPattern(const char (&literal)[size]) : text(literal) {
    static_cast<void>(fmt::format_string<const Shown<Args>&...>(literal));
  }

  const char* text;
};
template <class... Args>
using Pattern = CheckedPattern<std::type_identity_t<Args>...>;

template <class... Args>
Message message(Pattern<Args...> pattern, const Args&... args) {
  return Message::of(pattern.text, args...);
}

// As listed() of text.hpp.
Message listed(const std::vector<Message>& items, std::size_t most);

std::vector<std::string> render(const Notes& notes, Wording wording);

}  // namespace bayeslogit
