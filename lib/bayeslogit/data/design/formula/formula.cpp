// formula     = [name | "cbind(" name "," name ["-" name] ")"] "~" sum
// sum         = cross {("+" | "-") cross}
// cross       = interaction {("*" | "/") interaction}
// interaction = atom {":" atom}
// atom        = "0" | "1" | ("." | "(" sum ")" | name) ["^" digit] | "factor(" name ")" | "offset(" expression ")"
//             | "spline(" expression ["," digit] ")" | "bins(" expression {"," number} ")"
//             | "s(" expression ["," ["k" "="] number] ")" | "poly(" expression "," ["degree" "="] digit ")"
//             | "strata(" name {"," name} ")" | function "(" expression ")" | group
// group       = "(" sum ("|" | "||") name {(":" | "/") name} ")"
#include "bayeslogit/data/design/formula/formula.hpp"

#include <algorithm>
#include <utility>

#include "bayeslogit/data/design/formula/scanner.hpp"
#include "bayeslogit/data/design/formula/spline.hpp"
#include "bayeslogit/data/table/number.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

using Kind = TermTree::Kind;
using Word = Scanner::Word;

const std::map<std::string, Message, std::less<>> other_spellings{
    {"cbind", "it belongs on the left of '~'"},
    {"ns", "write spline(x)"},
    {"bs", "write spline(x)"},
    {"te", "write s(x)*s(z)"},
    {"rcs", "write spline(x)"},
    {"C", "write factor(x)"},
    {"as.factor", "write factor(x)"},
    {"cut", "write bins(x, 40, 60)"},
    {"ln", "write log(x)"},
    {"log1p", "write log(x + 1)"},
    {"ifelse", "write the condition itself, as in I(x > 3), which is 1 or 0"},
    {"relevel", message("use {}", Option{"ref", "COLUMN=LEVEL"})},
    {"scale", "name the column alone, since the prior is already stated on scaled columns"},
};

class FormulaParser {
 public:
  FormulaParser(std::string_view text, const std::vector<std::string>& columns)
      : scanner_(text, columns, Option{"formula"}), columns_(columns) {}

  Formula parse() {
    formula_.has_dot = false;
    const std::string_view text = scanner_.text();
    if (const std::size_t bad = first_invalid_byte(text); bad != std::string_view::npos)
      scanner_.refuse("this is not UTF-8 text.", bad);
    if (text.find('~') == std::string_view::npos) scanner_.refuse("a formula needs '~', as in 'y ~ a + b'.", 0);
    if (!scanner_.accept("~")) outcome();
    formula_.right = sum(0, false);
    if (scanner_.peek() != '\0') refuse_unexpected();
    for (const std::string& name : formula_.categorical) {
      if (std::ranges::count(formula_.named, name) <= std::ranges::count(formula_.categorical, name)) continue;
      scanner_.refuse(
          fmt::format("{} cannot be both a number and a factor. Write factor() wherever it stands, or copy the column.",
                      quote(name)),
          text.find("factor"));
    }
    for (const auto& [name, derivation] : formula_.derived)
      std::ranges::copy(derivation.expression.columns, std::back_inserter(formula_.named));
    share_derived(formula_.right);
    for (GroupSpec& group : formula_.groups) {
      for (Product& slope : group.slopes) {
        for (Factor& factor : slope) share_derived(factor);
      }
    }
    if (has_slash_) formula_.nestings = nestings_of(formula_, columns_);
    return std::move(formula_);
  }

 private:
  [[noreturn]] void refuse_unexpected() {
    const char found = scanner_.peek();
    const std::size_t at = scanner_.position();
    if (found == '|') scanner_.refuse("put a group term in parentheses, as in y ~ x + (1|g).", at);
    if (found == '%') scanner_.refuse("for b %in% a, write a/b.", at);
    if (std::string_view("<>=!&").find(found) != std::string_view::npos)
      scanner_.refuse("put a condition inside I(), as in I(age > 65).", at);
    scanner_.refuse_unexpected();
  }

