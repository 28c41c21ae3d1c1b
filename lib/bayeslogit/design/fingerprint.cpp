#include "bayeslogit/design/fingerprint.hpp"

#include <algorithm>
#include <numeric>

#include "bayeslogit/base/hash.hpp"
#include "bayeslogit/parallel/loops.hpp"

namespace bayeslogit {
namespace {

using RowHashes = std::array<std::uint64_t, block_rows>;

// One key for a numeric column, and one for each code of a categorical one.
std::vector<std::uint64_t> keys_of(const InputColumn& column, const Binding& binding) {
  const std::uint64_t key = hash_name(1, column.name);
  if (!column.is_categorical()) return {key};
  std::vector<std::uint64_t> keys;
  keys.reserve(binding.level_of_code.size());
  for (const std::int32_t level : binding.level_of_code) keys.push_back(hash_name(key, column.levels[level]));
  return keys;
}

std::uint64_t hash_block(const Dataset& data, const TableBlock& block,
                         std::span<const std::vector<std::uint64_t>> keys) {
  const std::size_t rows = block.rows;
  RowHashes hashes{};
  for (std::size_t c = 0; c < keys.size(); ++c) {
    // A derived column adds nothing to its sources, and its last digit may differ between machines.
    if (data.encoding.columns[c].derivation) continue;
    const std::size_t position = data.bindings[c].position;
    if (data.encoding.columns[c].is_categorical()) {
      const std::int32_t* codes = block.codes(position);
      const std::uint64_t* key_of_code = keys[c].data() + 1;
      for (std::size_t n = 0; n < rows; ++n) hashes[n] += key_of_code[codes[n]];
    } else {
      kernels::add_hashes(block.numbers(position), rows, keys[c].front(), hashes.data());
    }
  }
  if (const auto& offset = data.outcomes.offset(); offset && !data.table.columns[*offset].is_computed())
    kernels::add_hashes(block.numbers(*offset), rows, mix(2, 0), hashes.data());
  RowValues events;
  RowValues trials;
  data.outcomes.read(block, events.data(), trials.data());
  RowHashes outcomes;
  data.outcomes.read_keys(block, outcomes.data());
  std::uint64_t sum = 0;
  for (std::size_t n = 0; n < rows; ++n)
    sum += mix(mix(mix(3, hashes[n]), bits_of(events[n]) ^ outcomes[n]), bits_of(trials[n]));
  return sum;
}

}  // namespace

std::vector<std::uint64_t> fingerprints(const Dataset& data, std::uint64_t rows, const Context& context) {
  std::vector<std::vector<std::uint64_t>> keys;
  for (std::size_t c = 0; c < data.bindings.size(); ++c)
    keys.push_back(keys_of(data.encoding.columns[c], data.bindings[c]));
  rows -= std::min<std::uint64_t>(rows, global_rows(data.table).before);
  std::vector<std::size_t> counts;
  for (const Table::Block& block : data.table.blocks)
    rows -= counts.emplace_back(std::min<std::uint64_t>(rows, block.rows));
  std::vector<std::uint64_t> sums(counts.size());
  std::vector<std::vector<double>> scratch(context.workers());
  for_each_index(context.workers(), sums.size(), [&](std::size_t b, int worker) {
    if (counts[b] == 0) return;
    TableBlock block = data.table.load(b, scratch[worker]);
    block.rows = counts[b];
    sums[b] = hash_block(data, block, keys);
  });
  std::vector<std::uint64_t> by_file(data.table.files.size());
  for (std::size_t b = 0; b < sums.size(); ++b) by_file[data.table.blocks[b].file] += sums[b];
  std::vector<std::uint64_t> of_all_ranks(by_file.size());
  for (const std::vector<std::uint64_t>& of_rank : data.table.communicator->gather(by_file))
    std::ranges::transform(of_rank, of_all_ranks, of_all_ranks.begin(), std::plus());
  return of_all_ranks;
}

void take_fingerprints(Dataset& data, const Context& context) {
  data.file_fingerprints = fingerprints(data, data.totals.rows_used, context);
  data.totals.fingerprint = std::reduce(data.file_fingerprints.begin(), data.file_fingerprints.end());
}

}  // namespace bayeslogit
