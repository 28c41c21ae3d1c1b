#include "bayeslogit/data/table/csv/writer.hpp"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>

#include "bayeslogit/data/table/number.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

bool would_run_as_formula(std::string_view text, char mark) {
  if (text.empty() || text == "-" || text == "+" ||
      std::string_view("=+-@\t\r").find(text[0]) == std::string_view::npos)
    return false;
  const Number number = read_number(text, mark);
  return !number || number.form == Number::Form::infinite;
}

}  // namespace

bool append_text_cell(std::string& out, std::string_view text, const TextGuards& guards) {
  const bool guarded = guards.spreadsheet && would_run_as_formula(text, guards.decimal_mark);
  const std::string escaped = guards.terminal ? printable(text) : std::string();
  if (guards.terminal) text = escaped;
  const bool quoted = text.find_first_of(",\"\r\n") != std::string_view::npos;
  if (quoted) out += '"';
  if (guarded) out += '\'';
  for (std::size_t quote = 0; (quote = text.find('"')) != std::string_view::npos; text.remove_prefix(quote + 1)) {
    out.append(text.substr(0, quote + 1)) += '"';
  }
  out += text;
  if (quoted) out += '"';
  return guarded;
}

void append_probability(std::string& out, double p) {
  if (!(p >= 1e-5 && p <= 0.999)) {
    const int digits = p > 0.5 && p < 1 ? std::min(17, 4 - static_cast<int>(std::log10(1 - p))) : 7;
    fmt::format_to(std::back_inserter(out), "{:.{}g}", p, digits);
    return;
  }
  // The digits after the point are those of the integer 10ᵏ(1 + p) after its leading 1.
  const double unit = p >= 0.1 ? 1e7 : p >= 1e-2 ? 1e8 : p >= 1e-3 ? 1e9 : p >= 1e-4 ? 1e10 : 1e11;
  std::array<char, 16> text{'0'};
  char* end =
      std::to_chars(&text[1], text.data() + text.size(), static_cast<std::uint64_t>(std::llrint(unit + p * unit))).ptr;
  text[1] = '.';
  out.append(text.data(), end);
}

}  // namespace bayeslogit
