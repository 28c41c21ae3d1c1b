#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>
#include "bayeslogit/data/table/cells/codebook.hpp"
#include "bayeslogit/data/table/dates.hpp"

namespace bayeslogit {

inline constexpr std::size_t most_record_bytes = std::size_t{16} << 20;
inline constexpr std::size_t most_columns = 100'000;
inline constexpr std::string_view delimiters = "\t;|, :";
inline constexpr std::string_view guessed_delimiters = delimiters.substr(0, 4);

// The markers of R, Python, SQL, Stata and SAS, and the error values of spreadsheets.
std::vector<std::string> usual_missing_tokens();

// A column whose padded numbers, dates and detection limits are read as numbers.
struct NumericColumn {
  std::string name;
  DateOrder date_order = DateOrder::unknown;
  // Dates count from 1970, and a file's bare numbers may count from 1900, 1904 or 1960. So new rows must hold the kind
  // that training found. Neither is set for a model of format 1 or 2.
  std::optional<double> last_date;
  bool has_bare_numbers = false;
};

// What is left empty is told from the file.
struct ReadOptions {
  std::optional<char> delimiter;
  std::optional<char> decimal;
  std::optional<bool> header;
  std::size_t skip = 0;
  std::string encoding;
  std::vector<std::string> missing_tokens = usual_missing_tokens();
  std::size_t chunk_bytes = 0;             // 0: suited to the length of the records
  std::size_t skip_rows = 0;               // below the header
  std::vector<std::string> column_tokens;  // COLUMN=VALUE: missing in that column alone
  std::vector<std::string> typed_tokens;   // those of both kinds that the user has just given
  std::vector<NumericColumn> numeric;
  bool keeps_bad_rows = false;  // those with a wrong number of cells, a bad quote or a bad byte; else an error
  std::string sheet;            // of a workbook
  // What the training file declared about the model's columns. It holds for new rows in any format.
  std::vector<CodebookEntry> codebook;

  // Items of the form COLUMN=VALUE add to what is missing. Any others, or none at all, replace the general list.
  void set_missing(const std::vector<std::string>& items);
  bool has_aligned_columns() const { return delimiter == ' '; }
  // What cells mean, which holds for new rows too, without what describes the layout of one file.
  ReadOptions for_new_rows() const;
};

}  // namespace bayeslogit
