#include "bayeslogit/data/table/loading/file_loader.hpp"

#include <algorithm>
#include <utility>

#include "bayeslogit/data/table/exports/totals_row.hpp"
#include "bayeslogit/support/base/name_index.hpp"
#include "bayeslogit/support/parallel/loops.hpp"

namespace bayeslogit {

std::vector<std::optional<std::size_t>> locate_requests(const Schema& schema, std::span<const ColumnRequest> requests) {
  NameIndex present(schema.names);
  const auto is_sought = [&](const ColumnRequest& request) {
    return !request.may_be_absent || present.find(request.name);
  };
  std::vector<std::string> names;
  for (const ColumnRequest& request : requests) {
    if (is_sought(request)) names.push_back(request.name);
  }
  const std::vector<std::size_t> found = locate_columns(schema, names);
  std::vector<std::optional<std::size_t>> positions(requests.size());
  for (std::size_t i = 0, next = 0; i < requests.size(); ++i) {
    if (is_sought(requests[i])) positions[i] = found[next++];
  }
  return positions;
}

FileLoader::FileLoader(Table& table, std::span<const ColumnRequest> requests, std::span<const CellRules> rules,
                       const RowFilter* filter, const Context& context)
    : table_(table), requests_(requests), filter_(filter), context_(context), orders_(requests.size()) {
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    if (table.columns[column].type != ColumnType::text) continue;
    text_columns_.push_back(column);
    collectors_.emplace_back(table.columns[column], NumberReader(table.decimal_mark, rules[column]),
                             requests[column].is_needed);
  }
}

bool FileLoader::load(ColumnSource& source, std::size_t file_index, char decimal_mark, std::uint64_t totals_line) {
  const Schema& schema = source.schema();
  const ColumnRules rules(table_.reading, schema);
  indices_ = locate_requests(schema, requests_);
  readers_.clear();
  for (std::size_t c = 0; c < requests_.size(); ++c) {
    readers_.emplace_back(decimal_mark, rules.at(indices_[c], requests_[c].known_levels));
    if (!indices_[c]) continue;
    ColumnSource::Selected selected = source.select(*indices_[c], requests_[c].use());
    indices_[c] = selected.index;
    orders_[c] = std::move(selected.order);
  }

  const int threads = source.is_small() ? 1 : context_.workers();
  const int slots_each = threads > 1 ? 2 : 1;
  std::vector<Worker> workers(static_cast<std::size_t>(threads) * slots_each);
  std::vector<CellFilter::Source> operands;
  if (filter_) {
    for (const std::size_t position : locate_columns(schema, filter_->column_names())) {
      const NumberReader reader(decimal_mark, rules.at(position));
      operands.push_back({source.select(position, {.is_operand = true}).index,
                          table_.mark_is_certain ? reader : reader.with_either_mark()});
    }
    for (Worker& worker : workers) worker.filter.emplace(*filter_, operands, table_.mark_is_certain);
  }
  const bool is_text = source.text() != nullptr;
  const auto work = [&](Cells& cells, int w) {
    if (is_text && cells.rows() > 0 && cells.line(cells.rows() - 1) == totals_line) cells.drop_last_row();
    workers[w].ends_in_total.reset();
    if (is_text && cells.rows() > 0)
      workers[w].ends_in_total = totals_label(cells, cells.rows() - 1, schema.names.size()).has_value();
    parse(workers[w], cells, file_index);
  };
  bool ends_in_total = false;
  const auto commit_batch = [&](int w) {
    ends_in_total = workers[w].ends_in_total.value_or(ends_in_total);
    commit(workers[w], file_index);
  };
  source.scan({"reading", threads, slots_each, false, work, commit_batch}, context_);
  return ends_in_total;
}

void FileLoader::parse(Worker& worker, Cells& cells, std::size_t file_index) {
  if (worker.filter) worker.filter_tally = worker.filter->apply(cells);
  const std::size_t count = (cells.rows() + block_rows - 1) / block_rows;
  worker.profiles.resize(table_.columns.size());
  worker.levels.resize(text_columns_.size());
  worker.spilled.resize(std::max(count, worker.spilled.size()));
  worker.blocks.clear();
  worker.views.clear();
  for (std::size_t first = 0, i = 0; i < count; ++i) {
    Table::Block& block = worker.blocks.emplace_back();
    block.rows = std::min(padded((cells.rows() + count - 1) / count), cells.rows() - first);
    block.stride = padded(block.rows);
    block.handle = table_.store->allocate(table_.layout.doubles(block.stride));
    block.file = file_index;
    block.first_line = cells.line(first);
    if (cells.line(first + block.rows - 1) - block.first_line != block.rows - 1) {
      std::vector<std::uint64_t> lines(block.rows);
      for (std::size_t n = 0; n < block.rows; ++n) lines[n] = cells.line(first + n);
      table_.set_lines(block, lines);
    }
    worker.views.push_back(
        {&table_.layout, BlockStore::prepare(block.handle, worker.spilled[i]), block.rows, block.stride});
    parse_block(worker, cells, first);
    first += block.rows;
  }
}