  [[noreturn]] void refuse_function(const Word& name) const {
    const auto known = other_spellings.find(name.text);
    scanner_.refuse(
        message("{}() is not supported here; {}.", printable(name.text),
                known != other_spellings.end() ? known->second
                                               : Message("the functions are I, log, log2, log10, exp, sqrt, abs, "
                                                         "is.na, s, spline, poly, bins, factor, offset and strata")),
        name.at);
  }

  void close() {
    if (scanner_.peek() != ')' && scanner_.peek() != '\0') refuse_unexpected();
    scanner_.expect(")");
  }

  void outcome() {
    const Word first = scanner_.word();
    const bool is_call = scanner_.accept("(");
    if (is_call && first.text != "factor" && first.text != "cbind") return condition(first);
    if (std::string_view("<>=!").find(scanner_.peek()) != std::string_view::npos)
      scanner_.refuse("put a condition inside I(), as in I(income > 0) ~ x.", scanner_.position());
    formula_.target = scanner_.resolve(is_call ? scanner_.word() : first);
    if (is_call && first.text == "cbind") counts();
    if (is_call) close();
    if (scanner_.peek() == '|' || scanner_.peek() == '/') {
      scanner_.refuse(message("for y events in n trials, write cbind(y, n - y) before the '~', or write y alone and "
                              "name n in {}.",
                              Option{"trials"}),
                      scanner_.position());
    }
    scanner_.expect("~");
  }

  void condition(const Word& function) {
    scanner_.move_to(function.at);
    if (is_expression_function(function.text)) formula_.condition = parse_call(scanner_, 0);
    if (!formula_.condition || !formula_.condition->is_condition()) {
      scanner_.refuse("the outcome is a column, a condition such as I(income > 0), or cbind(events, non_events).",
                      function.at);
    }
    formula_.target = scanner_.typed_since(function.at);
    scanner_.expect("~");
  }

  void counts() {
    const auto refuse = [&] {
      scanner_.refuse("write cbind(events, non_events) or cbind(events, trials - events).", scanner_.position());
    };
    if (!scanner_.accept(",")) refuse();
    const std::string second = scanner_.resolve(scanner_.word());
    const bool subtracts = scanner_.accept("-");
    if ((subtracts && scanner_.find(scanner_.word()) != formula_.target) || scanner_.peek() != ')') refuse();
    (subtracts ? formula_.trials : formula_.non_events) = second;
  }

  void require_predictor(const std::string& column, std::size_t at) const {
    if (column == formula_.target) scanner_.refuse("the outcome cannot also be a predictor.", at);
  }

  TermTree column(const Word& name, Transform transform, bool removed) {
    TermTree result{Kind::factor};
    result.factor = {scanner_.resolve(name), transform};
    if (removed) return result;
    require_predictor(result.factor.column, name.at);
    formula_.named.push_back(result.factor.column);
    return result;
  }

  // Its name is the text from `start` to here.
  TermTree derived(Derivation derivation, std::size_t start, bool removed) {
    TermTree result{Kind::factor};
    result.factor.column = scanner_.typed_since(start);
    if (removed) return result;
    require_predictor(result.factor.column, start);
    for (const std::string& source : derivation.expression.columns) require_predictor(source, start);
    if (scanner_.find({result.factor.column}) == result.factor.column)
      scanner_.refuse("a column has this very name. Put it in backquotes to use that column, or rename the column.",
                      start);
    formula_.derived.emplace(result.factor.column, std::move(derivation));
    return result;
  }

  // In log(x) + spline(log(x)), the spline's linear part is that same variable.
  void share_derived(Factor& factor) const {
    if ((factor.transform == Transform::log || factor.transform == Transform::sqrt) &&
        formula_.derived.contains(factor.name()))
      factor = {factor.name()};
  }
  void share_derived(TermTree& tree) const {
    share_derived(tree.factor);
    for (TermTree& operand : tree.operands) share_derived(operand);
  }

