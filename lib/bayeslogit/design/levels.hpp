#pragma once

#include "bayeslogit/design/encoder.hpp"
#include "bayeslogit/design/statistics.hpp"

namespace bayeslogit {

// Sets a column's levels and shares from the codes that the rows used hold, and binds the codes to them.
// Returns each level's counts.
std::vector<LevelCount> assign_levels(const TableColumn& source, char decimal_mark, std::span<const LevelCount> by_code,
                                      const std::optional<std::string>& reference, InputColumn& column,
                                      Binding& binding);

// The name that a cell's text has among a trained column's levels, if it is one of them.
std::string level_name(const InputColumn& column, const std::string& text, char decimal_mark);

// Binds the codes to a trained column's levels. Those that it lacks join it at the end, with a share of 0.
std::vector<LevelCount> extend_levels(const TableColumn& source, char decimal_mark, std::span<const LevelCount> by_code,
                                      InputColumn& column, Binding& binding);

// Names two spellings of one number that became one level, if there are any.
std::optional<std::string> note_on_merged_levels(const TableColumn& source, char decimal_mark,
                                                 const InputColumn& column);

// The level in quotes, and any trained one of which it may be another spelling.
std::string describe_new_level(const std::string& level, const InputColumn& column);

// Names levels that differ only in letter case, width or punctuation, if there are any.
std::optional<std::string> note_on_similar_levels(const InputColumn& column);

}  // namespace bayeslogit
