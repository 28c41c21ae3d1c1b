#pragma once

#include "bayeslogit/data/table/cells/cells.hpp"
#include "bayeslogit/data/table/profile.hpp"

namespace bayeslogit {

// Notes on items that the user gave as missing values, and that did nothing.

// `profiles` are those of the columns that were read, each with its position in the file.
void note_unmatched_items(const ReadOptions& options, const Schema& schema,
                          std::span<const std::pair<std::size_t, const Profile*>> profiles, char decimal_mark,
                          Notes& notes);
// For a stream, whose cells are not kept: only those of the form COLUMN=VALUE that name no column.
void note_unplaced_items(const ReadOptions& options, const Schema& schema, Notes& notes);

}  // namespace bayeslogit
