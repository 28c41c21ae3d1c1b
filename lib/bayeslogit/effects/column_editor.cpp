#include "bayeslogit/effects/column_editor.hpp"
#include "bayeslogit/design/derived.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

namespace bayeslogit {
namespace {

// Whether an edit changes the variable. Only one that fills gaps changes an indicator of them.
bool is_edited(const Encoding& encoding, std::size_t variable, const Scenario& scenario) {
  return std::ranges::any_of(scenario, [&](const Edit& edit) {
    return std::ranges::count(encoding.inputs_of(variable), edit.column) > 0 &&
           (edit.kind == Edit::Kind::set || encoding.variables[variable].transform != Transform::missing);
  });
}

// The terms that the edits change, and their variables' main effects, without which nothing can be encoded.
std::vector<std::size_t> terms_around(const Encoding& encoding, const Scenario& scenario) {
  const auto changes = [&](const Term& term) {
    return std::ranges::any_of(term.variables, [&](std::size_t v) { return is_edited(encoding, v, scenario); });
  };
  std::set<std::size_t> variables;
  for (const Term& term : encoding.terms) {
    if (changes(term)) variables.insert(term.variables.begin(), term.variables.end());
  }
  std::vector<std::size_t> terms;
  for (std::size_t t = 0; t < encoding.terms.size(); ++t) {
    const Term& term = encoding.terms[t];
    if (changes(term) || (term.variables.size() == 1 && variables.contains(term.variables[0]))) terms.push_back(t);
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
    return std::ranges::count(encoding.inputs_of(v), column) > 0 &&
           encoding.variables[v].transform != Transform::missing;
  });
}

bool feeds_derived(const Encoding& encoding, std::size_t column) {
  return std::ranges::any_of(encoding.columns,
                             [&](const InputColumn& other) { return std::ranges::count(other.sources, column) > 0; });
}

ColumnEditor::ColumnEditor(const Encoding& encoding, const Layout& layout, std::span<const Binding> bindings,
                           const Scenario& pattern)
    : whole_(encoding), whole_bindings_(bindings), pattern_(pattern) {
  const std::vector<std::size_t> terms = terms_around(encoding, pattern);
  Encoding part;
  std::vector<std::size_t> variables;
  std::vector<std::size_t> columns;
  for (const Edit& edit : pattern) columns.push_back(edit.column);
  for (const std::size_t t : terms) {
    for (std::size_t& v : part.terms.emplace_back(encoding.terms[t]).variables) v = place_in(variables, v);
  }
  for (std::size_t t = 0; t < encoding.groups.size(); ++t) {
    std::size_t effect = encoding.groups[t].has_intercept ? 1 : 0;
    for (const auto [variable, level] : encoding.groups[t].slopes) {
      if (is_edited(encoding, variable, pattern))
        slopes_.push_back({t, effect, {place_in(variables, variable), level}});
      ++effect;
    }
  }
  for (const std::size_t v : variables) {
    Variable& variable = part.variables.emplace_back(encoding.variables[v]);
    variable.column = place_in(columns, variable.column);
  }
  for (const std::size_t c : columns) {
    const InputColumn& input = part.columns.emplace_back(encoding.columns[c]);
    sources_.push_back(&bindings[c]);
    cell_layout_.add(input.is_categorical() ? ColumnType::text : ColumnType::number);

    const auto feeds = [&](const Edit& edit) { return std::ranges::count(input.sources, edit.column) > 0; };
    const auto fills = [&](const Edit& edit) {
      return edit.kind == Edit::Kind::set && (edit.column == c || feeds(edit));
    };
    // The copy holds levels in place of codes.
    Binding binding{bindings_.size(), bindings[c].has_missing && std::ranges::any_of(pattern, fills),
                    std::vector<std::int32_t>(input.levels.size() + 1)};
    std::iota(binding.level_of_code.begin() + 1, binding.level_of_code.end(), 0);
    bindings_.push_back(std::move(binding));
    if (std::ranges::none_of(pattern, feeds)) continue;
    dependants_.push_back(bindings_.size() - 1);
    for (const std::size_t source : input.sources) {
      std::vector<CellValue>& values = values_[source] = {CellValue()};
      for (const std::string& level : encoding.columns[source].levels)
        values.push_back(level == missing_level ? CellValue() : cell_value(level, '.'));
    }
  }
  const Layout& small = encoder_.emplace(std::move(part)).layout();
  weights_.resize(small.shape.size());
  for (std::size_t i = 0; i < terms.size(); ++i) {
    std::ptrdiff_t* first = weights_.data() + small.slots[i].start;
    std::iota(first, first + small.slots[i].size, layout.slots[terms[i]].start);
  }
}

bool ColumnEditor::makes_rows_alike() const {
  return sources_.size() == pattern_.size() && slopes_.empty() &&
         std::ranges::count(pattern_, Edit::Kind::raise, &Edit::kind) == 0;
}

bool ColumnEditor::raises_along_line() const {
  return pattern_.size() == 1 && pattern_.front().kind == Edit::Kind::raise && sources_.size() == 1 &&
         slopes_.empty() && weights_.size() == 1 && encoder_->encoding().variables.front().transform == Transform::none;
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
  const double gap = bindings_[c].has_missing ? NAN : column.spread.mean;
  std::transform(numbers, numbers + table.rows, copy.numbers(c), [&](double x) { return std::isnan(x) ? gap : x; });
  std::fill(copy.numbers(c) + table.rows, copy.numbers(c) + copy.stride, column.spread.mean);
}

// A derived value that is missing counts as its imputed mean, or keeps the level that it had.
void ColumnEditor::derive_again(std::size_t c, const TableBlock& table, const Scenario& scenario,
                                const TableBlock& copy, Scratch& scratch) const {
  const InputColumn& column = encoder_->encoding().columns[c];
  std::vector<Operand> operands;
  std::vector<std::array<std::int32_t, block_rows>> levels(column.sources.size());
  std::vector<RowValues> numbers(column.sources.size());
  for (const std::size_t source : column.sources) {
    const Binding& binding = whole_bindings_[source];
    const auto edit = std::ranges::find(scenario, source, &Edit::column);
    const bool stays = edit == scenario.end();
    if (whole_.columns[source].is_categorical()) {
      std::int32_t* own = levels[operands.size()].data();
      for (std::size_t n = 0; n < table.rows; ++n)
        own[n] = stays ? binding.level(table.codes(binding.position)[n]) : static_cast<std::int32_t>(edit->value);
      operands.push_back({nullptr, own, values_.at(source).data()});
      continue;
    }
    double* own = numbers[operands.size()].data();
    std::transform(table.numbers(binding.position), table.numbers(binding.position) + table.rows, own, [&](double x) {
      if (stays || (std::isnan(x) && edit->kind != Edit::Kind::set)) return x;
      return edit->kind == Edit::Kind::raise ? x + edit->value : edit->value;
    });
    operands.push_back({own});
  }
  const std::vector<std::size_t> undefined = derive(*column.derivation, operands, copy, c);
  if (!undefined.empty() && scratch.undefined.empty())
    scratch.undefined = describe_undefined(column.name, *column.derivation, operands, undefined.front());
  if (!column.is_categorical()) {
    if (!bindings_[c].has_missing)
      std::ranges::replace_if(
          std::span(copy.numbers(c), copy.rows), [](double x) { return std::isnan(x); }, column.spread.mean);
    return;
  }
  std::vector<std::int32_t> level_of_bin;
  for (const std::string& label : bin_labels(column.derivation->cuts))
    level_of_bin.push_back(static_cast<std::int32_t>(std::ranges::find(column.levels, label) - column.levels.begin()));
  std::int32_t* codes = copy.codes(c);
  const std::int32_t* before = table.codes(sources_[c]->position);
  for (std::size_t n = 0; n < copy.rows; ++n)
    codes[n] = codes[n] == missing_code ? sources_[c]->level(before[n]) : level_of_bin[codes[n]];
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

const RowBlock& ColumnEditor::edit(const TableBlock& table, const Scenario& scenario, Scratch& scratch) const {
  const TableBlock copy = copy_in(scratch, table.rows);
  for (std::size_t c = 0; c < scenario.size(); ++c) {
    const Edit& edit = scenario[c];
    if (whole_.columns[edit.column].is_categorical()) {
      std::fill_n(copy.codes(c), copy.rows, static_cast<std::int32_t>(edit.value));
    } else if (edit.kind == Edit::Kind::raise) {
      copy_column(c, table, copy);
      for (double& x : std::span(copy.numbers(c), copy.rows)) x += edit.value;
    } else {
      std::fill_n(copy.numbers(c), copy.stride, edit.value);
    }
  }
  for (const std::size_t c : dependants_) derive_again(c, table, scenario, copy, scratch);
  return encode(copy, scratch);
}

void ColumnEditor::move_slopes(Scratch& scratch, GroupBlock& groups) const {
  for (const auto& [term, effect, slope] : slopes_)
    slope_values(encoder_->encoding(), slope, bindings_, copy_in(scratch, groups.rows),
                 groups.terms[term].values[effect]);
}

}  // namespace bayeslogit
