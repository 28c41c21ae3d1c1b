#include <doctest/doctest.h>

#include "bayeslogit/support/base/control_group.hpp"
#include "harness/temporary_folder.hpp"

namespace bayeslogit::testing {
namespace {

// A made-up /proc and /sys.
class Machine : public TemporaryFolder {
 public:
  void set(const std::string& name, std::string_view text) const {
    std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
    write(name, text);
  }
};

TEST_CASE("the CPU quota is the least over a group and its ancestors, rounded up") {
  const Machine machine;
  CHECK(!processor_quota(machine.path()));
  machine.set("proc/self/cgroup", "0::/pod/job\n");
  machine.set("sys/fs/cgroup/pod/job/cpu.max", "max 100000\n");
  CHECK(!processor_quota(machine.path()));
  machine.set("sys/fs/cgroup/pod/cpu.max", "250000 100000\n");
  CHECK(processor_quota(machine.path()) == 3);
  machine.set("sys/fs/cgroup/cpu.max", "200000 100000\n");
  CHECK(processor_quota(machine.path()) == 2);
  machine.set("sys/fs/cgroup/pod/job/cpu.max", "10000 100000\n");
  CHECK(processor_quota(machine.path()) == 1);
}

TEST_CASE("version 1 of control groups gives both quotas, also where a container sees only its own group") {
  const Machine machine;
  machine.set("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/abc\n3:memory:/docker/abc\n");
  machine.set("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  machine.set("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  CHECK(!processor_quota(machine.path()));
  machine.set("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "400000\n");
  CHECK(processor_quota(machine.path()) == 4);
  machine.set("sys/fs/cgroup/memory/memory.limit_in_bytes", "1000\n");
  machine.set("sys/fs/cgroup/memory/memory.stat", "cache 5\ntotal_rss 300\n");
  CHECK(memory_quota(machine.path()) == 700);
}

}  // namespace
}  // namespace bayeslogit::testing
