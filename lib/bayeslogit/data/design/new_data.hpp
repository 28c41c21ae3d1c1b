// Labelled rows, read with the types, centres, scales and knots that an earlier training fixed.
#pragma once

#include "bayeslogit/data/design/dataset.hpp"
#include "bayeslogit/support/base/message.hpp"

namespace bayeslogit {

struct NewDataRules {
  bool headerless = false;  // as the training file was
  char decimal_mark = '.';  // likewise
  MissingPolicy missing = MissingPolicy::drop;
  std::optional<std::string> subset;
  std::vector<std::string> subset_columns;    // those that it needs, if training has settled that
  Dialect subset_dialect = Dialect::current;  // likewise
  bool refuses_new_levels = false;
  bool refuses_stack = false;  // of imputed tables, which would count each case several times
  // The rows are only scored, so new levels need not be told apart, and there may be any number of them.
  bool only_scores = false;
  // Of the training rows when they are read again. Training dropped a row that lacked the value of a column that then
  // turned out constant, and updates do not. This is how many rows, from the first, are of the first kind.
  std::optional<std::uint64_t> first_batch_rows;
  // Of those rows again: a stack keeps its completed tables, and the auxiliary columns are read.
  bool is_training_data = false;
  // Of other rows: the design of the survey that they are a sample of, if they have its columns.
  StudyDesign sampling;
  // Columns that only divide the rows into subgroups. The table holds them, and their missing values drop no row.
  std::vector<ColumnRequest> dividing_columns;
};

// The dataset's encoding is the trained one, with any new levels at the ends of their columns, and wider ranges.
Dataset read_new_data(const DataSource& source, const Response& response, const Encoding& trained,
                      const NewDataRules& rules, Notes& notes, const Context& context);

}  // namespace bayeslogit
