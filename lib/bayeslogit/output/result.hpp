// What a command answers, in a form that every medium can be written from: JSON, CSV, the terminal, the report, and the
// frames of C++ and Python. A table is described once, by its fields, and then filled a row at a time:
//
//   ResultTable table({{"term", "term", Holds::name}, {"log_bf", "Bayes factor", factor_text}, {"log_bf_half"}});
//   table.add({"smoke", 1.2, 1.4});
//
// Programs get all three columns by their keys. A reader gets the two that have titles, and sees 3.3 for 1.2.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "bayeslogit/support/base/message.hpp"

namespace bayeslogit {

// One cell of a table, or one named value of a result. It is missing by default.
struct ResultValue {
  using Data = std::variant<std::monostate, bool, std::int64_t, double, std::string, std::vector<std::string>>;

  ResultValue() = default;
  ResultValue(bool flag) : data(flag) {}
  ResultValue(std::integral auto count) : data(static_cast<std::int64_t>(count)) {}
  ResultValue(double number) : data(number) {}
  ResultValue(std::string text) : data(std::move(text)) {}
  ResultValue(std::string_view text) : data(std::string(text)) {}
  ResultValue(const char* text) : data(std::string(text)) {}
  ResultValue(std::vector<std::string> texts) : data(std::move(texts)) {}
  template <class T>
  ResultValue(const std::optional<T>& value) : ResultValue(value ? ResultValue(*value) : ResultValue()) {}

  Data data;
  std::optional<std::string> shown;  // what a reader sees, if that is not the field's format of the value
};

// Missing unless it applies.
inline ResultValue value_if(bool applies, ResultValue value) { return applies ? std::move(value) : ResultValue(); }
ResultValue shown_as(ResultValue value, std::string text);
// A sum of weights, which programs get as 59 and not as 59.0 where it is whole.
ResultValue count_value(double count);

enum class Holds {
  heading,  // a user's name that heads the row. It is not written again while it repeats
  name,     // a user's text, which is cut if the table would be too wide
  words,    // our own text
  list,     // of texts
  flag,
  count,
  number,
  upper,  // the end of an interval, which a reader sees with the field before it: "1.2 to 3.4"
  lower,  // followed by an upper, the interval of the field before it: "2.1 (1.2 to 3.4)"
  error,  // the standard error of the field before it: "1.2 (0.3)"
};

struct ResultField {
  using Format = std::function<std::string(double)>;

  ResultField(std::string own_key, Holds kind = Holds::number) : key(std::move(own_key)), holds(kind) {}
  ResultField(std::string own_key, std::string heading, Holds kind = Holds::number)
      : key(std::move(own_key)), title(std::move(heading)), holds(kind) {}
  ResultField(std::string own_key, std::string heading, Format as_text, Holds kind = Holds::number)
      : key(std::move(own_key)), title(std::move(heading)), format(std::move(as_text)), holds(kind) {}

  bool is_numeric() const { return holds >= Holds::flag; }
  // It is then shown if the field before it is, and by default in that one's format.
  bool is_attached() const { return holds >= Holds::upper; }

  std::string key;                   // for programs, which do not get a field without one
  std::optional<std::string> title;  // for readers, likewise
  Format format;                     // by default all the digits, with thousands separated
  Holds holds;
};

struct ResultColumn {
  using Numbers = std::vector<double>;  // NaN is missing; a flag is 0 or 1
  using Texts = std::vector<std::optional<std::string>>;
  using Lists = std::vector<std::vector<std::string>>;

  std::size_t size() const;
  // NaN and null come back as missing, and a whole count as an integer.
  ResultValue operator[](std::size_t row) const;
  // What a reader sees.
  std::string text(std::size_t row) const;
  void show(std::size_t row, std::string words);

  ResultField field;
  std::variant<Numbers, Texts, Lists> values;
  Texts shown;  // as in a ResultValue; it ends with the last row that has one
};

struct ResultTable {
  ResultTable() = default;
  explicit ResultTable(std::vector<ResultField> fields);

  // A value for each field, in order. A short row ends in missing values. A text in place of a number, such as
  // "fixed", is shown to a reader and is missing for programs.
  void add(std::vector<ResultValue> row);
  std::size_t rows() const { return columns.empty() ? 0 : columns.front().size(); }
  // Those rows, in that order.
  ResultTable only(std::span<const std::size_t> chosen) const;

  // These find a column by its key or, if it has none, by its title. There must be one.
  const ResultColumn& column(std::string_view key) const;
  ResultColumn& column(std::string_view key);
  void drop(std::string_view key);
  void hide(std::string_view key) { column(key).field.title.reset(); }

  std::vector<ResultColumn> columns;
  int csv_digits = 0;      // significant digits; 0 for as many as give the number back
  bool is_matrix = false;  // JSON has each row as a list, without keys
};

struct Result {
  struct Entry {
    std::string key;  // dots nest it in JSON, as in "loo.elpd"
    std::variant<ResultValue, ResultTable> content;
  };

  // A key that is there already keeps its place, and takes the new content. One that is missing gives way to the keys
  // below it, so set("loo") and then perhaps set("loo.elpd", x) gives either null or an object.
  Result& set(std::string key, ResultValue value = {});
  Result& set(std::string key, ResultTable table);
  // Each key follows the prefix.
  Result& set_all(const std::string& prefix, std::initializer_list<std::pair<const char*, ResultValue>> values);
  // Null if there is none.
  const ResultValue* value(std::string_view key) const;
  const ResultTable* table(std::string_view key) const;

  std::vector<Entry> entries;
  ResultTable sheet;    // the result as one table, which --csv writes. Some results have none
  std::string summary;  // for a reader: sentences, and tables as table_text writes them
  Notes notes;          // the caller's to fill
};

}  // namespace bayeslogit