  // Gives 0 for anything but one digit.
  int digit() {
    const std::string digits = is_name_byte(scanner_.peek()) ? scanner_.word().text : "";
    return digits.size() == 1 && digits[0] >= '0' && digits[0] <= '9' ? digits[0] - '0' : 0;
  }

  int exponent() {
    const std::size_t at = scanner_.position();
    const int power = digit();
    if (power == 0)
      scanner_.refuse("a power is a whole number from 1 to 9; for a root write sqrt(x), and for others I(x^1.5).", at);
    return power;
  }

  TermTree power(const Word& name, bool removed) {
    TermTree result = column(name, Transform::none, removed);
    if (scanner_.accept("^")) result.factor.exponent = exponent();
    if (result.factor.exponent > 1) result.factor.transform = Transform::power;
    return result;
  }

  TermTree bare_power(const Word& name, bool removed) {
    TermTree result = power(name, removed);
    if (result.factor.exponent > 1 && std::ranges::count(formula_.bare_powers, result.factor) == 0)
      formula_.bare_powers.push_back(result.factor);
    return result;
  }

  // Whether the argument that starts here is one column, or with `may_be_raised` a whole power of one.
  bool is_at_column(bool may_be_raised = false) {
    const std::size_t start = scanner_.position();
    bool found = scanner_.is_at_word() && scanner_.find(scanner_.word());
    if (found && may_be_raised && scanner_.accept("^")) found = digit() > 0;
    found = found && (scanner_.peek() == ')' || scanner_.peek() == ',');
    scanner_.move_to(start);
    return found;
  }

  TermTree argument(int depth, bool removed) {
    const std::size_t start = scanner_.position();
    return is_at_column() ? column(scanner_.word(), Transform::none, removed)
                          : derived({parse_expression(scanner_, depth + 1)}, start, removed);
  }

  TermTree spline(int depth, bool removed) {
    TermTree result = argument(depth, removed);
    result.factor.transform = Transform::spline;
    if (!scanner_.accept(",")) return result;
    const std::size_t at = scanner_.position();
    result.factor.knots = digit();
    if (result.factor.knots < fewest_knots || result.factor.knots > most_knots)
      scanner_.refuse("a spline has from 3 to 7 knots, as in spline(x, 5).", at);
    return result;
  }

  // Passes over `name =`, if that comes next.
  bool accept_keyword(std::string_view name) {
    const std::size_t start = scanner_.position();
    if (scanner_.is_at_word() && scanner_.word().text == name && scanner_.accept("=")) return true;
    scanner_.move_to(start);
    return false;
  }

  TermTree smooth(const Word& function, int depth, bool removed) {
    TermTree result = argument(depth, removed);
    result.factor = {result.factor.column, Transform::spline, 1, usual_smooth_knots, true};
    if (scanner_.accept(",")) {
      const std::size_t at = scanner_.position();
      if (accept_keyword("by")) scanner_.refuse("for a curve in each level of g, write s(x)*g.", at);
      if (accept_keyword("bs")) scanner_.refuse("s() is always a cubic spline. For random effects write (1|g).", at);
      accept_keyword("k");
      const Number knots = read_number(scanner_.is_at_word() ? scanner_.word().text : "?", '.');
      if (knots.form != Number::Form::plain || knots.value != std::floor(knots.value) || knots.value < fewest_knots ||
          knots.value > most_smooth_knots)
        scanner_.refuse(
            "s() takes one variable, and from 3 to 40 knots, as in s(x, k = 30). For a surface write s(x)*s(z).", at);
      result.factor.knots = static_cast<int>(knots.value);
    }
    if (smooth_knots_.try_emplace(result.factor.column, result.factor.knots).first->second != result.factor.knots)
      scanner_.refuse("give this smooth the same number of knots wherever it stands.", function.at);
    return result;
  }

