#pragma once

#include <functional>

namespace bayeslogit {

// Runs body(0) on this thread and, at the same time, body(1), body(2), … on up to `workers` − 1 threads of the
// process's one pool. The threads and their thread_local buffers live on between calls. Calls may nest, and may
// overlap.
//
// The body must not throw. It must take its jobs from a common queue, since a thread that cannot start is left out.
void run_on_threads(int workers, const std::function<void(int worker)>& body);

}  // namespace bayeslogit
