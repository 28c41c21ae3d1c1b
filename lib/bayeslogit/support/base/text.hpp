// Users' names and values: comparing them, and quoting them in messages.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace bayeslogit {

// The offset of the first byte that is NUL or not UTF-8, or npos.
std::size_t first_invalid_byte(std::string_view text);

// Without the spaces, tabs, line ends and no-break spaces around it.
std::string_view trimmed(std::string_view text);

// Those of <cctype> would follow the locale.
constexpr bool is_ascii_digit(char byte) { return byte >= '0' && byte <= '9'; }
constexpr bool is_ascii_capital(char byte) { return byte >= 'A' && byte <= 'Z'; }
constexpr bool is_ascii_letter(char byte) { return is_ascii_capital(byte) || (byte >= 'a' && byte <= 'z'); }

std::string nfc(std::string_view text);
std::string nfkc(std::string_view text);
std::string case_folded(std::string_view text);
// What is left when letter case, width, spaces and punctuation are set aside.
std::string skeleton(std::string_view text);

// Control characters written as escapes, so that a terminal shows them and does not obey them.
std::string printable(std::string_view text);
// Terminal columns taken by printable text.
std::size_t display_width(std::string_view text);
// Printable, and cut with an ellipsis if wider than `width`.
std::string shortened(std::string_view text, std::size_t width);
// 'text', printable and of bounded length.
std::string quote(std::string_view text);

// "a, b and c", or "a, b, c and 4 more".
std::string listed(std::span<const std::string> items, std::size_t most = 6);
std::string quoted_list(std::span<const std::string> items, std::size_t most = 6);
std::string joined(std::span<const std::string> items, std::string_view separator);
// 1234567 as "1,234,567". A fraction keeps its decimals.
std::string with_commas(double count);
// "1 row", "2 rows".
std::string counted(double count, std::string_view noun);

// The items of a typed list. It is split at the commas outside quotes and, if `nests`, outside parentheses. Backquotes
// quote anywhere. Double quotes do so around a whole item or either side of its '=', and come back as backquotes.
std::vector<std::string> split_list(std::string_view text, bool nests = false);
// The same, without the quotes or any empty items.
std::vector<std::string> list_items(std::string_view text);

// The exact match, else the only match in another letter case.
std::optional<std::size_t> find_name(std::span<const std::string> names, std::string_view name);
// " Did you mean 'x'?", or nothing if no name is near.
std::string suggestion(std::span<const std::string> names, std::string_view name);

}  // namespace bayeslogit
