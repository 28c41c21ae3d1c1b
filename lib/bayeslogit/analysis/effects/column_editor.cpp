#include "bayeslogit/analysis/effects/column_editor.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "bayeslogit/data/design/derived.hpp"
#include "bayeslogit/data/design/levels.hpp"
#include "bayeslogit/support/base/hash.hpp"
#include "bayeslogit/support/base/lists.hpp"

namespace bayeslogit {
namespace {

// Only an edit that fills gaps changes an indicator of them.
bool is_edited(const Encoding& encoding, const Term& term, const Scenario& scenario) {
  return std::ranges::any_of(term.variables, [&](std::size_t v) {
    return std::ranges::any_of(scenario, [&](const Edit& edit) {
      return contains(encoding.inputs_of(v), edit.column) &&
             (edit.kind == Edit::Kind::set || encoding.variables[v].transform != Transform::missing);
    });
  });
}

bool is_edited(const Encoding& encoding, const GroupTerm& term, const Scenario& scenario) {
  return std::ranges::any_of(scenario, [&](const Edit& edit) { return groups_by(encoding, term, edit.column); }) ||
         std::ranges::any_of(term.slopes,
                             [&](const GroupSlope& slope) { return is_edited(encoding, term_of(slope), scenario); });
}

// Whether an edit changes the column, or one that it is derived from.
bool is_edited(const Encoding& encoding, std::size_t column, const Scenario& scenario) {
  return std::ranges::any_of(scenario, [&](const Edit& edit) {
    return edit.column == column || contains(encoding.columns[column].sources, edit.column);
  });
}

// The terms that the edits change, and their variables' main effects, without which nothing can be encoded.
std::vector<std::size_t> terms_around(const Encoding& encoding, const Scenario& scenario) {
  std::set<std::size_t> variables;
  for (const Term& term : encoding.terms) {
    if (is_edited(encoding, term, scenario)) variables.insert(term.variables.begin(), term.variables.end());
  }
  std::vector<std::size_t> terms;
  for (std::size_t t = 0; t < encoding.terms.size(); ++t) {
    const Term& term = encoding.terms[t];
    if (is_edited(encoding, term, scenario) || (term.variables.size() == 1 && variables.contains(term.variables[0])))
      terms.push_back(t);
  }
  return terms;
}

std::size_t place_in(std::vector<std::size_t>& list, std::size_t item) {
  add_once(list, item);
  return index_of(list, item);
}

std::map<double, std::int32_t> groups_of_values(const InputColumn& predictor, const InputColumn& grouping) {
  std::map<double, std::int32_t> groups;
  const LevelIndex index(grouping);
  for (std::size_t level = 0; level < predictor.levels.size(); ++level) {
    if (const auto found = index.find(predictor.levels[level], '.')) groups.emplace(level, *found);
  }
  for (std::int32_t level = 0; !predictor.is_categorical() && level < std::ssize(grouping.levels); ++level) {
    const double value = cell_value(grouping.levels[level], '.').number;
    if (std::isfinite(value)) groups.emplace(value, level);
  }
  return groups;
}

}  // namespace

bool uses_column(const Encoding& encoding, const Term& term, std::size_t column) {
  return std::ranges::any_of(term.variables, [&](std::size_t v) {
    return contains(encoding.inputs_of(v), column) && encoding.variables[v].transform != Transform::missing;
  });
}

bool feeds_derived(const Encoding& encoding, std::size_t column) {
  return std::ranges::any_of(encoding.columns,
                             [&](const InputColumn& other) { return contains(other.sources, column); });
}

bool uses_columns(const Encoding& encoding, const Term& term, std::span<const std::size_t> columns) {
  return std::ranges::all_of(columns, [&](std::size_t column) { return uses_column(encoding, term, column); });
}

bool groups_by(const Encoding& encoding, const GroupTerm& term, std::size_t column) {
  return std::ranges::any_of(term.columns,
                             [&](std::size_t c) { return encoding.columns[c].name == encoding.columns[column].name; });
}

Term term_of(const GroupSlope& slope) { return {.variables = mapped(slope.parts, &GroupSlope::Part::variable)}; }

ColumnEditor::ColumnEditor(const Dataset& data, const Layout& layout, const Scenario& pattern, bool population)
    : pattern_(pattern), population_(population) {
  const Encoding& encoding = data.encoding;
  const std::vector<std::size_t> terms = terms_around(encoding, pattern);
  Encoding part;
  std::vector<std::size_t> variables;
  std::vector<std::size_t> columns = mapped(pattern, &Edit::column);
  for (const std::size_t t : terms) {
    for (std::size_t& v : part.terms.emplace_back(encoding.terms[t]).variables) v = place_in(variables, v);
  }
  for (std::size_t t = 0; t < encoding.groups.size(); ++t) {
    if (!is_edited(encoding, encoding.groups[t], pattern)) continue;
    group_terms_.push_back(t);
    GroupTerm& term = part.groups.emplace_back(encoding.groups[t]);
    for (std::size_t& c : term.columns) c = place_in(columns, c);
    for (GroupSlope& slope : term.slopes) {
      for (GroupSlope::Part& own : slope.parts) own.variable = place_in(variables, own.variable);
    }
  }
  for (const std::size_t v : variables) {
    Variable& variable = part.variables.emplace_back(encoding.variables[v]);
    variable.column = place_in(columns, variable.column);
  }
  for (std::size_t c = 0; c < encoding.columns.size(); ++c) {
    if (encoding.columns[c].name == data.response.offset && is_edited(encoding, c, pattern))
      offset_ = place_in(columns, c);
  }

  for (std::size_t i = 0; i < columns.size(); ++i) {
    InputColumn& input = part.columns.emplace_back(encoding.columns[columns[i]]);
    add_column(data, columns[i], input);
    if (!columns_.back().is_derived_again) continue;
    for (std::size_t& source : input.sources) source = place_in(columns, source);
  }
  const Layout& small = encoder_.emplace(std::move(part)).layout();
  group_encoder_.emplace(encoder_->encoding(), population);
  weights_.resize(small.shape.size());
  for (std::size_t i = 0; i < terms.size(); ++i) {
    std::ptrdiff_t* first = weights_.data() + small.slots[i].start;
    std::iota(first, first + small.slots[i].size, layout.slots[terms[i]].start);
  }
}

void ColumnEditor::add_column(const Dataset& data, std::size_t c, const InputColumn& input) {
  Column& column = columns_.emplace_back(Column{&data.bindings[c]});
  for (std::size_t e = 0; e < pattern_.size(); ++e) {
    const InputColumn& edited = data.encoding.columns[pattern_[e].column];
    if (edited.name != input.name) continue;
    column.edit = e;
    if (pattern_[e].column != c) column.group_of_value = groups_of_values(edited, input);
  }
  column.is_derived_again = !column.edit && is_edited(data.encoding, c, pattern_);
  if (input.is_categorical() && feeds_derived(data.encoding, c)) {
    column.values.emplace_back();
    for (const std::string& level : input.levels)
      column.values.push_back(level == missing_level ? CellValue() : cell_value(level, '.'));
  }
  cell_layout_.add(input.is_categorical() ? ColumnType::text : ColumnType::number);
  Binding& binding = bindings_.emplace_back(
      Binding{bindings_.size(), data.bindings[c].has_missing || column.is_derived_again,
              std::vector<std::int32_t>(input.levels.size() + 1 + (column.group_of_value ? spare_levels : 0))});
  std::iota(binding.level_of_code.begin() + 1, binding.level_of_code.end(), 0);
}

bool ColumnEditor::makes_rows_alike() const {
  return group_terms_.empty() && !contains(pattern_, Edit::Kind::raise, &Edit::kind) &&
         columns_.size() == pattern_.size();
}

bool ColumnEditor::raises_along_line() const {
  return pattern_.size() == 1 && pattern_.front().kind == Edit::Kind::raise && columns_.size() == 1 &&
         group_terms_.empty() && !offset_ && weights_.size() == 1 &&
         encoder_->encoding().variables.front().transform == Transform::none;
}

TableBlock ColumnEditor::copy_in(Scratch& scratch, std::size_t rows) const {
  scratch.cells.resize(cell_layout_.doubles(padded(rows)));
  return {&cell_layout_, scratch.cells.data(), rows, padded(rows)};
}

void ColumnEditor::copy_column(std::size_t c, const TableBlock& table, const TableBlock& copy) const {
  const InputColumn& column = encoder_->encoding().columns[c];
  const Binding& source = *columns_[c].source;
  if (column.is_categorical()) {
    const std::int32_t* codes = table.codes(source.position);
    std::transform(codes, codes + table.rows, copy.codes(c), [&](std::int32_t code) { return source.level(code); });
    return;
  }
  std::copy_n(table.numbers(source.position), table.rows, copy.numbers(c));
  std::fill(copy.numbers(c) + table.rows, copy.numbers(c) + copy.stride, column.spread.mean);
}

void ColumnEditor::apply(std::size_t c, const Edit& edit, const TableBlock& table, const TableBlock& copy) const {
  const InputColumn& column = encoder_->encoding().columns[c];
  const bool sets = edit.kind == Edit::Kind::set;
  if (!sets) copy_column(c, table, copy);
  if (const auto& groups = columns_[c].group_of_value) {
    // The predictor comes earlier in the copy, and has been edited.
    for (std::size_t n = 0; n < copy.rows && (sets || edit.value != 0); ++n) {
      const double value = sets ? edit.value : copy.numbers(*columns_[c].edit)[n];
      const double slack = 1e-14 * std::abs(value);  // 0.1 + 0.2 is the group 0.3
      const auto found = groups->lower_bound(value - slack);
      copy.codes(c)[n] = found != groups->end() && found->first <= value + slack
                             ? found->second
                             : static_cast<std::int32_t>(column.levels.size() + mix(1, bits_of(value)) % spare_levels);
    }
  } else if (column.is_categorical()) {
    std::fill_n(copy.codes(c), copy.rows, static_cast<std::int32_t>(edit.value));
  } else if (sets) {
    std::fill_n(copy.numbers(c), copy.stride, edit.value);
  } else {
    for (double& x : std::span(copy.numbers(c), copy.rows)) x += edit.value;
  }
}

// A row that falls in no bin keeps the level that it had.
void ColumnEditor::derive_again(std::size_t c, const TableBlock& table, const TableBlock& copy,
                                Scratch& scratch) const {
  const std::vector<InputColumn>& inputs = encoder_->encoding().columns;
  const InputColumn& column = inputs[c];
  std::vector<Operand> operands;
  for (const std::size_t source : column.sources) {
    operands.push_back(inputs[source].is_categorical()
                           ? Operand{nullptr, copy.codes(source), columns_[source].values.data()}
                           : Operand{copy.numbers(source)});
  }
  const std::vector<std::size_t> undefined = derive(*column.derivation, operands, copy, c);
  if (!undefined.empty() && scratch.undefined.empty())
    scratch.undefined = describe_undefined(column.name, *column.derivation, operands, undefined.front());
  if (!column.is_categorical()) return;

  const auto level_of_bin = mapped(bin_labels(column.derivation->cuts), [&](const std::string& label) {
    return static_cast<std::int32_t>(index_of(column.levels, label));
  });
  const Binding& source = *columns_[c].source;
  std::int32_t* codes = copy.codes(c);
  const std::int32_t* before = table.codes(source.position);
  for (std::size_t n = 0; n < copy.rows; ++n)
    codes[n] = codes[n] == missing_code ? source.level(before[n]) : level_of_bin[codes[n]];
}

const RowBlock& ColumnEditor::edit(const TableBlock& table, const Scenario& scenario, Scratch& scratch) const {
  const TableBlock copy = copy_in(scratch, table.rows);
  for (std::size_t c = 0; c < columns_.size(); ++c) {
    if (columns_[c].edit && !scenario.empty()) {
      apply(c, scenario[*columns_[c].edit], table, copy);
    } else {
      copy_column(c, table, copy);
    }
  }
  for (std::size_t c = 0; c < columns_.size() && !scenario.empty(); ++c) {
    if (columns_[c].is_derived_again) derive_again(c, table, copy, scratch);
  }
  for (std::size_t c = 0; c < scenario.size(); ++c) {
    if (scenario[c].kind != Edit::Kind::raise || !bindings_[c].has_missing) continue;
    std::ranges::replace_if(
        std::span(copy.numbers(c), copy.rows), [](double x) { return std::isnan(x); },
        encoder_->encoding().columns[c].spread.mean + scenario[c].value);
  }
  encoder_->encode(copy, bindings_, scratch.encoded);
  scratch.encoded.block.offset = offset_ ? copy.numbers(*offset_) : nullptr;
  return scratch.encoded.block;
}

void ColumnEditor::regroup(Scratch& scratch, GroupBlock& groups) const {
  const TableBlock copy = copy_in(scratch, groups.rows);
  group_encoder_->encode(copy, bindings_, scratch.groups);
  for (std::size_t i = 0; i < group_terms_.size(); ++i) {
    const GroupTerm& term = encoder_->encoding().groups[i];
    GroupBlock::Term& own = groups.terms[group_terms_[i]] = scratch.groups.terms[i];
    for (std::size_t n = 0; n < groups.rows && !population_; ++n) {
      if (own.level[n] != GroupBlock::unseen) continue;
      std::uint64_t key = 1;
      for (const char32_t level : group_cell(term, bindings_, copy, n)) key = mix(key, level);
      own.level[n] = static_cast<std::int32_t>(term.levels() + mix(key, 0) % spare_levels);
    }
  }
}

}  // namespace bayeslogit
