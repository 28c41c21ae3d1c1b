#pragma once

#include <mutex>
#include "bayeslogit/analysis/predict/scoring_model.hpp"
#include "bayeslogit/data/design/dataset.hpp"
#include "bayeslogit/data/table/frame.hpp"
#include "bayeslogit/v1/model.hpp"

namespace bayeslogit::api {

// What stands behind the public handles.

struct TableState {
  // A column in memory. Text is held as codes into its levels.
  struct Column {
    std::vector<double> numbers;
    std::vector<std::int32_t> codes;
    std::vector<std::string> levels;
  };

  std::vector<std::string> names;
  std::string path;  // of a file, and else empty
  v1::Options reading;
  std::vector<Column> columns;
  std::size_t rows = 0;
};

// A table as the services take it, for the length of one call.
class TableSource {
 public:
  // `reading` applies as far as the table's own options do not say otherwise.
  TableSource(const v1::Table& table, ReadOptions reading);
  TableSource(const TableSource&) = delete;
  TableSource& operator=(const TableSource&) = delete;

  const DataSource& data() const { return data_; }
  // After training: the columns of text in memory that mostly hold numbers, and that nobody asked to be categorical.
  std::vector<const InputColumn*> numbers_taken_as_levels(const Encoding& encoding) const;

 private:
  FrameColumn column(std::size_t position, std::optional<ColumnType> type);

  const TableState& table_;
  Frame frame_;
  DataSource data_;
  std::vector<std::size_t> asked_as_text_;
};

struct ModelState {
  ModelState(std::shared_ptr<const Model> fitted, const Notes& from_fitting);

  // Made at the first need, since that inverts the posterior's factor.
  const ScoringModel& scoring(bool population, const Context& context) const;

  std::shared_ptr<const Model> shared_model;
  const Model& model;
  std::vector<std::string> notes;

 private:
  mutable std::mutex preparing_;
  mutable std::array<std::optional<ScoringModel>, 2> scoring_;
};

struct Access {
  template <class Handle>
  static const auto& state(const Handle& handle) {
    return *handle.state_;
  }
  template <class Handle, class Pointer>
  static Handle handle(Pointer state) {
    return Handle(std::move(state));
  }
};

}  // namespace bayeslogit::api
