#include "bayeslogit/data/design/checks/hidden_numbers.hpp"

#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/shell.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {

bool hides_number(std::string_view cell, char decimal_mark) {
  return read_below_limit(cell, decimal_mark) || read_date(cell);
}

Message numeric_option(const std::string& column) {
  return message("{} {}", Option{"numeric"},
                 printable(shell_word(column.find(',') == std::string::npos ? column : '`' + column + '`')));
}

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

void note_numeric_reading(const TableColumn& column, char decimal_mark, Notes& notes) {
  const Profile& profile = column.profile;
  const auto tell = [&](const Occurrences& cells, std::string_view how) {
    if (cells)
      notes.push_back(message("{}: read {} such as {} {}.", quote(column.name), counted(cells.count, "cell"),
                              quote(cells.cell), how));
  };
  const Occurrences dates = profile.seen(Reading::date);
  if (dates && dates.count < profile.numbers()) {
    fail(Fault::data,
         "{} has dates, such as {} ({}), and also {} that {} not. Write them all as dates, or list those that stand "
         "for a missing value in {}.",
         quote(column.name), quote(dates.cell), place(dates.file, dates.line),
         counted(profile.numbers() - dates.count, "number"), profile.numbers() - dates.count == 1 ? "is" : "are",
         Option{"na"});
  }
  tell(dates, "as days since 1 January 1970");
  tell(profile.seen(Reading::below_limit), "as half of the limit");
  tell(profile.codes,
       "as " + number_text(read_number(profile.codes.cell, decimal_mark).value) + ", without the leading zeros");
}

}  // namespace bayeslogit
