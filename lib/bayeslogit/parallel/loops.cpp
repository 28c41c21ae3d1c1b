#include "bayeslogit/parallel/loops.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "bayeslogit/parallel/thread_pool.hpp"

namespace bayeslogit {
namespace {

template <class Step>
std::exception_ptr attempt(Step step) {
  try {
    step();
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
}

int needed(int workers, std::size_t count) {
  return static_cast<int>(std::clamp<std::size_t>(count, 1, static_cast<std::size_t>(workers)));
}

class OrderedRun {
 public:
  explicit OrderedRun(const Pipeline& pipeline) : pipeline_(pipeline) {}

  void serve(int worker) {
    for (;;) {
      std::exception_ptr error;
      std::size_t ticket = 0;
      {
        const std::lock_guard lock(taking_);
        if (closed_) return;
        bool taken = false;
        error = attempt([&] { taken = pipeline_.take(worker); });
        if (!taken) closed_ = true;
        if (!taken && !error) return;
        ticket = issued_++;
      }
      if (!error) error = attempt([&] { pipeline_.work(worker); });
      finish(ticket, worker, error);
    }
  }

  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  void finish(std::size_t ticket, int worker, const std::exception_ptr& error) {
    // The turn mostly comes within microseconds, and a sleeping core is slow to wake.
    constexpr int yields_before_sleep = 2000;
    for (int i = 0; i < yields_before_sleep && turn_ != ticket; ++i) std::this_thread::yield();
    std::unique_lock lock(committing_);
    turn_changed_.wait(lock, [&] { return turn_ == ticket; });
    if (!failure_) failure_ = error ? error : attempt([&] { pipeline_.commit(worker); });
    if (failure_) closed_ = true;
    ++turn_;
    turn_changed_.notify_all();
  }

  const Pipeline& pipeline_;
  std::mutex taking_;
  std::mutex committing_;
  std::condition_variable turn_changed_;
  std::size_t issued_ = 0;
  std::atomic<std::size_t> turn_ = 0;
  std::atomic<bool> closed_ = false;
  std::exception_ptr failure_;
};

}  // namespace

void run_in_order(int workers, const Pipeline& pipeline) {
  OrderedRun run(pipeline);
  run_on_threads(workers, [&](int worker) { run.serve(worker); });
  run.rethrow();
}

void for_each_in_order(int workers, std::size_t count, const IndexedJob& work, const IndexedJob& commit) {
  workers = needed(workers, count);
  std::vector<std::size_t> held(workers);
  std::size_t next = 0;
  run_in_order(workers, {.take = [&](int worker) { return (held[worker] = next++) < count; },
                         .work = [&](int worker) { work(held[worker], worker); },
                         .commit = [&](int worker) { commit(held[worker], worker); }});
}

void for_each_index(int workers, std::size_t count, const IndexedJob& work) {
  std::atomic<std::size_t> next = 0;
  std::mutex failing;
  std::exception_ptr failure;
  std::size_t failed_index = count;
  run_on_threads(needed(workers, count), [&](int worker) {
    for (std::size_t index = next++; index < count; index = next++) {
      const std::exception_ptr error = attempt([&] { work(index, worker); });
      if (!error) continue;
      next = count;
      const std::lock_guard lock(failing);
      if (index < failed_index) {
        failed_index = index;
        failure = error;
      }
    }
  });
  if (failure) std::rethrow_exception(failure);
}

}  // namespace bayeslogit
