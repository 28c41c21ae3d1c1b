#include "bayeslogit/support/base/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <utf8proc.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <memory>
#include <numeric>

#include "bayeslogit/support/base/name_index.hpp"

namespace bayeslogit {
namespace {

struct Character {
  utf8proc_int32_t code = -1;  // negative for a byte that is not UTF-8
  std::string_view bytes;
};

const utf8proc_uint8_t* bytes_of(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

Character pop_character(std::string_view& text) {
  Character character;
  const auto length = utf8proc_iterate(bytes_of(text), std::ssize(text), &character.code);
  character.bytes = text.substr(0, std::max<utf8proc_ssize_t>(length, 1));
  text.remove_prefix(character.bytes.size());
  return character;
}

// Normalising sorts each run of combining marks, which utf8proc does in quadratic time. No language has runs of
// over 30.
bool has_heap_of_marks(std::string_view text) {
  constexpr std::size_t most_marks = 30;
  for (std::size_t run = 0; !text.empty();) {
    const utf8proc_category_t category = utf8proc_category(pop_character(text).code);
    const bool is_mark = category >= UTF8PROC_CATEGORY_MN && category <= UTF8PROC_CATEGORY_ME;
    run = is_mark || category == UTF8PROC_CATEGORY_LM ? run + 1 : 0;  // some modifier letters map to marks
    if (run > most_marks) return true;
  }
  return false;
}

std::string mapped(std::string_view text, int options) {
  if (text.size() > 1000 && has_heap_of_marks(text)) return std::string(text);
  utf8proc_uint8_t* result = nullptr;
  const auto length = utf8proc_map(bytes_of(text), std::ssize(text), &result,
                                   static_cast<utf8proc_option_t>(options | UTF8PROC_STABLE | UTF8PROC_COMPOSE));
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> owner(result, &std::free);
  return length < 0 ? std::string(text) : std::string(reinterpret_cast<const char*>(result), length);
}

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
}

bool reorders_text(utf8proc_int32_t code) {
  return (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
}

// Insertions, deletions, substitutions and swaps of neighbours.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> old(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(old.begin(), old.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) row[j] = std::min(row[j], older[j - 2] + 1);
    }
    older.swap(old);
    old.swap(row);
  }
  return old.back();
}

// Removes a double-quoted text from the start, if a comma, '=' or the end follows it. As in CSV, "" stands for a quote.
std::optional<std::string> pop_quoted(std::string_view& text) {
  std::string_view rest = text.substr(std::min(text.find_first_not_of(' '), text.size()));
  if (!rest.starts_with('"')) return std::nullopt;
  std::string inside;
  while (rest.starts_with('"')) {
    const std::size_t close = rest.find('"', 1);
    if (close == std::string_view::npos) return std::nullopt;
    inside += rest.substr(1, close);
    rest.remove_prefix(close + 1);
  }
  inside.pop_back();
  rest.remove_prefix(std::min(rest.find_first_not_of(' '), rest.size()));
  if (!rest.empty() && rest.front() != ',' && rest.front() != '=') return std::nullopt;
  text = rest;
  return inside;
}

}  // namespace

std::size_t first_invalid_byte(std::string_view text) {
  for (std::string_view rest = text; !rest.empty();) {
    const std::size_t offset = text.size() - rest.size();
    if (static_cast<signed char>(rest.front()) > 0) {
      rest.remove_prefix(1);
    } else if (pop_character(rest).code <= 0) {
      return offset;
    }
  }
  return std::string_view::npos;
}

std::string_view trimmed(std::string_view text) {
  const auto visible = [](char byte) { return static_cast<signed char>(byte) > ' '; };
  if (text.empty() || (visible(text.front()) && visible(text.back()))) return text;
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view space : {" ", "\t", "\r", "\n", "\u00A0", "\u3000"}) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

std::string nfc(std::string_view text) { return is_ascii(text) ? std::string(text) : mapped(text, 0); }

std::string nfkc(std::string_view text) { return is_ascii(text) ? std::string(text) : mapped(text, UTF8PROC_COMPAT); }

std::string case_folded(std::string_view text) {
  if (!is_ascii(text)) return mapped(text, UTF8PROC_CASEFOLD);
  std::string folded(text);
  for (char& letter : folded) {
    if (is_ascii_capital(letter)) letter += 'a' - 'A';
  }
  return folded;
}

