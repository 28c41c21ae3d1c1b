#include "bayeslogit/support/parallel/context.hpp"
#include "bayeslogit/support/base/control_group.hpp"

#include <sched.h>

#include <algorithm>
#include <thread>

namespace bayeslogit {

namespace {

int allowed_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

}  // namespace

int Context::workers() const {
  if (threads > 0) return threads;
  static const std::optional<std::size_t> quota = processor_quota();
  const int cores = allowed_cores();
  return static_cast<int>(std::min<std::size_t>(cores, quota.value_or(cores)));
}

}  // namespace bayeslogit
