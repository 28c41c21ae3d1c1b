// From the loosest binding to the tightest, as in R:
//   |    &    !    < <= > >= == !=    + -    * /    %in%    unary + -    ^ **
#include <map>
#include <numbers>

#include "bayeslogit/data/design/formula/expression.hpp"
#include "bayeslogit/data/design/formula/scanner.hpp"
#include "bayeslogit/data/table/number.hpp"
#include "bayeslogit/support/base/lists.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

using Operation = Expression::Operation;

const std::map<std::string_view, Operation> expression_functions{
    {"log", Operation::log},   {"log2", Operation::log2}, {"log10", Operation::log10}, {"exp", Operation::exp},
    {"sqrt", Operation::sqrt}, {"abs", Operation::abs},   {"is.na", Operation::is_na}};

// The start of the text, if it has the shape of a date: 2023-02-01, 2023/2/1, 1/2/23 or 2023-02.
std::string_view leading_date(std::string_view text) {
  const std::size_t first = text.find_first_not_of("0123456789");
  if (first == std::string_view::npos || (text[first] != '-' && text[first] != '/')) return {};
  const std::string_view date = text.substr(0, text.find_first_not_of(std::string("0123456789") + text[first]));
  std::vector<std::size_t> digits(1);
  for (const char byte : date) byte == text[first] ? digits.push_back(0) : static_cast<void>(++digits.back());
  const auto is_short = [&](std::size_t i) { return digits[i] == 1 || digits[i] == 2; };
  if (digits.size() == 2) return digits[0] == 4 && digits[1] == 2 && date[5] == '0' ? date : "";
  const bool is_date = digits.size() == 3 && is_short(1) &&
                       (digits[0] == 4 ? is_short(2) : is_short(0) && (digits[2] == 2 || digits[2] == 4));
  return is_date ? date : "";
}

class ExpressionParser {
 public:
  enum class Subject { values, condition, parameters };

  ExpressionParser(Scanner& scanner, int depth, Subject subject = Subject::values, Dialect dialect = Dialect::current)
      : scanner_(scanner), depth_(depth), start_(scanner.position()), subject_(subject), result_{.dialect = dialect} {}

  Expression parse_all_the_rest() {
    scanner_.require_utf8();
    Expression expression = parse(false);
    if (scanner_.peek() != '\0') scanner_.refuse_unexpected();
    return expression;
  }

  Expression parse(bool is_one_call) {
    is_one_call ? primary() : disjunction();
    if (result_.columns.empty()) {
      scanner_.refuse(is_of_parameters() ? "this uses no parameter. Put a name in backquotes, and not in quotes."
                                         : "this uses no column, so it is the same in every row.",
                      start_);
    }
    result_.text = trimmed(scanner_.text().substr(start_, scanner_.position() - start_));
    return std::move(result_);
  }

 private:
  using Rule = void (ExpressionParser::*)();
  using Signs = std::initializer_list<std::pair<std::string_view, Operation>>;

  bool is_current() const { return result_.dialect == Dialect::current; }
  bool is_of_parameters() const { return subject_ == Subject::parameters; }
  void emit(Operation operation) { result_.steps.push_back({operation}); }

  // Follows the sign that opens it.
  void nested(Rule rule) {
    if (++depth_ > most_formula_nesting) scanner_.refuse("the expression is nested past the limit of 64.");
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
    const std::size_t left_at = scanner_.position();
    sum();
    if (const std::size_t at = scanner_.position(); is_current() && scanner_.accept("<-"))
      scanner_.refuse("in R, '<-' assigns. To compare with a negative number, add a space, as in x < -1.", at);
    const std::optional<Operation> operation = accept_any(signs);
    if (!operation) return;
    const bool orders = *operation < Operation::equal;
    if (orders) refuse_quoted_number(left_at);
    const std::size_t right_at = scanner_.position();
    sum();
    if (orders) refuse_quoted_number(right_at);
    emit(*operation);
    if (const std::size_t at = scanner_.position(); accept_any(signs))
      scanner_.refuse("comparisons cannot be chained; write a < x & x < b.", at);
  }