  // The sum of the powers. They are always fitted as orthogonal polynomials and reported raw, whatever `raw` says.
  TermTree polynomial(int depth, bool removed) {
    const TermTree base = argument(depth, removed);
    const bool follows = scanner_.accept(",");
    const std::size_t at = scanner_.position();
    accept_keyword("degree");
    const int degree = follows ? digit() : 0;
    if (degree == 0) scanner_.refuse("poly() takes one variable and a degree from 1 to 9, as in poly(x, 2).", at);
    if (scanner_.accept(",")) {
      if (!accept_keyword("raw"))
        scanner_.refuse("poly() takes no further argument but raw = TRUE.", scanner_.position());
      if (const Word raw = scanner_.word(); raw.text != "TRUE" && raw.text != "T")
        scanner_.refuse("poly() always reports raw powers. Leave this argument out.", raw.at);
    }
    TermTree result{Kind::sum};
    for (int exponent = 1; exponent <= degree; ++exponent)
      result.operands.push_back(
          {Kind::factor, {base.factor.column, exponent > 1 ? Transform::power : Transform::none, exponent}});
    return result;
  }

  TermTree bins(const Word& function, int depth, bool removed) {
    Derivation derivation{parse_expression(scanner_, depth + 1)};
    do {
      const bool follows = scanner_.accept(",");
      const std::size_t at = scanner_.position();
      const std::size_t end = std::min(scanner_.text().find_first_of(",)", at), scanner_.text().size());
      const Number cut = read_number(trimmed(scanner_.text().substr(at, end - at)), '.');
      if (!follows || cut.form != Number::Form::plain ||
          (!derivation.cuts.empty() && cut.value <= derivation.cuts.back()))
        scanner_.refuse("bins() takes its cuts as numbers in ascending order, as in bins(age, 40, 60).", at);
      derivation.cuts.push_back(cut.value);
      scanner_.move_to(end);
    } while (scanner_.peek() == ',');
    close();
    return derived(std::move(derivation), function.at, removed);
  }

  void offset(const Word& function, int depth, bool removed) {
    if (formula_.offset)
      scanner_.refuse("a model has one offset; add the parts inside it, as in offset(a + b).", function.at);
    const std::size_t start = scanner_.position();
    formula_.offset = is_at_column() ? scanner_.resolve(scanner_.word())
                                     : derived({parse_expression(scanner_, depth + 1)}, start, false).factor.column;
    close();
    if (!stands_alone(function.at, depth, removed))
      scanner_.refuse("an offset is added on its own, as in y ~ x + offset(o).", function.at);
  }

  void strata(const Word& function, int depth, bool removed) {
    do {
      const std::string name = scanner_.resolve(scanner_.word());
      if (std::ranges::count(formula_.strata, name) == 0) formula_.strata.push_back(name);
    } while (scanner_.accept(","));
    close();
    if (!stands_alone(function.at, depth, removed))
      scanner_.refuse("strata are added on their own, as in y ~ x + strata(set).", function.at);
  }

  // Whether what was just read, from `start` on, is simply added to the model.
  bool stands_alone(std::size_t start, int depth, bool removed) {
    return !removed && depth == 0 && start == cross_start_ &&
           std::string_view("*/:^").find(scanner_.peek()) == std::string_view::npos;
  }

  TermTree call(const Word& function, int depth, bool removed) {
    const std::string& name = function.text;
    if (name == "bins") return bins(function, depth, removed);
    TermTree result;
    if (name == "offset" || name == "strata") {
      name == "offset" ? offset(function, depth, removed) : strata(function, depth, removed);
      return result;
    }
    if (name == "spline") {
      result = spline(depth, removed);
    } else if (name == "s") {
      result = smooth(function, depth, removed);
    } else if (name == "poly") {
      result = polynomial(depth, removed);
    } else if (name == "factor") {
      result = column(scanner_.word(), Transform::none, removed);
      result.factor.wrapper = Factor::Wrapper::factor;
      if (!removed) formula_.categorical.push_back(result.factor.column);
      if (scanner_.peek() != ')' && scanner_.peek() != '\0')
        scanner_.refuse("factor() takes one column. For a condition write I(x > 3), and for ranges bins(x, 3, 7).",
                        scanner_.position());
    } else if (name == "I" && is_at_column(true)) {
      result = power(scanner_.word(), removed);
      if (result.factor.exponent == 1) result.factor.wrapper = Factor::Wrapper::as_is;
    } else if ((name == "log" || name == "sqrt") && is_at_column()) {
      result = column(scanner_.word(), name == "log" ? Transform::log : Transform::sqrt, removed);
    } else {
      if (!is_expression_function(name)) refuse_function(function);
      scanner_.move_to(function.at);
      return derived({parse_call(scanner_, depth)}, function.at, removed);
    }
    if (scanner_.peek() == ',')
      scanner_.refuse(fmt::format("{}() takes no further argument.", name), scanner_.position());
    close();
    return result;
  }

