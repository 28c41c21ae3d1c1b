#include "bayeslogit/data/design/training/selection.hpp"

#include <algorithm>

#include "bayeslogit/data/design/checks/predictors.hpp"
#include "bayeslogit/data/design/formula/scanner.hpp"
#include "bayeslogit/data/design/outcomes/classes.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/lists.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

// The term as a product inside I(), if all its factors are numbers.
std::optional<std::string> as_derived_product(const Table& table, const Product& term) {
  std::vector<std::string> operands;
  for (Factor factor : term) {
    const TableColumn& column = *std::ranges::find(table.columns, factor.column, &TableColumn::name);
    if (column.type != ColumnType::number || factor.transform == Transform::spline) return std::nullopt;
    if (!column.is_computed() && !std::ranges::all_of(factor.column, is_name_byte))
      factor.column = '`' + factor.column + '`';
    operands.push_back(printable(factor.name()));
  }
  return "I(" + joined(operands, "*") + ")";
}

void note_added_terms(const Table& table, const Formula& formula, const std::vector<std::string>& dot,
                      const std::vector<Product>& terms, Notes& notes) {
  const std::vector<Product> added = added_terms(formula, dot);
  if (added.empty()) return;
  const auto holds_added = [&](const Product& term) {
    return term.size() > added.front().size() && !contains(added, term) && contains_all(term, added.front());
  };
  const auto cause = std::ranges::find_if(terms, holds_added);
  const std::optional<std::string> product = cause == terms.end() ? std::nullopt : as_derived_product(table, *cause);
  notes.push_back(
      message("added {} to the model. Unlike in R, an interaction or a power always brings its lower-order terms.{}",
              quoted_list(mapped(added, product_name), added.size()),
              product ? fmt::format(" For the product alone, write {}.", *product) : ""));
}

void note_bare_powers(const Formula& formula, Notes& notes) {
  if (formula.bare_powers.empty()) return;
  const Factor& first = formula.bare_powers.front();
  notes.push_back(message("{} is a power here. R would read it as plain {}, and needs I() around a power.",
                          quote(first.name()), quote(first.column)));
}

bool feeds_outcome(const Response& response, const std::string& column) {
  return response.condition && contains(response.condition->expression.columns, column);
}

bool is_in_model(const Selection& selection, const std::string& column, const std::set<std::string>& ignored) {
  if (ignored.contains(column)) return false;
  const auto holds = [&](const Product& term) { return term.front().column == column; };
  return selection.named.contains(column) || std::ranges::any_of(expand_terms(selection.formula, {column}), holds);
}

// In R, `.` stands for these columns too.
void note_dot_unlike_r(const Selection& selection, const std::set<std::string>& ignored, Notes& notes) {
  const Formula& formula = selection.formula;
  std::vector<std::string> columns = formula.grouping_columns();
  if (formula.offset && !formula.derived.contains(*formula.offset)) columns.push_back(*formula.offset);
  std::erase_if(columns, [&](const std::string& name) {
    return !formula.has_dot || contains(formula.named, name) || !is_in_model(selection, name, ignored);
  });
  if (columns.empty()) return;
  notes.push_back(message("'.' leaves out {}: unlike in R, it does not make a predictor of a group or an offset.",
                          quoted_list(columns)));
}

// A column's own name may hold commas.
std::vector<std::string> strata_columns(const ModelSpec& spec, const Formula& formula, const Schema& layout) {
  if (!spec.strata) return formula.strata;
  if (!formula.strata.empty())
    fail(Fault::usage, "the formula already gives what {} does. Use only one of the two.", Option{"strata"});
  if (const auto found = find_name(layout.names, *spec.strata)) return {layout.names[*found]};
  std::vector<std::string> columns;
  for (std::size_t at = 0; at <= spec.strata->size();) {
    const std::size_t end = std::min(spec.strata->find(',', at), spec.strata->size());
    const std::string typed(trimmed(std::string_view(*spec.strata).substr(at, end - at)));
    add_once(columns, layout.names[require_column(layout, typed, Option{"strata"})]);
    at = end + 1;
  }
  return columns;
}

