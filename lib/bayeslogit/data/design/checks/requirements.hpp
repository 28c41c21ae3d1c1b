// What any rows must satisfy to be fitted under an encoding.
#pragma once

#include "bayeslogit/data/design/encoding.hpp"
#include "bayeslogit/data/table/table.hpp"

namespace bayeslogit {

// Fails at the first cell of a column, whose least value is `least`, at which the factor is undefined.
void require_domain(const Table& table, std::size_t position, const Factor& factor, double least);

// Training read 45% as 0.45, so a bare 45 is most likely that percentage without its sign.
inline bool lacks_percent_sign(const InputColumn& trained, double bare) {
  return trained.is_percentage && bare > 1 && bare > trained.spread.greatest;
}
[[noreturn]] void refuse_bare_percentage(const std::string& place, const InputColumn& trained, double bare);
// The same for a column of new rows.
void require_percent_signs(const Table& table, std::size_t position, const InputColumn& trained);

// Fails if there are too many coefficients, for the limit or for the memory that so many copies of A take.
void require_memory(const Encoding& encoding, double matrix_copies = 4);

}  // namespace bayeslogit