  TermTree up_to_order(TermTree terms) {
    if (!scanner_.accept("^")) return terms;
    const int order = exponent();
    TermTree result{.kind = Kind::up_to_order, .order = order};
    result.operands.push_back(std::move(terms));
    return result;
  }

  // Whether the parenthesis that was just opened holds a bar of its own.
  bool is_in_group_term() {
    int depth = 0;
    char closing = '\0';
    for (const char byte : scanner_.text().substr(scanner_.position())) {
      if (closing != '\0' || byte == '`' || byte == '"' || byte == '\'') {
        closing = closing == '\0' ? byte : byte == closing ? '\0' : closing;
        continue;
      }
      depth += byte == '(' ? 1 : byte == ')' ? -1 : 0;
      if (depth < 0 || (depth == 0 && byte == '|')) return depth == 0;
    }
    return false;
  }

  // What stands before the bar is a formula of its own, as in lme4.
  GroupSpec group_effects(std::size_t start) {
    const std::size_t outer_start = cross_start_;
    group_intercept_ = true;
    GroupSpec group{.slopes = typed_terms(sum(1, false))};
    group.has_intercept = *std::exchange(group_intercept_, std::nullopt);
    cross_start_ = outer_start;
    for (const Product& slope : group.slopes) {
      if (std::ranges::count(slope, Transform::spline, &Factor::transform) > 0)
        scanner_.refuse("a spline cannot be a group's slope. Write (x|g), or (x + I(x^2)|g).", start);
    }
    return group;
  }

  // a/b gives one term for a, and one for a:b.
  void group_term(std::size_t start, bool removed) {
    GroupSpec group = group_effects(start);
    group.correlated = !scanner_.accept("||");
    if (group.correlated) scanner_.expect("|");
    if (!group.has_intercept && group.slopes.empty())
      scanner_.refuse("this group term has no effect. Write (1|g) or (0 + x|g).", start);
    group.correlated = group.correlated || group.slopes.empty();
    do {
      do {
        const Word first = scanner_.word();
        const bool is_call = first.text == "factor" && scanner_.accept("(");
        const std::string name = scanner_.resolve(is_call ? scanner_.word() : first);
        if (is_call) close();
        require_predictor(name, first.at);
        if (std::ranges::count(group.columns, name) == 0) group.columns.push_back(name);
      } while (scanner_.accept(":"));
      if (std::ranges::count(formula_.groups, group) == 0) formula_.groups.push_back(group);
    } while (scanner_.accept("/"));
    if (scanner_.peek() != ')' && scanner_.peek() != '\0')
      scanner_.refuse("after the bar comes a column, a:b or a/b. For crossed groups write (1|a) + (1|b).",
                      scanner_.position());
    close();
    if (!stands_alone(start, 0, removed))
      scanner_.refuse("a group term is added on its own, as in y ~ x + (1|g).", start);
  }

  static bool has_factors(const TermTree& tree) {
    return tree.kind == Kind::factor || tree.kind == Kind::all_columns ||
           std::ranges::any_of(tree.operands, has_factors);
  }

