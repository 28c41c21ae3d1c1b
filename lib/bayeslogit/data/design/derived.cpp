#include "bayeslogit/data/design/derived.hpp"

#include <algorithm>

#include "bayeslogit/data/design/levels.hpp"
#include "bayeslogit/data/table/row_filter.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/lists.hpp"
#include "bayeslogit/support/base/text.hpp"
#include "bayeslogit/support/parallel/loops.hpp"

namespace bayeslogit {

std::vector<std::string> bin_labels(std::span<const double> cuts) {
  std::vector<std::string> labels{"<" + number_text(cuts.front())};
  for (std::size_t i = 1; i < cuts.size(); ++i)
    labels.push_back(number_text(cuts[i - 1]) + " to <" + number_text(cuts[i]));
  labels.push_back(">=" + number_text(cuts.back()));
  return labels;
}

std::vector<std::int32_t> levels_of_bins(const InputColumn& column) {
  std::vector<std::int32_t> levels{0};
  for (const std::string& label : bin_labels(column.derivation->cuts))
    levels.push_back(static_cast<std::int32_t>(find_name(column.levels, label).value_or(0)));
  return levels;
}

std::vector<Operand> operands_of(const TableBlock& block, std::span<const std::size_t> positions,
                                 const OperandValues& values) {
  return mapped(positions, [&](std::size_t c) {
    return values.contains(c) ? Operand{nullptr, block.codes(c), values.at(c).data()} : Operand{block.numbers(c)};
  });
}

std::vector<std::size_t> derive(const Derivation& derivation, std::span<const Operand> operands,
                                const TableBlock& block, std::size_t position) {
  std::array<double, block_rows> values{};
  derivation.expression.evaluate(operands, block.rows, values.data());
  std::vector<std::size_t> undefined;
  for (std::size_t n = 0; n < block.rows; ++n) {
    if (!std::isinf(values[n])) continue;
    undefined.push_back(n);
    values[n] = 0;
  }
  const std::vector<double>& cuts = derivation.cuts;
  const auto bin_of = [&](double x) {
    return std::isnan(x) ? missing_code : static_cast<std::int32_t>(std::ranges::upper_bound(cuts, x) - cuts.begin());
  };
  if (cuts.empty()) {
    std::copy_n(values.begin(), block.stride, block.numbers(position));
  } else {
    std::transform(values.begin(), values.begin() + block.stride, block.codes(position), bin_of);
  }
  return undefined;
}

std::string describe_undefined(const std::string& name, const Derivation& derivation, std::span<const Operand> operands,
                               std::size_t row) {
  return fmt::format("{} is undefined where {}", shortened(name, 100),
                     describe_operands(derivation.expression.columns, operands, row));
}

void DerivedColumns::add(const std::string& name, const Derivation& derivation) {
  TableColumn column{name, type_of(derivation), {.cells = table_.rows_read}};
  if (column.type == ColumnType::text) column.levels = bin_labels(derivation.cuts);
  for (const std::string& source : derivation.expression.columns)
    column.sources.push_back(index_of(table_.columns, source, &TableColumn::name));
  table_.columns.push_back(std::move(column));
  adopt(table_.columns.size() - 1, derivation);
}

void DerivedColumns::adopt(std::size_t position, const Derivation& derivation) {
  derivations_[position] = &derivation;
  const char mark = table_.decimal_mark;
  for (const std::size_t source : table_.columns[position].sources) {
    const TableColumn& column = table_.columns[source];
    if (column.type == ColumnType::number || values_.contains(source)) continue;
    std::optional<LevelIndex> index;
    if (trained_ && contains(trained_->columns, column.name, &InputColumn::name))
      index.emplace(*std::ranges::find(trained_->columns, column.name, &InputColumn::name));
    std::vector<CellValue>& values = values_[source] = {CellValue()};
    for (const std::string& level : column.levels)
      values.push_back(with_code(index ? index->value_of(level, mark) : cell_value(level, mark), column.labels.get()));
  }
}

std::vector<std::size_t> DerivedColumns::compute(const TableBlock& block, std::optional<std::size_t> source) const {
  std::vector<std::size_t> undefined;
  for (const auto& [position, derivation] : derivations_) {
    const std::vector<std::size_t>& sources = table_.columns[position].sources;
    if (!source || contains(sources, *source))
      append(undefined, derive(*derivation, operands_of(block, sources, values_), block, position));
  }
  return undefined;
}

// The derived columns are the table's last.
void DerivedColumns::compute(const Context& context) {
  if (derivations_.empty()) return;
  const std::size_t first = derivations_.begin()->first;
  std::vector<std::size_t> wanted;
  for (const TableColumn& column : table_.columns) append(wanted, column.sources);
  // For each worker: the missing values of each column, and then all undefined ones.
  std::vector<double> total(derivations_.size() + 1);
  std::vector counts(context.workers(), total);
  std::vector<std::vector<double>> scratch(context.workers());
  for_each_index(context.workers(), table_.blocks.size(), [&](std::size_t b, int worker) {
    const TableBlock block = table_.load(b, wanted, scratch[worker]);
    counts[worker].back() += static_cast<double>(compute(block).size());
    for (std::size_t i = 0; i < derivations_.size(); ++i) {
      for (std::size_t n = 0; n < block.rows; ++n) {
        if (std::isnan(value_at(table_, block, first + i, n))) ++counts[worker][i];
      }
    }
    const std::size_t start = table_.layout.offset(first, block.stride);
    table_.store->save(table_.blocks[b].handle.part(start, table_.layout.doubles(block.stride) - start),
                       block.data + start);
  });
  for (const std::vector<double>& own : counts) std::ranges::transform(own, total, total.begin(), std::plus());
  table_.communicator->sum(total);
  has_undefined_ = total.back() > 0;
  for (std::size_t i = 0; i < derivations_.size(); ++i) {
    if (total[i] > 0) table_.columns[first + i].profile.missing_counts[""] = static_cast<std::uint64_t>(total[i]);
  }
}

void DerivedColumns::require_defined() const {
  if (!has_undefined_) return;
  std::string fault;
  for (BlockScan block(table_); fault.empty() && block.next();) {
    std::size_t first = block.rows;
    for (const auto& [position, derivation] : derivations_) {
      const std::vector<Operand> operands = operands_of(block, table_.columns[position].sources, values_);
      const std::vector<std::size_t> rows = derive(*derivation, operands, block, position);
      if (rows.empty() || rows.front() >= first) continue;
      first = rows.front();
      fault = block.place_of(first) + ": " +
              describe_undefined(table_.columns[position].name, *derivation, operands, first);
    }
  }
  fault = table_.communicator->first(fault);
  if (fault.empty()) return;
  fail(Fault::data, "{}. Correct the row{}.", fault,
       trained_ ? Message() : message(", change the expression, or leave such rows out with {}", Option{"subset"}));
}

}  // namespace bayeslogit
