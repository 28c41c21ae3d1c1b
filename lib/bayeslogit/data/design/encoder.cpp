#include "bayeslogit/data/design/encoder.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "bayeslogit/support/base/lists.hpp"

namespace bayeslogit {
namespace {

const RowValues ones = [] {
  RowValues values;
  values.fill(1);
  return values;
}();

// 1 but for the reference level, without a branch, which would be unpredictable.
std::int32_t is_contrasted(std::int32_t level) { return static_cast<std::uint32_t>(-level) >> 31; }

bool serves_as_it_is(const Variable& variable, const Binding& binding) {
  return variable.transform == Transform::none && !binding.has_missing;
}

bool is_main_effect_of_levels(const Layout::Slot& slot) { return slot.categoricals == 1 && slot.axes.size() == 1; }

}  // namespace

double variable_value(const Encoding& encoding, const Variable& variable, double x, int part) {
  if (variable.transform == Transform::missing) return std::isnan(x) ? 1 : 0;
  if (std::isnan(x)) x = encoding.columns[variable.column].spread.mean;
  switch (variable.transform) {
    case Transform::log:
      return std::log(x);
    case Transform::sqrt:
      return std::sqrt(x);
    case Transform::power:
      if (variable.polynomial) return (*variable.polynomial)(x);
      return variable.exponent == 2 ? x * x : std::pow(x, variable.exponent);
    case Transform::spline:
      return variable.spline(x, part);
    default:
      return x;
  }
}

const double* variable_values(const Encoding& encoding, const Variable& variable, const Binding& binding,
                              const TableBlock& block, int part, double* room) {
  const double* numbers = block.numbers(binding.position);
  if (serves_as_it_is(variable, binding)) return numbers;
  for (std::size_t n = 0; n < block.rows; ++n) room[n] = variable_value(encoding, variable, numbers[n], part);
  std::fill(room + block.rows, room + padded(block.rows), 0.0);
  return room;
}

class Encoder::Builder {
 public:
  Builder(const Encoder& encoder, const TableBlock& table, std::span<const Binding> bindings, BlockScratch& scratch)
      : encoding_(encoder.encoding_), table_(table), bindings_(bindings), stride_(padded(table.rows)) {
    const Shape& shape = encoder.layout_.shape;
    std::size_t columns = 3 + 2 * shape.coded_features;
    for (const Layout::Slot& slot : encoder.layout_.slots) columns += slot.axes.size() > 1 ? slot.size / slot.cells : 0;
    for (const std::size_t v : encoder.used_variables_) {
      const Variable& variable = encoding_.variables[v];
      if (!encoding_.is_categorical(v) && !serves_as_it_is(variable, bindings[variable.column]))
        columns += encoding_.width(v);
    }
    scratch.values.resize(std::max(scratch.values.size(), columns * stride_));
    scratch.indices.resize(std::max(scratch.indices.size(), shape.coded_features * stride_));
    next_value_ = scratch.values.data();
    next_index_ = scratch.indices.data();
    first_part_.resize(encoding_.variables.size());
    parts_.reserve(first_part_.size());
    for (const std::size_t v : encoder.used_variables_) {
      if (!encoding_.is_categorical(v)) evaluate(v);
    }
  }

  double* room() { return std::exchange(next_value_, next_value_ + stride_); }

  // The product of a term's numeric variables that belongs to its coefficient `i`.
  kernels::Column numeric_part(const Layout::Slot& slot, std::ptrdiff_t i) {
    const auto numeric = std::span(slot.axes).subspan(slot.categoricals);
    if (numeric.empty()) return {ones.data(), 0};
    const auto part = [&](const Layout::Axis& axis) {
      return parts_[first_part_[axis.variable] + (i == 0 ? 0 : i / axis.stride % axis.width)];
    };
    if (numeric.size() == 1) return part(numeric.front());
    double* product = room();
    std::fill_n(product, stride_, 1.0);
    for (const Layout::Axis& axis : numeric) {
      const kernels::Column column = part(axis);
      for (std::size_t n = 0; n < stride_; ++n) product[n] *= column.values[n] - column.centre;
    }
    return {product, 0};
  }

