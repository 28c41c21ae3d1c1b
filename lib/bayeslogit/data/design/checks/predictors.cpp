#include "bayeslogit/data/design/checks/predictors.hpp"

#include <algorithm>
#include <cmath>

#include "bayeslogit/data/design/advice.hpp"
#include "bayeslogit/data/design/formula/scanner.hpp"
#include "bayeslogit/data/design/outcomes/counts.hpp"
#include "bayeslogit/data/table/sequences.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/shell.hpp"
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

// The option that reads this column as numbers, quoted for the shell.
Message numeric_option(const std::string& column) {
  return message("{} {}", Option{"numeric"}, printable(shell_word(as_list_item(column))));
}

// Dates, padded numbers and detection limits are levels, unless the user asks for numbers. For a text column that is
// made of them, this gives "dates such as '2023-01-02'", and so on.
std::optional<std::string> hidden_numbers(const TableColumn& column, char decimal_mark) {
  const Profile& profile = column.profile;
  if (!profile.text)
    return profile.codes ? std::optional("numbers with leading zeros, such as " + quote(profile.codes.cell))
                         : std::nullopt;
  // A few stray cells do not change what the column is.
  std::uint64_t allowed = (profile.cells - profile.missing()) / 20;
  const std::string* date = nullptr;
  const std::string* limit = nullptr;
  for (std::size_t code = 0; code < column.levels.size(); ++code) {
    const std::string& level = column.levels[code];
    if (read_number(level, decimal_mark)) continue;
    if (read_below_limit(level, decimal_mark)) {
      if (!limit) limit = &level;
    } else if (read_date(level)) {
      if (!date) date = &level;
    } else if (column.counts[code] > allowed) {
      return std::nullopt;
    } else {
      allowed -= column.counts[code];
    }
  }
  if (date) return "dates such as " + quote(*date);
  if (limit && profile.numbers() > 0) return "numbers and detection limits such as " + quote(*limit);
  return std::nullopt;
}

// For a column that was read as numbers on request: says how.
void note_numeric_reading(const TableColumn& column, char decimal_mark, Notes& notes) {
  const Profile& profile = column.profile;
  const auto tell = [&](const Occurrences& cells, std::string_view how) {
    if (cells)
      notes.push_back(message("{}: read {} such as {} {}.", quote(column.name), counted(cells.count, "cell"),
                              quote(cells.cell), how));
  };
  tell(profile.seen(Reading::date), "as days since 1 January 1970");
  tell(profile.seen(Reading::below_limit), "as half of the limit");
  tell(profile.codes,
       "as " + number_text(read_number(profile.codes.cell, decimal_mark).value) + ", without the leading zeros");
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

// Counts such as 0, 1, 2 and 3+, which are meant as levels.
bool is_top_coded(const TableColumn& column) {
  return std::ranges::all_of(column.levels, [](std::string_view level) {
    return std::ranges::all_of(level.substr(0, level.size() - (level.ends_with('+') ? 1 : 0)), is_ascii_digit);
  });
}

}  // namespace

std::optional<Message> reason_to_leave_out(const Dataset& data, std::size_t index) {
  const Table& table = data.table;
  const TableColumn& column = table.columns[index];
  const Profile& profile = column.profile;
  if (2 * profile.missing() > table.rows_read) {
    return message("{} of {} cells missing", with_commas(profile.missing()), with_commas(table.rows_read));
  }
  if (column.type == ColumnType::number) {
    const bool named = is_named_as_identifier(column.name);
    if (named ? data.stack.tables > 1 || has_distinct_whole_numbers(table, index) : is_row_counter(table, index))
      return Message("an identifier");
    if (const auto counts = data.outcomes.trials() ? restated_counts(table, data.outcomes, index) : std::nullopt)
      return Message(*counts);
  } else if (column.distinct > 20 &&
             2 * column.distinct * static_cast<double>(data.stack.tables) > static_cast<double>(table.rows_read)) {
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

void validate_predictor(const Table& table, std::size_t index, bool type_is_given, Notes& notes) {
  const TableColumn& column = table.columns[index];
  const Profile& profile = column.profile;
  if (column.type == ColumnType::number) {
    require_numbers(profile, column.name,
                    read_below_limit(profile.text.cell, table.decimal_mark) || read_date(profile.text.cell)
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
