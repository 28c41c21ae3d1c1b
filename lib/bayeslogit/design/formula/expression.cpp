#include "bayeslogit/design/formula/expression.hpp"

#include <algorithm>
#include <array>
#include <functional>

#include "bayeslogit/parallel/block_store.hpp"
#include "bayeslogit/table/row_filter.hpp"

namespace bayeslogit {
namespace {

using Operation = Expression::Operation;

// One column of intermediate results.
struct Intermediate {
  std::array<double, block_rows> numbers;
  // Where it is a column of text or a quoted constant, equality can go by that text.
  const Operand* column;
  const CellValue* constant;

  const CellValue* cell(std::size_t n) const { return column ? &column->values[column->codes[n] + 1] : constant; }
};

double without_result(double a, double b) { return std::isnan(a) || std::isnan(b) ? NAN : not_a_value; }

template <class Function>
void apply_to_both(double* a, const double* b, std::size_t rows, Function function) {
  for (std::size_t n = 0; n < rows; ++n) {
    const double result = function(a[n], b[n]);
    a[n] = std::isfinite(a[n]) && std::isfinite(b[n]) && std::isfinite(result) ? result : without_result(a[n], b[n]);
  }
}

template <class Function>
void apply_to_one(double* a, std::size_t rows, Function function) {
  apply_to_both(a, a, rows, [&](double x, double) { return function(x); });
}

// By number where both sides have one, so that 2 equals "2.0", and otherwise by text.
double equality(double a, const CellValue* a_cell, double b, const CellValue* b_cell) {
  if (std::isfinite(a) && std::isfinite(b)) return a == b ? 1 : 0;
  if (std::isnan(a) || std::isnan(b) || (std::isinf(a) && !a_cell) || (std::isinf(b) && !b_cell))
    return without_result(a, b);
  return a_cell && b_cell && a_cell->text == b_cell->text ? 1 : 0;
}

double membership(double a, const CellValue* cell, std::span<const CellValue> list) {
  for (const CellValue& item : list) {
    if (const double found = equality(a, cell, item.number, &item); found != 0) return found;
  }
  return 0;
}

// `decisive` is the truth of one side that settles the whole: false for &, and true for |.
double connective(double a, double b, bool decisive) {
  const auto settles = [&](double x) { return std::isfinite(x) && (x != 0) == decisive; };
  if (settles(a) || settles(b)) return decisive ? 1 : 0;
  if (std::isfinite(a) && std::isfinite(b)) return decisive ? 0 : 1;
  return without_result(a, b);
}

void apply_unary(const Expression::Step& step, Intermediate& operand, std::size_t rows) {
  double* a = operand.numbers.data();
  switch (step.operation) {
    case Operation::negate:
      return apply_to_one(a, rows, std::negate());
    case Operation::log:
      return apply_to_one(a, rows, [](double x) { return std::log(x); });
    case Operation::log2:
      return apply_to_one(a, rows, [](double x) { return std::log2(x); });
    case Operation::log10:
      return apply_to_one(a, rows, [](double x) { return std::log10(x); });
    case Operation::exp:
      return apply_to_one(a, rows, [](double x) { return std::exp(x); });
    case Operation::sqrt:
      return apply_to_one(a, rows, [](double x) { return std::sqrt(x); });
    case Operation::abs:
      return apply_to_one(a, rows, [](double x) { return std::abs(x); });
    case Operation::logical_not:
      return apply_to_one(a, rows, [](double x) { return x == 0; });
    case Operation::is_na:
      for (std::size_t n = 0; n < rows; ++n) {
        if (!std::isinf(a[n]) || operand.cell(n)) a[n] = std::isnan(a[n]) ? 1 : 0;
      }
      return;
    default:
      for (std::size_t n = 0; n < rows; ++n) a[n] = membership(a[n], operand.cell(n), step.constants);
  }
}

void apply_binary(Operation operation, Intermediate& left, const Intermediate& right, std::size_t rows) {
  double* a = left.numbers.data();
  const double* b = right.numbers.data();
  switch (operation) {
    case Operation::add:
      return apply_to_both(a, b, rows, std::plus());
    case Operation::subtract:
      return apply_to_both(a, b, rows, std::minus());
    case Operation::multiply:
      return apply_to_both(a, b, rows, std::multiplies());
    case Operation::divide:
      return apply_to_both(a, b, rows, std::divides());
    case Operation::power:
      return apply_to_both(a, b, rows, [](double x, double y) { return y == 2 ? x * x : std::pow(x, y); });
    case Operation::less:
      return apply_to_both(a, b, rows, std::less());
    case Operation::less_or_equal:
      return apply_to_both(a, b, rows, std::less_equal());
    case Operation::greater:
      return apply_to_both(a, b, rows, std::greater());
    case Operation::greater_or_equal:
      return apply_to_both(a, b, rows, std::greater_equal());
    case Operation::logical_and:
    case Operation::logical_or:
      for (std::size_t n = 0; n < rows; ++n) a[n] = connective(a[n], b[n], operation == Operation::logical_or);
      return;
    default:
      for (std::size_t n = 0; n < rows; ++n) a[n] = equality(a[n], left.cell(n), b[n], right.cell(n));
      if (operation == Operation::unequal) apply_to_one(a, rows, [](double x) { return 1 - x; });
  }
}

void load_leaf(const Expression::Step& step, std::span<const Operand> operands, std::size_t rows, Intermediate& leaf) {
  if (step.operation == Operation::constant) {
    leaf.constant = &step.constants.front();
    std::fill_n(leaf.numbers.begin(), rows, leaf.constant->number);
    return;
  }
  const Operand& operand = operands[step.column];
  if (operand.codes) leaf.column = &operand;
  for (std::size_t n = 0; n < rows; ++n) leaf.numbers[n] = operand.number(n);
}

}  // namespace

void Expression::evaluate(std::span<const Operand> operands, std::size_t rows, double* out) const {
  std::vector<Intermediate> stack;
  stack.reserve(4);
  for (const Step& step : steps) {
    if (step.operation <= Operation::constant) {
      load_leaf(step, operands, rows, stack.emplace_back());
      continue;
    }
    if (step.operation < Operation::add) {
      apply_unary(step, stack.back(), rows);
    } else {
      apply_binary(step.operation, stack[stack.size() - 2], stack.back(), rows);
      stack.pop_back();
    }
    stack.back().column = nullptr;
    stack.back().constant = nullptr;
  }
  std::copy_n(stack.front().numbers.begin(), rows, out);
}

RowFilter filter_of(const Expression& condition) {
  RowFilter filter{condition.text};
  for (const std::string& name : condition.columns) filter.columns.push_back({name});
  const auto look_for = [&](const Expression::Step& column, const Expression::Step& values) {
    if (column.operation != Operation::column) return;
    for (const CellValue& value : values.constants) {
      if (value.number == not_a_value) filter.columns[column.column].texts.push_back(value.text);
    }
  };
  const std::vector<Expression::Step>& steps = condition.steps;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (steps[i].operation == Operation::among) look_for(steps[i - 1], steps[i]);
    if (steps[i].operation != Operation::equal && steps[i].operation != Operation::unequal) continue;
    if (steps[i - 1].operation == Operation::constant) look_for(steps[i - 2], steps[i - 1]);
    if (steps[i - 2].operation == Operation::constant) look_for(steps[i - 1], steps[i - 2]);
  }
  filter.evaluate = std::bind_front(&Expression::evaluate, condition);
  return filter;
}

}  // namespace bayeslogit
