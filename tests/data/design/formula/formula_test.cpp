#include "bayeslogit/data/design/formula/formula.hpp"

#include "bayeslogit/support/base/text.hpp"
#include "harness/refusal.hpp"

namespace bayeslogit::testing {
namespace {

const Strings columns{"y", "a", "b", "c", "x", "mean radius", "größe", "a.b_2"};

// With `.` standing for a, b and c.
std::string terms_of(const std::string& text) {
  Strings terms;
  for (const Product& product : expand_terms(parse_formula(text, columns), {"a", "b", "c"})) {
    Strings names;
    for (const Factor& factor : product) names.push_back(factor.name());
    terms.push_back(joined(names, ":"));
  }
  return joined(terms, " + ");
}

// The error must point at the place in `text` where `rest` begins.
void check_pointed(const std::string& text, const std::string& rest, std::string_view phrase) {
  const std::size_t column = display_width(text) - display_width(rest);
  check_refusal(Fault::usage, {phrase, "\n  " + text + "\n  " + std::string(column, ' ') + "^"},
                [&] { terms_of(text); });
}

TEST_CASE("a formula expands to its terms, their margins and their lower powers") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"y ~ 1", ""},
      {"~a", "a"},
      {"y ~ .", "a + b + c"},
      {"y ~ . - b", "a + c"},
      {"y ~ . - (a + b) + a", "c + a"},
      {"y ~ . - y - x", "a + b + c"},
      {"Y ~ 1 + B + b", "b"},
      {"y ~ a*b + c", "a + b + c + a:b"},
      {"y ~ b:a + a:b", "b + a + b:a"},
      {"y ~ a:a", "a"},
      {"y ~ a*b*c - a:b:c", "a + b + c + a:b + a:c + b:c"},
      {"y ~ (a + b + c)*(a + b + c)", "a + b + c + a:b + a:c + b:c"},
      {"y ~ x:(a + b)", "x + a + b + x:a + x:b"},
      {"y ~ . * x", "a + b + c + x + a:x + b:x + c:x"},
      {"y ~ log(x) + sqrt( x )", "log(x) + sqrt(x)"},
      {"y ~ x^3", "x + x^2 + x^3"},
      {"y ~ I(x^2) + x^2 + x^1", "x + x^2"},
      {"y ~ a:x^2", "a + x + x^2 + a:x + a:x^2"},
      {"y ~ spline(x)*a", "x + spline(x) + a + x:a + spline(x):a"},
      {"y ~ s(x, k = 30)*a", "x + s(x) + a + x:a + s(x):a"},
      {"y ~ poly(x, 3) + poly(log(a), degree = 2, raw = TRUE)", "x + x^2 + x^3 + log(a) + log(a)^2"},
      {"y ~ a/b", "a + b + a:b"},
      {"y ~ 0 + a - 1", "a"},
      {"y ~ factor(a)", "a"},
      {"y ~ (a + b + c)^2", "a + b + c + a:b + a:c + b:c"},
      {"y ~ .^3 - a:b:c", "a + b + c + a:b + a:c + b:c"},
      {"y ~ log(x + 1) + log(x+1) + I(a == 'p q')", "log(x+1) + I(a=='p q')"},
      {"y ~ spline(log(x), 5) + log(x)", "log(x) + spline(log(x),5)"},
      {"y ~ bins(x, 1, 2) + offset(log(a))", "bins(x,1,2)"},
      {"y ~ log(`mean radius`) + größe + a.b_2", "log(mean radius) + größe + a.b_2"},
  };
  for (const auto& [text, terms] : cases) CHECK(terms_of(text) == terms);
}

TEST_CASE("a formula says which columns it names") {
  const Formula formula = parse_formula("Y ~ factor(a) + log(x) - b", columns);
  CHECK(formula.target == "y");
  CHECK(formula.named == Strings{"a", "x"});
  CHECK(formula.categorical == Strings{"a"});
  CHECK(!formula.has_dot);
}

TEST_CASE("an error points at its place in the formula") {
  check_pointed("a + b", "a + b", "needs '~'");
  check_pointed("y ~ größe + a.b_3", "a.b_3", "Did you mean 'a.b_2'?");
  check_pointed("y ~ mean_radius", "mean_radius", "backquotes");
  check_pointed("y ~ a b", "b", "unexpected");
  check_pointed("y ~ a +", "", "ends");
  check_pointed("y ~ (a + b", "", "')' is missing");
  check_pointed("y ~ `a + b", "`a + b", "never closed");
  check_pointed("y ~ a + y", "y", "outcome");
  check_pointed("y ~ x^0.5", "0.5", "sqrt(x)");
  check_pointed("y ~ log(x + z)", "z)", "no column 'z'");
  check_pointed("y ~ I(x + y)", "I(x + y)", "outcome");
  check_pointed("y ~ x > 3", "> 3", "inside I()");
  check_pointed("y ~ spline(x, 8)", "8)", "3 to 7");
  check_pointed("y ~ bins(x, 5, 2)", "2)", "ascending");
  check_pointed("y ~ a:offset(x)", "offset(x)", "on its own");
  check_pointed("cbind(a, b + c) ~ x", "+ c) ~ x", "cbind(events, non_events)");
}

TEST_CASE("R's syntax that is lacking is refused with the way to say it here") {
  check_pointed("y ~ b %in% a", "%in% a", "a/b");
  check_pointed("y ~ poly(x)", ")", "poly(x, 2)");
  check_pointed("y ~ poly(x, 2, raw = FALSE)", "FALSE)", "raw powers");
  check_pointed("y ~ s(x, by = a)", "by = a)", "s(x)*g");
  check_pointed("y ~ s(x, a)", "a)", "s(x)*s(z)");
  check_pointed("y ~ s(x, k = 41)", "k = 41)", "3 to 40");
  check_pointed("y ~ s(x, 9) + a:s(x)", "s(x)", "same number of knots");
  check_pointed("y ~ 0/a", "0/a", "number");
  check_refusal(Fault::usage, {"'a' cannot be removed"}, [] { terms_of("y ~ a*b - a"); });
  CHECK(terms_of("y ~ a + b - a + spline(a)") == terms_of("y ~ b + spline(a)"));
}

TEST_CASE("the limits on nesting and on terms") {
  const auto nested = [](std::size_t depth) {
    return "y ~ " + std::string(depth, '(') + "a" + std::string(depth, ')');
  };
  CHECK(terms_of(nested(64)) == "a");
  check_refusal(Fault::usage, {"limit of 64"}, [&] { terms_of(nested(65)); });

  Strings many(1100);
  for (std::size_t i = 0; i < many.size(); ++i) many[i] = "v" + std::to_string(i);
  for (const std::string& text : {std::string("~ .*."), "~" + joined(std::span(many).first(40), ":")}) {
    check_refusal(Fault::data, {"20,000"}, [&] { expand_terms(parse_formula(text, many), many); });
  }
}

}  // namespace
}  // namespace bayeslogit::testing