std::string skeleton(std::string_view text) {
  const std::string folded = case_folded(nfkc(text));
  std::string kept;
  for (std::string_view rest = folded; !rest.empty();) {
    const Character character = pop_character(rest);
    const utf8proc_category_t category = utf8proc_category(character.code);
    const bool punctuation = category >= UTF8PROC_CATEGORY_PC && category <= UTF8PROC_CATEGORY_PO;
    if (!punctuation && category < UTF8PROC_CATEGORY_ZS) kept += character.bytes;
  }
  return kept;
}

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const auto [code, bytes] = pop_character(text);
    if (code == '\n' || code == '\t') {
      shown += code == '\n' ? "\\n" : "\\t";
    } else if (code < ' ' || code == 0x7F) {
      shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(bytes.front()));
    } else if (utf8proc_category(code) == UTF8PROC_CATEGORY_CC || reorders_text(code)) {
      shown += fmt::format("\\u{:04x}", code);
    } else {
      shown += bytes;
    }
  }
  return shown;
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) width += utf8proc_charwidth(pop_character(text).code);
  return width;
}

std::string shortened(std::string_view text, std::size_t width) {
  std::string shown = printable(text.substr(0, 16 * width));
  if (display_width(shown) <= width) return shown;
  std::string_view rest = shown;
  for (std::size_t used = 0; used + 2 < width;) used += utf8proc_charwidth(pop_character(rest).code);
  return shown.substr(0, shown.size() - rest.size()) + "…";
}

std::string quote(std::string_view text) { return "'" + shortened(text, 60) + "'"; }

std::string joined(std::span<const std::string> items, std::string_view separator) {
  return fmt::to_string(fmt::join(items, separator));
}

std::string listed(std::span<const std::string> items, std::size_t most) {
  if (items.size() < 2) return joined(items, "");
  if (items.size() > most + 1) {
    return fmt::format("{} and {} more", joined(items.first(most), ", "), with_commas(items.size() - most));
  }
  return joined(items.first(items.size() - 1), ", ") + " and " + items.back();
}

std::string quoted_list(std::span<const std::string> items, std::size_t most) {
  std::vector<std::string> shown(items.size());
  std::ranges::transform(items.first(std::min(items.size(), most + 1)), shown.begin(), quote);
  return listed(shown, most);
}

std::string with_commas(double count) {
  if (count != std::floor(count) || count >= 1e18) return fmt::format("{:.6g}", count);
  std::string digits = fmt::format("{:.0f}", count);
  for (auto place = std::ssize(digits) - 3; place > (count < 0 ? 1 : 0); place -= 3) digits.insert(place, ",");
  return digits;
}

std::string counted(double count, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : "s");
}

std::vector<std::string> split_list(std::string_view text, bool nests) {
  std::vector<std::string> items(1);
  bool quoted = false;
  for (int depth = 0; !text.empty();) {
    std::string& item = items.back();
    const bool may_open = !quoted && depth <= 0 && (item.empty() || item.back() == '=');
    if (const std::optional<std::string> inside = may_open ? pop_quoted(text) : std::nullopt) {
      item += '`' + *inside + '`';
      continue;
    }
    const char byte = text.front();
    text.remove_prefix(1);
    if (byte == '`') quoted = !quoted;
    if (nests && !quoted) depth += byte == '(' ? 1 : byte == ')' ? -1 : 0;
    if (byte == ',' && !quoted && depth <= 0) {
      items.emplace_back();
    } else {
      item += byte;
    }
  }
  return items;
}

std::vector<std::string> list_items(std::string_view text) {
  std::vector<std::string> items = split_list(text);
  for (std::string& item : items) std::erase(item, '`');
  std::erase(items, "");
  return items;
}

std::optional<std::size_t> find_name(std::span<const std::string> names, std::string_view name) {
  const auto exact = std::ranges::find(names, nfc(name));
  return exact != names.end() ? std::optional<std::size_t>(exact - names.begin()) : NameIndex(names).find(name);
}

std::string suggestion(std::span<const std::string> names, std::string_view name) {
  constexpr std::size_t longest_compared = 64;
  const std::string wanted = skeleton(name).substr(0, longest_compared);
  const std::string* nearest = nullptr;
  std::size_t least = 2 + wanted.size() / 4;
  for (const std::string& candidate : names) {
    const std::string other = skeleton(candidate).substr(0, longest_compared);
    std::size_t distance = edit_distance(wanted, other);
    if (distance >= std::max(wanted.size(), other.size())) continue;
    if (wanted.size() >= 3 && other.starts_with(wanted)) distance = std::min<std::size_t>(distance, 1);
    if (distance < least) {
      least = distance;
      nearest = &candidate;
    }
  }
  return nearest ? fmt::format(" Did you mean {}?", quote(*nearest)) : "";
}

}  // namespace bayeslogit
