#include "bayeslogit/support/base/memory.hpp"
#include "bayeslogit/support/base/control_group.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

namespace bayeslogit {

std::optional<std::size_t> address_space_left() {
  std::optional<std::size_t> least;
  for (const auto& [resource, key] : {std::pair(RLIMIT_AS, "VmSize:"), std::pair(RLIMIT_DATA, "VmData:")}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) continue;
    const std::size_t used = number_in("/proc/self/status", key).value_or(0) * 1024;
    const std::size_t left = limit.rlim_cur - std::min<std::size_t>(used, limit.rlim_cur);
    least = std::min(left, least.value_or(left));
  }
  return least;
}

std::size_t available_memory() {
  const auto kilobytes = number_in("/proc/meminfo", "MemAvailable:");
  const std::size_t bytes = kilobytes ? *kilobytes * 1024 : sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  return std::min({bytes, address_space_left().value_or(bytes), memory_quota().value_or(bytes)});
}

void prefer_huge_pages(void* data, std::size_t bytes) {
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  if (std::align(huge_page, huge_page, data, bytes)) madvise(data, bytes - bytes % huge_page, MADV_HUGEPAGE);
}

}  // namespace bayeslogit
