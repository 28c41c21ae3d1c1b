// Completed tables, one above the other, as mice, Stata and SPSS write the results of multiple imputation.
#pragma once

#include "bayeslogit/data/table/row_filter.hpp"
#include "bayeslogit/data/table/table.hpp"

namespace bayeslogit {

struct Dataset;

struct Stack {
  std::size_t tables = 1;
  // If the stack was read: where the tables' numbers are, and the table of each code there.
  std::size_t position = 0;
  std::vector<std::int32_t> table_of_code;
};

// Whether those programs give this name to the column that numbers the tables, or to one that they add beside it.
bool numbers_imputations(std::string_view column);
bool accompanies_imputations(std::string_view column);

// The number in a cell of that column. Fails unless it is whole and not negative.
double table_number(const std::string& cell, const Table& table, const std::string& column);

// Fails if the column numbers several tables, which must not be fitted as one.
void refuse_stack(const Table& table, const std::string& column, const Message& remedy);

// Removes the original table, which has the number 0. Fails unless two or more are left, and all are equally long.
// The last cell of each entry of `excluded` is a table's number. It is null if that was checked in training.
Stack read_stack(Table& table, const std::string& column, const ExcludedRows* excluded);

// One table of a stack that was read, with the stack's encoding.
Dataset completed_table(const Dataset& stack, std::size_t index);

// A stack of no tables, like that one. Each table that is added must have its columns and codes.
Dataset empty_stack(const Dataset& table);
void add_to_stack(Dataset& stack, const Dataset& table);

}  // namespace bayeslogit
