// Whether a column's cells suit it to be a predictor.
#pragma once

#include "bayeslogit/data/design/dataset.hpp"

namespace bayeslogit {

// Why `.` should not stand for this column. Empty if it should.
std::optional<Message> reason_to_leave_out(const Dataset& data, std::size_t index);

// Fails if a predictor's cells do not allow its use, and notes what was read in a way that could surprise.
void validate_predictor(const Table& table, std::size_t index, bool type_is_given, Notes& notes);

}  // namespace bayeslogit
