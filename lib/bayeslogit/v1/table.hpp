// Rows of data, by column name. Include bayeslogit.hpp, and not this file.
#pragma once

#include <cmath>
#include <concepts>
#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "bayeslogit/v1/options.hpp"

// What the handles hold. Only the library knows these types.
namespace bayeslogit::api {
struct TableState;
struct ModelState;
class BoundScorer;
struct Access;
}  // namespace bayeslogit::api

#pragma GCC visibility push(default)
namespace bayeslogit::v1 {

// A number, or text that is read as a cell of a CSV file would be. NaN and empty text are missing.
class Value {
 public:
  Value() = default;
  Value(double number) : number_(number) {}
  template <std::integral Integer>
  Value(Integer number) : number_(static_cast<double>(number)) {
    static_assert(!std::same_as<Integer, char>, "write a level as a string");
    if (std::abs(number_) >= 1e15) *this = std::to_string(number);  // so a long id keeps all its digits
  }
  Value(std::string text) : text_(std::move(text)), is_text_(true) {}
  Value(const char* text) : Value(std::string(text)) {}

  bool is_text() const { return is_text_; }
  double number() const { return number_; }
  const std::string& text() const { return text_; }

 private:
  double number_ = NAN;
  std::string text_;
  bool is_text_ = false;
};

using Row = std::map<std::string, Value>;

// In training, a column of text is categorical. NaN is missing, and so is text such as NA or none at all.
struct Column {
  std::string name;
  std::variant<std::vector<double>, std::vector<std::string>> values;
};

// As the program's flags of these names. What is left empty is told from the file, or is as it was in training.
struct CsvOptions {
  std::optional<char> delimiter{};
  std::optional<char> decimal{};
  std::optional<bool> header{};
  std::size_t skip = 0;
  std::size_t skip_rows = 0;
  std::string encoding{};
  std::optional<std::vector<std::string>> na{};
  Options more{};
};

// It never changes, and its copies share their data.
class Table {
 public:
  // Reads the header now. Each call that is given the table reads the rows, so they need not fit in memory.
  static Table read_csv(const std::string& path, const CsvOptions& options = {});
  static Table from_columns(std::vector<Column> columns);

  std::vector<std::string> column_names() const;

 private:
  friend api::Access;
  explicit Table(std::shared_ptr<const api::TableState> state) : state_(std::move(state)) {}

  std::shared_ptr<const api::TableState> state_;
};

}  // namespace bayeslogit::v1
#pragma GCC visibility pop
