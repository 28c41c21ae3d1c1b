#include "bayeslogit/analysis/studies/completed_stacks.hpp"

#include <algorithm>

#include "bayeslogit/analysis/studies/imputer.hpp"
#include "bayeslogit/data/design/studies/row_imputer.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/lists.hpp"

namespace bayeslogit {
namespace {

// More tables leave less noise in an average over them, and a long table has room for fewer.
std::size_t tables_to_stack(const Dataset& data, double most) {
  return static_cast<std::size_t>(
      std::clamp(2e8 / static_cast<double>(data.totals.rows_used * data.table.columns.size()), 5.0, most));
}

// Gives every trained level a code after those that the table has. Returns the first of each column's.
std::vector<std::int32_t> add_codes_for_levels(Dataset& data, const Encoding& trained) {
  std::vector<std::int32_t> first_codes;
  for (std::size_t c = 0; c < trained.columns.size(); ++c) {
    Binding& binding = data.bindings[c];
    TableColumn& column = data.table.columns[binding.position];
    first_codes.push_back(static_cast<std::int32_t>(column.levels.size()));
    for (const std::string& level : trained.columns[c].levels) {
      binding.level_of_code.push_back(static_cast<std::int32_t>(column.levels.size()) - first_codes.back());
      column.levels.push_back(level);
    }
  }
  return first_codes;
}

}  // namespace

bool has_gaps_in_model(const Dataset& data) {
  return std::ranges::any_of(data.gaps,
                             [&](const ColumnGaps& gaps) { return !contains(data.auxiliary, gaps.position); });
}

Dataset complete_training_rows(Dataset data, const Model& model, const Context& context) {
  if (!has_gaps_in_model(data)) return data;
  const std::size_t wanted = tables_to_stack(data, 25);
  std::size_t done = 0;
  const Context inner = counting_tables(context, "imputing", done, wanted);
  Imputer imputer(data, model.posterior.gaussian.mean, 0, inner);
  Dataset stack = empty_stack(data);
  for (; done < wanted; ++done) {
    imputer.next(model.prior);
    add_to_stack(stack, data);
  }
  for (const ColumnGaps& gaps : data.gaps) stack.table.columns[gaps.position].profile.missing_counts[""] = gaps.count;
  return stack;
}

// A row takes a run of its evenly spread completions, one in each table. Each row's run starts elsewhere.
Dataset complete_other_rows(Dataset data, const Model& model, const Context& context) {
  if (data.gaps.empty()) return data;
  constexpr std::size_t completions = RowImputer::completions;
  const std::size_t wanted = tables_to_stack(data, data.totals.rows_used < block_rows ? completions : 16);
  const std::vector<std::int32_t> first_codes = add_codes_for_levels(data, model.encoding);
  Dataset stack = empty_stack(data);
  while (stack.stack.tables < wanted) add_to_stack(stack, data);

  RowImputer imputer(model.encoding, model.covariate_moments);
  const std::size_t blocks = data.table.blocks.size();
  std::vector<std::vector<double>> scratch(wanted + 1);
  std::size_t next = 0;
  for (std::size_t b = 0; b < blocks; ++b) {
    context.report("imputing", static_cast<double>(b), static_cast<double>(blocks));
    const TableBlock own = data.table.load(b, scratch.back());
    std::vector<TableBlock> copies(wanted);
    for (std::size_t t = 0; t < wanted; ++t) copies[t] = stack.table.load(t * blocks + b, scratch[t]);
    for (const auto& [n, gaps] : gaps_in_block(data.gaps, data.bindings, b)) {
      const TableBlock& completed = imputer.complete(own, data.bindings, n, gaps);
      for (const TableBlock& copy : copies) {
        for (std::size_t tries = 0; !imputer.is_defined(++next % completions); ++tries) {
          if (tries == completions)
            fail(Fault::data, "{}: no likely value of the missing cells leaves the formula's expressions defined.",
                 data.table.place_of(b, n));
        }
        for (std::size_t c = 0; c < first_codes.size(); ++c) {
          const InputColumn& column = model.encoding.columns[c];
          if (!contains(gaps, c) && std::ranges::find_first_of(column.sources, gaps) == column.sources.end()) continue;
          const bool is_text = column.is_categorical();
          set_cell(copy, data.bindings[c].position, is_text, n,
                   cell_of(completed, c, is_text, next % completions) + (is_text ? first_codes[c] : 0));
        }
      }
    }
    for (std::size_t t = 0; t < wanted; ++t)
      stack.table.store->save(stack.table.blocks[t * blocks + b].handle, copies[t].data);
  }
  return stack;
}

}  // namespace bayeslogit
