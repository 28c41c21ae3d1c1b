#pragma once

#include "bayeslogit/base/message.hpp"
#include "bayeslogit/design/encoding.hpp"
#include "bayeslogit/table/table.hpp"

namespace bayeslogit {

// Whether a number has the look of a code for "missing", as 99, 998, -9 and 999.9 have.
bool looks_like_code(double value);

// The values of a numeric column that have that look and lie far beyond its others, with their counts. `lone_ones`
// includes a code that stands in a single row.
std::vector<std::pair<double, std::uint64_t>> far_codes(const Table& table, std::size_t position,
                                                        const ColumnStats& spread, bool lone_ones);

// For a numeric column: a note if such a value repeats, is its extreme, and lies far from its other values.
void note_missing_codes(const Table& table, std::size_t position, const ColumnStats& spread, Notes& notes);

// The option that makes these values missing in this column, quoted for the shell.
Message missing_in_column(const std::string& column, std::span<const std::string> values);

}  // namespace bayeslogit
