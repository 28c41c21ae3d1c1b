#include "bayeslogit/data/design/selection.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "bayeslogit/data/design/advice.hpp"
#include "bayeslogit/data/design/checks/hidden_numbers.hpp"
#include "bayeslogit/data/design/checks/missing_codes.hpp"
#include "bayeslogit/data/design/checks/restated_counts.hpp"
#include "bayeslogit/data/design/formula/scanner.hpp"
#include "bayeslogit/data/design/outcomes/classes.hpp"
#include "bayeslogit/data/design/studies/roles.hpp"
#include "bayeslogit/data/design/studies/stack.hpp"
#include "bayeslogit/data/table/sequences.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

bool is_named_as_identifier(const std::string& name) {
  const std::string bare = skeleton(name);
  if (bare == "id" || bare == "index" || bare == "rownames" || bare == "unnamed0") return true;
  if (!case_folded(name).ends_with("id")) return false;
  const char before = name[name.size() - 3];
  const bool new_word = name.ends_with("Id") || (name.ends_with("ID") && !is_ascii_capital(before));
  return new_word || before == '_' || before == '.' || !is_name_byte(before);
}

// PASSENGERID has no word break to go by, so it must also count the rows.
bool is_row_counter(const Table& table, std::size_t column) {
  const std::string& name = table.columns[column].name;
  if (name.size() < 6 || !case_folded(name).ends_with("id") || skeleton(name).size() != name.size()) return false;
  return counts_upwards(table, column);
}

std::optional<Message> reason_to_leave_out(const Table& table, const OutcomeReader& outcomes, std::size_t index,
                                           std::size_t stacked_tables) {
  const TableColumn& column = table.columns[index];
  const Profile& profile = column.profile;
  if (2 * profile.missing() > table.rows_read) {
    return message("{} of {} cells missing", with_commas(profile.missing()), with_commas(table.rows_read));
  }
  if (column.type == ColumnType::number) {
    const bool named = is_named_as_identifier(column.name);
    if (named ? stacked_tables > 1 || has_distinct_whole_numbers(table, index) : is_row_counter(table, index))
      return Message("an identifier");
    if (const auto counts = outcomes.trials() ? restated_counts(table, outcomes, index) : std::nullopt)
      return Message(*counts);
  } else if (column.distinct > 20 &&
             2 * column.distinct * static_cast<double>(stacked_tables) > static_cast<double>(table.rows_read)) {
    if (const auto kind = table.is_frame ? std::nullopt : hidden_numbers(column, table.decimal_mark))
      return message("{}, which {} reads as numbers", *kind, numeric_option(column.name));
    const bool nearly_numbers = profile.text && profile.numbers() > profile.text.count;
    return message("text with {}{} different values{}", column.has_all_levels() ? "" : "about ",
                   with_commas(std::round(column.distinct)),
                   nearly_numbers
                       ? message(", mostly numbers but for some such as {} on {}, which {} can mark as missing",
                                 quote(profile.text.cell), profile.text.file.row_name(profile.text.line), Option{"na"})
                       : Message());
  }
  return std::nullopt;
}

std::uint64_t count_nonzero(const Table& table, std::size_t column) {
  std::vector<double> count{0};
  table.scan_numbers(column, [&](double value) {
    count[0] += value != 0 ? 1 : 0;
    return true;
  });
  table.communicator->sum(count);
  return static_cast<std::uint64_t>(count[0]);
}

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
  std::vector<std::string> names(added.size());
  std::ranges::transform(added, names.begin(), product_name);
  const auto holds_added = [&](const Product& term) {
    return term.size() > added.front().size() && std::ranges::count(added, term) == 0 &&
           std::ranges::all_of(added.front(), [&](const Factor& part) { return std::ranges::count(term, part) > 0; });
  };
  const auto cause = std::ranges::find_if(terms, holds_added);
  const std::optional<std::string> product = cause == terms.end() ? std::nullopt : as_derived_product(table, *cause);
  notes.push_back(message(
      "added {} to the model. Unlike in R, an interaction or a power always brings its lower-order terms.{}",
      quoted_list(names, names.size()), product ? fmt::format(" For the product alone, write {}.", *product) : ""));
}

void note_bare_powers(const Formula& formula, Notes& notes) {
  if (formula.bare_powers.empty()) return;
  const Factor& first = formula.bare_powers.front();
  notes.push_back(message("{} is a power here. R would read it as plain {}, and needs I() around a power.",
                          quote(first.name()), quote(first.column)));
}

bool feeds_outcome(const Response& response, const std::string& column) {
  return response.condition && std::ranges::count(response.condition->expression.columns, column) > 0;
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
    return !formula.has_dot || std::ranges::count(formula.named, name) > 0 || !is_in_model(selection, name, ignored);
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
    const std::string& name = layout.names[require_column(layout, typed, Option{"strata"})];
    if (std::ranges::count(columns, name) == 0) columns.push_back(name);
    at = end + 1;
  }
  return columns;
}

