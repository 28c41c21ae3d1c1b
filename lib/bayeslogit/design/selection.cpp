#include "bayeslogit/design/selection.hpp"

#include <algorithm>
#include <cmath>

#include "bayeslogit/base/fail.hpp"
#include "bayeslogit/base/text.hpp"
#include "bayeslogit/design/advice.hpp"
#include "bayeslogit/design/checks/hidden_numbers.hpp"
#include "bayeslogit/design/checks/restated_counts.hpp"
#include "bayeslogit/design/formula/scanner.hpp"
#include "bayeslogit/design/outcomes/classes.hpp"
#include "bayeslogit/table/sequences.hpp"

namespace bayeslogit {
namespace {

bool is_named_as_identifier(const std::string& name) {
  const std::string bare = skeleton(name);
  if (bare == "id" || bare == "index" || bare == "rownames" || bare == "unnamed0") return true;
  if (!case_folded(name).ends_with("id")) return false;
  const auto before = static_cast<unsigned char>(name[name.size() - 3]);
  const bool new_word = name.ends_with("Id") || (name.ends_with("ID") && std::isupper(before) == 0);
  return new_word || (before < 0x80 && std::isalnum(before) == 0);
}

// PASSENGERID has no word break to go by, so it must also count the rows.
bool is_row_counter(const Table& table, std::size_t column) {
  const std::string& name = table.columns[column].name;
  if (name.size() < 6 || !case_folded(name).ends_with("id") || skeleton(name).size() != name.size()) return false;
  return counts_upwards(table, column);
}

std::optional<Message> reason_to_leave_out(const Table& table, const OutcomeReader& outcomes, std::size_t index) {
  const TableColumn& column = table.columns[index];
  const Profile& profile = column.profile;
  if (2 * profile.missing() > table.rows_read) {
    return message("{} of {} cells missing", with_commas(profile.missing()), with_commas(table.rows_read));
  }
  if (column.type == ColumnType::number) {
    const bool named = is_named_as_identifier(column.name);
    if (named ? has_distinct_whole_numbers(table, index) : is_row_counter(table, index))
      return Message("an identifier");
    if (const auto counts = outcomes.trials() ? restated_counts(table, outcomes, index) : std::nullopt)
      return Message(*counts);
  } else if (column.distinct > 20 && 2 * column.distinct > static_cast<double>(table.rows_read)) {
    if (const auto kind = table.is_frame ? std::nullopt : hidden_numbers(column, table.decimal_mark))
      return message("{}, which {} reads as numbers", *kind, numeric_option(column.name));
    const bool nearly_numbers = profile.text && profile.numbers() > profile.text.count;
    return message("text with {}{} different values{}", column.has_all_levels() ? "" : "about ",
                   with_commas(std::round(column.distinct)),
                   nearly_numbers
                       ? message(", mostly numbers but for some such as {} on line {}, which {} can mark as missing",
                                 quote(profile.text.cell), profile.text.line, option::na)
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

Message note_on_margins(const Table& table, const Product& term) {
  std::vector<std::string> names;
  std::vector<std::string> operands;
  bool is_numeric = true;
  for (const Factor& factor : term) {
    const TableColumn& column = *std::ranges::find(table.columns, factor.column, &TableColumn::name);
    is_numeric = is_numeric && column.type == ColumnType::number && factor.transform != Transform::spline;
    names.push_back(factor.name());
    Factor typed = factor;
    if (!column.is_computed() && !std::ranges::all_of(typed.column, is_name_byte))
      typed.column = '`' + typed.column + '`';
    operands.push_back(printable(typed.name()));
  }
  return message("{} brings the main effects {} into the model too, unlike in R.{}", quote(joined(names, ":")),
                 quoted_list(names),
                 is_numeric ? fmt::format(" For the product alone, write I({}).", joined(operands, "*")) : "");
}

bool is_in_model(const Selection& selection, const std::string& column, const std::set<std::string>& ignored) {
  if (ignored.contains(column)) return false;
  const auto holds = [&](const Product& term) { return term.front().column == column; };
  return selection.named.contains(column) || std::ranges::any_of(expand_terms(selection.formula, {column}), holds);
}

void require_distinct_roles(const Selection& selection) {
  const Response& response = selection.response;
  std::set<std::string> seen;
  const std::vector<std::string> grouping = selection.formula.grouping_columns();
  if (const auto& strata = response.strata;
      strata && (std::ranges::count(selection.formula.named, *strata) > 0 || strata == selection.target ||
                 strata == response.weights || strata == response.offset)) {
    fail(Fault::usage, "{} is named in {}, so it cannot also be the outcome, a predictor, the weight or the offset.",
         quote(*strata), option::strata);
  }
  for (const auto& role : {selection.target, response.trials, response.weights, response.offset}) {
    if (!role) continue;
    if (!seen.insert(*role).second) {
      fail(Fault::usage, "{} can be only one of the outcome, {}, {} and {}.", quote(*role), option::trials,
           option::weights, option::offset);
    }
    if (std::ranges::count(selection.formula.named, *role) + std::ranges::count(grouping, *role) > 0) {
      fail(Fault::usage, "{}: {} is the outcome, a count or the offset, so it cannot be a predictor.", option::formula,
           quote(*role));
    }
  }
}

}  // namespace

Selection::Selection(const ModelSpec& spec, const FileLayout& layout, Notes& notes) {
  const auto resolve = [&](const std::optional<std::string>& name, const Option& option) -> std::optional<std::string> {
    return name ? std::optional(layout.names[require_column(layout, *name, option)]) : std::nullopt;
  };
  if (spec.formula) formula = parse_formula(*spec.formula, layout.names);
  if (spec.vet_formula) spec.vet_formula(formula);
  target = spec.target ? resolve(spec.target, option::target) : formula.target;
  if (formula.target && target != formula.target) {
    fail(Fault::usage, "{} is {} but the formula's outcome is {}.", option::target, quote(*target),
         quote(*formula.target));
  }
  response.family = spec.whole_family();
  response.link = spec.link;
  response.strata = resolve(spec.strata, option::strata);
  response.trials = resolve(spec.trials, option::trials);
  response.weights = resolve(spec.weights, option::weights);
  response.offset = resolve(spec.offset, option::offset);
  if ((response.trials && (formula.trials || formula.non_events)) || (response.offset && formula.offset)) {
    fail(Fault::usage, "the formula already gives what {} does. Use only one of the two.",
         response.offset && formula.offset ? option::offset : option::trials);
  }
  if (!response.trials) response.trials = formula.non_events ? formula.non_events : formula.trials;
  if (!response.offset) response.offset = formula.offset;
  response.trials_are_non_events = formula.non_events.has_value();
  if (spec.subset) subset = parse_condition(*spec.subset, layout.names, option::subset);
  require_flags_of_family(spec, response);
  require_distinct_roles(*this);

  categorical.insert(formula.categorical.begin(), formula.categorical.end());
  for (const std::string& name : spec.categorical) categorical.insert(*resolve(name, option::categorical));
  named = categorical;
  named.insert(formula.named.begin(), formula.named.end());
  for (const std::string& reference : spec.references) {
    const std::size_t equals = reference.find('=');
    if (equals == std::string::npos)
      fail(Fault::usage, "{} takes COLUMN=LEVEL, not {}.", option::ref, quote(reference));
    const std::string name = reference.substr(0, equals);
    std::string compact = name;
    std::erase(compact, ' ');
    references[formula.derived.contains(compact) ? compact : *named.insert(*resolve(name, option::ref)).first] =
        reference.substr(equals + 1);
  }
  for (const std::string& name : spec.mentioned) {
    if (const auto found = find_name(layout.names, name)) named.insert(layout.names[*found]);
  }
  const std::vector<std::string> grouping = formula.grouping_columns();
  std::set<std::string> ignored;
  for (const std::string& name : spec.ignore) {
    const std::string& column = *ignored.insert(*resolve(name, option::ignore)).first;
    if (has_role(column) || std::ranges::count(formula.named, column) + std::ranges::count(grouping, column) > 0) {
      fail(Fault::usage, "{} names {}, which the formula or another flag uses.", option::ignore, quote(column));
    }
  }

  std::set<std::string> repeated;
  for (const std::size_t column : layout.repeats) repeated.insert(layout.names[column]);
  for (const std::string& name : layout.names) {
    if (std::ranges::count(grouping, name) > std::ranges::count(formula.named, name)) continue;
    if (name == response.strata) {
      requests.push_back({.name = name, .type = ColumnType::text, .is_grouping = true});
    } else if (has_role(name)) {
      const bool is_count = name != target || response.trials;
      requests.push_back({name, is_count ? std::optional(ColumnType::number) : std::nullopt});
      requests.back().holds_counts = is_count && name != response.offset;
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
}

std::vector<Product> choose_terms(const Table& table, const OutcomeReader& outcomes, const Selection& selection,
                                  Notes& notes) {
  std::vector<std::string> dot;
  std::vector<Message> left_out;
  for (std::size_t i = 0; selection.formula.has_dot && i < table.columns.size(); ++i) {
    const std::string& name = table.columns[i].name;
    if (selection.has_role(name) || table.columns[i].is_computed() || table.columns[i].is_grouping) continue;
    if (const auto reason = selection.named.contains(name) ? std::nullopt : reason_to_leave_out(table, outcomes, i)) {
      left_out.push_back(message("{} ({})", quote(name), *reason));
    } else {
      dot.push_back(name);
    }
  }
  if (!left_out.empty()) {
    notes.push_back(message("left out {}. Naming a column in {}{} keeps it.", listed(left_out, 12), option::formula,
                            if_offered(option::categorical, message(" or {}", option::categorical))));
  }
  if (const auto term = interaction_without_margins(selection.formula, dot))
    notes.push_back(note_on_margins(table, *term));
  return expand_terms(selection.formula, dot);
}

std::vector<Product> with_slopes(std::vector<Product> terms, const Formula& formula) {
  for (const GroupSpec& group : formula.groups) {
    for (const Factor& slope : group.slopes) {
      if (std::ranges::count(terms, Product{slope}) == 0) terms.push_back({slope});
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
    const bool is_held = (column.is_grouping && column.name != response.strata) || held.contains(column.name);
    if (!is_held && !(column.is_computed() && column.name == response.offset)) continue;
    used[i] = !is_held;
    for (const std::size_t source : column.sources) used.emplace(source, true);
  }
  return used;
}

void validate_predictor(const Table& table, std::size_t index, bool type_is_given, Notes& notes) {
  const TableColumn& column = table.columns[index];
  const Profile& profile = column.profile;
  if (column.type == ColumnType::number) {
    require_numbers(profile, column.name,
                    hides_number(profile.text.cell, table.decimal_mark)
                        ? message("; or read such cells as numbers with {}", numeric_option(column.name))
                        : message("; or name the column in {} or {}", option::categorical, option::ignore));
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
  } else if (!type_is_given && profile.text && profile.numbers() > profile.text.count) {
    notes.push_back(
        message("{} is mostly numbers, but is read as categorical because of {} such as {} (line {}). If those stand "
                "for missing values, list them in {}.",
                quote(column.name), counted(profile.text.count, "cell"), quote(profile.text.cell), profile.text.line,
                option::na));
  }
}

}  // namespace bayeslogit
