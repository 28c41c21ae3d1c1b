// A model's columns, variables and terms in its file. These names are the file format.
#include <set>

#include "bayeslogit/analysis/model/json_fields.hpp"
#include "bayeslogit/error.hpp"

namespace bayeslogit {

static void list_fields(JsonFields field, ColumnStats& x) {
  field("origin", x.origin)("mean", x.mean)("sd", x.sd);
  field("least", x.least)("greatest", x.greatest)("two_valued", x.two_valued);
}

static void list_fields(JsonFields field, Polynomial& x) {
  field("centre", x.centre)("shifts", x.shifts)("ratios", x.ratios);
}

static void list_fields(JsonFields field, Spline& x) {
  std::vector<double> knots = x.knots();
  std::vector<double> mixing = x.mixing();
  bool is_smooth = x.is_smooth();
  field("knots", knots)("mixing", mixing).if_set("smooth", is_smooth);
  require_in_file(knots.size() >= fewest_knots && std::ssize(knots) <= (is_smooth ? most_smooth_knots : most_knots) &&
                      mixing.size() == knots.size() * (knots.size() - 2) &&
                      std::ranges::adjacent_find(knots, std::greater_equal()) == knots.end(),
                  "a spline's knots and basis disagree");
  if (field.is_reading()) x = {std::move(knots), std::move(mixing), is_smooth};
}

static void list_fields(JsonFields field, Term& x) {
  field("name", x.name)("variables", x.variables).if_set("absorbed", x.is_absorbed).if_set("within", x.within);
}

static void list_fields(JsonFields field, ConstantColumn& x) { field("name", x.name)("value", x.value); }
static void list_fields(JsonFields field, GroupSlope::Part& x) { field("variable", x.variable)("level", x.level); }
static void list_fields(JsonFields field, GroupSlope& x) { field.value(x.parts); }

static void list_fields(JsonFields field, SdPrior& x) {
  field("scale", x.scale).at("kind").name(x.kind, SdPrior::kind_names, "prior");
}

namespace {

void require_position(std::size_t position, std::size_t count) {
  require_below(static_cast<double>(position), static_cast<double>(count));
}

void list_column(JsonFields field, InputColumn& x, std::span<const InputColumn> earlier) {
  const bool follows_derived = !earlier.empty() && earlier.back().derivation;
  field("name", x.name).if_set("grouping", x.is_grouping).if_set("levels", x.levels);
  if (x.is_categorical()) field("numeric_levels", x.numeric_levels);
  if (x.is_grouping) {
    require_in_file(x.is_categorical() && !follows_derived, "a grouping column is empty or out of place");
    if (field.is_reading()) x.frequencies.resize(x.levels.size());
    return;
  }
  x.is_categorical() ? field("shares", x.frequencies) : field("spread", x.spread);
  require_in_file(x.levels.size() == x.frequencies.size(), "levels and shares disagree");
  field.if_set("percentage", x.is_percentage).if_set("auxiliary", x.is_auxiliary);
  if (!field.has("expression", x.derivation.has_value()))
    return require_in_file(!follows_derived, "a column after a derived one");

  auto& [expression, cuts] = made_present(x.derivation);
  list_expression(field("cuts", cuts).at("expression"), expression);
  if (!field.is_reading()) return;
  require_in_file(cuts.empty() != x.is_categorical() && std::ranges::is_sorted(cuts), "cuts and levels disagree");
  for (const std::string& name : expression.columns) {
    const auto source = std::ranges::find(earlier, name, &InputColumn::name);
    require_in_file(source != earlier.end() && !source->derivation && !source->is_grouping,
                    "an expression without its columns");
    x.sources.push_back(source - earlier.begin());
  }
}

void list_variable(JsonFields field, Variable& x, const std::vector<InputColumn>& columns) {
  constexpr std::array<std::string_view, 6> transforms{"none", "log", "sqrt", "power", "spline", "missing"};
  field("column", x.column).at("transform").name(x.transform, transforms, "function");
  require_position(x.column, columns.size());
  const InputColumn& column = columns[x.column];
  if (field.is_reading()) x.spread = column.spread;
  if (field.has("spread", x.transform != Transform::none)) field("spread", x.spread);
  if (field.has("exponent", x.transform == Transform::power)) field("exponent", x.exponent);
  if (x.transform == Transform::spline) field("spline", x.spline);
  field.if_set("polynomial", x.polynomial);
  require_below(x.exponent, 10);
  require_in_file(x.transform == Transform::none || !column.is_categorical(), "a function of levels");
  require_in_file(column.levels.size() != 1, "a variable with one level");
  require_in_file(!column.is_grouping, "a variable of a grouping column");
  require_in_file(!x.polynomial || (x.transform == Transform::power && std::ssize(x.polynomial->shifts) == x.exponent &&
                                    std::ssize(x.polynomial->ratios) == x.exponent),
                  "a power and its polynomial disagree");
}

void require_hierarchy(const Encoding& encoding) {
  require_in_file(!encoding.terms.empty() && encoding.terms.front().variables.empty(), "no intercept");
  const std::size_t variables = encoding.variables.size();
  std::set<std::set<std::size_t>> seen;
  for (const Term& term : encoding.terms) {
    const std::set key(term.variables.begin(), term.variables.end());
    require_in_file(key.size() == term.variables.size() && seen.insert(key).second, "a repeated term");
    for (const std::size_t variable : term.within)
      require_in_file(variable < variables && encoding.is_categorical(variable), "a term within no levels");
    for (const std::size_t variable : key) {
      std::set margin = key;
      margin.erase(variable);
      require_in_file(variable < variables && seen.contains(margin), "a term without its margins");
    }
  }
}

void require_sound_group(const GroupTerm& term, const Encoding& encoding) {
  for (const std::size_t column : term.columns) {
    require_position(column, encoding.columns.size());
    require_in_file(encoding.columns[column].is_grouping, "a group without its column");
  }
  for (const GroupSlope& slope : term.slopes) {
    require_in_file(!slope.parts.empty(), "a slope of nothing");
    for (const auto [variable, level] : slope.parts) {
      require_position(variable, encoding.variables.size());
      require_position(level, std::max<std::size_t>(encoding.column_of(variable).levels.size(), 1));
    }
  }
  require_in_file(
      !term.columns.empty() && term.effects() > 0 && std::cmp_less_equal(term.effects(), most_group_effects),
      "a group's effects are out of range");
  require_in_file(term.moments.empty() || std::ssize(term.moments) == term.effects() * term.effects(),
                  "a group's moments and effects disagree");
  const std::size_t width = term.columns.size();
  const auto levels_of = [&](std::size_t i) { return encoding.columns[term.columns[i % width]].levels.size(); };
  for (std::size_t i = 0; i < term.cells.size(); ++i) require_position(term.cells[i], levels_of(i));
  require_in_file(width == 1 ? term.cells.empty() && term.rows.size() == levels_of(0)
                             : !term.rows.empty() && term.cells.size() == term.rows.size() * width,
                  "a group's levels and counts disagree");
}

}  // namespace

void list_expression(JsonFields field, Expression& x, decltype(&parse_condition) parse) {
  int dialect = x.dialect == Dialect::current ? 3 : 2;
  field("text", x.text)("columns", x.columns)("dialect", dialect);
  if (!field.is_reading()) return;
  try {
    x = parse(x.text, x.columns, Option{"formula"}, dialect == 2 ? Dialect::format_2 : Dialect::current);
  } catch (const Error&) {
    reject_name("expression", x.text);
  }
}

void list_encoding(JsonFields field, Encoding& x) {
  field("terms", x.terms)("imputes", x.imputes)("mean_offset", x.mean_offset)("constants", x.constants);
  field.at("columns").each(x.columns, [&](JsonFields own, InputColumn& column, std::size_t c) {
    list_column(own, column, std::span(x.columns).first(c));
  });
  field.at("variables").each(x.variables, [&](JsonFields own, Variable& variable, std::size_t) {
    list_variable(own, variable, x.columns);
  });
  if (field.is_reading()) require_hierarchy(x);
}

void list_groups(JsonFields field, Model& model) {
  field.each(model.encoding.groups, [&](JsonFields own, GroupTerm& x, std::size_t t) {
    own("columns", x.columns)("intercept", x.has_intercept)("correlated", x.correlated)("centred", x.is_centred);
    own("slopes", x.slopes)("rows", x.rows)("cells", x.cells);
    if (own.has("moments", true)) own("moments", x.moments);
    require_sound_group(x, model.encoding);
    if (own.is_reading()) model.prior.groups.push_back({{}, x.correlated});
    own("priors", model.prior.groups[t].sds);
    require_in_file(std::ssize(model.prior.groups[t].sds) == x.effects(), "a group's priors and effects disagree");
  });
}

}  // namespace bayeslogit
