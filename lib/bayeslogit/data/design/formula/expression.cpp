#include "bayeslogit/data/design/formula/expression.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <map>

#include "bayeslogit/data/table/row_filter.hpp"
#include "bayeslogit/support/base/text.hpp"
#include "bayeslogit/support/parallel/block_store.hpp"

namespace bayeslogit {
namespace {

using Operation = Expression::Operation;

// One side of a comparison, in one row.
struct Side {
  double number;
  const CellValue* cell;  // if it has a spelling

  bool is_date() const { return cell && std::isfinite(cell->day); }
  bool is_whole_day() const { return cell && cell->is_whole_day; }
  double day() const { return is_date() ? cell->day : std::floor(number); }
  // R reads a column of T and F as truth values.
  double truth() const { return cell && cell->text == "T" ? 1 : cell && cell->text == "F" ? 0 : number; }
  // Whether it is, or may be, a date in a form that cannot be held against that one.
  bool is_unreadable_beside(const Side& date) const {
    if (!cell || !date.is_date() || is_date()) return false;
    return cell->day == not_a_value ||
           (std::isfinite(number) && !cell->text.empty() && is_serial_date(number, date.number));
  }
};

// One column of intermediate results.
struct Intermediate {
  std::array<double, block_rows> numbers;
  // Where it is a column of text or a quoted constant, equality can go by that text.
  const Operand* column;
  const CellValue* constant;

