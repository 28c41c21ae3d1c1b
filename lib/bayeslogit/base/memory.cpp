#include "bayeslogit/base/memory.hpp"
#include "bayeslogit/base/control_group.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

namespace bayeslogit {

std::size_t available_memory() {
  const auto kilobytes = number_in("/proc/meminfo", "MemAvailable:");
  std::size_t bytes = kilobytes ? *kilobytes * 1024 : sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) == 0) bytes = std::min<std::size_t>(bytes, limit.rlim_cur);
  return std::min(bytes, memory_quota().value_or(bytes));
}

void prefer_huge_pages([[maybe_unused]] void* data, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  if (std::align(huge_page, huge_page, data, bytes)) madvise(data, bytes - bytes % huge_page, MADV_HUGEPAGE);
#endif
}

}  // namespace bayeslogit
