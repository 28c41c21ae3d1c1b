#pragma once

#include "bayeslogit/design/dataset.hpp"

namespace bayeslogit {

// A sum over rows of a hash of each one's outcome, offset and cells in the encoding's columns. So it ignores the order
// of rows and columns and the file's dialect, and that of two batches is the sum of theirs. Model files hold it.
std::uint64_t fingerprint(const Dataset& data, const Context& context);

}  // namespace bayeslogit
