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
#include "bayeslogit/support/base/lists.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

using Kind = TermTree::Kind;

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

class FormulaParser : Scanner {
 public:
  FormulaParser(std::string_view text, const std::vector<std::string>& columns)
      : Scanner(text, columns, Option{"formula"}), all_columns_(columns) {}

  Formula parse() {
    formula_.has_dot = false;
    require_utf8();
    if (text().find('~') == std::string_view::npos) refuse("a formula needs '~', as in 'y ~ a + b'.", 0);
    if (!accept("~")) outcome();
    formula_.right = sum();
    if (peek() != '\0') refuse_unexpected();
    for (const std::string& name : formula_.categorical) {
      if (std::ranges::count(formula_.named, name) <= std::ranges::count(formula_.categorical, name)) continue;
      refuse(
          fmt::format("{} cannot be both a number and a factor. Write factor() wherever it stands, or copy the column.",
                      quote(name)),
          text().find("factor"));
    }
    for (const auto& [name, derivation] : formula_.derived) append(formula_.named, derivation.expression.columns);
    share_derived(formula_.right);
    for (GroupSpec& group : formula_.groups) {
      for (Product& slope : group.slopes) {
        for (Factor& factor : slope) share_derived(factor);
      }
    }
    if (has_slash_) formula_.nestings = nestings_of(formula_, all_columns_);
    return std::move(formula_);
  }

 private:
  [[noreturn]] void refuse_unexpected() {
    if (peek() == '|') refuse("put a group term in parentheses, as in y ~ x + (1|g).");
    if (peek() == '%') refuse("for b %in% a, write a/b.");
    if (is_at_any("<>=!&")) refuse("put a condition inside I(), as in I(age > 65).");
    Scanner::refuse_unexpected();
  }

  [[noreturn]] void refuse_function(const Word& name) const {
    const auto known = other_spellings.find(name.text);
    refuse(message("{}() is not supported here; {}.", printable(name.text),
                   known != other_spellings.end() ? known->second
                                                  : Message("the functions are I, log, log2, log10, exp, sqrt, abs, "
                                                            "is.na, s, spline, poly, bins, factor, offset and strata")),
           name.at);
  }

  bool can_close() { return peek() == ')' || peek() == '\0'; }

  void close() {
    if (!can_close()) refuse_unexpected();
    expect(")");
  }

  void outcome() {
    const Word first = word();
    const bool is_call = accept("(");
    if (is_call && first.text != "factor" && first.text != "cbind") return condition(first);
    if (is_at_any("<>=!")) refuse("put a condition inside I(), as in I(income > 0) ~ x.");
    formula_.target = resolve(is_call ? word() : first);
    if (is_call && first.text == "cbind") counts();
    if (is_call) close();
    if (is_at_any("|/")) {
      refuse(
          message("for y events in n trials, write cbind(y, n - y) before the '~', or write y alone and name n in {}.",
                  Option{"trials"}));
    }
    expect("~");
  }

  void condition(const Word& function) {
    move_to(function.at);
    if (is_expression_function(function.text)) formula_.condition = parse_call(*this, 0);
    if (!formula_.condition || !formula_.condition->is_condition()) {
      refuse("the outcome is a column, a condition such as I(income > 0), or cbind(events, non_events).", function.at);
    }
    formula_.target = typed_since(function.at);
    expect("~");
  }

  void counts() {
    const Message usage = "write cbind(events, non_events) or cbind(events, trials - events).";
    if (!accept(",")) refuse(usage);
    const std::string second = resolve(word());
    const bool subtracts = accept("-");
    if ((subtracts && find(word()) != formula_.target) || peek() != ')') refuse(usage);
    (subtracts ? formula_.trials : formula_.non_events) = second;
  }

  void require_predictor(const std::string& column, std::size_t at) const {
    if (column == formula_.target) refuse("the outcome cannot also be a predictor.", at);
  }

  TermTree column(const Word& name, Transform transform) {
    TermTree result{Kind::factor};
    result.factor = {resolve(name), transform};
    if (removed_) return result;
    require_predictor(result.factor.column, name.at);
    formula_.named.push_back(result.factor.column);
    return result;
  }

