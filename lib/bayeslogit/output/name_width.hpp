#pragma once

#include <functional>
#include <string>

namespace bayeslogit {

// `table` gives a table's text with the user's names cut to a width. This takes the greatest width at which its lines
// still fit a wide terminal.
std::string with_widest_names(const std::function<std::string(std::size_t width)>& table);

}  // namespace bayeslogit