  CodedFeature coded_feature(const Layout::Slot& slot, std::ptrdiff_t i) {
    const kernels::Column numeric = numeric_part(slot, i);
    std::int32_t* __restrict index = std::exchange(next_index_, next_index_ + stride_);
    double* __restrict value = room();
    const std::size_t rows = table_.rows;
    if (is_main_effect_of_levels(slot)) {
      // By far the commonest case: one look-up a cell.
      const Binding& binding = bindings_[encoding_.variables[slot.axes.front().variable].column];
      const std::int32_t* codes = table_.codes(binding.position);
      const std::int32_t* level_of_code = binding.level_of_code.data() + 1;
      std::size_t n = 0;
      for (constexpr std::size_t line = 16; n + line <= rows; n += line) {
        __builtin_prefetch(codes + stride_ + n);  // the next column arrives from memory meanwhile
        for (std::size_t k = n; k < n + line; ++k) index[k] = level_of_code[codes[k]];
      }
      for (; n < rows; ++n) index[n] = level_of_code[codes[n]];
      const auto start = static_cast<std::int32_t>(slot.start);
      for (n = 0; n < rows; ++n) {
        const std::int32_t contrasted = is_contrasted(index[n]);
        index[n] += start - contrasted;
        value[n] = contrasted;
      }
      return {index, value};
    }
    std::fill_n(index, rows, slot.start + i);
    for (std::size_t n = 0; n < rows; ++n) value[n] = numeric.values[n] - numeric.centre;
    std::array<std::int32_t, block_rows> levels;
    for (const Layout::Axis& axis : std::span(slot.axes).first(slot.categoricals)) {
      const Binding& binding = bindings_[encoding_.variables[axis.variable].column];
      const std::int32_t* codes = table_.codes(binding.position);
      const auto stride = static_cast<std::int32_t>(axis.stride);
      for (std::size_t n = 0; n < rows; ++n) levels[n] = binding.level(codes[n]);
      for (std::size_t n = 0; n < rows; ++n) {
        const std::int32_t contrasted = is_contrasted(levels[n]);
        index[n] += (levels[n] - contrasted) * stride;
        value[n] *= contrasted;
      }
    }
    return {index, value};
  }

 private:
  void evaluate(std::size_t v) {
    const Variable& variable = encoding_.variables[v];
    const Binding& binding = bindings_[variable.column];
    first_part_[v] = parts_.size();
    if (!encoding_.is_spline(v)) {
      const double* values = variable_values(encoding_, variable, binding, table_, 0, next_value_);
      if (values == next_value_) room();
      return parts_.push_back({values, variable.spread.origin});
    }
    RowValues filled;
    const double* x = variable_values(encoding_, {variable.column}, binding, table_, 0, filled.data());
    variable.spline.evaluate({x, table_.rows}, next_value_, stride_);
    for (int part = 0; part < variable.spline.parts(); ++part) {
      std::fill(next_value_ + table_.rows, next_value_ + stride_, 0.0);
      parts_.push_back({room(), variable.spread.origin});
    }
  }

  const Encoding& encoding_;
  const TableBlock& table_;
  std::span<const Binding> bindings_;
  std::size_t stride_;
  double* next_value_ = nullptr;
  std::int32_t* next_index_ = nullptr;
  std::vector<kernels::Column> parts_;
  std::vector<std::size_t> first_part_;  // by variable
};

Encoder::Encoder(Encoding encoding) : encoding_(std::move(encoding)), layout_(encoding_) {
  for (const Term& term : encoding_.terms) {
    if (term.variables.size() == 1) used_variables_.push_back(term.variables.front());
  }
}

std::vector<std::ptrdiff_t> Encoder::make_one_hot(std::span<const Binding> bindings) {
  is_one_hot_ = true;
  Shape& shape = layout_.shape;
  std::vector<std::ptrdiff_t> sources(shape.size());
  std::iota(sources.begin(), sources.end(), 0);
  for (Layout::Slot& slot : layout_.slots) {
    if (slot.size == 0 || !is_main_effect_of_levels(slot)) continue;
    const Binding& binding = bindings[encoding_.variables[slot.axes.front().variable].column];
    const std::vector<std::ptrdiff_t> own =
        mapped(binding.level_of_code, [&](std::int32_t level) { return level > 0 ? slot.start + level - 1 : -1; });
    sources.insert(sources.begin() + shape.coded_size, own.begin(), own.end());
    slot.start = shape.coded_size + 1;  // as a missing cell has the code −1
    shape.coded_size += std::ssize(own);
  }
  return sources;
}

double* Encoder::encode(const TableBlock& table, std::span<const Binding> bindings, BlockScratch& scratch) const {
  Builder builder(*this, table, bindings, scratch);
  RowBlock& block = scratch.block;
  block.rows = table.rows;
  block.first_dense = layout_.shape.coded_size;
  block.coded.clear();
  block.one_hot.clear();
  block.dense.clear();
  for (const Layout::Slot& slot : layout_.slots) {
    for (std::ptrdiff_t i = 0; i < slot.size; i += slot.cells) {
      if (is_one_hot_ && is_main_effect_of_levels(slot)) {
        const Binding& binding = bindings[encoding_.variables[slot.axes.front().variable].column];
        block.one_hot.push_back({table.codes(binding.position), slot.start});
      } else if (slot.categoricals > 0) {
        block.coded.push_back(builder.coded_feature(slot, i));
      } else {
        block.dense.push_back(builder.numeric_part(slot, i));
      }
    }
  }
  return builder.room();
}

}  // namespace bayeslogit
