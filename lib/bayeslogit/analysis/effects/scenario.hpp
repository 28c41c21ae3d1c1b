#pragma once

#include <cstddef>
#include <vector>

namespace bayeslogit {

// What is done to one column in every row.
struct Edit {
  enum class Kind {
    raise,  // by `value`; a missing number rises from its imputed mean, and still counts as missing
    set,    // to `value`, which no row then lacks
  };

  std::size_t column = 0;  // of the encoding
  Kind kind = Kind::set;
  double value = 0;  // a number, or the index of a level
};

// Edits of different columns. With none, the rows stand as they are.
using Scenario = std::vector<Edit>;

}  // namespace bayeslogit
