// From the loosest binding to the tightest, as in R:
//   |    &    !    < <= > >= == !=    + -    * /    %in%    unary + -    ^
#include <algorithm>
#include <array>
#include <map>

#include "bayeslogit/base/text.hpp"
#include "bayeslogit/design/formula/expression.hpp"
#include "bayeslogit/design/formula/scanner.hpp"
#include "bayeslogit/table/number.hpp"

namespace bayeslogit {
namespace {

using Operation = Expression::Operation;

const std::map<std::string_view, Operation> expression_functions{
    {"log", Operation::log},   {"log2", Operation::log2}, {"log10", Operation::log10}, {"exp", Operation::exp},
    {"sqrt", Operation::sqrt}, {"abs", Operation::abs},   {"is.na", Operation::is_na}};

// A quoted 07, or a long identifier, is a code that no number should match.
CellValue quoted_constant(const std::string& text) {
  CellValue value = cell_value(level_text(trimmed(text)), '.');
  const Number number = read_number(value.text, '.');
  if (number && (number.form != Number::Form::plain || text.size() > 15)) value.number = not_a_value;
  return value;
}

class ExpressionParser {
 public:
  ExpressionParser(Scanner& scanner, int depth) : scanner_(scanner), depth_(depth), start_(scanner.position()) {}

  Expression parse(bool is_one_call) {
    if (is_one_call) {
      primary();
    } else {
      disjunction();
    }
    if (result_.columns.empty()) scanner_.refuse("this uses no column, so it is the same in every row.", start_);
    result_.text = trimmed(scanner_.text().substr(start_, scanner_.position() - start_));
    return std::move(result_);
  }

 private:
  using Rule = void (ExpressionParser::*)();
  using Signs = std::initializer_list<std::pair<std::string_view, Operation>>;

  void emit(Operation operation) { result_.steps.push_back({operation}); }

  // Follows the sign that opens it.
  void nested(Rule rule) {
    if (++depth_ > most_formula_nesting)
      scanner_.refuse("the expression is nested past the limit of 64.", scanner_.position());
    (this->*rule)();
    --depth_;
  }

  std::optional<Operation> accept_any(Signs signs) {
    for (const auto& [sign, operation] : signs) {
      if (scanner_.accept(sign)) return operation;
    }
    return std::nullopt;
  }

  void chain(Rule operand, Signs signs) {
    (this->*operand)();
    while (const auto operation = accept_any(signs)) {
      (this->*operand)();
      emit(*operation);
    }
  }

  void disjunction() {
    chain(&ExpressionParser::conjunction, {{"||", Operation::logical_or}, {"|", Operation::logical_or}});
    const std::size_t at = scanner_.position();
    if (scanner_.peek() == '=') scanner_.refuse("write '==' to compare, '>=' for at least and '<=' for at most.", at);
    if (!scanner_.is_at_word()) return;
    const std::string word = case_folded(scanner_.word().text);
    if (word == "and" || word == "or" || word == "in" || word == "not")
      scanner_.refuse("write '&' for and, '|' for or, '!' for not, and '%in% c(...)' for in.", at);
    scanner_.move_to(at);
  }

  void conjunction() {
    chain(&ExpressionParser::negation, {{"&&", Operation::logical_and}, {"&", Operation::logical_and}});
  }

  void negation() {
    if (!scanner_.accept("!")) return comparison();
    nested(&ExpressionParser::negation);
    emit(Operation::logical_not);
  }

  void comparison() {
    const Signs signs{{"<=", Operation::less_or_equal}, {">=", Operation::greater_or_equal},
                      {"==", Operation::equal},         {"!=", Operation::unequal},
                      {"<", Operation::less},           {">", Operation::greater}};
    sum();
    const std::optional<Operation> operation = accept_any(signs);
    if (!operation) return;
    sum();
    emit(*operation);
    if (const std::size_t at = scanner_.position(); accept_any(signs))
      scanner_.refuse("comparisons cannot be chained; write a < x & x < b.", at);
  }

  void sum() { chain(&ExpressionParser::product, {{"+", Operation::add}, {"-", Operation::subtract}}); }
  void product() { chain(&ExpressionParser::membership, {{"*", Operation::multiply}, {"/", Operation::divide}}); }