  [[noreturn]] void refuse_crossed_number(std::size_t at) const {
    scanner_.refuse("a number cannot be part of an interaction. For a product write I(a*b).", at);
  }

  bool is_at_product() { return std::string_view("*/:").find(scanner_.peek()) != std::string_view::npos; }

  TermTree intercept(const Word& digit, bool removed) {
    const bool is_kept = (digit.text == "1") != removed;
    if (digit.at != cross_start_ || is_at_product()) refuse_crossed_number(digit.at);
    (group_intercept_ ? *group_intercept_ : formula_.has_intercept) = is_kept;
    return {};
  }

  TermTree atom(int depth, bool removed) {
    const std::size_t start = scanner_.position();
    if (scanner_.accept("(")) {
      if (depth >= most_formula_nesting) scanner_.refuse("parentheses are nested past the limit of 64.", start);
      if (is_in_group_term()) {
        if (depth > 0) scanner_.refuse("a group term is added on its own, as in y ~ x + (1|g).", start);
        group_term(start, removed);
        return {};
      }
      TermTree inner = sum(depth + 1, removed);
      close();
      inner = up_to_order(std::move(inner));
      if (!has_factors(inner) && is_at_product()) refuse_crossed_number(start);
      return inner;
    }
    if (!scanner_.is_at_word()) refuse_unexpected();
    const Word name = scanner_.word();
    if (name.quote != '\0') return bare_power(name, removed);
    if (scanner_.accept("(")) return call(name, depth, removed);
    if (name.text == "0" || name.text == "1") return intercept(name, removed);
    if (name.text != ".") return bare_power(name, removed);
    if (group_intercept_) scanner_.refuse("name a group's slopes one by one, as in (1 + a + b|g).", name.at);
    formula_.has_dot = true;
    return up_to_order({Kind::all_columns});
  }

  TermTree interaction(int depth, bool removed) {
    TermTree result{Kind::interaction};
    do {
      result.operands.push_back(atom(depth, removed));
      if (scanner_.peek() == '^')
        scanner_.refuse("put the power of a function inside I(), as in I(log(x)^2).", scanner_.position());
    } while (scanner_.accept(":"));
    return result;
  }

  TermTree sum(int depth, bool removed) {
    TermTree result{Kind::sum};
    bool minus = scanner_.accept("-");
    do {
      TermTree& cross = result.operands.emplace_back(TermTree{.kind = Kind::cross, .removed = minus});
      cross_start_ = scanner_.position();
      bool slash = false;
      do {
        cross.operands.emplace_back(interaction(depth, removed || minus)).is_nested = slash;
        slash = scanner_.accept("/");
        has_slash_ = has_slash_ || slash;
      } while (slash || scanner_.accept("*"));
      minus = scanner_.accept("-");
    } while (minus || scanner_.accept("+"));
    return result;
  }

  Scanner scanner_;
  const std::vector<std::string>& columns_;
  bool has_slash_ = false;
  std::size_t cross_start_ = 0;
  std::optional<bool> group_intercept_;      // while the effects of a group term are read: whether it has one
  std::map<std::string, int> smooth_knots_;  // by column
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
      if (is_smooth) return "s(" + column + ")";
      return knots == usual_knots ? "spline(" + column + ")" : fmt::format("spline({},{})", column, knots);
    case Transform::missing:
      return column + "[missing]";
    case Transform::none:
      break;
  }
  return column;
}

std::string product_name(const Product& product) {
  std::vector<std::string> names(product.size());
  std::ranges::transform(product, names.begin(), &Factor::name);
  return joined(names, ":");
}

std::vector<std::string> Formula::grouping_columns() const {
  std::vector<std::string> names;
  for (const GroupSpec& group : groups)
    std::ranges::copy_if(group.columns, std::back_inserter(names),
                         [&](const std::string& name) { return std::ranges::count(names, name) == 0; });
  return names;
}

Formula parse_formula(const std::string& text, const std::vector<std::string>& columns) {
  return FormulaParser(text, columns).parse();
}

}  // namespace bayeslogit
