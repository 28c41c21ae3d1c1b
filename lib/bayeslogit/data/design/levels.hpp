#pragma once

#include <unordered_map>
#include "bayeslogit/data/design/encoder.hpp"
#include "bayeslogit/data/design/statistics.hpp"
#include "bayeslogit/support/base/message.hpp"

namespace bayeslogit {

// Sets a column's levels and shares from the codes that the rows used hold, and binds the codes to them. Bins keep
// their order, and one that holds no row is joined to its neighbour. Returns each level's counts.
std::vector<LevelCount> assign_levels(const Table& table, std::span<const LevelCount> by_code,
                                      const std::optional<std::string>& reference, InputColumn& column,
                                      Binding& binding, Notes& notes);

// Finds a cell's text among a trained column's levels. Those of a grouping column match as ids.hpp says.
class LevelIndex {
 public:
  explicit LevelIndex(const InputColumn& column);

  // The level that is spelt so, or else the only one that fits in another letter case or as true for 1 and false for 0.
  std::optional<std::int32_t> find(const std::string& text, char decimal_mark) const;
  // That level's name, or the name that the text would have as a new level.
  std::string name_of(const std::string& text, char decimal_mark) const;
  CellValue value_of(const std::string& text, char decimal_mark) const;

 private:
  std::string own_name(const std::string& text, char decimal_mark) const;

  std::vector<std::string> levels_;
  bool numeric_levels_;
  bool is_grouping_;
  std::unordered_map<std::string, std::int32_t> exact_;
  std::unordered_map<std::string, std::int32_t> respelt_;  // the ids that are not spelt as their keys, by key
  std::unordered_map<std::string, std::optional<std::int32_t>> loose_;  // empty where several levels fit
};

// Binds the codes to a trained column's levels. Those that it lacks join it at the end, with a share of 0.
std::vector<LevelCount> extend_levels(const Table& table, std::span<const LevelCount> by_code, InputColumn& column,
                                      Binding& binding);

// The level in quotes, and any trained one of which it may be another spelling.
std::string describe_new_level(const std::string& level, const InputColumn& column);

[[noreturn]] void refuse_new_level(const std::string& place, const std::string& level, const InputColumn& column);

// Names levels that differ only in letter case, width or punctuation, if there are any.
std::optional<std::string> note_on_similar_levels(const InputColumn& column);

}  // namespace bayeslogit
