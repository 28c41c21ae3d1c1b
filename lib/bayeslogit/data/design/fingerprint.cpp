#include "bayeslogit/data/design/fingerprint.hpp"

#include <algorithm>
#include <cmath>

#include "bayeslogit/support/base/hash.hpp"
#include "bayeslogit/support/base/lists.hpp"
#include "bayeslogit/support/parallel/loops.hpp"

namespace bayeslogit {
namespace {

using RowHashes = std::array<std::uint64_t, block_rows>;

// One key for a numeric column, and one for each code of a categorical one.
std::vector<std::uint64_t> keys_of(const InputColumn& column, const Binding& binding) {
  const std::uint64_t key = hash_name(1, column.name);
  if (!column.is_categorical()) return {key};
  return mapped(binding.level_of_code, [&](std::int32_t level) { return hash_name(key, column.levels[level]); });
}

struct RowSums {
  std::uint64_t fingerprint = 0;
  std::uint64_t sketch = 0;

  void operator+=(const RowSums& other) {
    fingerprint += other.fingerprint;
    sketch += other.sketch;
  }
};

// For the sketch, a row is a point on a circle of 2^64 places. Its levels put it anywhere. Each number moves it by its
// bits times a factor below 2^13, so the last bit moves it little, and a doubling takes it once or twice round.
constexpr std::uint64_t most_sketch_factor = 1 << 13;

std::uint32_t sketch_factor(std::uint64_t key) { return key % most_sketch_factor | most_sketch_factor / 2 | 1; }

// Continuous all round the circle, with a slope below 1. It is curved, so that values cannot change rows unnoticed.
std::uint64_t height_at(std::uint64_t point) {
  const auto x = static_cast<double>(static_cast<std::int64_t>(point));
  return static_cast<std::int64_t>(x * x * 0x1p-64);
}

RowSums hash_block(const Dataset& data, const TableBlock& block, std::span<const std::vector<std::uint64_t>> keys) {
  const std::size_t rows = block.rows;
  RowHashes levels{};
  RowHashes numbers{};
  RowHashes points{};
  const auto add_numbers = [&](std::size_t position, std::uint64_t key) {
    kernels::add_hashes(block.numbers(position), rows, key, numbers.data(), sketch_factor(key), points.data());
  };
  for (std::size_t c = 0; c < keys.size(); ++c) {
    // A derived column adds nothing to its sources, and its last digit may differ between machines.
    if (data.encoding.columns[c].derivation) continue;
    const std::size_t position = data.bindings[c].position;
    if (data.encoding.columns[c].is_categorical()) {
      const std::int32_t* codes = block.codes(position);
      const std::uint64_t* key_of_code = keys[c].data() + 1;
      for (std::size_t n = 0; n < rows; ++n) levels[n] += key_of_code[codes[n]];
    } else {
      add_numbers(position, keys[c].front());
    }
  }
  if (const auto& offset = data.outcomes.offset(); offset && !data.table.columns[*offset].is_computed())
    add_numbers(*offset, mix(2, 0));
  RowValues events;
  RowValues trials;
  data.outcomes.read(block, events.data(), trials.data());
  RowHashes outcomes;
  data.outcomes.read_keys(block, outcomes.data());
  RowSums sums;
  for (std::size_t n = 0; n < rows; ++n) {
    points[n] += bits_of(events[n]) * sketch_factor(mix(4, 0)) + bits_of(trials[n]) * sketch_factor(mix(5, 0));
    sums += {mix(mix(mix(3, levels[n] + numbers[n]), bits_of(events[n]) ^ outcomes[n]), bits_of(trials[n])),
             height_at(points[n] + mix(levels[n], outcomes[n]))};
  }
  return sums;
}

std::vector<RowSums> sums_by_file(const Dataset& data, std::uint64_t rows, const Context& context) {
  std::vector<std::vector<std::uint64_t>> keys;
  for (std::size_t c = 0; c < data.bindings.size(); ++c)
    keys.push_back(keys_of(data.encoding.columns[c], data.bindings[c]));
  rows -= std::min<std::uint64_t>(rows, global_rows(data.table).before);
  std::vector<std::size_t> counts;
  for (const Table::Block& block : data.table.blocks)
    rows -= counts.emplace_back(std::min<std::uint64_t>(rows, block.rows));
  std::vector<RowSums> sums(counts.size());
  std::vector<std::vector<double>> scratch(context.workers());
  for_each_index(context.workers(), sums.size(), [&](std::size_t b, int worker) {
    if (counts[b] == 0) return;
    TableBlock block = data.table.load(b, scratch[worker]);
    block.rows = counts[b];
    sums[b] = hash_block(data, block, keys);
  });
  std::vector<RowSums> by_file(data.table.files.size());
  for (std::size_t b = 0; b < sums.size(); ++b) by_file[data.table.blocks[b].file] += sums[b];
  for (RowSums& sum : by_file) sum = data.table.communicator->total(sum);
  return by_file;
}

}  // namespace

std::vector<std::uint64_t> fingerprints(const Dataset& data, std::uint64_t rows, const Context& context) {
  return mapped(sums_by_file(data, rows, context), &RowSums::fingerprint);
}

void take_fingerprints(Dataset& data, const Context& context) {
  data.totals.fingerprint = data.totals.sketch = 0;
  with_open_gaps(data.table, data.gaps, [&] {
    for (const RowSums& sums : sums_by_file(data, data.totals.rows_used, context)) {
      data.file_fingerprints.push_back(sums.fingerprint);
      data.totals += {.fingerprint = sums.fingerprint, .sketch = sums.sketch};
    }
  });
}

bool are_same_rows(const Totals& found, const Totals& trained) {
  if (found.fingerprint == trained.fingerprint) return true;
  // That allows each row an error of about 1e-12 of a number. The rows' errors add up as a random walk does.
  constexpr double last_places = 1 << 13;
  const double tolerance = last_places * most_sketch_factor * std::sqrt(static_cast<double>(trained.rows_used));
  return found.rows_used == trained.rows_used &&
         std::abs(static_cast<double>(static_cast<std::int64_t>(found.sketch - trained.sketch))) <= tolerance;
}

}  // namespace bayeslogit
