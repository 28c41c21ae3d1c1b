#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace bayeslogit {

struct TextGuards {
  bool spreadsheet = true;  // text that would run as a formula gets a leading '
  bool terminal = false;    // control characters are written as escapes
  char decimal_mark = '.';  // by which a signed number is told from a formula
};

// Appends a user's text as one cell. Returns whether it got a leading '.
bool append_text_cell(std::string& out, std::string_view text, const TextGuards& guards);

// Seven significant digits, and near 1 as many more as show four of 1 − p.
void append_probability(std::string& out, double p);

}  // namespace bayeslogit
