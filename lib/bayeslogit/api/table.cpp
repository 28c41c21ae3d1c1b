#include <algorithm>
#include <filesystem>
#include <unordered_map>
#include "bayeslogit/api/arguments.hpp"
#include "bayeslogit/api/handles.hpp"
#include "bayeslogit/commands/call.hpp"
#include "bayeslogit/data/table/input_table.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit::api {

namespace {

constexpr const char* name_in_memory = "the table";

v1::Options reading_options(const v1::CsvOptions& csv) {
  v1::Options options = csv.more;
  if (csv.delimiter) options.insert_or_assign("delimiter", std::string(1, *csv.delimiter));
  if (csv.decimal) options.insert_or_assign("decimal", std::string(1, *csv.decimal));
  if (csv.header) options.insert_or_assign("header", *csv.header);
  if (csv.skip > 0) options.insert_or_assign("skip", csv.skip);
  if (csv.skip_rows > 0) options.insert_or_assign("skip-rows", csv.skip_rows);
  if (!csv.encoding.empty()) options.insert_or_assign("encoding", csv.encoding);
  if (csv.na) options.insert_or_assign("na", *csv.na);
  return options;
}

ReadOptions with_options(ReadOptions reading, const v1::Options& options) {
  Spec spec("train");
  set_options(spec, options);
  return with_reading_options(std::move(reading), spec);
}

// Numbers the different texts in the order in which they first occur.
void encode_levels(const std::vector<std::string>& cells, TableState::Column& column) {
  std::unordered_map<std::string_view, std::int32_t> code_of{{"", missing_code}};
  for (const std::string& cell : cells) {
    const auto [entry, is_new] = code_of.try_emplace(cell, column.levels.size());
    if (is_new) column.levels.push_back(cell);
    column.codes.push_back(entry->second);
  }
}

}  // namespace

TableSource::TableSource(const v1::Table& table, ReadOptions reading) : table_(Access::state(table)) {
  data_.options = with_options(std::move(reading), table_.reading);
  frame_ = {.name = name_in_memory,
            .column_names = table_.names,
            .rows = table_.rows,
            .column = std::bind_front(&TableSource::column, this)};
  data_.tables = {table_.path.empty() ? InputTable(frame_) : InputTable(table_.path)};
}

FrameColumn TableSource::column(std::size_t position, std::optional<ColumnType> type) {
  const TableState::Column& stored = table_.columns[position];
  if (type == ColumnType::text) asked_as_text_.push_back(position);
  if (!stored.codes.empty()) return {.codes = stored.codes.data(), .levels = stored.levels};
  return {stored.numbers.data()};
}

std::vector<const InputColumn*> TableSource::numbers_taken_as_levels(const Encoding& encoding) const {
  std::vector<const InputColumn*> found;
  for (std::size_t position = 0; position < table_.columns.size(); ++position) {
    const auto column = std::ranges::find(encoding.columns, as_cell(table_.names[position]), &InputColumn::name);
    if (column == encoding.columns.end() || std::ranges::count(asked_as_text_, position) > 0) continue;
    const auto numbers = std::ranges::count_if(
        column->levels, [](const std::string& level) { return static_cast<bool>(read_number(level, '.')); });
    if (2 * numbers > std::ssize(column->levels)) found.push_back(&*column);
  }
  return found;
}

}  // namespace bayeslogit::api

namespace bayeslogit::v1 {

Table Table::read_csv(const std::string& path, const CsvOptions& options) {
  return api::reworded([&] {
    const Options given = api::reading_options(options);
    const ReadOptions reading = api::with_options({.keeps_bad_rows = true}, given);
    std::error_code ignored;
    if (std::filesystem::is_directory(path, ignored))
      fail(Fault::data, "{} is a folder. Name a CSV file.", printable(path));
    const Input input(path, Input::Passes::one);
    if (input.is_pipe() || path == "-")
      fail(Fault::usage, "{} is not a file that can be read twice. Save it first, or use Table::from_columns.",
           printable(input.name()));
    // A bad row is judged by the call that reads it.
    const auto file = TableOpener(path, Input::Passes::one).open(reading);
    if (file->schema().names.empty()) fail(Fault::data, "{} is empty.", printable(path));
    return Table(std::make_shared<api::TableState>(
        api::TableState{file->schema().names, std::filesystem::absolute(path), given}));
  });
}

Table Table::from_columns(std::vector<Column> columns) {
  return api::reworded([&] {
    auto table = std::make_shared<api::TableState>();
    for (Column& column : columns) {
      const std::size_t rows = std::visit([](const auto& values) { return values.size(); }, column.values);
      if (!table->names.empty() && rows != table->rows)
        fail(Fault::data, "column {} has {}, but {} has {}. Give all columns the same length.", quote(column.name),
             counted(rows, "row"), quote(table->names.front()), with_commas(table->rows));
      table->rows = rows;
      table->names.push_back(std::move(column.name));
      api::TableState::Column& stored = table->columns.emplace_back();
      if (auto* const numbers = std::get_if<std::vector<double>>(&column.values)) {
        stored.numbers = std::move(*numbers);
      } else {
        api::encode_levels(std::get<1>(column.values), stored);
      }
    }
    return Table(std::move(table));
  });
}

std::vector<std::string> Table::column_names() const { return state_->names; }

}  // namespace bayeslogit::v1
