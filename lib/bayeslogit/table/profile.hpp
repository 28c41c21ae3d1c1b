// What reading has found in a column, from which its type and its faults are judged.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>

#include "bayeslogit/base/message.hpp"
#include "bayeslogit/table/csv/cells.hpp"
#include "bayeslogit/table/number.hpp"

namespace bayeslogit {

// How many cells of some kind there are, and the first of them.
struct Occurrences {
  std::uint64_t count = 0;
  std::string file;
  std::uint64_t line = 0;
  std::string cell;

  explicit operator bool() const { return count > 0; }
  void operator+=(const Occurrences& later);
  auto parts() { return std::tie(count, file, line, cell); }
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

  std::uint64_t missing() const;
  std::uint64_t numbers() const { return cells - missing() - text.count; }
  const Occurrences& formatted() const { return grouped ? grouped : decorated; }
  // Numbers, perhaps with stray text: one cell, or up to 5%.
  bool is_mostly_numbers() const;
  void operator+=(const Profile& later);
  auto parts() {
    return std::tie(cells, missing_counts, units, text, codes, grouped, decorated, infinite, doubtful, other_mark);
  }
};

// Reads cells as numbers, by one decimal mark and one set of missing tokens.
class NumberReader {
 public:
  // With `either_mark`, a cell that only the other mark can read is read by that.
  NumberReader(char mark, MissingTokens missing, bool either_mark = false)
      : mark_(mark), missing_(std::move(missing)), either_mark_(either_mark) {}

  char mark() const { return mark_; }
  const MissingTokens& missing() const { return missing_; }

  // NaN for anything but a finite number. Records in `profile` all that is not plain, as `count` such cells.
  double read(std::string_view cell, const std::string& file, std::uint64_t line, Profile& profile,
              std::uint64_t count = 1) const;

  struct Span {
    std::size_t column;
    std::size_t first_row;
    std::size_t rows;
  };
  // Fills a padded column.
  void read(const Cells& cells, const Span& span, const std::string& file, Profile& profile, double* out) const;

 private:
  char mark_;
  MissingTokens missing_;
  bool either_mark_;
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
