#include "bayeslogit/data/design/formula/scanner.hpp"

#include <algorithm>

#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

constexpr std::string_view formula_spaces = " \t\r\n";

bool is_quote(char byte) { return byte == '`' || byte == '"' || byte == '\''; }

}  // namespace

bool is_name_byte(char byte) {
  return is_ascii_letter(byte) || is_ascii_digit(byte) || byte == '_' || byte == '.' || (byte & 0x80) != 0;
}

std::size_t Scanner::position() { return at_ = std::min(text_.find_first_not_of(formula_spaces, at_), text_.size()); }

char Scanner::peek() {
  if (position() == text_.size()) return '\0';
  return text_.substr(at_).starts_with("**") ? '^' : text_[at_];
}

bool Scanner::accept(std::string_view sign) {
  if (text_.substr(position()).starts_with("**")) {
    if (sign == "^") at_ += 2;
    return sign == "^";
  }
  if (!text_.substr(at_).starts_with(sign)) return false;
  at_ += sign.size();
  return true;
}

void Scanner::expect(std::string_view sign) {
  if (accept(sign)) return;
  if (peek() == '\0') refuse(fmt::format("'{}' is missing.", sign), at_);
  refuse_unexpected();
}

bool Scanner::is_at_word() { return is_quote(peek()) || is_name_byte(peek()); }

Scanner::Word Scanner::word() {
  if (!is_at_word()) refuse_unexpected();
  const std::size_t start = at_;
  if (const char first = text_[start]; is_quote(first)) {
    const std::size_t close = text_.find(first, start + 1);
    if (close == std::string_view::npos) refuse("this quote is never closed.", start);
    at_ = close + 1;
    return {std::string(text_.substr(start + 1, close - start - 1)), start, first};
  }
  while (at_ < text_.size() && is_name_byte(text_[at_])) ++at_;
  return {std::string(text_.substr(start, at_ - start)), start, '\0'};
}

std::optional<std::string> Scanner::find(const Word& name) const {
  const auto found = find_name(columns_, name.text);
  return found ? std::optional(columns_[*found]) : std::nullopt;
}

std::string Scanner::resolve(const Word& name) const {
  if (const auto found = find(name)) return *found;
  const std::string near = suggestion(columns_, name.text);
  if (noun_ != "column") {
    refuse(fmt::format("the model has no {} {}.{} Put a name that has signs in backquotes.", noun_, quote(name.text),
                       near.empty() ? " It has " + quoted_list(columns_, 12) + "." : near),
           name.at);
  }
  const bool is_compared = text_.substr(0, name.at).find_first_of("=%") != std::string_view::npos;
  refuse(fmt::format(
             "there is no column {}.{}{}{}", quote(name.text), near,
             near.find(' ', near.find('\'')) != std::string::npos ? " Put that in backquotes." : "",
             is_compared && name.quote == '\0' ? " If it is a value, put it in quotes, as in site == \"north\"." : ""),
         name.at);
}

std::string Scanner::typed_since(std::size_t position) const {
  std::string typed;
  char open = '\0';
  for (const char byte : text_.substr(position, at_ - position)) {
    if (open != '\0' || formula_spaces.find(byte) == std::string_view::npos) typed += byte;
    if (is_quote(byte) && (open == '\0' || open == byte)) open = open == byte ? '\0' : byte;
  }
  return nfc(typed);
}

void Scanner::refuse(const Message& why, std::size_t at) const {
  std::size_t from = at > 60 ? at - 60 : 0;
  while (from > 0 && (text_[from] & 0xC0) == 0x80) --from;
  fail(Fault::usage, "{}: {}\n  {}\n  {}^", asker_, why, shortened(text_.substr(from), 110),
       std::string(display_width(printable(text_.substr(from, at - from))), ' '));
}

void Scanner::refuse_unexpected() {
  if (peek() == '\0') refuse("it ends where more is expected.", at_);
  refuse("this is unexpected here. Put a name that has spaces or signs in backquotes, as in `mean radius`.", at_);
}

void Scanner::require_utf8() const {
  if (const std::size_t bad = first_invalid_byte(text_); bad != std::string::npos)
    refuse("this is not UTF-8 text.", bad);
}

}  // namespace bayeslogit
