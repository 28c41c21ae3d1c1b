#include "bayeslogit/inference/rows/fold.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/parallel/loops.hpp"

namespace bayeslogit {
namespace {

std::size_t chunk_count(const RowSource& rows, const Pass& pass) {
  // Merging may take a quarter of the time for the sake of a second chunk, a twelfth for a few, a hundredth for more.
  const double work =
      static_cast<double>(rows.row_count()) / static_cast<double>(rows.communicator().size()) * pass.cost_per_row;
  const double merges = work / pass.cost_to_merge;
  const double wanted =
      std::min(work / 2e6, std::max({std::min(merges / 4, 1.0), std::min(merges / 12, 16.0), merges / 100}));
  const std::size_t chunks = std::min(static_cast<std::size_t>(wanted) + 1, rows.block_count());
  return chunks < 8 ? std::bit_floor(chunks) : chunks / 4 * 4;  // counts that threads share evenly
}

}  // namespace

void run_pass(const RowSource& rows, const Context& context, const Pass& pass) {
  const Communicator& communicator = rows.communicator();
  if (!communicator.is_single() && !pass.join)
    fail(Fault::usage, "this work cannot be shared among ranks. Use one process.");
  const std::size_t blocks = rows.block_count();
  const std::size_t chunks = chunk_count(rows, pass);
  // The longer chunks come first, so that threads that wait for their turn to merge mostly finish together.
  const auto start_of = [&](std::size_t chunk) { return chunk * (blocks / chunks) + std::min(chunk, blocks % chunks); };
  const int threads = static_cast<int>(std::clamp<std::size_t>(chunks, 1, pass.workers));
  std::vector<BlockScratch> scratch(threads);
  for_each_in_order(
      threads, chunks,
      [&](std::size_t chunk, int worker) {
        for (std::size_t i = start_of(chunk); i < start_of(chunk + 1); ++i) {
          pass.visit(rows.block(i, scratch[worker % threads]), i, worker);
          if (worker == 0) context.report("", static_cast<double>(i), static_cast<double>(blocks));
        }
      },
      [&](std::size_t, int worker) { pass.merge(worker); }, pass.slots_each);
  if (!communicator.is_single()) pass.join(communicator);
}

}  // namespace bayeslogit