  const CellValue* cell(std::size_t n) const { return column ? &column->values[column->codes[n] + 1] : constant; }
  Side side(std::size_t n) const { return {numbers[n], cell(n)}; }
  bool is_plain() const { return !column && !(constant && (constant->is_whole_day || is_long_id(*constant))); }
};

bool is_comparison(Operation operation) { return operation >= Operation::less && operation <= Operation::unequal; }

double without_result(double a, double b) { return std::isnan(a) || std::isnan(b) ? NAN : not_a_value; }

// What the operations do with finite numbers. Those of one operand ignore the second.
using Arithmetic = double (*)(double, double);
const std::map<Operation, Arithmetic> arithmetic{
    {Operation::negate, [](double x, double) { return -x; }},
    {Operation::log, [](double x, double) { return std::log(x); }},
    {Operation::log2, [](double x, double) { return std::log2(x); }},
    {Operation::log10, [](double x, double) { return std::log10(x); }},
    {Operation::exp, [](double x, double) { return std::exp(x); }},
    {Operation::sqrt, [](double x, double) { return std::sqrt(x); }},
    {Operation::abs, [](double x, double) { return std::abs(x); }},
    {Operation::logical_not, [](double x, double) -> double { return x == 0; }},
    {Operation::add, [](double x, double y) { return x + y; }},
    {Operation::subtract, [](double x, double y) { return x - y; }},
    {Operation::multiply, [](double x, double y) { return x * y; }},
    {Operation::divide, [](double x, double y) { return x / y; }},
    {Operation::power, [](double x, double y) { return y == 2 ? x * x : std::pow(x, y); }},
    {Operation::less, [](double x, double y) -> double { return x < y; }},
    {Operation::less_or_equal, [](double x, double y) -> double { return x <= y; }},
    {Operation::greater, [](double x, double y) -> double { return x > y; }},
    {Operation::greater_or_equal, [](double x, double y) -> double { return x >= y; }},
    {Operation::equal, [](double x, double y) -> double { return x == y; }},
    {Operation::unequal, [](double x, double y) -> double { return x != y; }},
};

void apply_to_rows(Arithmetic function, double* a, const double* b, std::size_t rows) {
  for (std::size_t n = 0; n < rows; ++n) {
    const double result = function(a[n], b[n]);
    a[n] = std::isfinite(a[n]) && std::isfinite(b[n]) && std::isfinite(result) ? result : without_result(a[n], b[n]);
  }
}

// The sign of a − b, with long ids told apart by their digits. A date without a time stands for its whole day.
int order_of(const Side& a, const Side& b, Dialect dialect) {
  const auto sign = [](const auto& x, const auto& y) { return x < y ? -1 : x == y ? 0 : 1; };
  if (dialect == Dialect::format_2) return sign(a.number, b.number);
  if (a.is_whole_day() || b.is_whole_day()) return sign(a.day(), b.day());
  if (a.number == b.number && a.cell && b.cell && is_long_id(*a.cell) && is_long_id(*b.cell)) {
    const std::string_view x = a.cell->text;
    const std::string_view y = b.cell->text;
    return sign(std::pair(x.size(), x), std::pair(y.size(), y)) * (a.number < 0 ? -1 : 1);
  }
  return sign(a.number, b.number);
}

// The same for any cells, or else NaN or not_a_value. Text without a number can only be equal or not, by its spelling.
double compare_sides(const Side& a, const Side& b, bool needs_order, Dialect dialect) {
  if (dialect == Dialect::current && (a.is_unreadable_beside(b) || b.is_unreadable_beside(a))) return not_a_value;
  if (std::isfinite(a.number) && std::isfinite(b.number)) return order_of(a, b, dialect);
  const auto is_void = [](const Side& side) {
    return std::isnan(side.number) || (std::isinf(side.number) && !side.cell);
  };
  if (needs_order || is_void(a) || is_void(b)) return without_result(a.number, b.number);
  const bool is_same_truth = dialect == Dialect::current && std::isfinite(a.truth()) && a.truth() == b.truth();
  return is_same_truth || (a.cell && b.cell && a.cell->text == b.cell->text) ? 0 : 1;
}

double membership(const Side& side, std::span<const CellValue> list, Dialect dialect) {
  if (std::isnan(side.number) && dialect == Dialect::current) return 0;
  for (const CellValue& item : list) {
    const double order = compare_sides(side, {item.number, &item}, false, dialect);
    if (order == 0 || !std::isfinite(order)) return order == 0 ? 1 : order;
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

void apply_unary(const Expression::Step& step, Intermediate& operand, std::size_t rows, Dialect dialect) {
  double* a = operand.numbers.data();
  if (step.operation == Operation::among) {
    for (std::size_t n = 0; n < rows; ++n) a[n] = membership(operand.side(n), step.constants, dialect);
  } else if (step.operation == Operation::is_na) {
    for (std::size_t n = 0; n < rows; ++n) {
      if (!std::isinf(a[n]) || operand.cell(n)) a[n] = std::isnan(a[n]) ? 1 : 0;
    }
  } else {
    apply_to_rows(arithmetic.at(step.operation), a, a, rows);
  }
}

void apply_binary(Operation operation, Intermediate& left, Intermediate& right, std::size_t rows, Dialect dialect) {
  double* a = left.numbers.data();
  double* b = right.numbers.data();
  if (operation >= Operation::logical_and) {
    for (std::size_t n = 0; n < rows; ++n) a[n] = connective(a[n], b[n], operation == Operation::logical_or);
    return;
  }
  const bool needs_order = operation < Operation::equal;
  if (is_comparison(operation) && !(needs_order && left.is_plain() && right.is_plain())) {
    for (std::size_t n = 0; n < rows; ++n) a[n] = compare_sides(left.side(n), right.side(n), needs_order, dialect);
    std::fill_n(b, rows, 0.0);  // with which the sign of the difference is then compared
  }
  // In R, 1^NA and NA^0 are 1.
  for (std::size_t n = 0; n < rows && operation == Operation::power && dialect == Dialect::current; ++n) {
    if ((std::isnan(a[n]) && b[n] == 0) || (a[n] == 1 && std::isnan(b[n]))) a[n] = b[n] = 1;
  }
  apply_to_rows(arithmetic.at(operation), a, b, rows);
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

bool is_long_id(const CellValue& value) {
  return std::abs(value.number) >= 0x1p53 && std::isfinite(value.number) && !value.text.empty() &&
         std::ranges::all_of(std::string_view(value.text).substr(value.number < 0 ? 1 : 0), is_ascii_digit);
}

void Expression::evaluate(std::span<const Operand> operands, std::size_t rows, double* out) const {
  std::vector<Intermediate> stack;
  stack.reserve(4);
  for (const Step& step : steps) {
    if (step.operation <= Operation::constant) {
      load_leaf(step, operands, rows, stack.emplace_back());
      continue;
    }
    if (step.operation < Operation::add) {
      apply_unary(step, stack.back(), rows, dialect);
    } else {
      apply_binary(step.operation, stack[stack.size() - 2], stack.back(), rows, dialect);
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
    RowFilter::Column& own = filter.columns[column.column];
    for (const CellValue& value : values.constants) {
      if (value.number == not_a_value) own.texts.push_back(value.text);
      own.needs_spelling |= value.number == not_a_value || std::isfinite(value.day) || is_long_id(value);
    }
  };
  const std::vector<Expression::Step>& steps = condition.steps;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (steps[i].operation == Operation::among) look_for(steps[i - 1], steps[i]);
    if (!is_comparison(steps[i].operation)) continue;
    if (steps[i - 1].operation == Operation::constant) look_for(steps[i - 2], steps[i - 1]);
    if (steps[i - 2].operation == Operation::constant) look_for(steps[i - 1], steps[i - 2]);
  }
  filter.evaluate = std::bind_front(&Expression::evaluate, condition);
  return filter;
}

}  // namespace bayeslogit