void require_distinct_roles(const Selection& selection) {
  const Response& response = selection.response;
  std::set<std::string> seen;
  const std::vector<std::string> grouping = selection.formula.grouping_columns();
  for (const std::string& name : response.strata_columns) {
    if (!contains(selection.formula.named, name) && name != selection.target && name != response.weights &&
        name != response.offset)
      continue;
    fail(Fault::usage, "{} is named in {}, so it cannot also be the outcome, a predictor, the weight or the offset.",
         quote(name), Option{"strata"});
  }
  for (const auto& role : {selection.target, response.trials, response.weights, response.offset}) {
    if (!role) continue;
    if (!seen.insert(*role).second) {
      fail(Fault::usage, "{} can be only one of the outcome, {}, {} and {}.", quote(*role), Option{"trials"},
           Option{"weights"}, Option{"offset"});
    }
    if (role == response.offset) {
      if (contains(grouping, *role) || contains(selection.formula.categorical, *role))
        fail(Fault::usage, "{}: {} is the offset, so it cannot be a factor or a group. Copy the column.",
             Option{"formula"}, quote(*role));
    } else if (contains(selection.formula.named, *role) || contains(grouping, *role)) {
      fail(Fault::usage, "{}: {} is the outcome or a count, so it cannot be a predictor.", Option{"formula"},
           quote(*role));
    }
  }
}

}  // namespace

bool Selection::has_role(const std::string& column) const {
  return column == target || column == response.trials || column == response.weights || column == response.offset ||
         response.names_sets(column) || bystanders.contains(column) || contains(study.auxiliary, column);
}

Selection::Selection(const ModelSpec& spec, const Schema& layout, Notes& notes) {
  const auto resolve = [&](const std::optional<std::string>& name, const Option& option) -> std::optional<std::string> {
    return name ? std::optional(layout.names[require_column(layout, *name, option)]) : std::nullopt;
  };
  if (spec.formula) formula = parse_formula(*spec.formula, layout.names);
  if (spec.vet_formula) spec.vet_formula(formula);
  target = spec.target ? resolve(spec.target, Option{"target"}) : formula.target;
  if (formula.target && target != formula.target) {
    fail(Fault::usage, "{} is {} but the formula's outcome is {}.", Option{"target"}, quote(*target),
         quote(*formula.target));
  }
  response.family = spec.whole_family(!formula.strata.empty());
  response.link = spec.link;
  response.strata_columns = strata_columns(spec, formula, layout);
  if (!response.strata_columns.empty()) response.strata = joined(response.strata_columns, ",");
  unscaled_priors = spec.unscaled_priors;
  response.trials = resolve(spec.trials, Option{"trials"});
  response.weights = resolve(spec.weights, Option{"weights"});
  response.offset = resolve(spec.offset, Option{"offset"});
  if ((response.trials && (formula.trials || formula.non_events)) || (response.offset && formula.offset)) {
    fail(Fault::usage, "the formula already gives what {} does. Use only one of the two.",
         response.offset && formula.offset ? Option{"offset"} : Option{"trials"});
  }
  if (!response.trials) response.trials = formula.non_events ? formula.non_events : formula.trials;
  if (!response.offset) response.offset = formula.offset;
  response.trials_are_non_events = formula.non_events.has_value();
  if (formula.condition) response.condition = Derivation{*formula.condition};
  response.target = target.value_or("");
  resolve_study(spec, layout, *this);
  study = response.study;
  derived.assign(formula.derived.begin(), formula.derived.end());
  if (spec.subset) subset = parse_condition(*spec.subset, layout.names, Option{"subset"});
  require_flags_of_family(spec, response);
  require_distinct_roles(*this);

  categorical.insert(formula.categorical.begin(), formula.categorical.end());
  for (const std::string& name : spec.categorical) categorical.insert(*resolve(name, Option{"categorical"}));
  named = categorical;
  named.insert(formula.named.begin(), formula.named.end());
  for (const std::string& reference : spec.references) {
    const std::size_t equals = reference.find('=');
    if (equals == std::string::npos)
      fail(Fault::usage, "{} takes COLUMN=LEVEL, not {}.", Option{"ref"}, quote(reference));
    const std::string name = reference.substr(0, equals);
    std::string compact = name;
    std::erase(compact, ' ');
    references[formula.derived.contains(compact) ? compact : *named.insert(*resolve(name, Option{"ref"})).first] =
        reference.substr(equals + 1);
  }
  for (const std::string& name : spec.mentioned) {
    if (const auto found = find_name(layout.names, name)) named.insert(layout.names[*found]);
  }
  const std::vector<std::string> grouping = formula.grouping_columns();
  std::set<std::string> ignored;
  for (const std::string& name : spec.ignore) {
    const std::string& column = *ignored.insert(*resolve(name, Option{"ignore"})).first;
    if (has_role(column) || feeds_outcome(response, column) || contains(formula.named, column) ||
        contains(grouping, column)) {
      fail(Fault::usage, "{} names {}, which the formula or another flag uses.", Option{"ignore"}, quote(column));
    }
  }

  note_dot_unlike_r(*this, ignored, notes);

  std::set<std::string> repeated;
  for (const std::size_t column : layout.repeats) repeated.insert(layout.names[column]);
  std::set<std::string> met;
  for (const std::string& name : layout.names) {
    if (repeated.contains(name) && !met.insert(name).second) continue;  // reading checks that it is a copy
    if (contains(grouping, name) && !contains(formula.named, name)) continue;
    // Only the formula can make a predictor of a column that describes the study.
    if (!has_role(name) && !contains(formula.named, name) && !feeds_outcome(response, name)) {
      if (numbers_imputations(name) && !study.imputations) stack_marker = name;
      if (study.has_ids_in(name) || name == stack_marker ||
          ((study.imputations || stack_marker) && accompanies_imputations(name)))
        continue;
    }
    const ColumnRequest plain{name, categorical.contains(name) ? std::optional(ColumnType::text) : std::nullopt};
    const bool only_serves = contains(study.auxiliary, name) || feeds_outcome(response, name);
    if (spec.keeps_every_column && formula.has_dot && !only_serves) named.insert(name);
    if (only_serves) {
      requests.push_back(plain);
    } else if (response.names_sets(name)) {
      request_ids(name);
    } else if (name == target && !response.trials) {
      requests.push_back({name});
    } else if (has_role(name)) {
      requests.push_back({.name = name, .type = ColumnType::number, .holds_counts = response.holds_counts(name)});
    } else if (repeated.contains(name) && !is_in_model(*this, name, ignored)) {
      continue;
    } else if (name.empty() && !named.contains(name)) {
      if (formula.has_dot) notes.emplace_back("left out the unnamed first column, as row names.");
    } else if (!ignored.contains(name) && (formula.has_dot || !target || named.contains(name))) {
      requests.push_back(plain);
    }
  }
  stack_remedy = message("To pool them, name that column in {}.", Option{"imputations"});
  for (const std::string& name : grouping) request_ids(name);
  for (const auto& name : {study.strata, study.cluster, study.imputations, stack_marker}) request_ids(name);
  if (!response.strata) return;
  std::set<std::string> requested;
  for (const ColumnRequest& request : requests) requested.insert(request.name);
  for (const std::string& name : layout.names) {
    if (name.empty() || repeated.contains(name) || requested.contains(name)) continue;
    bystanders.insert(name);
    requests.push_back({name, ColumnType::text, true});
  }
}

