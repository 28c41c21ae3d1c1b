#include "bayeslogit/parallel/context.hpp"

#include <sched.h>

#include <algorithm>
#include <thread>

namespace bayeslogit {

int Context::workers() const {
  if (threads > 0) return threads;
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

}  // namespace bayeslogit
