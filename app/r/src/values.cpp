#include "values.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <cpp11/as.hpp>

#include "bayeslogit/commands/models.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit::r {
namespace {

using cpp11::safe;
using ModelPointer = std::shared_ptr<const Model>;

cpp11::sexp allocate(SEXPTYPE type, std::size_t size) {
  return safe[Rf_allocVector](type, static_cast<R_xlen_t>(size));
}

SEXP string_of(const std::string& text) { return safe[Rf_mkCharCE](text.c_str(), CE_UTF8); }

cpp11::sexp numbers_of(const ResultColumn::Numbers& numbers, Holds holds) {
  const auto is_integer = [](double x) { return std::isnan(x) || (x == std::floor(x) && std::abs(x) <= INT_MAX); };
  if (holds == Holds::flag || (holds == Holds::count && std::ranges::all_of(numbers, is_integer))) {
    cpp11::sexp whole = allocate(holds == Holds::flag ? LGLSXP : INTSXP, numbers.size());
    std::ranges::transform(numbers, INTEGER(whole),
                           [](double x) { return std::isnan(x) ? NA_INTEGER : static_cast<int>(x); });
    return whole;
  }
  cpp11::sexp real = allocate(REALSXP, numbers.size());
  std::ranges::transform(numbers, REAL(real), [](double x) { return std::isnan(x) ? NA_REAL : x; });
  return real;
}

cpp11::sexp column_of(const ResultColumn& column) {
  if (const auto* numbers = std::get_if<ResultColumn::Numbers>(&column.values))
    return numbers_of(*numbers, column.field.holds);
  const auto* const texts = std::get_if<ResultColumn::Texts>(&column.values);
  cpp11::sexp cells = allocate(texts ? STRSXP : VECSXP, column.size());
  for (R_xlen_t row = 0; row < Rf_xlength(cells); ++row) {
    if (texts) {
      SET_STRING_ELT(cells, row, (*texts)[row] ? string_of(*(*texts)[row]) : NA_STRING);
    } else {
      SET_VECTOR_ELT(cells, row, vector_of(std::get<ResultColumn::Lists>(column.values)[row]));
    }
  }
  return cells;
}

struct ValueConverter {
  cpp11::sexp operator()(std::monostate) const { return R_NilValue; }
  cpp11::sexp operator()(bool flag) const { return cpp11::as_sexp(flag); }
  cpp11::sexp operator()(std::int64_t count) const { return numbers_of({static_cast<double>(count)}, Holds::count); }
  cpp11::sexp operator()(double number) const { return numbers_of({number}, Holds::number); }
  cpp11::sexp operator()(const std::string& text) const { return vector_of({text}); }
  cpp11::sexp operator()(const Texts& texts) const { return vector_of(texts); }
};

void release(SEXP handle) {
  delete static_cast<ModelPointer*>(R_ExternalPtrAddr(handle));
  R_ClearExternalPtr(handle);
}

void attach(SEXP handle, ModelPointer model) {
  safe[R_RegisterCFinalizer](handle, release);
  R_SetExternalPtrAddr(handle, new ModelPointer(std::move(model)));
}

}  // namespace

// In the C locale, R would garble text that is unmarked but is UTF-8 already.
std::string text_of(SEXP string) {
  const cetype_t encoding = Rf_getCharCE(string);
  const bool is_ready =
      encoding == CE_NATIVE ? first_invalid_byte(CHAR(string)) == std::string::npos : encoding != CE_LATIN1;
  return is_ready ? CHAR(string) : safe[Rf_translateCharUTF8](string);
}

Texts texts_of(SEXP strings) {
  Texts texts(Rf_xlength(strings));
  for (R_xlen_t i = 0; i < std::ssize(texts); ++i) texts[i] = text_of(safe[STRING_ELT](strings, i));
  return texts;
}

cpp11::sexp vector_of(const Texts& texts) {
  cpp11::sexp strings = allocate(STRSXP, texts.size());
  for (R_xlen_t i = 0; i < std::ssize(texts); ++i) SET_STRING_ELT(strings, i, string_of(texts[i]));
  return strings;
}

cpp11::sexp data_frame_of(const ResultTable& table) {
  Texts keys;
  for (const ResultColumn& column : table.columns) {
    if (!column.field.key.empty()) keys.push_back(column.field.key);
  }
  if (keys.empty()) return R_NilValue;
  cpp11::sexp frame = allocate(VECSXP, keys.size());
  R_xlen_t next = 0;
  for (const ResultColumn& column : table.columns) {
    if (!column.field.key.empty()) SET_VECTOR_ELT(frame, next++, column_of(column));
  }
  safe[Rf_setAttrib](frame, R_NamesSymbol, vector_of(keys));
  safe[Rf_setAttrib](frame, R_RowNamesSymbol, numbers_of({NAN, -static_cast<double>(table.rows())}, Holds::count));
  safe[Rf_setAttrib](frame, R_ClassSymbol, vector_of({"data.frame"}));
  return frame;
}

cpp11::sexp entries_of(const Result& result) {
  cpp11::sexp entries = allocate(VECSXP, result.entries.size());
  Texts keys;
  for (const auto& [key, content] : result.entries) {
    const auto* const table = std::get_if<ResultTable>(&content);
    SET_VECTOR_ELT(entries, std::ssize(keys),
                   table ? data_frame_of(*table) : std::visit(ValueConverter(), std::get<ResultValue>(content).data));
    keys.push_back(key);
  }
  safe[Rf_setAttrib](entries, R_NamesSymbol, vector_of(keys));
  return entries;
}

cpp11::sexp handle_of(std::shared_ptr<const Model> model) {
  if (!model) return R_NilValue;
  const std::string bytes = pack_model(*model);
  const cpp11::sexp kept = allocate(RAWSXP, bytes.size());
  std::ranges::copy(bytes, RAW(kept));
  cpp11::sexp handle = safe[R_MakeExternalPtr](nullptr, R_NilValue, kept);
  attach(handle, std::move(model));
  return handle;
}

std::shared_ptr<const Model> model_of(SEXP handle) {
  if (TYPEOF(handle) != EXTPTRSXP || TYPEOF(R_ExternalPtrProtected(handle)) != RAWSXP)
    fail(Fault::usage, "this fit has lost its model. Fit it again.");
  if (!R_ExternalPtrAddr(handle)) {
    SEXP kept = R_ExternalPtrProtected(handle);
    const std::string_view bytes(reinterpret_cast<const char*>(RAW(kept)), Rf_xlength(kept));
    attach(handle, unpack_model(bytes, "the restored fit"));
  }
  return *static_cast<ModelPointer*>(R_ExternalPtrAddr(handle));
}

}  // namespace bayeslogit::r