std::vector<Product> choose_terms(const Dataset& data, const Selection& selection, Notes& notes) {
  const Table& table = data.table;
  std::vector<std::string> dot;
  std::vector<Message> left_out;
  for (std::size_t i = 0; selection.formula.has_dot && i < table.columns.size(); ++i) {
    const std::string& name = table.columns[i].name;
    const bool is_named = selection.named.contains(name);
    if (!selection.is_free(table.columns[i]) || (feeds_outcome(data.response, name) && !is_named)) continue;
    if (const auto reason = is_named ? std::nullopt : reason_to_leave_out(data, i)) {
      left_out.push_back(message("{} ({})", quote(name), *reason));
    } else {
      dot.push_back(name);
    }
  }
  if (!left_out.empty()) {
    notes.push_back(message("left out {}. Naming a column in {}{} keeps it.", listed(left_out, 12), Option{"formula"},
                            if_offered(Option{"categorical"}, message(" or {}", Option{"categorical"}))));
  }
  std::vector<Product> terms = expand_terms(selection.formula, dot);
  note_added_terms(table, selection.formula, dot, terms, notes);
  note_bare_powers(selection.formula, notes);
  if (const std::vector<std::string> factors = factors_in_dot(selection.formula, dot); !factors.empty())
    notes.push_back(message("unlike in R, factor() makes {} categorical inside '.' too.", quoted_list(factors)));
  return terms;
}

std::map<std::size_t, bool> columns_used(const Dataset& data, const std::vector<Product>& terms,
                                         const Formula& formula) {
  const Response& response = data.response;
  std::set<std::string> held;
  for (const Product& term : terms) held.insert(term.front().column);
  for (const Factor& factor : formula.slope_factors()) held.insert(factor.column);
  std::map<std::size_t, bool> used;
  for (std::size_t i = 0; i < data.table.columns.size(); ++i) {
    const TableColumn& column = data.table.columns[i];
    if (column.is_grouping && (response.study.has_ids_in(column.name) || numbers_imputations(column.name))) continue;
    const bool is_held = (column.is_grouping && !response.names_sets(column.name)) || held.contains(column.name);
    if (!is_held && column.name != response.offset) continue;
    used[i] = !is_held;
    for (const std::size_t source : column.sources) used.emplace(source, true);
  }
  return used;
}

}  // namespace bayeslogit
