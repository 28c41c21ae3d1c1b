// Model formulas, such as  y ~ . - a + b*c + log(x + 1) + x^2 + spline(x) + s(z) + factor(g).
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "bayeslogit/data/design/formula/expression.hpp"

namespace bayeslogit {

inline constexpr std::size_t most_coefficients = 20'000;
inline constexpr int usual_knots = 4;
inline constexpr int usual_smooth_knots = 16;
inline constexpr int greatest_exponent = 9;

enum class Transform { none, log, sqrt, power, spline, missing };

struct Factor {
  std::string column;  // of the table, or a derived one
  Transform transform = Transform::none;
  int exponent = 1;
  int knots = usual_knots;
  bool is_smooth = false;  // of a spline: it is penalised
  // R keeps x, I(x) and factor(x) apart when it adds, removes and multiplies terms. After that they are one variable.
  enum class Wrapper { none, as_is, factor };
  Wrapper wrapper = Wrapper::none;

  std::string name() const;
  auto operator<=>(const Factor&) const = default;
};

// The factors of one term, in the order typed.
using Product = std::vector<Factor>;
std::string product_name(const Product& product);

// How a column is computed from others. It is numeric, unless `cuts` divide its values into bins.
struct Derivation {
  Expression expression;
  std::vector<double> cuts;  // ascending; each belongs to the bin above it
};

using Derivations = std::map<std::string, Derivation>;  // by the derived column's name

// The right side of a formula.
struct TermTree {
  enum class Kind { factor, all_columns, nothing, sum, cross, interaction, up_to_order };

  Kind kind = Kind::nothing;
  Factor factor;
  std::vector<TermTree> operands;
  bool removed = false;  // as an operand of a sum: stands after a minus
  int order = 1;
  bool is_nested = false;  // as an operand of a cross: stands after a slash
};

inline constexpr std::size_t most_group_effects = 4;

// A term such as (1 + x|a:b).
struct GroupSpec {
  std::vector<std::string> columns;
  std::vector<Product> slopes;  // as typed, without further margins
  bool has_intercept = true;
  bool correlated = true;

  bool operator==(const GroupSpec&) const = default;
};

// From outer/inner. R fits no margin that holds `inner` without all of `outer`, and reports `inner` within each
// combination of the outer levels.
struct Nesting {
  Product outer;
  Product inner;

  // The products of `inner` with every subset of `outer`. The whole comes last.
  std::vector<Product> terms() const;
};

struct Formula {
  std::optional<std::string> target;
  std::optional<Expression> condition;  // of an outcome such as I(x > 0), which is then the target's name
  // From cbind(events, non_events), or cbind(events, trials - events).
  std::optional<std::string> non_events;
  std::optional<std::string> trials;
  std::optional<std::string> offset;
  TermTree right{TermTree::Kind::all_columns};
  std::vector<GroupSpec> groups;
  std::vector<std::string> strata;
  std::vector<Factor> bare_powers;  // those outside I(), which are no powers in R
  Derivations derived;
  std::vector<std::string> named;        // columns that it names, other than to remove them or to group by them
  std::vector<std::string> categorical;  // those inside factor()
  bool has_dot = true;
  bool has_intercept = true;
  std::vector<Nesting> nestings;

  // Each once.
  std::vector<std::string> grouping_columns() const;
  std::vector<Factor> slope_factors() const;
};

// `columns` are the names that the table has. An error shows the formula and points at the place.
Formula parse_formula(const std::string& text, const std::vector<std::string>& columns);

// The terms, with `.` standing for `dot`. Each brings its margins and lower powers. Lower orders come first.
std::vector<Product> expand_terms(const Formula& formula, const std::vector<std::string>& dot);

// Those of them that the formula does not ask for, and that R would not fit.
std::vector<Product> added_terms(const Formula& formula, const std::vector<std::string>& dot);

// The nestings whose margins the formula does not ask for elsewhere.
std::vector<Nesting> nestings_of(const Formula& formula, const std::vector<std::string>& dot);

// The columns that stand in factor(), and that `.` brings into some term where R would take them as numbers.
std::vector<std::string> factors_in_dot(const Formula& formula, const std::vector<std::string>& dot);

// The terms of a tree without `.`, with no margins added. Lower orders come first.
std::vector<Product> typed_terms(const TermTree& tree);

}  // namespace bayeslogit
