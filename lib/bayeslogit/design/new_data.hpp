// Labelled rows, read with the types, centres, scales and knots that an earlier training fixed.
#pragma once

#include "bayeslogit/design/dataset.hpp"

namespace bayeslogit {

struct NewDataRules {
  bool headerless = false;  // as the training file was
  MissingPolicy missing = MissingPolicy::drop;
  // Also read the columns that were constant: a gap in one drops the row, as it did then, and a new value gets a note.
  bool watch_constants = true;
};

// The dataset's encoding is the trained one, with any new levels at the ends of their columns, and wider ranges.
Dataset read_new_data(const DataSource& source, const Response& response, const Encoding& trained,
                      const NewDataRules& rules, std::vector<std::string>& notes, const Context& context);

}  // namespace bayeslogit
