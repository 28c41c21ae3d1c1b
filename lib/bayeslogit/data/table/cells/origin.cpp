#include "bayeslogit/data/table/cells/origin.hpp"

#include <algorithm>

#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {

std::string Origin::row_name(std::uint64_t line) const {
  if (continued_lines) line -= std::ranges::upper_bound(*continued_lines, line) - continued_lines->begin();
  return (unit == Unit::line ? "line " : "row ") + std::to_string(line);
}

std::string place(const Origin& origin, std::uint64_t line) {
  return printable(origin.name) + (origin.unit == Origin::Unit::none ? "" : ", " + origin.row_name(line));
}

}  // namespace bayeslogit
