#pragma once

#include <string>
#include <vector>
#include "bayeslogit/data/design/dataset.hpp"

namespace bayeslogit {

// A column at one value, as a result is labelled with it.
struct Setting {
  std::string column;
  std::string value;

  bool operator==(const Setting&) const = default;
};

// One way to divide the rows: by a column's values, or by bins of them.
struct Division {
  std::string column;
  std::vector<double> cuts;     // ascending; each belongs to the bin above it
  bool is_categorical = false;  // however many numbers it holds
};

// Where the table has a column of the model, or one that was read to divide the rows.
std::size_t position_of_column(const Dataset& data, const std::string& name);

// Those of the divisions' columns that the model does not read already.
std::vector<ColumnRequest> columns_to_read(const Encoding& encoding, std::span<const Division> divisions);

// The combinations of the divisions' parts, the last varying fastest.
class Subgroups {
 public:
  // All the rows as one.
  explicit Subgroups(const Dataset& data);
  // The table must hold the columns. Fails if a subgroup is empty, or if there are too many.
  // With `has_outcomes`, each subgroup's are counted too.
  Subgroups(const Dataset& data, std::span<const Division> divisions, bool has_outcomes = false);

  struct Subgroup {
    std::vector<Setting> settings;
    std::uint64_t rows = 0;
    double trials = 0;
    std::vector<double> events;  // or the trials of each class; empty unless they were counted
  };
  const std::vector<Subgroup>& all() const { return subgroups_; }
  std::size_t size() const { return subgroups_.size(); }

  using Indices = std::array<std::int32_t, block_rows>;
  void assign(const TableBlock& block, Indices& subgroups) const;

 private:
  struct Axis {
    std::string name;
    std::size_t position = 0;
    std::vector<std::string> labels;         // the last is for missing values, whether or not there are any
    std::vector<std::int32_t> part_of_code;  // of a text column, at code + 1
    std::vector<double> cuts;                // of a numeric one
  };

  static Axis text_axis(const Dataset& data, std::size_t position, const InputColumn* known, const Binding* binding);
  static Axis make_axis(const Dataset& data, const Division& division);
  void find_cells(const TableBlock& block, Indices& cells) const;

  std::vector<Axis> axes_;
  std::vector<std::int32_t> subgroup_of_cell_{0};
  std::vector<Subgroup> subgroups_;
};

}  // namespace bayeslogit