void FileLoader::parse_block(Worker& worker, const Cells& cells, std::size_t first_row) {
  const TableBlock& block = worker.views.back();
  // Neighbouring columns share cache lines of the text, and those of this many rows stay in the first-level cache.
  constexpr std::size_t band = 64;
  for (std::size_t n = 0; n < block.rows; n += band) {
    for (std::size_t column = 0; column < indices_.size(); ++column) {
      if (table_.columns[column].type != ColumnType::number) continue;
      readers_[column].read(cells, {*indices_[column], first_row + n, std::min(band, block.rows - n)},
                            worker.profiles[column], block.numbers(column) + n);
    }
  }
  auto local = worker.levels.begin();
  for (const std::size_t column : text_columns_) {
    std::int32_t* codes = block.codes(column);
    if (indices_[column]) {
      local->dictionary.encode(cells, {*indices_[column], first_row, block.rows}, readers_[column], codes);
    } else {
      std::fill_n(codes, block.rows, local->dictionary.encode_absent());
    }
    local->counts.resize(local->dictionary.entries().size());
    for (std::size_t n = 0; n < block.rows; ++n) ++local->counts[codes[n]];
    std::fill(codes + block.rows, codes + block.stride, 0);
    ++local;
  }
}

void FileLoader::commit(Worker& worker, std::size_t file_index) {
  filter_tally_ += worker.filter_tally;
  for (std::size_t column = 0; column < table_.columns.size(); ++column) {
    Profile& found = worker.profiles[column];
    table_.columns[column].profile.cells += std::exchange(found.cells, 0);
    if (!found.is_plain()) table_.columns[column].profile += std::exchange(found, {});
  }
  for (std::size_t t = 0; t < text_columns_.size(); ++t) {
    LocalLevels& local = worker.levels[t];
    collectors_[t].merge(local, file_index, readers_[text_columns_[t]]);
    const std::int32_t* table_codes = local.codes.data();
    for (const TableBlock& block : worker.views) {
      std::int32_t* codes = block.codes(text_columns_[t]);
      for (std::size_t n = 0, rows = block.rows; n < rows; ++n) codes[n] = table_codes[codes[n]];
    }
    if (local.dictionary.is_bloated(collectors_[t].is_grouping())) local = {};
  }
  for (std::size_t i = 0; i < worker.blocks.size(); ++i) {
    Table::Block& block = worker.blocks[i];
    table_.store->save(block.handle, worker.views[i].data);
    block.first_row = table_.rows_read;
    table_.rows_read += block.rows;
    table_.blocks.push_back(block);
  }
}

void FileLoader::merge_ranks() {
  const Communicator& communicator = *table_.communicator;
  const Communicator::Position rows = communicator.position(table_.rows_read);
  table_.rows_read = rows.total;
  filter_tally_ = communicator.total(std::move(filter_tally_));
  for (Table::Block& block : table_.blocks) block.first_row += rows.before;
  table_.mark_is_certain = communicator.all(table_.mark_is_certain);
  for (TableColumn& column : table_.columns) column.profile = communicator.total(std::move(column.profile));

  std::vector<std::vector<std::int32_t>> new_codes(collectors_.size());
  for (std::size_t t = 0; t < collectors_.size(); ++t) new_codes[t] = collectors_[t].join(communicator);
  if (communicator.rank() > 0) recode(new_codes);  // the first rank's codes stay as they are
}

void FileLoader::recode(std::span<const std::vector<std::int32_t>> new_codes) {
  if (std::ranges::all_of(new_codes, [](const auto& codes) { return codes.empty(); })) return;
  std::vector<std::vector<double>> scratch(context_.workers());
  for_each_index(context_.workers(), table_.blocks.size(), [&](std::size_t b, int worker) {
    const TableBlock block = table_.load(b, scratch[worker]);
    for (std::size_t t = 0; t < text_columns_.size(); ++t) {
      for (std::int32_t& code : std::span(block.codes(text_columns_[t]), new_codes[t].empty() ? 0 : block.rows)) {
        if (code != missing_code) code = new_codes[t][code];
      }
    }
    table_.store->save(table_.blocks[b].handle, block.data);
  });
}

void FileLoader::finish() {
  if (!table_.communicator->is_single()) merge_ranks();
  std::vector<std::vector<std::int32_t>> new_codes(collectors_.size());
  for (std::size_t t = 0; t < collectors_.size(); ++t) {
    collectors_[t].finish(table_.origins);
    const std::size_t c = text_columns_[t];
    if (!collectors_[t].is_grouping() && (table_.columns[c].labels || !orders_[c].empty()))
      new_codes[t] = collectors_[t].put_in_order(orders_[c]);
  }
  recode(new_codes);
  for (TableColumn& column : table_.columns) {
    auto& missing = column.profile.missing_counts;
    if (table_.is_frame && missing.contains("")) missing["NaN"] += missing.extract("").mapped();
  }
  table_.rows_excluded = filter_tally_.excluded;
  table_.compact_blocks();
}

}  // namespace bayeslogit
