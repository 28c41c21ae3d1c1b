#include <doctest/doctest.h>

#include <sys/wait.h>
#include <unistd.h>
#include <atomic>
#include <latch>
#include <numeric>
#include <set>
#include <thread>
#include <utility>

#include "bayeslogit/support/parallel/loops.hpp"
#include "bayeslogit/support/parallel/thread_pool.hpp"

namespace bayeslogit::testing {
namespace {

std::vector<std::size_t> first_numbers(std::size_t count) {
  std::vector<std::size_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

TEST_CASE("each job is run once, and committed in order from its slot") {
  for (const int workers : {1, 2, 7}) {
    for (const std::size_t count : {0, 1, 3, 200}) {
      std::vector<std::size_t> held(workers);
      std::vector<std::size_t> committed;
      const auto work = [&](std::size_t i, int worker) {
        if (i % 16 == 0) std::this_thread::yield();
        held[worker] = i;
      };
      for_each_in_order(workers, count, work, [&](std::size_t, int worker) { committed.push_back(held[worker]); });
      CHECK(committed == first_numbers(count));

      std::vector<int> runs(count);
      for_each_index(workers, count, [&](std::size_t i, int) { ++runs[i]; });
      CHECK(runs == std::vector<int>(count, 1));
    }
  }
}

TEST_CASE("with spare slots a worker goes on while an earlier job is unfinished, and the order holds") {
  std::atomic<int> finished = 0;
  std::vector<std::size_t> held(6);
  std::vector<std::size_t> committed;
  const auto work = [&](std::size_t i, int slot) {
    while (i == 0 && finished < 3) std::this_thread::yield();
    held[slot] = i;
    ++finished;
  };
  for_each_in_order(
      2, 200, work, [&](std::size_t, int slot) { committed.push_back(held[slot]); }, 3);
  CHECK(committed == first_numbers(200));
}

TEST_CASE("the earliest job's failure is reported, though a later job fails first") {
  std::atomic<bool> later_failed = false;
  const auto work = [&](std::size_t i, int) {
    if (i == 10) later_failed.wait(false);
    if (i == 11) {
      later_failed = true;
      later_failed.notify_all();
    }
    if (i == 10 || i == 11) throw std::runtime_error(std::to_string(i));
  };
  std::vector<std::size_t> committed;
  CHECK_THROWS_WITH(for_each_in_order(3, 100, work, [&](std::size_t i, int) { committed.push_back(i); }), "10");
  CHECK(committed == first_numbers(10));

  later_failed = false;
  CHECK_THROWS_WITH(for_each_index(3, 100, work), "10");
}

TEST_CASE("a failure to take or to commit a job comes after the jobs before it") {
  for (const bool in_take : {true, false}) {
    int taken = 0;
    int committed = 0;
    const auto count = [](int& counter, bool fails) {
      if (fails && counter == 20) throw std::runtime_error("stop");
      return ++counter < 1000;
    };
    const Pipeline pipeline{[&](int) { return count(taken, in_take); }, [](int) {},
                            [&](int) { count(committed, !in_take); }};
    CHECK_THROWS_WITH(run_in_order(4, pipeline), "stop");
    CHECK(committed == 20);
  }
}

// The latch keeps one thread from doing the work of two.
std::set<std::thread::id> threads_of_a_call(int workers) {
  std::vector<std::thread::id> ids(workers);
  std::latch all_running(workers);
  run_on_threads(workers, [&](int worker) {
    ids[worker] = std::this_thread::get_id();
    all_running.arrive_and_wait();
  });
  return {ids.begin(), ids.end()};
}

TEST_CASE("the pool's threads, and their thread_local buffers, live on between calls") {
  std::atomic<int> started = 0;
  for (int call = 0; call < 200; ++call) {
    std::latch all_running(3);
    run_on_threads(3, [&](int) {
      thread_local bool seen = false;
      if (!std::exchange(seen, true)) ++started;
      all_running.arrive_and_wait();
    });
  }
  CHECK(started >= 3);
  CHECK(started < 100);
}

TEST_CASE("parallel loops may nest") {
  std::atomic<std::size_t> sum = 0;
  for_each_index(3, 20, [&](std::size_t i, int) { for_each_index(3, 20, [&](std::size_t j, int) { sum += i * j; }); });
  CHECK(sum == 190 * 190);
}

TEST_CASE("a forked child, which has none of the pool's threads, starts its own") {
  REQUIRE(threads_of_a_call(3).size() == 3);
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    _exit(threads_of_a_call(3).size() == 3 ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
}

}  // namespace
}  // namespace bayeslogit::testing
