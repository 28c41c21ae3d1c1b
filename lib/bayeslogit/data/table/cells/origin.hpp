#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

namespace bayeslogit {

// A table as messages name it and its rows. In the code, a row's number is called its line whatever the unit.
struct Origin {
  enum class Unit : std::uint8_t {
    line,   // of a text file
    row,    // of another file, from 1
    index,  // of a frame, from 0
    none,   // of a single row in memory
  };

  Origin() = default;
  Origin(std::string table_name, Unit row_unit = Unit::line) : name(std::move(table_name)), unit(row_unit) {}

  bool is_in_memory() const { return unit == Unit::index || unit == Unit::none; }
  // "line 7"
  std::string row_name(std::uint64_t line) const;
  auto parts() { return std::tie(name, unit); }

  std::string name;
  Unit unit = Unit::line;
  // Of a sheet that is read as text: the lines that start inside a cell, and so start no row.
  std::shared_ptr<const std::vector<std::uint64_t>> continued_lines;
};

// "data.csv, line 7"
std::string place(const Origin& origin, std::uint64_t line);

}  // namespace bayeslogit
