#include "bayeslogit/data/design/formula/expression.hpp"

#include <algorithm>
#include <array>
#include <functional>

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

// By number where both sides have one. Otherwise text can only be equal or not, by its spelling.
double compare_sides(Operation operation, const Side& a, const Side& b, Dialect dialect) {
  if (dialect == Dialect::current && (a.is_unreadable_beside(b) || b.is_unreadable_beside(a))) return not_a_value;
  int order = 0;
  if (std::isfinite(a.number) && std::isfinite(b.number)) {
    order = order_of(a, b, dialect);
  } else {
    const auto is_void = [](const Side& side) {
      return std::isnan(side.number) || (std::isinf(side.number) && !side.cell);
    };
    if (operation < Operation::equal || is_void(a) || is_void(b)) return without_result(a.number, b.number);
    const bool is_same_truth = dialect == Dialect::current && std::isfinite(a.truth()) && a.truth() == b.truth();
    order = is_same_truth || (a.cell && b.cell && a.cell->text == b.cell->text) ? 0 : 1;
  }
  const bool holds = order < 0    ? operation <= Operation::less_or_equal || operation == Operation::unequal
                     : order == 0 ? operation == Operation::less_or_equal || operation == Operation::greater_or_equal ||
                                        operation == Operation::equal
                                  : operation > Operation::less_or_equal && operation != Operation::equal;
  return holds ? 1 : 0;
}

double membership(const Side& side, std::span<const CellValue> list, Dialect dialect) {
  if (std::isnan(side.number) && dialect == Dialect::current) return 0;
  for (const CellValue& item : list) {
    if (const double found = compare_sides(Operation::equal, side, {item.number, &item}, dialect); found != 0)
      return found;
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
      for (std::size_t n = 0; n < rows; ++n) a[n] = membership(operand.side(n), step.constants, dialect);
  }
}

void apply_binary(Operation operation, Intermediate& left, Intermediate& right, std::size_t rows, Dialect dialect) {
  double* a = left.numbers.data();
  double* b = right.numbers.data();
  const auto compare_each = [&] {
    for (std::size_t n = 0; n < rows; ++n) a[n] = compare_sides(operation, left.side(n), right.side(n), dialect);
  };
  if (is_comparison(operation) && !(left.is_plain() && right.is_plain())) return compare_each();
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
      // In R, 1^NA and NA^0 are 1.
      for (std::size_t n = 0; n < rows && dialect == Dialect::current; ++n) {
        if ((std::isnan(a[n]) && b[n] == 0) || (a[n] == 1 && std::isnan(b[n]))) a[n] = b[n] = 1;
      }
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
      compare_each();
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
