// Expressions in R's syntax, such as  log(x + 1)  or  age >= 18 & site != "pilot".
//
// True is 1 and false is 0. A missing value makes the result missing, except in is.na() and %in%, and where the other
// side of &, | or ^ settles the result alone. An operation without a finite result gives not_a_value, which spreads
// likewise.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "bayeslogit/data/table/operand.hpp"
#include "bayeslogit/support/base/message.hpp"

namespace bayeslogit {

class Scanner;
struct RowFilter;

// A model keeps the meaning that its expressions had in training.
enum class Dialect {
  current,
  // Of model formats 1 and 2: %in% and ^ pass on every missing value, a bare date is its midnight, a quoted number is
  // that number, 2023-02-01 is a subtraction, and T and F are names.
  format_2,
};

struct Expression {
  enum class Operation {
    column,
    constant,
    // Of one operand.
    negate,
    log,
    log2,
    log10,
    exp,
    sqrt,
    abs,
    is_na,
    logical_not,
    among,
    // Of two.
    add,
    subtract,
    multiply,
    divide,
    power,
    less,
    less_or_equal,
    greater,
    greater_or_equal,
    equal,
    unequal,
    logical_and,
    logical_or,
  };

  struct Step {
    Operation operation;
    std::size_t column = 0;
    std::vector<CellValue> constants;  // the constant itself, or the list of %in%
  };

  std::string text;  // as typed, so it can be parsed again
  std::vector<std::string> columns;
  std::vector<Step> steps;  // in postfix order
  Dialect dialect = Dialect::current;

  // Whether its last step gives true or false.
  bool is_condition() const;

  // For up to a block of rows, with an operand for each of the columns.
  void evaluate(std::span<const Operand> operands, std::size_t rows, double* out) const;
};

// Whether it is a whole number that a double may not tell from its neighbours.
bool is_long_id(const CellValue& value);

bool is_expression_function(std::string_view name);

// `columns` are the names that the table has. An error shows the text and points at the place.
Expression parse_expression(const std::string& text, std::span<const std::string> columns, const Option& asker,
                            Dialect dialect = Dialect::current);
// The same, for an expression that must be true or false.
Expression parse_condition(const std::string& text, std::span<const std::string> columns, const Option& asker,
                           Dialect dialect = Dialect::current);
// Parts of a longer text that is already `depth` deep in parentheses: as much as can be taken, or one function call.
Expression parse_expression(Scanner& scanner, int depth);
Expression parse_call(Scanner& scanner, int depth);

// All the rest of a text whose names are a model's parameters. Each normal() in it is one more column, with no name.
Expression parse_function_of_parameters(Scanner& scanner);

// Keeps the rows in which the condition is true.
RowFilter filter_of(const Expression& condition);

}  // namespace bayeslogit
