// Labelled rows, read with the types, centres, scales and knots that an earlier training fixed.
#pragma once

#include "bayeslogit/base/message.hpp"
#include "bayeslogit/design/dataset.hpp"

namespace bayeslogit {

struct NewDataRules {
  bool headerless = false;  // as the training file was
  char decimal_mark = '.';  // likewise
  MissingPolicy missing = MissingPolicy::drop;
  // For the columns that were constant. To watch one is to note a new value. Training dropped the rows with missing
  // values there.
  enum class Constants { ignore, watch, drop_missing } constants = Constants::watch;
};

// The dataset's encoding is the trained one, with any new levels at the ends of their columns, and wider ranges.
Dataset read_new_data(const DataSource& source, const Response& response, const Encoding& trained,
                      const NewDataRules& rules, Notes& notes, const Context& context);

}  // namespace bayeslogit
