#pragma once

#include "bayeslogit/data/design/dataset.hpp"

namespace bayeslogit {

// A sum over rows of a hash of each one's outcome, offset and cells in the encoding's columns. So it ignores the order
// of rows and columns and the file's dialect, and that of two batches is the sum of theirs. Model files hold it.
// This gives one for each file, over the first `rows` rows used.
std::vector<std::uint64_t> fingerprints(const Dataset& data, std::uint64_t rows, const Context& context);

// Sets the dataset's own, and its sketch. They are of its cells as read, with any gaps open.
void take_fingerprints(Dataset& data, const Context& context);

// Whether they are the same but for the last digits of numbers, which differ between programs that read one file.
bool are_same_rows(const Totals& found, const Totals& trained);

}  // namespace bayeslogit
