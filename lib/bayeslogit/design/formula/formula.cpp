// formula     = [name] "~" sum
// sum         = cross {("+" | "-") cross}
// cross       = interaction {"*" interaction}
// interaction = atom {":" atom}
// atom        = "." | "1" | "(" sum ")" | name ["^" digits] | function "(" name ")" | "I(" name "^" digits ")"
#include "bayeslogit/design/formula/formula.hpp"

#include <algorithm>
#include <map>

#include "bayeslogit/base/fail.hpp"
#include "bayeslogit/base/text.hpp"

namespace bayeslogit {
namespace {

using Kind = Expression::Kind;

constexpr int most_nesting = 64;
constexpr int highest_power = 9;

const std::map<std::string, Message, std::less<>> other_spellings{
    {"offset", message("use {}", option::offset("COLUMN"))},
    {"cbind", message("put the events on the left, and use {}", option::trials("COLUMN"))},
    {"poly", "write x^2 or x^3, which bring their lower powers"},
    {"ns", "write spline(x)"},
    {"bs", "write spline(x)"},
    {"s", "write spline(x)"},
    {"rcs", "write spline(x)"},
    {"C", "write factor(x)"},
    {"as.factor", "write factor(x)"},
    {"relevel", message("use {}", option::ref("COLUMN=LEVEL"))},
    {"scale", "name the column alone, since the prior is already stated on scaled columns"},
};

bool is_name_byte(char byte) {
  return std::isalnum(static_cast<unsigned char>(byte)) != 0 || byte == '_' || byte == '.' || (byte & 0x80) != 0;
}

class Parser {
 public:
  Parser(std::string_view text, const std::vector<std::string>& columns) : text_(text), columns_(columns) {}

  Formula parse() {
    formula_.has_dot = false;
    if (text_.find('~') == std::string_view::npos) refuse("a formula needs '~', as in 'y ~ a + b'.", 0);
    if (!accept('~')) {
      const Word target = word();
      const bool wrapped = target.text == "factor" && accept('(');
      if (!wrapped && peek() == '(') refuse_function(target);
      formula_.target = resolve(wrapped ? word() : target);
      if (wrapped) expect(')');
      expect('~');
    }
    formula_.right = sum(0, false);
    if (peek() != '\0') refuse_unexpected();
    for (const std::string& name : formula_.categorical) {
      if (std::ranges::count(formula_.named, name) <= std::ranges::count(formula_.categorical, name)) continue;
      refuse(
          fmt::format("{} cannot be both a number and a factor. Write factor() wherever it stands, or copy the column.",
                      quote(name)),
          text_.find("factor"));
    }
    return std::move(formula_);
  }

 private:
  struct Word {
    std::string text;
    std::size_t at;
    bool quoted;
  };

  [[noreturn]] void refuse(const Message& why, std::size_t at) const {
    std::size_t from = at > 60 ? at - 60 : 0;
    while (from > 0 && (text_[from] & 0xC0) == 0x80) --from;
    fail(Fault::usage, "{}: {}\n  {}\n  {}^", option::formula, why, shortened(text_.substr(from), 110),
         std::string(display_width(printable(text_.substr(from, at - from))), ' '));
  }

  [[noreturn]] void refuse_unexpected() {
    const char found = peek();
    if (found == '\0') refuse("it ends where more is expected.", at_);
    if (found == '|')
      refuse(message("random effects such as (1|g) are written factor(g), with {}.", option::prior("g=learn")), at_);
    if (found == '/' || found == '%') refuse("nesting is not supported; write the interaction with ':' or '*'.", at_);
    refuse("this is unexpected here. Put a name that has spaces or signs in backquotes, as in `mean radius`.", at_);
  }

  [[noreturn]] void refuse_function(const Word& name) const {
    const auto known = other_spellings.find(name.text);
    refuse(message("{}() is not supported; {}.", printable(name.text),
                   known != other_spellings.end() ? known->second
                                                  : Message("the functions are log, sqrt, spline and factor")),
           name.at);
  }

  char peek() {
    at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
    return at_ < text_.size() ? text_[at_] : '\0';
  }

  bool accept(char symbol) {
    if (peek() != symbol) return false;
    ++at_;
    return true;
  }

  void expect(char symbol) {
    if (accept(symbol)) return;
    if (peek() == '\0') refuse(fmt::format("'{}' is missing.", symbol), at_);
    refuse_unexpected();
  }