  // Its name is the text from `start` to here.
  TermTree derived(Derivation derivation, std::size_t start) {
    TermTree result{Kind::factor};
    result.factor.column = typed_since(start);
    if (removed_) return result;
    require_predictor(result.factor.column, start);
    for (const std::string& source : derivation.expression.columns) require_predictor(source, start);
    if (find({result.factor.column}) == result.factor.column)
      refuse("a column has this very name. Put it in backquotes to use that column, or rename the column.", start);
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
    const std::string digits = is_name_byte(peek()) ? word().text : "";
    return digits.size() == 1 && digits[0] >= '0' && digits[0] <= '9' ? digits[0] - '0' : 0;
  }

  int exponent() {
    const std::size_t at = position();
    const int power = digit();
    if (power == 0)
      refuse("a power is a whole number from 1 to 9; for a root write sqrt(x), and for others I(x^1.5).", at);
    return power;
  }

  TermTree power(const Word& name) {
    TermTree result = column(name, Transform::none);
    if (accept("^")) result.factor.exponent = exponent();
    if (result.factor.exponent > 1) result.factor.transform = Transform::power;
    return result;
  }

  TermTree bare_power(const Word& name) {
    TermTree result = power(name);
    if (result.factor.exponent > 1) add_once(formula_.bare_powers, result.factor);
    return result;
  }

  // Whether the argument that starts here is one column, or with `may_be_raised` a whole power of one.
  bool is_at_column(bool may_be_raised = false) {
    const std::size_t start = position();
    bool found = is_at_word() && find(word());
    if (found && may_be_raised && accept("^")) found = digit() > 0;
    found = found && is_at_any("),");
    move_to(start);
    return found;
  }

  TermTree argument() {
    const std::size_t start = position();
    return is_at_column() ? column(word(), Transform::none) : derived({parse_expression(*this, depth_ + 1)}, start);
  }

  TermTree spline() {
    TermTree result = argument();
    result.factor.transform = Transform::spline;
    if (!accept(",")) return result;
    const std::size_t at = position();
    result.factor.knots = digit();
    if (result.factor.knots < fewest_knots || result.factor.knots > most_knots)
      refuse("a spline has from 3 to 7 knots, as in spline(x, 5).", at);
    return result;
  }

  // Passes over `name =`, if that comes next.
  bool accept_keyword(std::string_view name) {
    const std::size_t start = position();
    if (is_at_word() && word().text == name && accept("=")) return true;
    move_to(start);
    return false;
  }

  TermTree smooth(const Word& function) {
    TermTree result = argument();
    result.factor = {result.factor.column, Transform::spline, 1, usual_smooth_knots, true};
    if (accept(",")) {
      const std::size_t at = position();
      if (accept_keyword("by")) refuse("for a curve in each level of g, write s(x)*g.", at);
      if (accept_keyword("bs")) refuse("s() is always a cubic spline. For random effects write (1|g).", at);
      accept_keyword("k");
      const Number knots = read_number(is_at_word() ? word().text : "?", '.');
      if (knots.form != Number::Form::plain || knots.value != std::floor(knots.value) || knots.value < fewest_knots ||
          knots.value > most_smooth_knots)
        refuse("s() takes one variable, and from 3 to 40 knots, as in s(x, k = 30). For a surface write s(x)*s(z).",
               at);
      result.factor.knots = static_cast<int>(knots.value);
    }
    if (smooth_knots_.try_emplace(result.factor.column, result.factor.knots).first->second != result.factor.knots)
      refuse("give this smooth the same number of knots wherever it stands.", function.at);
    return result;
  }

  // The sum of the powers. They are always fitted as orthogonal polynomials and reported raw, whatever `raw` says.
  TermTree polynomial() {
    const TermTree base = argument();
    const bool follows = accept(",");
    const std::size_t at = position();
    accept_keyword("degree");
    const int degree = follows ? digit() : 0;
    if (degree == 0) refuse("poly() takes one variable and a degree from 1 to 9, as in poly(x, 2).", at);
    if (accept(",")) {
      if (!accept_keyword("raw")) refuse("poly() takes no further argument but raw = TRUE.");
      if (const Word raw = word(); raw.text != "TRUE" && raw.text != "T")
        refuse("poly() always reports raw powers. Leave this argument out.", raw.at);
    }
    TermTree result{Kind::sum};
    for (int exponent = 1; exponent <= degree; ++exponent)
      result.operands.push_back(
          {Kind::factor, {base.factor.column, exponent > 1 ? Transform::power : Transform::none, exponent}});
    return result;
  }