void require_distinct_roles(const Selection& selection) {
  const Response& response = selection.response;
  std::set<std::string> seen;
  const std::vector<std::string> grouping = selection.formula.grouping_columns();
  for (const std::string& name : response.strata_columns) {
    if (std::ranges::count(selection.formula.named, name) == 0 && name != selection.target &&
        name != response.weights && name != response.offset)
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
      if (std::ranges::count(grouping, *role) + std::ranges::count(selection.formula.categorical, *role) > 0)
        fail(Fault::usage, "{}: {} is the offset, so it cannot be a factor or a group. Copy the column.",
             Option{"formula"}, quote(*role));
    } else if (std::ranges::count(selection.formula.named, *role) + std::ranges::count(grouping, *role) > 0) {
      fail(Fault::usage, "{}: {} is the outcome or a count, so it cannot be a predictor.", Option{"formula"},
           quote(*role));
    }
  }
}

// Counts such as 0, 1, 2 and 3+, which are meant as levels.
bool is_top_coded(const TableColumn& column) {
  return std::ranges::all_of(column.levels, [](std::string_view level) {
    return std::ranges::all_of(level.substr(0, level.size() - (level.ends_with('+') ? 1 : 0)), is_ascii_digit);
  });
}

}  // namespace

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
  resolve_study(spec, formula, layout, response);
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
    if (has_role(column) || feeds_outcome(response, column) ||
        std::ranges::count(formula.named, column) + std::ranges::count(grouping, column) > 0) {
      fail(Fault::usage, "{} names {}, which the formula or another flag uses.", Option{"ignore"}, quote(column));
    }
  }

  note_dot_unlike_r(*this, ignored, notes);

  std::set<std::string> repeated;
  for (const std::size_t column : layout.repeats) repeated.insert(layout.names[column]);
  std::set<std::string> met;
  for (const std::string& name : layout.names) {
    if (repeated.contains(name) && !met.insert(name).second) continue;  // reading checks that it is a copy
    if (std::ranges::count(grouping, name) > std::ranges::count(formula.named, name)) continue;
    // Only the formula can make a predictor of a column that describes the study.
    if (!has_role(name) && std::ranges::count(formula.named, name) == 0 && !feeds_outcome(response, name)) {
      if (numbers_imputations(name) && !response.study.imputations) stack_marker = name;
      if (response.study.has_ids_in(name) || name == stack_marker ||
          ((response.study.imputations || stack_marker) && accompanies_imputations(name)))
        continue;
    }
    const bool only_serves = std::ranges::count(response.study.auxiliary, name) > 0 || feeds_outcome(response, name);
    if (spec.keeps_every_column && formula.has_dot && !only_serves) named.insert(name);
    if (only_serves) {
      requests.push_back({name, categorical.contains(name) ? std::optional(ColumnType::text) : std::nullopt});
    } else if (response.names_sets(name)) {
      requests.push_back({.name = name, .type = ColumnType::text, .is_grouping = true});
    } else if (has_role(name)) {
      const bool is_count = name != target || response.trials;
      requests.push_back({name, is_count ? std::optional(ColumnType::number) : std::nullopt});
      requests.back().holds_counts = is_count && name != response.offset && name != response.study.sampling_weights;
    } else if (repeated.contains(name) && !is_in_model(*this, name, ignored)) {
      continue;
    } else if (name.empty() && !named.contains(name)) {
      if (formula.has_dot) notes.emplace_back("left out the unnamed first column, as row names.");
    } else if (!ignored.contains(name) && (formula.has_dot || !target || named.contains(name))) {
      requests.push_back({name, categorical.contains(name) ? std::optional(ColumnType::text) : std::nullopt});
    }
  }
  for (const std::string& name : grouping)
    requests.push_back({.name = name, .type = ColumnType::text, .is_grouping = true});
  for (const auto& name : {response.study.strata, response.study.cluster, response.study.imputations, stack_marker}) {
    if (name) requests.push_back({.name = *name, .type = ColumnType::text, .is_grouping = true});
  }
  if (!response.strata) return;
  std::set<std::string> requested;
  for (const ColumnRequest& request : requests) requested.insert(request.name);
  for (const std::string& name : layout.names) {
    if (name.empty() || repeated.contains(name) || requested.contains(name)) continue;
    bystanders.insert(name);
    requests.push_back({name, ColumnType::text, true});
  }
}

