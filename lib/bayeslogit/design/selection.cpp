#include "bayeslogit/design/selection.hpp"

#include <algorithm>
#include <cmath>

#include "bayeslogit/base/fail.hpp"
#include "bayeslogit/base/text.hpp"
#include "bayeslogit/design/advice.hpp"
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

std::optional<Message> reason_to_leave_out(const Table& table, std::size_t index) {
  const TableColumn& column = table.columns[index];
  const Profile& profile = column.profile;
  if (2 * profile.missing() > table.rows_read) {
    return message("{} of {} cells missing", with_commas(profile.missing()), with_commas(table.rows_read));
  }
  if (column.type == ColumnType::number) {
    const bool named = is_named_as_identifier(column.name);
    if (named ? has_distinct_whole_numbers(table, index) : is_row_counter(table, index))
      return Message("an identifier");
  } else if (column.distinct > 20 && 2 * column.distinct > static_cast<double>(table.rows_read)) {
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

void require_distinct_roles(const Selection& selection) {
  const Response& response = selection.response;
  std::set<std::string> seen;
  for (const auto& role : {selection.target, response.trials, response.weights, response.offset}) {
    if (!role) continue;
    if (!seen.insert(*role).second) {
      fail(Fault::usage, "{} can be only one of the outcome, {}, {} and {}.", quote(*role), option::trials,
           option::weights, option::offset);
    }
    if (std::ranges::count(selection.formula.named, *role) > 0) {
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
  target = spec.target ? resolve(spec.target, option::target) : formula.target;
  if (formula.target && target != formula.target) {
    fail(Fault::usage, "{} is {} but the formula's outcome is {}.", option::target, quote(*target),
         quote(*formula.target));
  }
  response.likelihood = spec.likelihood;
  response.trials = resolve(spec.trials, option::trials);
  response.weights = resolve(spec.weights, option::weights);
  response.offset = resolve(spec.offset, option::offset);
  require_distinct_roles(*this);

  categorical.insert(formula.categorical.begin(), formula.categorical.end());
  for (const std::string& name : spec.categorical) categorical.insert(*resolve(name, option::categorical));
  named = categorical;
  named.insert(formula.named.begin(), formula.named.end());
  for (const std::string& reference : spec.references) {
    const std::size_t equals = reference.find('=');
    if (equals == std::string::npos)
      fail(Fault::usage, "{} takes COLUMN=LEVEL, not {}.", option::ref, quote(reference));
    references[*named.insert(*resolve(reference.substr(0, equals), option::ref)).first] = reference.substr(equals + 1);
  }
  for (const std::string& name : spec.mentioned) {
    if (const auto found = find_name(layout.names, name)) named.insert(layout.names[*found]);
  }
  std::set<std::string> ignored;
  for (const std::string& name : spec.ignore) {
    const std::string& column = *ignored.insert(*resolve(name, option::ignore)).first;
    if (has_role(column) || std::ranges::count(formula.named, column) > 0) {
      fail(Fault::usage, "{} names {}, which the formula or another flag uses.", option::ignore, quote(column));
    }
  }

  for (const std::string& name : layout.names) {
    if (has_role(name)) {
      const bool is_count = name != target || response.trials;
      requests.push_back({name, is_count ? std::optional(ColumnType::number) : std::nullopt});
    } else if (name.empty() && !named.contains(name)) {
      if (formula.has_dot) notes.emplace_back("left out the unnamed first column, as row names.");
    } else if (!ignored.contains(name) && (formula.has_dot || !target || named.contains(name))) {
      requests.push_back({name, categorical.contains(name) ? std::optional(ColumnType::text) : std::nullopt});
    }
  }
}

std::vector<Product> choose_terms(const Table& table, const Selection& selection, Notes& notes) {
  std::vector<std::string> dot;
  std::vector<Message> left_out;
  for (std::size_t i = 0; selection.formula.has_dot && i < table.columns.size(); ++i) {
    const std::string& name = table.columns[i].name;
    if (selection.has_role(name)) continue;
    if (const auto reason = selection.named.contains(name) ? std::nullopt : reason_to_leave_out(table, i)) {
      left_out.push_back(message("{} ({})", quote(name), *reason));
    } else {
      dot.push_back(name);
    }
  }
  if (!left_out.empty()) {
    notes.push_back(message("left out {}. Naming a column in {}{} keeps it.", listed(left_out, 12), option::formula,
                            if_offered(option::categorical, message(" or {}", option::categorical))));
  }
  return expand_terms(selection.formula, dot);
}

void validate_predictor(const Table& table, std::size_t index, bool type_is_given, Notes& notes) {
  const TableColumn& column = table.columns[index];
  const Profile& profile = column.profile;
  if (column.type == ColumnType::number) {
    require_numbers(profile, column.name,
                    message("; or name the column in {} or {}", option::categorical, option::ignore));
    if (!table.mark_is_certain) require_unambiguous(profile, column.name);
    if (!profile.units.empty()) require_one_unit(profile, column.name, count_nonzero(table, index));
    if (profile.formatted()) notes.push_back(note_on_format(profile.formatted(), column.name, table.decimal_mark));
  } else if (!column.has_all_levels()) {
    fail(Fault::data, "{} has about {} levels, past the limit of 20,000 coefficients. Leave it out{}.",
         quote(column.name), with_commas(std::round(column.distinct)), with_ignore());
  } else if (!type_is_given && profile.text && profile.numbers() > profile.text.count) {
    notes.push_back(
        message("{} is mostly numbers, but is read as categorical because of {} such as {} (line {}). If those stand "
                "for missing values, list them in {}.",
                quote(column.name), counted(profile.text.count, "cell"), quote(profile.text.cell), profile.text.line,
                option::na));
  }
}

}  // namespace bayeslogit
