// What any rows must satisfy to be fitted under an encoding.
#pragma once

#include "bayeslogit/design/encoding.hpp"
#include "bayeslogit/table/table.hpp"

namespace bayeslogit {

// Fails at the first cell of a column, whose least value is `least`, at which the factor is undefined.
void require_domain(const Table& table, std::size_t position, const Factor& factor, double least);

// Fails if there are too many coefficients, for the limit or for the memory that so many copies of A take.
void require_memory(const Encoding& encoding, double matrix_copies = 4);

}  // namespace bayeslogit
