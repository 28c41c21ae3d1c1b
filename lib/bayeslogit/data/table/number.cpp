#include "bayeslogit/data/table/number.hpp"

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

using Form = Number::Form;

bool is_digits(std::string_view text) { return !text.empty() && std::ranges::all_of(text, is_ascii_digit); }

bool remove_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text = trimmed(text.substr(prefix.size()));
  return true;
}

bool remove_suffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text = trimmed(text.substr(0, text.size() - suffix.size()));
  return true;
}

Number read_plain(std::string_view cell, char mark) {
  const std::string_view bare = cell.starts_with('+') && !cell.starts_with("+-") ? cell.substr(1) : cell;
  double value = 0;
  const char* const end = bare.data() + bare.size();
  const fast_float::parse_options options(fast_float::chars_format::general, mark);
  const auto [stop, error] = fast_float::from_chars_advanced(bare.data(), end, value, options);
  if (stop != end || error == std::errc::invalid_argument || std::isnan(value)) return {};
  if (std::isinf(value)) return {Form::infinite, value};
  return {cell.size() > 1 && cell[0] == '0' && is_digits(cell) ? Form::code : Form::plain, value};
}

// The text without the separators between its groups of three digits, or nothing if it is not so grouped.
std::string ungrouped(std::string_view text, char mark) {
  const std::size_t lead = std::ranges::find_if_not(text, is_ascii_digit) - text.begin();
  if (lead == 0 || lead > 3 || lead == text.size() || text[0] == '0') return {};
  const char separator = text[lead];
  if (separator != other_mark(mark) && separator != ' ' && separator != '\'') return {};
  std::string digits(text.substr(0, lead));
  for (text.remove_prefix(lead); text.starts_with(separator); text.remove_prefix(4)) {
    if (text.size() < 4 || !is_digits(text.substr(1, 3))) return {};
    digits += text.substr(1, 3);
  }
  return text.empty() || text[0] == mark ? digits.append(text) : std::string();
}

// Plain and full-width ones. NFKC also makes digits of superscripts, and would turn 10² into 102.
std::size_t count_digits(std::string_view text) {
  std::size_t count = 0;
  for (; !text.empty(); text.remove_prefix(1)) {
    const std::string_view wide = text.substr(0, 3);
    count += is_ascii_digit(text[0]) || (wide >= "０" && wide <= "９") ? 1 : 0;
  }
  return count;
}

// A number as a spreadsheet displays it.
Number read_formatted(std::string_view cell, char mark) {
  const std::string narrow = nfkc(cell);
  if (narrow != cell && count_digits(narrow) != count_digits(cell)) return {};
  std::string_view text = narrow;
  const bool bracketed = text.starts_with('(') && text.ends_with(')');
  if (bracketed) text = text.substr(1, text.size() - 2);
  const auto remove_minus = [&] { return remove_prefix(text, "-") || remove_prefix(text, "\u2212"); };
  const auto remove_last_minus = [&] { return remove_suffix(text, "-") || remove_suffix(text, "\u2212"); };
  bool negative = bracketed || remove_minus() || remove_last_minus();
  static constexpr std::array<std::string_view, 5> currencies{"$", "€", "£", "¥", "₹"};
  const auto* currency = std::ranges::find_if(
      currencies, [&](std::string_view sign) { return remove_prefix(text, sign) || remove_suffix(text, sign); });
  const bool money = currency != currencies.end();
  if (money && !negative) negative = remove_minus() || remove_last_minus();
  const bool percent = !money && remove_suffix(text, "%");
  if (percent && !negative) negative = remove_last_minus();
  if (text.empty() || !(is_ascii_digit(text[0]) || text[0] == mark)) return {};
  if (bracketed && !money && text.find_first_of(".,") == std::string_view::npos) return {};

  std::string digits = ungrouped(text, mark);
  const bool grouped = !digits.empty();
  if (!grouped) digits = text;
  const Number number = read_plain(percent ? digits + "e-2" : digits, mark);
  if (number.form != Form::plain) return {};
  return {grouped ? Form::grouped : Form::decorated, negative ? -number.value : number.value,
          money     ? *currency
          : percent ? "%"
                    : ""};
}

}  // namespace

Number read_number(std::string_view cell, char mark) {
  if (const Number number = read_plain(cell, mark)) return number;
  constexpr std::size_t longest_formatted = 64;
  const auto is_letter = [](char byte) { return byte >= 'A' && byte <= 'z' && byte != 'e' && byte != 'E'; };
  return cell.size() > longest_formatted || std::ranges::any_of(cell, is_letter) ? Number()
                                                                                 : read_formatted(cell, mark);
}

std::optional<double> read_truth(std::string_view cell) {
  const std::string word = cell.size() <= 5 ? case_folded(cell) : "";
  return word == "true" || word == "false" ? std::optional(word == "true" ? 1.0 : 0.0) : std::nullopt;
}

std::string number_text(double value) { return fmt::format("{}", value == 0 ? 0.0 : value); }

std::string canonical_number(std::string_view cell, char mark) {
  const Number number = read_number(cell, mark);
  const bool long_identifier = cell.size() > 15 && is_digits(cell.substr(1));
  return number.form == Form::plain && !long_identifier ? number_text(number.value) : std::string(cell);
}

std::string level_text(std::string_view cell) {
  std::string text = nfc(cell);
  for (std::size_t at = 0; (at = text.find('\r', at)) != std::string::npos;) {
    text.replace(at, text[at + 1] == '\n' ? 2 : 1, "\n");
  }
  return text;
}

std::optional<double> read_below_limit(std::string_view cell, char mark) {
  if (!remove_prefix(cell, "<=") && !remove_prefix(cell, "<") && !remove_prefix(cell, "≤") &&
      !remove_prefix(cell, "＜"))
    return std::nullopt;
  const Number limit = read_plain(cell, mark);
  return limit.value > 0 && limit.form != Form::infinite ? std::optional(limit.value / 2) : std::nullopt;
}

MissingTokens::MissingTokens(std::span<const std::string> tokens) : MissingTokens(Lists(), tokens, {}) {}

MissingTokens::MissingTokens(Lists lists, std::span<const std::string> tokens, std::span<const Range> ranges) {
  lists.values.insert(lists.values.end(), ranges.begin(), ranges.end());
  for (const std::string& token : tokens) {
    lists.folded.push_back(case_folded(trimmed(token)));
    lists.longest = std::max(lists.longest, 2 * token.size());
    if (const Number number = read_plain(trimmed(token), '.')) lists.values.emplace_back(number.value, number.value);
  }
  lists_ = std::make_shared<const Lists>(std::move(lists));
}

bool MissingTokens::match(std::string_view cell) const {
  return cell.empty() || (cell.size() <= lists_->longest &&
                          std::ranges::find(lists_->folded, case_folded(cell)) != lists_->folded.end());
}

bool MissingTokens::match(double value) const {
  return std::ranges::any_of(lists_->values,
                             [&](Range range) { return value >= range.first && value <= range.second; });
}

bool MissingTokens::match_lettered(std::string_view cell) const {
  return cell.size() == 2 && cell[0] == '.' && is_ascii_letter(cell[1]) && match(".");
}

}  // namespace bayeslogit
