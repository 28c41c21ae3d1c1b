// Passes over all rows, on all threads. Blocks are grouped into chunks by the data's shape alone and the chunks
// are added in order, so sums round the same way on any number of threads. Where several ranks share the rows, a pass
// ends by adding the ranks' sums, and every rank has the result.
#pragma once

#include <functional>

#include "bayeslogit/inference/rows/row_block.hpp"
#include "bayeslogit/support/parallel/context.hpp"

namespace bayeslogit {

struct Pass {
  double cost_per_row = 0;  // rough processor cycles
  double cost_to_merge = 0;
  int workers = 1;
  std::function<void(const RowBlock& block, std::size_t index, int worker)> visit;
  // After each chunk, in order: adds what the worker has gathered to the total, and clears it.
  std::function<void(int worker)> merge;
  // At the end, if several ranks share the rows: adds the other ranks' totals. A pass without it refuses several ranks.
  std::function<void(const Communicator& communicator)> join;
  int slots_each = 1;  // as in a Pipeline. With more, `worker` above is the slot
};

void run_pass(const RowSource& rows, const Context& context, const Pass& pass);

// Σ over blocks, for any Sum that has +=, and across ranks parts() unless it is plain bytes. `add(sum, block, index)`
// adds one block.
template <class Sum, class Add>
Sum fold(const RowSource& rows, const Context& context, double cost_per_row, const Sum& zero, const Add& add) {
  const int workers = context.workers();
  std::vector<Sum> parts(workers, zero);
  Sum total = zero;
  std::function<void(const Communicator&)> join;
  if constexpr (
      std::is_trivially_copyable_v<Sum> || requires { total.parts(); } || requires { total.cols(); }) {
    join = [&](const Communicator& communicator) { total = communicator.total(std::move(total)); };
  }
  run_pass(rows, context,
           {cost_per_row, static_cast<double>(rows.shape().size()), workers,
            [&](const RowBlock& block, std::size_t index, int worker) { add(parts[worker], block, index); },
            [&](int worker) {
              total += parts[worker];
              parts[worker] = zero;
            },
            join});
  return total;
}

}  // namespace bayeslogit