  TermTree bins(const Word& function) {
    Derivation derivation{parse_expression(*this, depth_ + 1)};
    do {
      const bool follows = accept(",");
      const std::size_t at = position();
      const std::size_t end = std::min(text().find_first_of(",)", at), text().size());
      const Number cut = read_number(trimmed(text().substr(at, end - at)), '.');
      if (!follows || cut.form != Number::Form::plain ||
          (!derivation.cuts.empty() && cut.value <= derivation.cuts.back()))
        refuse("bins() takes its cuts as numbers in ascending order, as in bins(age, 40, 60).", at);
      derivation.cuts.push_back(cut.value);
      move_to(end);
    } while (peek() == ',');
    close();
    return derived(std::move(derivation), function.at);
  }

  TermTree offset(const Word& function) {
    if (formula_.offset) refuse("a model has one offset; add the parts inside it, as in offset(a + b).", function.at);
    const std::size_t start = position();
    formula_.offset =
        is_at_column() ? resolve(word()) : derived({parse_expression(*this, depth_ + 1)}, start).factor.column;
    close();
    if (!stands_alone(function.at)) refuse("an offset is added on its own, as in y ~ x + offset(o).", function.at);
    return {};
  }

  TermTree strata(const Word& function) {
    do {
      add_once(formula_.strata, resolve(word()));
    } while (accept(","));
    close();
    if (!stands_alone(function.at)) refuse("strata are added on their own, as in y ~ x + strata(set).", function.at);
    return {};
  }

  // Whether what was just read, from `start` on, is simply added to the model.
  bool stands_alone(std::size_t start) {
    return !removed_ && depth_ == 0 && start == cross_start_ && !is_at_any("*/:^");
  }

  TermTree call(const Word& function) {
    const std::string& name = function.text;
    if (name == "bins") return bins(function);
    if (name == "offset") return offset(function);
    if (name == "strata") return strata(function);
    TermTree result;
    if (name == "spline") {
      result = spline();
    } else if (name == "s") {
      result = smooth(function);
    } else if (name == "poly") {
      result = polynomial();
    } else if (name == "factor") {
      result = column(word(), Transform::none);
      result.factor.wrapper = Factor::Wrapper::factor;
      if (!removed_) formula_.categorical.push_back(result.factor.column);
      if (!can_close())
        refuse("factor() takes one column. For a condition write I(x > 3), and for ranges bins(x, 3, 7).");
    } else if (name == "I" && is_at_column(true)) {
      result = power(word());
      if (result.factor.exponent == 1) result.factor.wrapper = Factor::Wrapper::as_is;
    } else if ((name == "log" || name == "sqrt") && is_at_column()) {
      result = column(word(), name == "log" ? Transform::log : Transform::sqrt);
    } else {
      if (!is_expression_function(name)) refuse_function(function);
      move_to(function.at);
      return derived({parse_call(*this, depth_)}, function.at);
    }
    if (peek() == ',') refuse(fmt::format("{}() takes no further argument.", name));
    close();
    return result;
  }

  TermTree up_to_order(TermTree terms) {
    if (!accept("^")) return terms;
    const int order = exponent();
    TermTree result{.kind = Kind::up_to_order, .order = order};
    result.operands.push_back(std::move(terms));
    return result;
  }

