// Vector kernels over text. The text must have `text_margin` readable bytes on either side.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

namespace bayeslogit::kernels {

inline constexpr std::size_t text_margin = 64;

struct Survey {
  std::size_t end = 0;        // just past the last line end that is outside quotes; 0 if there is none
  std::size_t lines = 0;      // line ends before `end`
  bool stray_quotes = false;  // a quote opens inside a cell, so the other fields cannot be trusted
};

// Of text that starts at a record.
Survey survey(std::string_view text, char delimiter);

struct Separators {
  std::size_t count = 0;
  std::size_t lines = 0;
  bool plain =
      true;  // each quoted cell is quoted whole, on one line, with no quote inside; each CR ends a line with LF
  bool ascii = true;  // and without NUL
};

// Writes the offset just past each delimiter and LF outside quotes to starts[1], starts[2], …, and 0 to starts[0].
Separators find_separators(std::string_view text, char delimiter, std::vector<std::uint32_t>& starts);

// Cell n runs from starts[n·stride] to the byte before starts[n·stride + 1].
struct CellColumn {
  const char* text = nullptr;
  const std::uint32_t* starts = nullptr;
  std::size_t stride = 0;
  std::size_t rows = 0;
  bool wrapped = false;  // cells may have a space before, a CR after, or quotes around

  template <bool unwrap>
  std::pair<const char*, const char*> bounds(std::size_t n) const {
    const char* begin = text + starts[n * stride];
    const char* end = text + starts[n * stride + 1] - 1;
    if constexpr (!unwrap) return {begin, end};
    begin += *begin == ' ' ? 1 : 0;
    end -= end[-1] == '\r' ? 1 : 0;
    const int quoted = *begin == '"' ? 1 : 0;
    return {begin + quoted, end - quoted};
  }
};

// Reads cells such as -12.5, of up to 16 digits and mark, correctly rounded. With a mark, most processors also read
// up to 23, except next to a tie. Any other cell, a whole number with a leading zero included, gives NaN. Returns
// whether all were read. Writes up to a multiple of 8 entries.
bool parse_decimals(const CellColumn& cells, char mark, double* out);

}  // namespace bayeslogit::kernels
