#include "lent_frame.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit::r {

using cpp11::safe;

LentFrame::LentFrame(SEXP rows) : rows_(rows) {
  frame_.name = text_of(STRING_ELT(Rf_getAttrib(rows, safe[Rf_install]("argument")), 0));
  frame_.column_names = texts_of(Rf_getAttrib(rows, R_NamesSymbol));
  frame_.rows = Rf_xlength(safe[Rf_getAttrib](rows, R_RowNamesSymbol));
  frame_.first_row = 1;
  frame_.column = [this](std::size_t position, std::optional<ColumnType> type) { return lend(position, type); };
}

template <class Value, class IsMissing, class Name>
FrameColumn LentFrame::coded(const Value* values, IsMissing is_missing, Name name) {
  std::vector<std::int32_t>& codes = codes_.emplace_back(frame_.rows, missing_code);
  FrameColumn column{.codes = codes.data()};
  std::unordered_map<Value, std::int32_t> known;
  for (std::size_t row = 0; row < frame_.rows; ++row) {
    if (is_missing(values[row])) continue;
    const auto [entry, is_new] = known.try_emplace(values[row], static_cast<std::int32_t>(known.size()));
    if (is_new) column.levels.push_back(name(values[row]));
    codes[row] = entry->second;
  }
  return column;
}

// Of integers, truth values or a factor.
FrameColumn LentFrame::from_integers(SEXP column, bool as_levels) {
  const std::span values(safe[INTEGER_RO](column), frame_.rows);
  const bool is_factor = Rf_isFactor(column) != FALSE;
  if (!is_factor && !as_levels) {
    std::vector<double>& numbers = numbers_.emplace_back(frame_.rows);
    std::ranges::transform(values, numbers.begin(),
                           [](int x) { return x == NA_INTEGER ? NAN : static_cast<double>(x); });
    return {.numbers = numbers.data()};
  }
  if (!is_factor && TYPEOF(column) == INTSXP)
    return coded(
        values.data(), [](int x) { return x == NA_INTEGER; }, [](int x) { return std::to_string(x); });
  Texts levels = is_factor ? texts_of(Rf_getAttrib(column, R_LevelsSymbol)) : Texts{"FALSE", "TRUE"};
  const int first = is_factor ? 1 : 0;
  std::vector<std::int32_t>& codes = codes_.emplace_back(frame_.rows);
  std::ranges::transform(values, codes.begin(), [&](int x) {
    return x < first || x - first >= std::ssize(levels) ? missing_code : x - first;
  });
  return {.codes = codes.data(), .levels = std::move(levels), .levels_are_ordered = true};
}

FrameColumn LentFrame::lend(std::size_t position, std::optional<ColumnType> type) {
  SEXP column = VECTOR_ELT(rows_, static_cast<R_xlen_t>(position));
  const bool holds_levels = Rf_isFactor(column) || TYPEOF(column) == LGLSXP || TYPEOF(column) == STRSXP;
  const bool as_levels = type ? type == ColumnType::text : holds_levels;
  if (SEXP other = Rf_getAttrib(column, safe[Rf_install]("other_type"));
      other != R_NilValue && as_levels != holds_levels)
    column = other;
  switch (static_cast<std::size_t>(Rf_xlength(column)) == frame_.rows ? TYPEOF(column) : NILSXP) {
    case REALSXP:
      if (!as_levels) return {.numbers = safe[REAL_RO](column)};
      return coded(
          safe[REAL_RO](column), [](double x) { return std::isnan(x); }, [](double x) { return fmt::format("{}", x); });
    case INTSXP:
    case LGLSXP:
      return from_integers(column, as_levels);
    case STRSXP:
      return coded(
          safe[STRING_PTR_RO](column), [](SEXP x) { return x == NA_STRING; }, text_of);
    default:
      fail(
          Fault::data,
          "{}, column {}: it must hold one number, date, truth value or text in each row. Convert it, or leave it out.",
          frame_.name, quote(frame_.column_names[position]));
  }
}

}  // namespace bayeslogit::r
