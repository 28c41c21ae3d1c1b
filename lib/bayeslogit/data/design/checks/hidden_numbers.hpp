#pragma once

#include "bayeslogit/data/table/table.hpp"
#include "bayeslogit/support/base/message.hpp"

namespace bayeslogit {

// Dates, padded numbers and detection limits are levels, unless the user asks for numbers.

// For a text column that is made of them: "dates such as '2023-01-02'", and so on.
std::optional<std::string> hidden_numbers(const TableColumn& column, char decimal_mark);
// Whether the cell is a date or a detection limit.
bool hides_number(std::string_view cell, char decimal_mark);
// The option that reads this column as numbers, quoted for the shell.
Message numeric_option(const std::string& column);

// For a column that was read so on request: says how. Fails if it mixes dates with other numbers.
void note_numeric_reading(const TableColumn& column, char decimal_mark, Notes& notes);

}  // namespace bayeslogit