  // If that is what was parsed last.
  void refuse_quoted_number(std::size_t at) const {
    const Expression::Step& step = result_.steps.back();
    if (!is_current() || step.operation != Operation::constant) return;
    if (const CellValue& value = step.constants.front(); read_number(value.text, '.') && !is_long_id(value))
      scanner_.refuse("R orders a quoted number as text, so that \"9\" comes after \"10\". Leave out the quotes.", at);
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
      step.constants.push_back(minus ? CellValue{-item->number, is_long_id(*item) ? '-' + item->text : ""} : *item);
    } while (scanner_.accept(","));
    scanner_.expect(")");
    result_.steps.push_back(std::move(step));
  }

  void signed_power() {
    if (scanner_.accept("+")) return nested(&ExpressionParser::signed_power);
    if (scanner_.accept("-")) {
      nested(&ExpressionParser::signed_power);
      Expression::Step& last = result_.steps.back();
      if (last.operation != Operation::constant || !is_long_id(last.constants.front()) ||
          last.constants.front().number < 0)
        return emit(Operation::negate);
      last.constants.front() = {-last.constants.front().number, '-' + last.constants.front().text};
      return;
    }
    primary();
    if (!scanner_.accept("^")) return;
    nested(&ExpressionParser::signed_power);
    emit(Operation::power);
  }

  // R's one escape that is understood here is that of the backslash itself.
  std::string unescaped(const Scanner::Word& word) const {
    std::string text = word.text;
    for (std::size_t at = 0; is_current() && (at = text.find('\\', at)) != std::string::npos; text.erase(at++, 1)) {
      if (text[at + 1] != '\\')
        scanner_.refuse("in R, a backslash starts an escape. Type the character itself, or \\\\ for a backslash.",
                        word.at);
    }
    return text;
  }

  // As in R, a quoted number matches by value only in its plainest spelling. So "07" and "1.10" are codes.
  CellValue quoted_constant(const Scanner::Word& word) const {
    const std::string text = unescaped(word);
    if (trimmed(text).empty()) scanner_.refuse("an empty cell is a missing value; test for it with is.na(x).", word.at);
    CellValue value = cell_value(level_text(trimmed(text)), '.');
    const Number number = read_number(value.text, '.');
    if (!number) return value;
    const bool is_plain = number.form == Number::Form::plain;
    const bool is_plainest = is_long_id(value) || value.text == number_text(number.value);
    // A model's numeric columns keep no spellings.
    if (is_plain && !is_plainest && is_current() && subject_ != Subject::condition) {
      scanner_.refuse(
          fmt::format("in R, this text equals no number. Write {} without quotes.", number_text(number.value)),
          word.at);
    }
    if (!is_plain || (is_current() ? !is_plainest : text.size() > 15)) value.number = not_a_value;
    return value;
  }

  // R's names give way only to a column that is spelt exactly so.
  std::optional<CellValue> named_constant(const Scanner::Word& word) const {
    const std::optional<std::string> column = scanner_.find(word);
    if (column && (*column == word.text || !is_current())) return std::nullopt;
    if (word.text == "NA" || word.text == "NaN") scanner_.refuse("test for a missing value with is.na(x).", word.at);
    if (word.text == "Inf") scanner_.refuse("every value is finite here, so Inf cannot be used.", word.at);
    if (word.text == "pi") return CellValue{std::numbers::pi};
    if (word.text == "TRUE" || word.text == "T") return CellValue{1};
    if (word.text == "FALSE" || word.text == "F") return CellValue{0};
    const std::optional<double> truth = column ? std::nullopt : read_truth(word.text);
    return truth ? std::optional(CellValue{*truth}) : std::nullopt;
  }

  void refuse_unquoted_date(std::size_t at) const {
    const std::string_view date = leading_date(scanner_.text().substr(at));
    if (date.empty() || !is_current()) return;
    const DateReadings readings = read_date(date);
    scanner_.refuse(
        fmt::format("without quotes, {} is arithmetic. Write a date as \"{}\", or put spaces around the signs.", date,
                    readings && readings.spells_order ? date : "2023-01-31"),
        at);
  }

  // Leaves the scanner where it was if there is none.
  std::optional<CellValue> constant() {
    if (!scanner_.is_at_word()) return std::nullopt;
    Scanner::Word word = scanner_.word();
    if (word.quote == '"' || word.quote == '\'') return quoted_constant(word);
    if (word.quote == '\0') {
      if (std::optional<CellValue> named = named_constant(word)) return named;
      refuse_unquoted_date(word.at);
      // The sign of an exponent, as in 1e-3, ends a word.
      const char sign = scanner_.peek();
      if ((sign == '-' || sign == '+') && read_number(word.text + sign + '1', '.')) {
        scanner_.move_to(scanner_.position() + 1);
        word.text += sign + scanner_.word().text;
      }
      if (const Number number = read_number(word.text, '.'); number && std::isfinite(number.value)) {
        const CellValue value{number.value, word.text};
        return is_current() && is_long_id(value) ? value : CellValue{number.value};
      }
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
    add_once(result_.columns, column);
    result_.steps.push_back({Operation::column, index_of(result_.columns, column)});
  }

  void call(const Scanner::Word& function) {
    if (is_of_parameters() && function.text == "normal") {
      if (!scanner_.accept(")"))
        scanner_.refuse("normal() takes no arguments. Write mean + sd * normal().", function.at);
      result_.steps.push_back({Operation::column, result_.columns.size()});
      result_.columns.emplace_back();
      return;
    }
    if (!is_expression_function(function.text)) {
      scanner_.refuse(
          fmt::format(
              "{}() cannot be used in an expression, whose functions are log, log2, log10, exp, sqrt, abs and {}",
              printable(function.text),
              is_of_parameters() ? "normal. Put a name such as `sd(school)` in backquotes." : "is.na."),
          function.at);
    }
    nested(&ExpressionParser::disjunction);
    if (scanner_.peek() == ',') scanner_.refuse(fmt::format("{}() takes one argument.", function.text));
    scanner_.expect(")");
    if (function.text != "I") emit(expression_functions.at(function.text));
  }

  Scanner& scanner_;
  int depth_;
  std::size_t start_;
  Subject subject_;
  Expression result_;
};

}  // namespace

