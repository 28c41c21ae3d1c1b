#pragma once

#include <set>

#include "bayeslogit/data/design/encoding.hpp"
#include "bayeslogit/data/table/table.hpp"
#include "bayeslogit/support/base/message.hpp"

namespace bayeslogit {

// Whether a number has the look of a code for "missing", as 99, 998, -9 and 999.9 have.
bool looks_like_code(double value);

// Of the different values of a column of grades, classes or ids, those that look like such a code and stand apart from
// the others: beyond the end of their scale, or as the only numbers among words.
std::vector<std::string> codes_among(std::span<const std::string> values);

// For a numeric column: a note if such a value repeats, is its extreme, and lies far from its other values.
void note_missing_codes(const Table& table, std::size_t position, const ColumnStats& spread, Notes& notes);

// Fails if a column of groups or of matched sets has an id such as -999, unless the user has called it categorical.
void refuse_codes_among_ids(const Table& table, const std::set<std::string>& categorical);

// The option that makes these values missing in this column, quoted for the shell.
Message missing_in_column(const std::string& column, std::span<const std::string> values);

}  // namespace bayeslogit
