#pragma once

#include <map>
#include <optional>
#include <span>
#include "bayeslogit/data/table/number.hpp"
#include "bayeslogit/data/table/read_options.hpp"
#include "bayeslogit/support/base/message.hpp"

namespace bayeslogit {

// How the cells of one column are read.
struct CellRules {
  MissingTokens missing;
  std::optional<DateOrder> numeric;  // set if dates and detection limits are numbers here
  std::optional<double> last_date;   // as in NumericColumn
};

// The options that name columns, resolved against one header.
class ColumnRules {
 public:
  ColumnRules(const ReadOptions& options, std::span<const std::string> names);
  // A column that the file lacks gets the general rules.
  CellRules at(std::optional<std::size_t> position) const;

 private:
  MissingTokens general_;
  std::map<std::size_t, MissingTokens> own_;
  std::map<std::size_t, NumericColumn> numeric_;
};

// An item of the list of missing values. One whose COLUMN= names no column is a token like any other.
struct MissingItem {
  MissingItem(const std::string& item, std::span<const std::string> names);

  std::optional<std::size_t> column;
  std::string token;
};

}  // namespace bayeslogit