  // Whether the parenthesis that was just opened holds a bar of its own.
  bool is_in_group_term() {
    int depth = 0;
    char closing = '\0';
    for (const char byte : text().substr(position())) {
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
    GroupSpec group{.slopes = typed_terms(inner_sum(false))};
    group.has_intercept = *std::exchange(group_intercept_, std::nullopt);
    cross_start_ = outer_start;
    for (const Product& slope : group.slopes) {
      if (contains(slope, Transform::spline, &Factor::transform))
        refuse("a spline cannot be a group's slope. Write (x|g), or (x + I(x^2)|g).", start);
    }
    return group;
  }

  // a/b gives one term for a, and one for a:b.
  void group_term(std::size_t start) {
    GroupSpec group = group_effects(start);
    group.correlated = !accept("||");
    if (group.correlated) expect("|");
    if (!group.has_intercept && group.slopes.empty())
      refuse("this group term has no effect. Write (1|g) or (0 + x|g).", start);
    group.correlated = group.correlated || group.slopes.empty();
    do {
      do {
        const Word first = word();
        const bool is_call = first.text == "factor" && accept("(");
        const std::string name = resolve(is_call ? word() : first);
        if (is_call) close();
        require_predictor(name, first.at);
        add_once(group.columns, name);
      } while (accept(":"));
      add_once(formula_.groups, group);
    } while (accept("/"));
    if (!can_close()) refuse("after the bar comes a column, a:b or a/b. For crossed groups write (1|a) + (1|b).");
    close();
    if (!stands_alone(start)) refuse("a group term is added on its own, as in y ~ x + (1|g).", start);
  }

  static bool has_factors(const TermTree& tree) {
    return tree.kind == Kind::factor || tree.kind == Kind::all_columns ||
           std::ranges::any_of(tree.operands, has_factors);
  }

  [[noreturn]] void refuse_crossed_number(std::size_t at) const {
    refuse("a number cannot be part of an interaction. For a product write I(a*b).", at);
  }

  TermTree intercept(const Word& digit) {
    const bool is_kept = (digit.text == "1") != removed_;
    if (digit.at != cross_start_ || is_at_any("*/:")) refuse_crossed_number(digit.at);
    (group_intercept_ ? *group_intercept_ : formula_.has_intercept) = is_kept;
    return {};
  }

  TermTree atom() {
    const std::size_t start = position();
    if (accept("(")) {
      if (depth_ >= most_formula_nesting) refuse("parentheses are nested past the limit of 64.", start);
      if (is_in_group_term()) {
        if (depth_ > 0) refuse("a group term is added on its own, as in y ~ x + (1|g).", start);
        group_term(start);
        return {};
      }
      TermTree inner = inner_sum(removed_);
      close();
      inner = up_to_order(std::move(inner));
      if (!has_factors(inner) && is_at_any("*/:")) refuse_crossed_number(start);
      return inner;
    }
    if (!is_at_word()) refuse_unexpected();
    const Word name = word();
    if (name.quote != '\0') return bare_power(name);
    if (accept("(")) return call(name);
    if (name.text == "0" || name.text == "1") return intercept(name);
    if (name.text != ".") return bare_power(name);
    if (group_intercept_) refuse("name a group's slopes one by one, as in (1 + a + b|g).", name.at);
    formula_.has_dot = true;
    return up_to_order({Kind::all_columns});
  }

  TermTree interaction() {
    TermTree result{Kind::interaction};
    do {
      result.operands.push_back(atom());
      if (peek() == '^') refuse("put the power of a function inside I(), as in I(log(x)^2).");
    } while (accept(":"));
    return result;
  }

  TermTree sum() {
    TermTree result{Kind::sum};
    const bool is_all_removed = removed_;
    bool minus = accept("-");
    do {
      TermTree& cross = result.operands.emplace_back(TermTree{.kind = Kind::cross, .removed = minus});
      cross_start_ = position();
      removed_ = is_all_removed || minus;
      bool slash = false;
      do {
        cross.operands.emplace_back(interaction()).is_nested = slash;
        slash = accept("/");
        has_slash_ = has_slash_ || slash;
      } while (slash || accept("*"));
      minus = accept("-");
    } while (minus || accept("+"));
    return result;
  }

  TermTree inner_sum(bool is_removed) {
    const bool outer = std::exchange(removed_, is_removed);
    ++depth_;
    TermTree result = sum();
    --depth_;
    removed_ = outer;
    return result;
  }

  const std::vector<std::string>& all_columns_;
  int depth_ = 0;         // in parentheses
  bool removed_ = false;  // whether a minus covers what is being read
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

std::string product_name(const Product& product) { return joined(mapped(product, &Factor::name), ":"); }

std::vector<std::string> Formula::grouping_columns() const {
  std::vector<std::string> names;
  for (const GroupSpec& group : groups) {
    for (const std::string& name : group.columns) add_once(names, name);
  }
  return names;
}

std::vector<Factor> Formula::slope_factors() const {
  std::vector<Factor> factors;
  for (const GroupSpec& group : groups) {
    for (const Product& slope : group.slopes) {
      for (const Factor& factor : slope) add_once(factors, factor);
    }
  }
  return factors;
}

Formula parse_formula(const std::string& text, const std::vector<std::string>& columns) {
  return FormulaParser(text, columns).parse();
}

}  // namespace bayeslogit
