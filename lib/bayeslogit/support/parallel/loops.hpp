// Parallel loops whose results do not depend on the number of threads.
#pragma once

#include <cstddef>
#include <functional>

#include "bayeslogit/support/parallel/context.hpp"

namespace bayeslogit {

// Each worker repeats take and work, and the jobs are committed as their turns come. Every step is given the number of
// the slot that holds the job. Worker w owns slots w, w + workers and so on, and worker 0 is the caller.
struct Pipeline {
  std::function<bool(int)> take;    // one worker at a time; false when no job is left
  std::function<void(int)> work;    // in parallel
  std::function<void(int)> commit;  // one job at a time, in the order in which they were taken
  int slots_each = 1;               // with more, a worker need not wait for its last job's turn
};

// Rethrows the failure of the earliest job, after all jobs before it were committed.
void run_in_order(int workers, const Pipeline& pipeline);

using IndexedJob = std::function<void(std::size_t index, int worker)>;

// Runs work(i) in parallel and commit(i) in order, for i below `count`. Each is given the slot, as in a Pipeline.
void for_each_in_order(int workers, std::size_t count, const IndexedJob& work, const IndexedJob& commit,
                       int slots_each = 1);

// For jobs that write to separate places and so need no order.
void for_each_index(int workers, std::size_t count, const IndexedJob& work);

}  // namespace bayeslogit