std::vector<Product> choose_terms(const Table& table, const OutcomeReader& outcomes, const Selection& selection,
                                  std::size_t stacked_tables, Notes& notes) {
  std::vector<std::string> dot;
  std::vector<Message> left_out;
  for (std::size_t i = 0; selection.formula.has_dot && i < table.columns.size(); ++i) {
    const std::string& name = table.columns[i].name;
    if (selection.has_role(name) || table.columns[i].is_computed() || table.columns[i].is_grouping ||
        (feeds_outcome(selection.response, name) && !selection.named.contains(name)))
      continue;
    if (const auto reason =
            selection.named.contains(name) ? std::nullopt : reason_to_leave_out(table, outcomes, i, stacked_tables)) {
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

std::vector<Product> with_slopes(std::vector<Product> terms, const Formula& formula) {
  for (const GroupSpec& group : formula.groups) {
    for (const Product& slope : group.slopes) {
      for (const Factor& factor : slope) {
        if (std::ranges::count(terms, Product{factor}) == 0) terms.push_back({factor});
      }
    }
  }
  return terms;
}

std::map<std::size_t, bool> columns_used(const Table& table, const std::vector<Product>& terms,
                                         const Response& response) {
  std::set<std::string> held;
  for (const Product& term : terms) held.insert(term.front().column);
  std::map<std::size_t, bool> used;
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    const TableColumn& column = table.columns[i];
    if (column.is_grouping && (response.study.has_ids_in(column.name) || numbers_imputations(column.name))) continue;
    const bool is_held = (column.is_grouping && !response.names_sets(column.name)) || held.contains(column.name);
    if (!is_held && column.name != response.offset) continue;
    used[i] = !is_held;
    for (const std::size_t source : column.sources) used.emplace(source, true);
  }
  return used;
}

void refuse_codes_among_ids(const Table& table, const Selection& selection) {
  for (const TableColumn& column : table.columns) {
    const auto is_negative = [](const std::string& id) { return id.starts_with('-'); };
    if (!column.is_grouping || selection.categorical.contains(column.name) ||
        std::ranges::none_of(column.levels, is_negative))
      continue;
    std::vector<std::string> codes = codes_among(column.levels);
    std::erase_if(codes, std::not_fn(is_negative));  // 999 may well be an id
    if (codes.empty()) continue;
    fail(Fault::data,
         "{} has the id {}, which looks like a code for a missing value, and would put unrelated rows together. If it "
         "is one, {}. If it is a real id, {}.",
         quote(column.name), quoted_list(codes),
         if_offered(Option{"na"}, message("use {}", missing_in_column(column.name, codes)), "make it NaN"),
         if_offered(Option{"categorical"}, message("name the column in {}", Option{"categorical"}), "rename it"));
  }
}

void validate_predictor(const Table& table, std::size_t index, bool type_is_given, Notes& notes) {
  const TableColumn& column = table.columns[index];
  const Profile& profile = column.profile;
  if (column.type == ColumnType::number) {
    require_numbers(profile, column.name,
                    hides_number(profile.text.cell, table.decimal_mark)
                        ? message("; or read such cells as numbers with {}", numeric_option(column.name))
                        : message("; or name the column in {} or {}", Option{"categorical"}, Option{"ignore"}));
    if (column.is_numeric_on_request) note_numeric_reading(column, table.decimal_mark, notes);
    if (!table.mark_is_certain) require_unambiguous(profile, column.name);
    if (!profile.units.empty()) require_one_unit(profile, column.name, count_nonzero(table, index));
    if (profile.formatted()) notes.push_back(note_on_format(profile.formatted(), column.name, table.decimal_mark));
  } else if (column.is_grouping) {
    if (!column.has_all_levels())
      fail(Fault::data, "{} has about {} levels, past the limit of 10,000,000 for a group. Pool the rare ones.",
           quote(column.name), with_commas(std::round(column.distinct)));
  } else if (!column.has_all_levels()) {
    fail(Fault::data,
         "{} has about {} levels, past the limit of 20,000 coefficients. Make it a group term, as in (1|g), or leave "
         "it out{}.",
         quote(column.name), with_commas(std::round(column.distinct)), with_ignore());
  } else if (const auto kind =
                 type_is_given || table.is_frame ? std::nullopt : hidden_numbers(column, table.decimal_mark)) {
    notes.push_back(message("{} holds {}, and is read as categorical, with {}. {} reads it as numbers.",
                            quote(column.name), *kind, counted(column.distinct, "level"), numeric_option(column.name)));
  } else if (!type_is_given && profile.text && profile.numbers() > profile.text.count && !is_top_coded(column)) {
    notes.push_back(
        message("{} is mostly numbers, but is read as categorical because of {} such as {} ({}). If those stand "
                "for missing values, list them in {}.",
                quote(column.name), counted(profile.text.count, "cell"), quote(profile.text.cell),
                profile.text.file.row_name(profile.text.line), Option{"na"}));
  }
}

}  // namespace bayeslogit
