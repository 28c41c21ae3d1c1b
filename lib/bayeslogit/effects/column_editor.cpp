#include "bayeslogit/effects/column_editor.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

namespace bayeslogit {
namespace {

// The terms that hold the column, and their variables' main effects, without which nothing can be encoded.
std::vector<std::size_t> terms_around(const Encoding& encoding, std::size_t column) {
  std::set<std::size_t> variables;
  for (const Term& term : encoding.terms) {
    if (uses_column(encoding, term, column)) variables.insert(term.variables.begin(), term.variables.end());
  }
  std::vector<std::size_t> terms;
  for (std::size_t t = 0; t < encoding.terms.size(); ++t) {
    const Term& term = encoding.terms[t];
    if (uses_column(encoding, term, column) || (term.variables.size() == 1 && variables.contains(term.variables[0])))
      terms.push_back(t);
  }
  return terms;
}

std::size_t place_in(std::vector<std::size_t>& list, std::size_t item) {
  const std::size_t place = std::ranges::find(list, item) - list.begin();
  if (place == list.size()) list.push_back(item);
  return place;
}

}  // namespace

bool uses_column(const Encoding& encoding, const Term& term, std::size_t column) {
  return std::ranges::any_of(term.variables, [&](std::size_t v) {
    return encoding.variables[v].column == column && encoding.variables[v].transform != Transform::missing;
  });
}

ColumnEditor::ColumnEditor(const Encoding& encoding, const Layout& layout, std::span<const Binding> bindings,
                           std::size_t column) {
  const std::vector<std::size_t> terms = terms_around(encoding, column);
  Encoding part;
  std::vector<std::size_t> variables;
  std::vector<std::size_t> columns{column};
  for (const std::size_t t : terms) {
    for (std::size_t& v : part.terms.emplace_back(encoding.terms[t]).variables) v = place_in(variables, v);
  }
  for (const std::size_t v : variables) {
    Variable& variable = part.variables.emplace_back(encoding.variables[v]);
    variable.column = place_in(columns, variable.column);
  }
  for (const std::size_t c : columns) {
    const InputColumn& input = part.columns.emplace_back(encoding.columns[c]);
    sources_.push_back(&bindings[c]);
    cell_layout_.add(input.is_categorical() ? ColumnType::text : ColumnType::number);
    // The copy holds levels in place of codes.
    Binding binding{bindings_.size(), false, std::vector<std::int32_t>(input.levels.size() + 1)};
    std::iota(binding.level_of_code.begin() + 1, binding.level_of_code.end(), 0);
    bindings_.push_back(std::move(binding));
  }
  const Layout& small = encoder_.emplace(std::move(part)).layout();
  weights_.resize(small.shape.size());
  for (std::size_t i = 0; i < terms.size(); ++i) {
    std::ptrdiff_t* first = weights_.data() + small.slots[i].start;
    std::iota(first, first + small.slots[i].size, layout.slots[terms[i]].start);
  }
}

TableBlock ColumnEditor::copy_in(Scratch& scratch, std::size_t rows) const {
  scratch.cells.resize(cell_layout_.doubles(padded(rows)));
  return {&cell_layout_, scratch.cells.data(), rows, padded(rows)};
}

void ColumnEditor::copy_column(std::size_t c, const TableBlock& table, const TableBlock& copy) const {
  const InputColumn& column = encoder_->encoding().columns[c];
  const Binding& source = *sources_[c];
  if (column.is_categorical()) {
    const std::int32_t* codes = table.codes(source.position);
    std::transform(codes, codes + table.rows, copy.codes(c), [&](std::int32_t code) { return source.level(code); });
    return;
  }
  const double* numbers = table.numbers(source.position);
  const double mean = column.spread.mean;
  std::transform(numbers, numbers + table.rows, copy.numbers(c), [&](double x) { return std::isnan(x) ? mean : x; });
  std::fill(copy.numbers(c) + table.rows, copy.numbers(c) + copy.stride, mean);
}

const RowBlock& ColumnEditor::encode(const TableBlock& copy, Scratch& scratch) const {
  encoder_->encode(copy, bindings_, scratch.encoded);
  return scratch.encoded.block;
}

const RowBlock& ColumnEditor::load(const TableBlock& table, Scratch& scratch) const {
  const TableBlock copy = copy_in(scratch, table.rows);
  for (std::size_t c = 0; c < sources_.size(); ++c) copy_column(c, table, copy);
  return encode(copy, scratch);
}

const RowBlock& ColumnEditor::raised(const TableBlock& table, double step, Scratch& scratch) const {
  const TableBlock copy = copy_in(scratch, table.rows);
  copy_column(0, table, copy);
  for (double& x : std::span(copy.numbers(0), copy.rows)) x += step;
  return encode(copy, scratch);
}

const RowBlock& ColumnEditor::set(const TableBlock& table, double value, Scratch& scratch) const {
  const TableBlock copy = copy_in(scratch, table.rows);
  if (encoder_->encoding().columns.front().is_categorical()) {
    std::fill_n(copy.codes(0), copy.rows, static_cast<std::int32_t>(value));
  } else {
    std::fill_n(copy.numbers(0), copy.rows, value);
  }
  return encode(copy, scratch);
}

}  // namespace bayeslogit
