#include "bayeslogit/data/table/frame.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <unordered_map>

#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"
#include "bayeslogit/support/parallel/loops.hpp"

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

// The positions of the rows that the filter keeps.
std::vector<std::uint64_t> filter_frame(const Frame& frame, const FileLayout& layout, const RowFilter& filter,
                                        const ReadOptions& options, Notes& notes) {
  FilterTally tally;
  std::vector<FrameColumn> sources;
  const ColumnRules rules(options, layout.names);
  std::vector<MissingTokens> missing;
  std::vector<std::vector<CellValue>> values;
  for (const std::size_t position : locate_columns(layout, filter.column_names())) {
    missing.push_back(rules.at(position).missing);
    const NumberReader reader('.', rules.at(position));
    Profile unused;
    values.emplace_back(1);
    sources.push_back(frame.operand ? frame.operand(position) : frame.column(position, std::nullopt));
    for (const std::string& level : sources.back().levels) {
      const std::string text = as_cell(level);
      values.back().push_back(cell_value(text, reader, frame.name, 0, unused));
      tally.meet(filter, sources.size() - 1, text);
    }
  }
  std::vector<char> keep;
  std::vector<Operand> operands(sources.size());
  std::vector<std::array<double, block_rows>> numbers(sources.size());
  for (std::size_t first = 0; first < frame.rows; first += block_rows) {
    const std::size_t rows = std::min(block_rows, frame.rows - first);
    for (std::size_t c = 0; c < sources.size(); ++c) {
      const FrameColumn& source = sources[c];
      operands[c] =
          source.codes ? Operand{nullptr, source.codes + first, values[c].data()} : Operand{numbers[c].data()};
      for (std::size_t n = 0; !source.codes && n < rows; ++n) {
        const double x = source.numbers[static_cast<std::ptrdiff_t>(first + n) * source.stride];
        numbers[c][n] = std::isinf(x) ? not_a_value : missing[c].match(x) ? NAN : x;
      }
    }
    tally.judge(
        filter, operands, rows, [&](std::size_t n) { return place(frame.name, first + n, "row"); }, keep);
  }
  tally.conclude(filter, frame.rows - tally.excluded, notes);
  std::vector<std::uint64_t> kept;
  for (std::size_t row = 0; row < keep.size(); ++row) {
    if (keep[row] != 0) kept.push_back(row);
  }
  return kept;
}

class FrameLoader {
 public:
  // `kept` is empty if all rows are.
  FrameLoader(const Frame& frame, std::span<const std::uint64_t> kept, Table& table)
      : frame_(frame), kept_(kept), table_(table) {}

  void add_column(const ColumnRequest& request, std::size_t position, const CellRules& rules) {
    FrameColumn& source =
        sources_.emplace_back(request.may_be_absent ? text_or_gaps(position) : frame_.column(position, request.type));
    missing_.push_back(rules.missing);
    if (!source.codes && rules.last_date) refuse_serial_dates(source, request.name, NumberReader('.', rules));
    if (source.codes && rules.numeric && request.type != ColumnType::text)
      source = {as_numbers(source, request.name, rules)};
    const ColumnType type = source.codes ? ColumnType::text : ColumnType::number;
    if (type != request.type.value_or(type))
      fail(Fault::data, "{}, column {}: it holds text, where numbers are needed.", frame_.name, quote(request.name));
    table_.layout.add(type);
    table_.columns.push_back({request.name, type, {.cells = table_.rows_read}});
    table_.columns.back().is_grouping = request.is_grouping;
    table_.columns.back().levels_are_ordered = source.levels_are_ordered && !request.is_grouping;
    new_codes_.push_back(source.codes ? collect_levels(source, table_.columns.back()) : std::vector<std::int32_t>());
  }