  void membership() {
    signed_power();
    const std::size_t at = scanner_.position();
    if (!scanner_.accept("%")) return;
    if (!scanner_.accept("in%")) scanner_.refuse("the only operator with '%' is %in%.", at);
    Expression::Step step{Operation::among};
    const bool is_list = scanner_.accept("c") && scanner_.accept("(");
    do {
      const bool minus = scanner_.accept("-");
      const std::size_t item_at = scanner_.position();
      const std::optional<CellValue> item = is_list ? constant() : std::nullopt;
      if (!item || (minus && !std::isfinite(item->number)))
        scanner_.refuse("%in% takes a list of numbers or quoted texts, as in c(1, 2) or c(\"north\", \"east\").",
                        item_at);
      step.constants.push_back(minus ? CellValue{-item->number} : *item);
    } while (scanner_.accept(","));
    scanner_.expect(")");
    result_.steps.push_back(std::move(step));
  }

  void signed_power() {
    if (scanner_.accept("+")) return nested(&ExpressionParser::signed_power);
    if (scanner_.accept("-")) {
      nested(&ExpressionParser::signed_power);
      return emit(Operation::negate);
    }
    primary();
    if (!scanner_.accept("^")) return;
    nested(&ExpressionParser::signed_power);
    emit(Operation::power);
  }

  // Leaves the scanner where it was if there is none.
  std::optional<CellValue> constant() {
    if (!scanner_.is_at_word()) return std::nullopt;
    Scanner::Word word = scanner_.word();
    if (word.quote == '"' || word.quote == '\'') {
      if (trimmed(word.text).empty())
        scanner_.refuse("an empty cell is a missing value; test for it with is.na(x).", word.at);
      return quoted_constant(word.text);
    }
    if (word.quote == '\0') {
      if (word.text == "NA" && !scanner_.find(word))
        scanner_.refuse("test for a missing value with is.na(x).", word.at);
      if (const auto truth = read_truth(word.text); truth && !scanner_.find(word)) return CellValue{*truth};
      // The sign of an exponent, as in 1e-3, ends a word.
      const char sign = scanner_.peek();
      if ((sign == '-' || sign == '+') && read_number(word.text + sign + '1', '.')) {
        scanner_.move_to(scanner_.position() + 1);
        word.text += sign + scanner_.word().text;
      }
      if (const Number number = read_number(word.text, '.'); number && std::isfinite(number.value))
        return CellValue{number.value};
    }
    scanner_.move_to(word.at);
    return std::nullopt;
  }

  void primary() {
    if (scanner_.accept("(")) {
      nested(&ExpressionParser::disjunction);
      return scanner_.expect(")");
    }
    if (const std::optional<CellValue> value = constant())
      return result_.steps.push_back({Operation::constant, 0, {*value}});
    const Scanner::Word name = scanner_.word();
    if (name.quote == '\0' && scanner_.accept("(")) return call(name);
    const std::string column = scanner_.resolve(name);
    const std::size_t index = std::ranges::find(result_.columns, column) - result_.columns.begin();
    if (index == result_.columns.size()) result_.columns.push_back(column);
    result_.steps.push_back({Operation::column, index});
  }

  void call(const Scanner::Word& function) {
    if (!is_expression_function(function.text)) {
      scanner_.refuse(
          fmt::format(
              "{}() cannot be used in an expression, whose functions are log, log2, log10, exp, sqrt, abs and is.na.",
              printable(function.text)),
          function.at);
    }
    nested(&ExpressionParser::disjunction);
    if (scanner_.peek() == ',')
      scanner_.refuse(fmt::format("{}() takes one argument.", function.text), scanner_.position());
    scanner_.expect(")");
    if (function.text != "I") emit(expression_functions.at(function.text));
  }

  Scanner& scanner_;
  int depth_;
  std::size_t start_;
  Expression result_;
};

}  // namespace

bool is_expression_function(std::string_view name) { return name == "I" || expression_functions.contains(name); }

Expression parse_expression(Scanner& scanner, int depth) { return ExpressionParser(scanner, depth).parse(false); }

Expression parse_call(Scanner& scanner, int depth) { return ExpressionParser(scanner, depth).parse(true); }

Expression parse_expression(const std::string& text, std::span<const std::string> columns, const Option& asker) {
  Scanner scanner(text, columns, asker);
  if (const std::size_t bad = first_invalid_byte(text); bad != std::string::npos)
    scanner.refuse("this is not UTF-8 text.", bad);
  Expression expression = parse_expression(scanner, 0);
  if (scanner.peek() != '\0') scanner.refuse_unexpected();
  return expression;
}

bool Expression::is_condition() const {
  const Operation last = steps.back().operation;
  return last > Operation::abs && (last < Operation::add || last > Operation::power);
}

Expression parse_condition(const std::string& text, std::span<const std::string> columns, const Option& asker) {
  Expression condition = parse_expression(text, columns, asker);
  if (!condition.is_condition() && condition.steps.size() > 1)
    Scanner(text, columns, asker).refuse("this is a number, and a condition is needed, such as age >= 18.", 0);
  return condition;
}

}  // namespace bayeslogit
