#include "bayeslogit/data/design/derived.hpp"

#include <algorithm>

#include "bayeslogit/data/design/levels.hpp"
#include "bayeslogit/data/table/row_filter.hpp"
#include "bayeslogit/support/base/fail.hpp"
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

std::vector<CellValue> operand_values(const TableColumn& column, char decimal_mark, const InputColumn* trained) {
  std::optional<LevelIndex> index;
  if (trained) index.emplace(*trained);
  std::vector<CellValue> values(1);
  for (const std::string& level : column.levels)
    values.push_back(
        with_code(index ? index->value_of(level, decimal_mark) : cell_value(level, decimal_mark), column.labels.get()));
  return values;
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
  for (const std::string& source : derivation.expression.columns) {
    const std::size_t position = std::ranges::find(table_.columns, source, &TableColumn::name) - table_.columns.begin();
    column.sources.push_back(position);
    if (table_.columns[position].type == ColumnType::number || values_.contains(position)) continue;
    values_[position] =
        operand_values(table_.columns[position], table_.decimal_mark,
                       trained_ && position < trained_->read_columns() ? &trained_->columns[position] : nullptr);
  }
  entries_.push_back({table_.columns.size(), &derivation});
  table_.columns.push_back(std::move(column));
}

std::vector<Operand> DerivedColumns::operands(const Entry& entry, const TableBlock& block) const {
  std::vector<Operand> found;
  for (const std::size_t source : table_.columns[entry.position].sources) {
    const auto text = values_.find(source);
    found.push_back(text == values_.end() ? Operand{block.numbers(source)}
                                          : Operand{nullptr, block.codes(source), text->second.data()});
  }
  return found;
}

void DerivedColumns::compute(const Context& context) {
  if (entries_.empty()) return;
  std::vector<std::size_t> wanted;
  for (const Entry& entry : entries_)
    std::ranges::copy(table_.columns[entry.position].sources, std::back_inserter(wanted));
  // For each worker: the missing values of each column, and then all undefined ones.
  std::vector counts(context.workers(), std::vector<double>(entries_.size() + 1));
  std::vector<std::vector<double>> scratch(context.workers());
  for_each_index(context.workers(), table_.blocks.size(), [&](std::size_t b, int worker) {
    const TableBlock block = table_.load(b, wanted, scratch[worker]);
    for (std::size_t i = 0; i < entries_.size(); ++i) {
      const auto& [position, derivation] = entries_[i];
      counts[worker].back() +=
          static_cast<double>(derive(*derivation, operands(entries_[i], block), block, position).size());
      counts[worker][i] += static_cast<double>(
          derivation->cuts.empty() ? std::ranges::count_if(std::span(block.numbers(position), block.rows),
                                                           [](double x) { return std::isnan(x); })
                                   : std::ranges::count(std::span(block.codes(position), block.rows), missing_code));
    }
    const std::size_t first = table_.layout.offset(entries_.front().position, block.stride);
    table_.store->save(table_.blocks[b].handle.part(first, table_.layout.doubles(block.stride) - first),
                       block.data + first);
  });
  std::vector<double> total(entries_.size() + 1);
  for (const std::vector<double>& own : counts) std::ranges::transform(own, total, total.begin(), std::plus());
  table_.communicator->sum(total);
  has_undefined_ = total.back() > 0;
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    if (total[i] > 0)
      table_.columns[entries_[i].position].profile.missing_counts[""] = static_cast<std::uint64_t>(total[i]);
  }
}

void DerivedColumns::require_defined() const {
  if (!has_undefined_) return;
  std::vector<double> scratch;
  std::string fault;
  for (std::size_t b = 0; b < table_.blocks.size() && fault.empty(); ++b) {
    const TableBlock block = table_.load(b, scratch);
    std::size_t first = block.rows;
    for (const Entry& entry : entries_) {
      const std::vector<Operand> own = operands(entry, block);
      const std::vector<std::size_t> rows = derive(*entry.derivation, own, block, entry.position);
      if (rows.empty() || rows.front() >= first) continue;
      first = rows.front();
      fault = table_.place_of(b, first) + ": " +
              describe_undefined(table_.columns[entry.position].name, *entry.derivation, own, first);
    }
  }
  fault = table_.communicator->first(fault);
  if (fault.empty()) return;
  fail(Fault::data, "{}. Correct the row{}.", fault,
       trained_ ? Message() : message(", change the expression, or leave such rows out with {}", Option{"subset"}));
}

}  // namespace bayeslogit