  void copy_rows(const Context& context) {
    for (std::size_t first = 0; first < table_.rows_read; first += block_rows) {
      const std::size_t rows = std::min<std::size_t>(block_rows, table_.rows_read - first);
      table_.blocks.push_back({table_.store->allocate(table_.layout.doubles(padded(rows))), rows, padded(rows), 0,
                               first, source_row(first)});
      if (!kept_.empty()) table_.set_lines(table_.blocks.back(), kept_.subspan(first, rows));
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
  std::size_t source_row(std::size_t row) const { return kept_.empty() ? row : kept_[row]; }

  // A column that the caller can do without is as good as absent if its cells cannot be text.
  FrameColumn text_or_gaps(std::size_t position) {
    try {
      FrameColumn column = frame_.column(position, ColumnType::text);
      std::ranges::for_each(column.levels, as_cell);
      return column;
    } catch (const std::exception&) {
      gaps_.resize(frame_.rows, missing_code);
      return {.codes = gaps_.data()};
    }
  }

  void refuse_serial_dates(const FrameColumn& source, const std::string& name, const NumberReader& reader) const {
    for (std::size_t n = 0; n < table_.rows_read; ++n) {
      const double x = source.numbers[static_cast<std::ptrdiff_t>(source_row(n)) * source.stride];
      if (!reader.is_serial_date(x) || reader.is_missing(x)) continue;
      throw Failure(Fault::data, serial_date_fault(place(frame_.name, source_row(n), "row") + ", column " + quote(name),
                                                   number_text(x)));
    }
  }

  // For text that the model was told to read as numbers.
  const double* as_numbers(const FrameColumn& source, const std::string& name, const CellRules& rules) {
    const NumberReader reader('.', rules);
    std::vector<std::optional<double>> of_level(source.levels.size());
    std::vector<double>& numbers = converted_.emplace_back(frame_.rows, NAN);
    for (std::size_t n = 0; n < table_.rows_read; ++n) {
      const std::size_t row = source_row(n);
      if (source.codes[row] == missing_code) continue;
      std::optional<double>& number = of_level.at(source.codes[row]);
      if (!number) {
        Profile profile;
        const std::string text = as_cell(source.levels[source.codes[row]]);
        number = reader.read(text, frame_.name, row, profile);
        if (profile.has_unread()) {
          fail(Fault::data,
               "{}, column {}: {} is not a number, a detection limit such as <0.01, or a date such as 2023-01-31. "
               "Correct it.",
               place(frame_.name, row, "row"), quote(name), quote(text));
        }
      }
      numbers[row] = *number;
    }
    return numbers.data();
  }

  // Keeps the levels that occur. Returns the table's code for each of the source's, at code + 1.
  std::vector<std::int32_t> collect_levels(const FrameColumn& source, TableColumn& column) const {
    std::vector<std::uint64_t> counts(source.levels.size() + 1);
    for (std::size_t row = 0; row < table_.rows_read; ++row) ++counts.at(source.codes[source_row(row)] + 1);
    std::vector<std::int32_t> new_codes(counts.size(), missing_code);
    std::unordered_map<std::string, std::int32_t> code_of;
    const NumberReader reader('.', {missing_.back()});
    for (std::size_t i = 1; i < counts.size(); ++i) {
      if (counts[i] == 0) continue;
      const std::string level = as_cell(source.levels[i - 1]);
      if (reader.is_missing(level)) continue;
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
    for (std::size_t n = 0; n < block.rows; ++n) codes[n] = new_codes_[c][sources_[c].codes[source_row(first + n)] + 1];
    std::fill(codes + block.rows, codes + block.stride, 0);
    return std::count(codes, codes + block.rows, missing_code);
  }

  std::size_t copy_numbers(std::size_t c, std::size_t first, const TableBlock& block) const {
    const FrameColumn& source = sources_[c];
    const bool has_tokens = missing_[c].include_numbers();
    double* values = block.numbers(c);
    std::size_t missing_counts = 0;
    for (std::size_t n = 0; n < block.rows; ++n) {
      values[n] = source.numbers[static_cast<std::ptrdiff_t>(source_row(first + n)) * source.stride];
      if (std::isfinite(values[n]) && !(has_tokens && missing_[c].match(values[n]))) continue;
      if (std::isinf(values[n])) {
        fail(Fault::data, "{}, column {}: the value is infinite. Correct it, or make it NaN if it is missing.",
             place(frame_.name, source_row(first + n), "row"), quote(table_.columns[c].name));
      }
      values[n] = NAN;  // one bit pattern, as fingerprints need
      ++missing_counts;
    }
    std::fill(values + block.rows, values + block.stride, 0.0);
    return missing_counts;
  }

  const Frame& frame_;
  std::span<const std::uint64_t> kept_;
  Table& table_;
  std::vector<MissingTokens> missing_;
  std::vector<FrameColumn> sources_;
  std::vector<std::vector<double>> converted_;
  std::vector<std::int32_t> gaps_;
  std::vector<std::vector<std::int32_t>> new_codes_;
};

}  // namespace

std::string as_cell(std::string_view text) {
  if (first_invalid_byte(text) != std::string_view::npos) fail(Fault::data, "{} is not UTF-8 text.", quote(text));
  return level_text(trimmed(text));
}

Table read_frame(const Frame& frame, const TableRequest& request, Notes& notes, const Context& context) {
  if (frame.rows == 0) fail(Fault::data, "{} has no rows.", frame.name);
  const FileLayout layout = layout_of(frame);
  const std::vector<ColumnRequest> requests = request.choose(layout);
  std::vector<std::string> names(requests.size());
  std::ranges::transform(requests, names.begin(), &ColumnRequest::name);
  const std::vector<std::size_t> positions = locate_columns(layout, names);

  const std::optional<RowFilter> filter = request.filter ? request.filter() : std::nullopt;
  const auto kept =
      filter ? filter_frame(frame, layout, *filter, request.options, notes) : std::vector<std::uint64_t>();

  Table table;
  table.reading = request.options;
  table.files = {frame.name};
  table.is_frame = true;
  table.rows_read = filter ? kept.size() : frame.rows;
  table.rows_excluded = frame.rows - table.rows_read;
  table.store = std::make_unique<BlockStore>(MemoryBudget::of_free_memory());
  FrameLoader loader(frame, kept, table);
  const ColumnRules rules(request.options, layout.names);
  for (std::size_t i = 0; i < requests.size(); ++i)
    loader.add_column(requests[i], positions[i], rules.at(positions[i]));
  for (const ColumnType type : request.computed ? request.computed() : std::vector<ColumnType>())
    table.layout.add(type);
  loader.copy_rows(context);
  table.compact_blocks();
  return table;
}

}  // namespace bayeslogit
