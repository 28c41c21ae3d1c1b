#include "bayeslogit/output/name_width.hpp"

#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {

std::string with_widest_names(const std::function<std::string(std::size_t width)>& table) {
  constexpr std::size_t line_width = 110;
  constexpr std::size_t least_width = 16;
  for (std::size_t width = 64;; width -= 4) {
    std::string text = table(width);
    // The heading reaches the last column, so it stands for every line.
    if (width <= least_width || display_width(text.substr(0, text.find('\n'))) <= line_width) return text;
  }
}

}  // namespace bayeslogit