bool is_expression_function(std::string_view name) { return name == "I" || expression_functions.contains(name); }

Expression parse_expression(Scanner& scanner, int depth) { return ExpressionParser(scanner, depth).parse(false); }

Expression parse_call(Scanner& scanner, int depth) { return ExpressionParser(scanner, depth).parse(true); }

Expression parse_expression(const std::string& text, std::span<const std::string> columns, const Option& asker,
                            Dialect dialect) {
  Scanner scanner(text, columns, asker);
  return ExpressionParser(scanner, 0, ExpressionParser::Subject::values, dialect).parse_all_the_rest();
}

Expression parse_function_of_parameters(Scanner& scanner) {
  return ExpressionParser(scanner, 0, ExpressionParser::Subject::parameters).parse_all_the_rest();
}

bool Expression::is_condition() const {
  const Operation last = steps.back().operation;
  return last > Operation::abs && (last < Operation::add || last > Operation::power);
}

Expression parse_condition(const std::string& text, std::span<const std::string> columns, const Option& asker,
                           Dialect dialect) {
  Scanner scanner(text, columns, asker);
  Expression condition =
      ExpressionParser(scanner, 0, ExpressionParser::Subject::condition, dialect).parse_all_the_rest();
  if (!condition.is_condition() && condition.steps.size() > 1)
    scanner.refuse("this is a number, and a condition is needed, such as age >= 18.", 0);
  return condition;
}

}  // namespace bayeslogit
