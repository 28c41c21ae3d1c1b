#include "bayeslogit/support/base/shell.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {

std::string shell_word(const std::string& word) {
  const auto is_plain = [](char c) {
    return is_ascii_letter(c) || is_ascii_digit(c) || std::string_view("_-./,:=+@%").find(c) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  const bool has_controls = printable(word) != word;
  std::string text = has_controls ? "$'" : "'";
  for (const char c : word) {
    if (has_controls && !is_plain(c)) {
      text += fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
    } else {
      text += c == '\'' ? "'\\''" : std::string(1, c);
    }
  }
  return text + "'";
}

std::string shell_line(std::vector<std::string> words) {
  std::ranges::transform(words, words.begin(), shell_word);
  return joined(words, " ");
}

}  // namespace bayeslogit
