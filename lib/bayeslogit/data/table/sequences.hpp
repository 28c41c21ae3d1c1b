// What marks a column of numbers as an identifier. Both judge the rows of all ranks, in bounded memory.
#pragma once

#include "bayeslogit/data/table/table.hpp"

namespace bayeslogit {

// Each number is one more than the last.
bool counts_upwards(const Table& table, std::size_t column);

// Numbers that do not ascend are split by their hashes into classes of about `class_size`, and eight classes at most
// are searched for repeats. So past 32 million rows, a few repeats can go unseen.
bool has_distinct_whole_numbers(const Table& table, std::size_t column, std::size_t class_size = 4'000'000);

}  // namespace bayeslogit
