#include "bayeslogit/base/memory.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <memory>
#include <optional>
#include <string>

namespace bayeslogit {
namespace {

// The number that follows the word `key` in a file, or the file's first word if there is no key.
std::optional<std::size_t> number_in(const std::filesystem::path& path, const std::string& key = "") {
  std::ifstream file(path);
  for (std::string word; word != key && file >> word;) {
  }
  std::size_t number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

// A limit on any ancestor of the process's control group binds too.
std::size_t within_control_groups(std::size_t bytes) {
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find(":memory:") == std::string::npos) continue;
    const std::filesystem::path root = unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    for (std::filesystem::path group = line.substr(line.find('/') + 1);; group = group.parent_path()) {
      if (const auto limit = number_in(root / group / (unified ? "memory.max" : "memory.limit_in_bytes"))) {
        const std::size_t used = number_in(root / group / "memory.stat", unified ? "anon" : "total_rss").value_or(0);
        bytes = std::min(bytes, *limit - std::min(*limit, used));
      }
      if (group.empty()) break;
    }
  }
  return bytes;
}

}  // namespace

std::size_t available_memory() {
  const auto kilobytes = number_in("/proc/meminfo", "MemAvailable:");
  std::size_t bytes = kilobytes ? *kilobytes * 1024 : sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) == 0) bytes = std::min<std::size_t>(bytes, limit.rlim_cur);
  return within_control_groups(bytes);
}

void prefer_huge_pages([[maybe_unused]] void* data, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  if (std::align(huge_page, huge_page, data, bytes)) madvise(data, bytes - bytes % huge_page, MADV_HUGEPAGE);
#endif
}

}  // namespace bayeslogit
