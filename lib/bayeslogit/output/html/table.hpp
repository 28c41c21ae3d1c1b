// The report's renderer of tables.
#pragma once

#include "bayeslogit/output/result.hpp"
#include "bayeslogit/output/view.hpp"

namespace bayeslogit::html {

// For table.mustache. A heading that repeats is drawn paler, since a browser would not copy an empty cell.
// Past `most` rows, the others are folded away.
View table_view(const ResultTable& table, std::size_t most);

// What a reader sees, under the titles. Numbers are as the page rounds them, in the spelling that programs read.
std::string rounded_csv(const ResultTable& table);

// A command's table with the page's capitals.
ResultTable with_capitals(ResultTable table);

}  // namespace bayeslogit::html
