// How a table's columns become features: all that training fixes, and prediction must repeat.
//
// Fitting works on products of (x − origin) and of indicators of the levels but the first. The origin is near the
// median, which keeps the digits whether a column is far from 0 or holds one huge cell. The prior is stated about
// the means, and results are reported about 0; coordinates.hpp has the maps to both.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "bayeslogit/data/design/formula/formula.hpp"
#include "bayeslogit/data/design/formula/polynomial.hpp"
#include "bayeslogit/data/design/formula/spline.hpp"
#include "bayeslogit/data/design/outcomes/kind.hpp"
#include "bayeslogit/inference/rows/row_block.hpp"

namespace bayeslogit {

inline const std::string intercept_name = "(Intercept)";
inline const std::string missing_level = "(missing)";

enum class Centre {
  zero,  // R's treatment coding on the raw columns: the reported coefficients
  mean,  // each variable less its mean, each indicator less its share: where the default prior is stated
};

// Over the rows used, weighted by trials.
struct ColumnStats {
  double origin = 0;
  double mean = 0;
  double sd = 0;
  double least = 0;
  double greatest = 0;
  bool two_valued = false;

  // The change that the default prior speaks of.
  double scale() const { return two_valued ? greatest - least : 2 * sd; }
};

struct InputColumn {
  std::string name;
  ColumnStats spread;               // of a numeric column
  std::vector<std::string> levels;  // of a categorical one, the reference first
  std::vector<double> frequencies;
  bool numeric_levels = false;  // so 2 and 2.0 are one level

  bool is_percentage = false;  // its cells had the sign, so 45% was 0.45
  bool is_auxiliary = false;   // no term holds it: it feeds a derived column, or is the offset
  // It names the levels of group terms. If it is a predictor too, that is an earlier column of the same name.
  bool is_grouping = false;
  // Of a derived column. Those come after all others.
  std::optional<Derivation> derivation;
  std::vector<std::size_t> sources;  // the columns of its expression

  bool is_categorical() const { return !levels.empty(); }
  // A column that is derived, or feeds one, is kept even if it does not.
  bool varies() const { return is_categorical() ? levels.size() > 1 : spread.least < spread.greatest; }
};

struct Variable {
  std::size_t column = 0;
  Transform transform = Transform::none;
  int exponent = 1;
  ColumnStats spread;
  Spline spline;
  std::optional<Polynomial> polynomial;  // stands in for a power, in all but the reported coefficients

  // Whether its spread is its own, and not that of its column or the fixed one of a spline.
  bool is_measured() const { return transform != Transform::none && transform != Transform::spline; }
  Factor as_factor_of(std::string name) const {
    return {std::move(name), transform, exponent, static_cast<int>(spline.knots().size()), spline.is_smooth()};
  }
};

struct Term {
  std::string name;
  std::vector<std::size_t> variables;
  // It has no weights: the strata of a matched model absorb it, or it is the intercept of a line through the origin.
  bool is_absorbed = false;
  // Categorical variables, within each of whose levels its coefficients are reported. After a/b, b and a:b have a.
  // After 0 + a, the intercept and a have it. The term that lacks such a variable gives the coefficients at its first
  // level.
  std::vector<std::size_t> within;
};

// A group effect that multiplies a product of variables, in which a categorical one is the indicator of a level.
struct GroupSlope {
  struct Part {
    std::size_t variable = 0;
    std::int32_t level = 0;
  };
  std::vector<Part> parts;
};

struct GroupTerm {
  std::vector<std::size_t> columns;
  bool has_intercept = true;
  bool correlated = true;
  bool is_centred = true;  // each part of a slope is taken less its mean
  std::vector<GroupSlope> slopes;
  // Over the rows of the first batch, the mean of zzᵀ, where z is what a level's effects multiply. Without it, the ICC
  // is taken at z = (1, 0, …).
  std::vector<double> moments;
  std::vector<std::uint64_t> rows;  // of each level
  std::vector<std::int32_t> cells;  // with several columns: their levels, for each level of the term in turn

  std::ptrdiff_t levels() const { return std::ssize(rows); }
  std::ptrdiff_t effects() const { return (has_intercept ? 1 : 0) + std::ssize(slopes); }
};

// Left out, since training saw one value only.
struct ConstantColumn {
  std::string name;
  std::string value;
};

struct Encoding {
  std::vector<InputColumn> columns;
  std::vector<Variable> variables;
  std::vector<Term> terms;  // the intercept first; each term's margins are there too
  bool imputes = false;
  double mean_offset = 0;
  std::vector<ConstantColumn> constants;
  std::vector<GroupTerm> groups;
  OutcomeKind outcome;

  bool is_bare() const { return terms.size() == 1 && groups.empty(); }  // the intercept alone
  const InputColumn& column_of(std::size_t variable) const { return columns[variables[variable].column]; }
  bool is_categorical(std::size_t variable) const { return column_of(variable).is_categorical(); }
  bool is_spline(std::size_t variable) const { return variables[variable].transform == Transform::spline; }
  bool has_smooth(std::size_t term) const;
  // After 0 + or - 1, without a categorical term to take the intercept's place.
  bool passes_through_origin() const { return terms.front().is_absorbed && outcome.has_intercept(); }
  // The columns of a file that the variable depends on.
  std::span<const std::size_t> inputs_of(std::size_t variable) const;
  // How many of the columns are read from a file.
  std::size_t read_columns() const;
  // Their names, each once.
  std::vector<std::string> input_names() const;
  std::string variable_name(std::size_t variable) const;
  // What the default prior divides a numeric variable by. A spline's parts share one term's variance.
  double prior_unit(std::size_t variable) const;
  // Coefficients that a variable has on its own.
  std::ptrdiff_t width(std::size_t variable) const;
  std::vector<std::string> term_names() const;
  // Whether an interaction holds the term.
  bool holds(std::size_t interaction, std::size_t term) const;
  bool is_in_interaction(std::size_t term) const;
};

// The variable for each factor of a product. Empty if one has none, as when it is constant.
std::optional<std::vector<std::size_t>> variables_of(const Product& product,
                                                     const std::map<Factor, std::size_t>& known);

// Where each term's features stand. Unless the outcome has classes, that is where its weights stand too.
struct Layout {
  struct Axis {
    std::size_t variable;
    std::ptrdiff_t width;
    std::ptrdiff_t stride;
  };
  struct Slot {
    std::ptrdiff_t start = 0;
    std::ptrdiff_t size = 1;
    std::ptrdiff_t cells = 1;  // combinations of levels
    std::size_t categoricals = 0;
    std::vector<Axis> axes;  // categoricals first, and the first varies fastest
  };

  explicit Layout(const Encoding& encoding);

  std::vector<Slot> slots;  // by term
  Shape shape;

  std::ptrdiff_t intercept() const { return slots.front().start; }
};

struct Coefficient {
  std::string name;
  std::size_t term = 0;
  std::ptrdiff_t index = 0;     // in the weight vector
  std::size_t class_index = 0;  // of a multinomial outcome: the class that it sets against the first
};

// In the order in which they are reported.
std::vector<Coefficient> list_coefficients(const Encoding& encoding, const Layout& layout);

}  // namespace bayeslogit
