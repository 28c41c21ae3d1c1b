#include "bayeslogit/table/frame.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_map>

#include "bayeslogit/base/fail.hpp"
#include "bayeslogit/base/text.hpp"
#include "bayeslogit/parallel/loops.hpp"

namespace bayeslogit {
namespace {

FileLayout layout_of(const Frame& frame) {
  FileLayout layout{frame.name};
  std::set<std::string> seen;
  for (const std::string& name : frame.column_names) {
    if (!seen.insert(layout.names.emplace_back(as_cell(name))).second)
      fail(Fault::data, "{} has two columns named {}. Rename one.", frame.name, quote(layout.names.back()));
  }
  return layout;
}

class FrameLoader {
 public:
  FrameLoader(const Frame& frame, const MissingTokens& missing, Table& table)
      : frame_(frame), missing_(missing), table_(table) {}

  void add_column(const ColumnRequest& request, std::size_t position) {
    const FrameColumn& source = sources_.emplace_back(frame_.column(position, request.type));
    const ColumnType type = source.codes ? ColumnType::text : ColumnType::number;
    if (type != request.type.value_or(type))
      fail(Fault::data, "{}, column {}: it holds text, where numbers are needed.", frame_.name, quote(request.name));
    table_.layout.add(type);
    table_.columns.push_back({request.name, type, {.cells = frame_.rows}});
    new_codes_.push_back(source.codes ? collect_levels(source, table_.columns.back()) : std::vector<std::int32_t>());
  }

  void copy_rows(const Context& context) {
    for (std::size_t first = 0; first < frame_.rows; first += block_rows) {
      const std::size_t rows = std::min(block_rows, frame_.rows - first);
      table_.blocks.push_back(
          {table_.store->allocate(table_.layout.doubles(padded(rows))), rows, padded(rows), 0, first, first});
    }
    std::vector<std::vector<double>> scratch(context.workers());
    std::vector missing_counts(context.workers(), std::vector<std::uint64_t>(sources_.size()));
    const auto copy = [&](std::size_t b, int worker) {
      if (worker == 0) context.report("reading", static_cast<double>(b), static_cast<double>(table_.blocks.size()));
      const Table::Block& entry = table_.blocks[b];
      const TableBlock block{&table_.layout, BlockStore::prepare(entry.handle, scratch[worker]), entry.rows,
                             entry.stride};
      for (std::size_t c = 0; c < sources_.size(); ++c) {
        missing_counts[worker][c] +=
            sources_[c].codes ? copy_codes(c, entry.first_row, block) : copy_numbers(c, entry.first_row, block);
      }
      table_.store->save(entry.handle, block.data);
    };
    for_each_in_order(context.workers(), table_.blocks.size(), copy, [](std::size_t, int) {});
    for (const std::vector<std::uint64_t>& counts : missing_counts) {
      for (std::size_t c = 0; c < counts.size(); ++c) {
        if (counts[c] > 0) table_.columns[c].profile.missing_counts["NaN"] += counts[c];
      }
    }
  }

 private:
  // Keeps the levels that occur. Returns the table's code for each of the source's, at code + 1.
  std::vector<std::int32_t> collect_levels(const FrameColumn& source, TableColumn& column) const {
    std::vector<std::uint64_t> counts(source.levels.size() + 1);
    for (const std::int32_t code : std::span(source.codes, frame_.rows)) ++counts.at(code + 1);
    std::vector<std::int32_t> new_codes(counts.size(), missing_code);
    std::unordered_map<std::string, std::int32_t> code_of;
    for (std::size_t i = 1; i < counts.size(); ++i) {
      if (counts[i] == 0) continue;
      const std::string level = as_cell(source.levels[i - 1]);
      if (missing_.match(level)) continue;
      const auto [found, is_new] = code_of.emplace(level, column.levels.size());
      if (is_new) column.levels.push_back(level);
      column.counts.resize(column.levels.size());
      column.counts[new_codes[i] = found->second] += counts[i];
    }
    column.distinct = static_cast<double>(column.levels.size());
    return new_codes;
  }

  // These two return the number of missing values.
  std::size_t copy_codes(std::size_t c, std::size_t first, const TableBlock& block) const {
    std::int32_t* codes = block.codes(c);
    for (std::size_t n = 0; n < block.rows; ++n) codes[n] = new_codes_[c][sources_[c].codes[first + n] + 1];
    std::fill(codes + block.rows, codes + block.stride, 0);
    return std::count(codes, codes + block.rows, missing_code);
  }

  std::size_t copy_numbers(std::size_t c, std::size_t first, const TableBlock& block) const {
    const FrameColumn& source = sources_[c];
    const bool has_tokens = missing_.include_numbers();
    double* values = block.numbers(c);
    std::size_t missing_counts = 0;
    for (std::size_t n = 0; n < block.rows; ++n) {
      values[n] = source.numbers[static_cast<std::ptrdiff_t>(first + n) * source.stride];
      if (std::isfinite(values[n]) && !(has_tokens && missing_.match(values[n]))) continue;
      if (std::isinf(values[n])) {
        fail(Fault::data, "{}, column {}: the value is infinite. Correct it, or make it NaN if it is missing.",
             place(frame_.name, first + n, "row"), quote(table_.columns[c].name));
      }
      values[n] = NAN;  // one bit pattern, as fingerprints need
      ++missing_counts;
    }
    std::fill(values + block.rows, values + block.stride, 0.0);
    return missing_counts;
  }

  const Frame& frame_;
  const MissingTokens& missing_;
  Table& table_;
  std::vector<FrameColumn> sources_;
  std::vector<std::vector<std::int32_t>> new_codes_;
};

}  // namespace

std::string as_cell(std::string_view text) {
  if (first_invalid_byte(text) != std::string_view::npos) fail(Fault::data, "{} is not UTF-8 text.", quote(text));
  return level_text(trimmed(text));
}

Table read_frame(const Frame& frame, const TableRequest& request, const Context& context) {
  if (frame.rows == 0) fail(Fault::data, "{} has no rows.", frame.name);
  const FileLayout layout = layout_of(frame);
  const std::vector<ColumnRequest> requests = request.choose(layout);
  std::vector<std::string> names(requests.size());
  std::ranges::transform(requests, names.begin(), &ColumnRequest::name);
  const std::vector<std::size_t> positions = locate_columns(layout, names);

  Table table;
  table.files = {frame.name};
  table.is_frame = true;
  table.rows_read = frame.rows;
  table.store = std::make_unique<BlockStore>(MemoryBudget::of_free_memory());
  const MissingTokens missing(request.options.missing_tokens);
  FrameLoader loader(frame, missing, table);
  for (std::size_t i = 0; i < requests.size(); ++i) loader.add_column(requests[i], positions[i]);
  loader.copy_rows(context);
  table.compact_blocks();
  return table;
}

}  // namespace bayeslogit
