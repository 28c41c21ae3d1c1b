// What a single cell means.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace bayeslogit {

struct Number {
  enum class Form {
    text,       // no number
    plain,      // -1.5, +2, 3e-4
    code,       // a whole number with a leading zero
    grouped,    // 1,234.5 or 1 234
    decorated,  // $12, 45%, a typographic or trailing minus, full-width digits
    infinite,
  };
  Form form = Form::text;
  double value = 0;
  std::string_view unit;  // a currency sign or %

  explicit operator bool() const { return form != Form::text; }
};

// Correctly rounded. `mark` is the decimal mark, a point or a comma; the other may group thousands.
Number read_number(std::string_view cell, char mark);

// By either mark.
inline bool reads_as_number(std::string_view cell) { return read_number(cell, '.') || read_number(cell, ','); }

// 1 for true and 0 for false, in any letter case.
std::optional<double> read_truth(std::string_view cell);

inline char other_mark(char mark) { return mark == '.' ? ',' : '.'; }

// The shortest text that reads back as the same number.
std::string number_text(double value);

// One spelling for a number that serves as a level, so that 2, 2.0 and +2 are one level. Long identifiers keep
// all their digits. Other text is returned as it is.
std::string canonical_number(std::string_view cell, char mark);

// A cell as a level: in NFC, with LF for each line end.
std::string level_text(std::string_view cell);

// Half the limit, for a cell such as <0.01 that lies below a detection limit.
std::optional<double> read_below_limit(std::string_view cell, char mark);

// Cheap to copy.
class MissingTokens {
 public:
  using Range = std::pair<double, double>;  // with both ends

  explicit MissingTokens(std::span<const std::string> tokens);
  MissingTokens with(std::span<const std::string> tokens, std::span<const Range> ranges = {}) const {
    return tokens.empty() && ranges.empty() ? *this : MissingTokens(*lists_, tokens, ranges);
  }
  bool match(std::string_view cell) const;
  // Whether a token such as -999 could pass for a number.
  bool include_numbers() const { return !lists_->values.empty(); }
  bool match(double value) const;
  // Stata's and SAS's .a to .z go with the token ".", but only among numbers.
  bool match_lettered(std::string_view cell) const;

 private:
  struct Lists {
    std::vector<std::string> folded;
    std::vector<Range> values;
    std::size_t longest = 0;
  };

  MissingTokens(Lists lists, std::span<const std::string> tokens, std::span<const Range> ranges);

  std::shared_ptr<const Lists> lists_;
};

}  // namespace bayeslogit
