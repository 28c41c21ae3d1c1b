#pragma once

#include <map>
#include <optional>
#include <span>
#include "bayeslogit/data/table/cells/schema.hpp"
#include "bayeslogit/data/table/number.hpp"
#include "bayeslogit/data/table/read_options.hpp"
#include "bayeslogit/support/base/message.hpp"

namespace bayeslogit {

// How the cells of one column are read.
struct CellRules {
  MissingTokens missing;
  std::optional<DateOrder> numeric;  // set if dates and detection limits are numbers here
  std::optional<double> last_date;   // beside which a bare number may be a serial date
  bool refuses_dates = false;
  std::shared_ptr<const ValueLabels> labels;  // null if it has none
};

// The options that name columns, resolved against one table. Both must outlive this.
class ColumnRules {
 public:
  ColumnRules(const ReadOptions& options, const Schema& schema);
  // A column that the file lacks gets the general rules. `known_levels` are a model's, as in join_labels.
  CellRules at(std::optional<std::size_t> position, std::span<const std::string> known_levels = {}) const;

 private:
  std::span<const CodebookEntry> codebook_;
  bool is_in_memory_;
  MissingTokens general_;
  std::map<std::size_t, std::vector<std::string>> own_;
  std::map<std::size_t, const CodebookEntry*> trained_;
  std::map<std::size_t, NumericColumn> numeric_;
};

// An item of the list of missing values. One whose COLUMN= names no column is a token like any other.
struct MissingItem {
  MissingItem(const std::string& item, std::span<const std::string> names);

  std::optional<std::size_t> column;
  std::string token;
};

}  // namespace bayeslogit
