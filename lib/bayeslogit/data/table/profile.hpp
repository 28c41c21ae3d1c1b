// What reading has found in a column, from which its type and its faults are judged.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>

#include "bayeslogit/data/table/cells/cell_rules.hpp"
#include "bayeslogit/data/table/cells/cells.hpp"
#include "bayeslogit/data/table/number.hpp"
#include "bayeslogit/support/base/message.hpp"

namespace bayeslogit {

// How many cells of some kind there are, and the first of them.
struct Occurrences {
  std::uint64_t count = 0;
  Origin file;
  std::uint64_t line = 0;
  std::string cell;

  explicit operator bool() const { return count > 0; }
  void operator+=(const Occurrences& later);
  auto parts() { return std::tie(count, file, line, cell); }
};

// Cells that are numbers only on request. Those from `undecided` on are errors.
enum class Reading {
  below_limit,
  date,
  // Dates whose spelling leaves the order of day and month open.
  day_first,    // and only that gives a date
  month_first,  // likewise
  undecided,    // both do, and the column's order is unknown
  other_order,  // only the order that is not the column's does
  // Cells of another kind than the column had in training.
  serial_date,         // a bare number, where it had dates
  date_among_numbers,  // the reverse
};

struct Profile {
  std::uint64_t cells = 0;
  std::map<std::string, std::uint64_t> missing_counts;  // by token
  std::map<std::string, Occurrences> units;             // of the numbers other than 0, by currency sign or %
  Occurrences text;
  Occurrences codes;
  Occurrences grouped;
  Occurrences decorated;
  Occurrences infinite;
  Occurrences doubtful;    // see TableFile::doubtful_point
  Occurrences other_mark;  // numbers only if the decimal mark is the other one
  std::map<Reading, Occurrences> readings;

  Occurrences seen(Reading kind) const { return readings.contains(kind) ? readings.at(kind) : Occurrences(); }
  std::uint64_t missing() const;
  std::uint64_t numbers() const { return cells - missing() - text.count; }
  const Occurrences& formatted() const { return grouped ? grouped : decorated; }
  // Whether some cell is neither missing nor a finite number.
  bool has_unread() const {
    return text || infinite || other_mark || readings.lower_bound(Reading::undecided) != readings.end();
  }
  // Whether there is nothing to tell but the number of cells.
  bool is_plain() const {
    return missing_counts.empty() && readings.empty() &&
           !(text || codes || grouped || decorated || infinite || other_mark);
  }
  // The order that most of the dates require, if any does. The others are then errors.
  DateOrder date_order() const;
  // Numbers, perhaps with stray text: one cell, or up to 5%.
  bool is_mostly_numbers() const;
  void operator+=(const Profile& later);
  auto parts() {
    return std::tie(cells, missing_counts, units, text, codes, grouped, decorated, infinite, doubtful, other_mark,
                    readings);
  }
};

// Reads cells as numbers or as levels, by one decimal mark and one column's rules.
class NumberReader {
 public:
  NumberReader(char mark, CellRules rules) : mark_(mark), rules_(std::move(rules)) {}
  // One that reads a cell by the other mark if only that can read it.
  NumberReader with_either_mark() const {
    NumberReader reader = *this;
    reader.either_mark_ = true;
    return reader;
  }

  char mark() const { return mark_; }
  const ValueLabels* labels() const { return rules_.labels.get(); }
  // A cell as a level, which for a code is its label.
  std::string level(std::string_view cell) const;
  std::string level(double number) const;
  // As a level.
  bool is_missing(std::string_view cell) const;
  bool has_missing_numbers() const { return rules_.missing.include_numbers(); }
  bool is_missing(double number) const { return rules_.missing.include_numbers() && rules_.missing.match(number); }
  bool is_lettered(std::string_view cell) const { return rules_.missing.match_lettered(cell); }
  bool is_serial_date(double number) const {
    return rules_.last_date && bayeslogit::is_serial_date(number, *rules_.last_date);
  }

  // NaN for anything but a finite number. Records in `profile` all that is not plain, as `count` such cells.
  double read(std::string_view cell, const Origin& file, std::uint64_t line, Profile& profile,
              std::uint64_t count = 1) const;
  // Fills a padded column.
  void read(const Cells& cells, const CellSpan& span, Profile& profile, double* out) const;

 private:
  std::string as_text(double number) const;
  void read_typed(const Cells& cells, const CellSpan& span, Profile& profile, double* out) const;

  char mark_;
  CellRules rules_;
  bool either_mark_ = false;
};

// Fails at the first cell that keeps the column from being one of numbers. `remedies` ends the message.
void require_numbers(const Profile& profile, const std::string& name, const Message& remedies);

// Fails if the column mixes currencies, or percentages and bare numbers. `nonzero` counts its numbers other than 0.
void require_one_unit(const Profile& profile, const std::string& name, std::uint64_t nonzero);

// Says how a cell such as $1,200 or 45% was read.
std::string note_on_format(const Occurrences& formatted, const std::string& name, char mark);

// For a file that shows no decimal mark for certain: fails if a cell such as 1,234 could be read either way.
void require_unambiguous(const Profile& profile, const std::string& name);

}  // namespace bayeslogit