  Word word() {
    const char first = peek();
    const std::size_t start = at_;
    if (first == '`' || first == '"' || first == '\'') {
      const std::size_t close = text_.find(first, start + 1);
      if (close == std::string_view::npos) refuse("this quote is never closed.", start);
      at_ = close + 1;
      return {std::string(text_.substr(start + 1, close - start - 1)), start, true};
    }
    while (at_ < text_.size() && is_name_byte(text_[at_])) ++at_;
    if (at_ == start) refuse_unexpected();
    return {std::string(text_.substr(start, at_ - start)), start, false};
  }

  std::string resolve(const Word& name) const {
    if (const auto found = find_name(columns_, name.text)) return columns_[*found];
    const std::string near = suggestion(columns_, name.text);
    refuse(fmt::format("there is no column {}.{}{}", quote(name.text), near,
                       near.find(' ', near.find('\'')) != std::string::npos ? " Put that in backquotes." : ""),
           name.at);
  }

  Expression column(const Word& name, Transform transform, bool removed) {
    Expression result{Kind::factor, {resolve(name), transform}};
    if (result.factor.column == formula_.target && !removed) refuse("the outcome cannot also be a predictor.", name.at);
    if (!removed) formula_.named.push_back(result.factor.column);
    return result;
  }

  Expression power(const Word& name, bool removed) {
    Expression result = column(name, Transform::none, removed);
    if (!accept('^')) return result;
    const std::size_t at = at_;
    const std::string digits = is_name_byte(peek()) ? word().text : "";
    if (digits.size() != 1 || digits[0] < '1' || digits[0] > '0' + highest_power) {
      refuse("a power is a whole number from 1 to 9; for a root write sqrt(x).", at);
    }
    result.factor.exponent = digits[0] - '0';
    if (result.factor.exponent > 1) result.factor.transform = Transform::power;
    return result;
  }

  Expression call(const Word& function, bool removed) {
    static const std::map<std::string, Transform> transforms{{"log", Transform::log},
                                                             {"sqrt", Transform::sqrt},
                                                             {"spline", Transform::spline},
                                                             {"factor", Transform::none},
                                                             {"I", Transform::none}};
    const auto known = transforms.find(function.text);
    if (known == transforms.end()) refuse_function(function);
    const Word name = word();
    if (peek() == '(') refuse("functions cannot be nested; add the result to the table as a column.", name.at);
    Expression result = function.text == "I" ? power(name, removed) : column(name, known->second, removed);
    if (function.text == "factor") formula_.categorical.push_back(result.factor.column);
    if (peek() != ')' && peek() != '\0') {
      refuse(fmt::format("{}() takes one column and no arithmetic or options; add the result to the table as a column.",
                         function.text),
             at_);
    }
    expect(')');
    return result;
  }

  Expression atom(int depth, bool removed) {
    if (accept('(')) {
      if (depth >= most_nesting) refuse("parentheses are nested past the limit of 64.", at_ - 1);
      Expression inner = sum(depth + 1, removed);
      expect(')');
      return inner;
    }
    const Word name = word();
    if (name.quoted) return power(name, removed);
    if (accept('(')) return call(name, removed);
    if (name.text == "0" || (name.text == "1" && removed)) {
      refuse("'-1' and '+0' are not supported: every model has an intercept.", name.at);
    }
    if (name.text == "1") return {};
    if (name.text != ".") return power(name, removed);
    formula_.has_dot = true;
    return {Kind::all_columns};
  }

  Expression interaction(int depth, bool removed) {
    Expression result{Kind::interaction};
    do {
      result.operands.push_back(atom(depth, removed));
      if (peek() == '^')
        refuse("only a column has powers; for (a+b)^2 write a*b, or (a+b+c)*(a+b+c) for all pairs.", at_);
    } while (accept(':'));
    return result;
  }

  Expression sum(int depth, bool removed) {
    Expression result{Kind::sum};
    bool minus = accept('-');
    do {
      Expression& cross = result.operands.emplace_back(Expression{.kind = Kind::cross, .removed = minus});
      do {
        cross.operands.push_back(interaction(depth, removed || minus));
      } while (accept('*'));
      minus = accept('-');
    } while (minus || accept('+'));
    return result;
  }

  std::string_view text_;
  const std::vector<std::string>& columns_;
  std::size_t at_ = 0;
  Formula formula_;
};

}  // namespace

std::string Factor::name() const {
  switch (transform) {
    case Transform::log:
      return "log(" + column + ")";
    case Transform::sqrt:
      return "sqrt(" + column + ")";
    case Transform::power:
      return fmt::format("{}^{}", column, exponent);
    case Transform::spline:
      return "spline(" + column + ")";
    case Transform::missing:
      return column + "[missing]";
    case Transform::none:
      break;
  }
  return column;
}

Formula parse_formula(const std::string& text, const std::vector<std::string>& columns) {
  return Parser(text, columns).parse();
}

}  // namespace bayeslogit
