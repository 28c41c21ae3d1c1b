#include "bayeslogit/data/design/formula/expression.hpp"
#include <array>
#include <cmath>
#include "bayeslogit/data/table/operand.hpp"
#include "harness/refusal.hpp"
#include "harness/seeded.hpp"

namespace bayeslogit::testing {
namespace {

const Strings operand_names{"a", "b", "g"};

// For one row, in which g holds text.
double value_at(const std::string& text, double a, double b = 0, const std::string& g = "north") {
  const Expression expression = parse_expression(text, operand_names, Option{"subset"});
  const std::array values{CellValue(), cell_value(g, '.')};
  const std::int32_t code = g.empty() ? -1 : 0;
  std::vector<Operand> operands;
  for (const std::string& name : expression.columns)
    operands.push_back(name == "g" ? Operand{nullptr, &code, values.data()} : Operand{name == "a" ? &a : &b});
  double result = 0;
  expression.evaluate(operands, 1, &result);
  return result;
}

TEST_CASE("operators bind as in R") {
  CHECK(value_at("-a^2", 3) == -9);
  CHECK(value_at("a^b^2", 2, 3) == 512);
  CHECK(value_at("-a**b**2 * 2", 2, 3) == -1024);
  CHECK(value_at("a^-b", 2, 2) == 0.25);
  CHECK(value_at("a - b - 1", 7, 2) == 4);
  CHECK(value_at("a / b / 2", 12, 3) == 2);
  CHECK(value_at("!a > 5", 3) == 1);
  CHECK(value_at("a > 1 | b > 1 & a > 9", 2, 0) == 1);
  CHECK(value_at("2 * a %in% c(-3, 4)", -3) == 2);
  CHECK(value_at("a * 1e-3 + 2.5E+1", 1000) == 26);
  CHECK(value_at("log2(a) + log10(b) + abs(-a) + sqrt(b)", 8, 100) == 23);
}

TEST_CASE("text is compared as text, and as a number where it is one") {
  CHECK(value_at("g == 'north'", 0) == 1);
  CHECK(value_at("g != \"North\"", 0) == 1);
  CHECK(value_at("g %in% c('east', 'north')", 0) == 1);
  CHECK(value_at("g == 2", 0, 0, "2.0") == 1);
  CHECK(value_at("g == TRUE", 0, 0, "true") == 1);
  CHECK(value_at("g == '07'", 0, 0, "7") == 0);
  CHECK(value_at("g >= '2023-02-01'", 0, 0, "3 Mar 2023") == 1);
  CHECK(value_at("g + 1", 0) == not_a_value);
}

TEST_CASE("a missing value spreads, unless the other side settles the result") {
  for (const char* text : {"a + b", "a^2", "a > 1", "!a", "a > 0 & b == 0", "g == 'x'"})
    CHECK(std::isnan(value_at(text, NAN, 0, "")));
  CHECK(value_at("is.na(a) + is.na(b) + is.na(g)", NAN, 0, "") == 2);
  CHECK(value_at("a > 0 & b == 1", NAN) == 0);
  CHECK(value_at("a > 0 | b == 0", NAN) == 1);
  CHECK(value_at("a^0 + 1^a", NAN) == 2);
  CHECK(value_at("a %in% c(1) | g %in% c('x')", NAN, 0, "") == 0);
}

TEST_CASE("a result that is not finite is never hidden by a later step") {
  for (const char* text : {"log(a)", "1/(1/a)", "exp(-1/a)", "b/a > 1", "sqrt(a - 1)^0", "is.na(log(a))"})
    CHECK(value_at(text, 0) == not_a_value);
  CHECK(value_at("a > 0 & log(a) > 1", 0) == 0);
}

TEST_CASE("a date without a time stands for its whole day, in the zone of the cell") {
  for (const std::string moment :
       {"2023-01-31", "2023-01-31 00:00", "2023-01-31 23:59:59", "2023-01-31T01:00+03:00", "2023-01-31T23:00-0800"}) {
    INFO(moment);
    for (const char* text : {"g <= '2023-01-31'", "g >= '2023-01-31'", "g == '31 Jan 2023'", "'2023-01-31' >= g",
                             "g %in% c('2023-01-31')", "g < '2023-02-01'", "g > '2023-01-30'"})
      CHECK(value_at(text, 0, 0, moment) == 1);
    for (const char* text : {"g < '2023-01-31'", "g > '2023-01-31'", "g != '2023-01-31'", "'2023-01-31' < g"})
      CHECK(value_at(text, 0, 0, moment) == 0);
  }
  CHECK(value_at("g <= '2023-01-31 00:00'", 0, 0, "2023-01-31 09:00") == 0);
  CHECK(value_at("g == '2023-01-31 06:00Z'", 0, 0, "2023-01-31 09:00+03:00") == 1);
  CHECK(value_at("a <= '2023-01-31'", 19388.75) == 1);
  CHECK(value_at("a <= g", 19388.75, 0, "2023-01-31") == 1);
}

TEST_CASE("a date cannot be held against a serial date, or against one whose order is in doubt") {
  for (const char* cell : {"44957", "20230131", "31/01/2023", "01/02/2023"}) {
    for (const char* text : {"g >= '2023-01-31'", "g != '2023-01-31'", "g %in% c('2023-01-31')"})
      CHECK(value_at(text, 0, 0, cell) == not_a_value);
  }
}

TEST_CASE("long ids are told apart by all their digits") {
  const std::string id = "1234567890123456789";
  for (const std::string& text : {"g == " + id, "g == '" + id + "'", "g %in% c(1, " + id + ")"}) {
    CHECK(value_at(text, 0, 0, id) == 1);
    CHECK(value_at(text, 0, 0, "1234567890123456788") == 0);
  }
  CHECK(value_at("g < " + id, 0, 0, "1234567890123456788") == 1);
  CHECK(value_at("g > -" + id, 0, 0, "-1234567890123456788") == 1);
}

TEST_CASE("R's constants and texts mean what they do in R") {
  CHECK(value_at("a * pi", 2) == doctest::Approx(6.283185307));
  CHECK(value_at("(g == TRUE) + (g == T) + (g != F) + (g == a) + (g == 'TRUE')", 1, 0, "T") == 5);
  CHECK(value_at(R"(g == 'a\\b')", 0, 0, R"(a\b)") == 1);
  CHECK(value_at("g == '2'", 0, 0, "2.0") == 1);
  const Strings names{"t", "F", "PI", "x"};
  CHECK(parse_expression("x == T | F > pi", names, Option{"subset"}).columns == Strings{"x", "F"});

  const Expression code = parse_condition("g == '1.10'", operand_names, Option{"subset"});
  const std::array values{CellValue(), cell_value("1.10", '.'), cell_value("1.1", '.')};
  const std::array<std::int32_t, 2> codes{0, 1};
  std::array<double, 2> verdicts{};
  code.evaluate(std::array{Operand{nullptr, codes.data(), values.data()}}, 2, verdicts.data());
  CHECK(verdicts == std::array{1.0, 0.0});
  check_refusal(Fault::usage, {"1.1 without quotes"}, [] { value_at("a == '1.10'", 0); });
}

struct Drawn {
  std::string text;
  double value;
};

Drawn draw_expression(Seeded& random, int depth, double a, double b) {
  if (depth == 0) return random.chance(0.5) ? Drawn{"a", a} : Drawn{"b", b};
  const Drawn left = draw_expression(random, depth - 1, a, b);
  const Drawn right = draw_expression(random, static_cast<int>(random.below(depth)), a, b);
  switch (random.below(6)) {
    case 0:
      return {"(" + left.text + "+" + right.text + ")", left.value + right.value};
    case 1:
      return {"(" + left.text + " - " + right.text + ")", left.value - right.value};
    case 2:
      return {left.text + "*(" + right.text + ")", left.value * right.value};
    case 3:
      return {left.text + "/(1 + abs(" + right.text + "))", left.value / (1 + std::abs(right.value))};
    case 4:
      return {"log(1 + (" + left.text + ")^2)", std::log(1 + left.value * left.value)};
    default:
      return {"(" + left.text + " <= " + right.text + ")", left.value <= right.value ? 1.0 : 0.0};
  }
}

TEST_CASE("random expressions have the values that C++ gives them") {
  Seeded random(5);
  for (int trial = 0; trial < 300; ++trial) {
    const double a = random.normal();
    const double b = random.normal();
    const Drawn drawn = draw_expression(random, 4, a, b);
    INFO(drawn.text);
    CHECK(value_at(drawn.text, a, b) == doctest::Approx(drawn.value).epsilon(1e-12));
  }
}

TEST_CASE("a faulty condition is refused, with a mark under the place") {
  const auto refused = [](const std::string& text, Phrases phrases) {
    check_refusal(Fault::usage, phrases, [&] { parse_condition(text, operand_names, Option{"subset"}); });
  };
  refused("a = 1", {"--subset", "'=='", "\n  a = 1\n    ^"});
  refused("g == north", {"no column 'north'", "in quotes", "\n       ^"});
  refused("a > 1 and b > 1", {"'&' for and"});
  refused("1 < a < 3", {"cannot be chained"});
  refused("a != NA", {"is.na"});
  refused("a %in% 1:3", {"c(1, 2)"});
  refused("round(a) > 1", {"round()"});
  refused("(a > 1", {"')' is missing"});
  refused("g == 'x", {"never closed"});
  refused("a >= 2023-02-01", {"\"2023-02-01\"", "\n       ^"});
  for (const std::string date : {"2023/2/1", "01/02/2023", "1-2-23", "2023-02", "2023-02-01T10:00"})
    refused("a < " + date, {"arithmetic", "Write a date as"});
  CHECK(value_at("a + 2023 - 02 - 01 + 2023-18 + 100/2/5", 0) == 4035);
  refused("a<-1", {"assigns"});
  refused("a > '10'", {"as text"});
  refused("a < Inf", {"Inf"});
  refused(R"(g == 'caf\u00e9')", {"backslash"});
  refused("a + 1", {"a condition is needed"});
  refused("1 > 0", {"no column"});
  for (const char sign : {'(', '-', '!'}) refused(std::string(100'000, sign) + "a", {"limit of 64"});
}

}  // namespace
}  // namespace bayeslogit::testing
