#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>
#include "bayeslogit/data/table/table.hpp"

namespace bayeslogit {

// The different values of a target column.

struct TargetValue {
  std::string key;    // the same for all spellings
  std::string label;  // the commonest spelling
  std::uint64_t count = 0;
};

inline constexpr std::size_t most_listed = 50;

std::string key_of(std::string_view label, char mark = '.');

// In ascending order. It may stop once it has more than `enough`.
std::vector<TargetValue> values_of(const Table& table, std::size_t index, std::size_t enough);
// The same, up to the limit on classes. Fails if there is none, or if a column of numbers has stray text.
std::vector<TargetValue> values_of_outcome(const Table& table, std::size_t index);

// For messages.
std::vector<std::string> labels_of(std::span<const TargetValue> values);
std::string with_counts(std::span<const TargetValue> values);
std::string first_place_of(const Table& table, std::size_t index, const TargetValue& value);

// A value that the user typed as a code or as a label, spelt as the column holds it.
std::string as_held(const TableColumn& column, const std::string& typed);

}  // namespace bayeslogit
