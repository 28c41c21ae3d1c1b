#include "bayeslogit/support/base/control_group.hpp"

#include <algorithm>
#include <fstream>
#include <functional>

namespace bayeslogit {
namespace {

// Of one group, given its folder and whether it is of the unified hierarchy (version 2).
using LimitReader = std::function<std::optional<std::size_t>(const std::filesystem::path& folder, bool unified)>;

// A stream reads numbers by the program's locale unless it is told otherwise.
std::ifstream open_plain(const std::filesystem::path& path) {
  std::ifstream file;
  file.imbue(std::locale::classic());
  file.open(path);
  return file;
}

std::optional<std::size_t> least_limit(const std::filesystem::path& root, const std::string& controller,
                                       const LimitReader& read) {
  std::optional<std::size_t> least;
  std::ifstream groups = open_plain(root / "proc/self/cgroup");
  // A line is ID:CONTROLLER,...:/PATH, and has no controllers in the unified hierarchy.
  for (std::string line; std::getline(groups, line);) {
    const std::size_t first = line.find(':');
    const std::size_t second = line.find(":/");
    if (second == std::string::npos || second <= first) continue;
    const std::string controllers = line.substr(first + 1, second - first - 1);
    const bool unified = controllers.empty();
    if (!unified && ("," + controllers + ",").find("," + controller + ",") == std::string::npos) continue;
    const std::filesystem::path mount = root / "sys/fs/cgroup" / (unified ? "" : controller);
    for (std::filesystem::path group = line.substr(second + 2);; group = group.parent_path()) {
      if (const auto limit = read(mount / group, unified)) least = std::min(*limit, least.value_or(*limit));
      if (!group.has_relative_path()) break;
    }
  }
  return least;
}

}  // namespace

std::optional<std::size_t> number_in(const std::filesystem::path& path, const std::string& key) {
  std::ifstream file = open_plain(path);
  for (std::string word; word != key && file >> word;) {
  }
  std::size_t number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

std::optional<std::size_t> memory_quota(const std::filesystem::path& root) {
  return least_limit(
      root, "memory", [](const std::filesystem::path& folder, bool unified) -> std::optional<std::size_t> {
        const auto limit = number_in(folder / (unified ? "memory.max" : "memory.limit_in_bytes"));
        if (!limit) return std::nullopt;
        return *limit - std::min(*limit, number_in(folder / "memory.stat", unified ? "anon" : "total_rss").value_or(0));
      });
}

std::optional<std::size_t> processor_quota(const std::filesystem::path& root) {
  return least_limit(root, "cpu", [](const std::filesystem::path& folder, bool unified) -> std::optional<std::size_t> {
    // Microseconds of work in each period. No limit is written as "max", or as −1.
    long long quota = 0;
    long long period = 0;
    if (unified) {
      open_plain(folder / "cpu.max") >> quota >> period;
    } else {
      open_plain(folder / "cpu.cfs_quota_us") >> quota;
      open_plain(folder / "cpu.cfs_period_us") >> period;
    }
    if (quota <= 0 || period <= 0) return std::nullopt;
    return static_cast<std::size_t>((quota - 1) / period + 1);
  });
}

}  // namespace bayeslogit
