// Model formulas, such as  y ~ . - a + b*c + log(x) + x^2 + spline(x) + factor(g).
#pragma once

#include <compare>
#include <optional>
#include <string>
#include <vector>

namespace bayeslogit {

inline constexpr std::size_t most_coefficients = 20'000;

enum class Transform { none, log, sqrt, power, spline, missing };

struct Factor {
  std::string column;
  Transform transform = Transform::none;
  int exponent = 1;

  std::string name() const;
  auto operator<=>(const Factor&) const = default;
};

// The factors of one term, in the order typed.
using Product = std::vector<Factor>;

struct Expression {
  enum class Kind { factor, all_columns, nothing, sum, cross, interaction };
  Kind kind = Kind::nothing;
  Factor factor;
  std::vector<Expression> operands;
  bool removed = false;  // as an operand of a sum: stands after a minus
};

struct Formula {
  std::optional<std::string> target;
  Expression right{Expression::Kind::all_columns};
  std::vector<std::string> named;        // columns that it names, other than to remove them
  std::vector<std::string> categorical;  // those inside factor()
  bool has_dot = true;
};

// `columns` are the names that the table has. An error shows the formula and points at the place.
Formula parse_formula(const std::string& text, const std::vector<std::string>& columns);

// The terms, with `.` standing for `dot`. Each brings its margins and lower powers. Lower orders come first.
std::vector<Product> expand_terms(const Formula& formula, const std::vector<std::string>& dot);

}  // namespace bayeslogit
