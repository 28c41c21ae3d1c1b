#pragma once

#include "bayeslogit/data/design/dataset.hpp"
#include "bayeslogit/inference/multilevel/grouped_rows.hpp"

namespace bayeslogit {

// Fails if a group term has one level or too many effects, or if two terms give a group the same effect.
void require_sound_groups(const Encoding& encoding);

// A fit with group terms holds all its rows in memory. Fails unless they fit in `bytes` and in what is free.
void require_memory_for_groups(const Dataset& data, std::size_t bytes);

// Notes on group terms of which the data can say little. `columns` are the terms' levels.
void note_awkward_groups(const Dataset& data, std::span<const GroupColumn> columns, Notes& notes);

}  // namespace bayeslogit
