#include "bayeslogit/support/parallel/loops.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <queue>
#include <thread>
#include <vector>

#include "bayeslogit/support/parallel/thread_pool.hpp"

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
  OrderedRun(int workers, const Pipeline& pipeline)
      : workers_(workers), pipeline_(pipeline), slots_(static_cast<std::size_t>(workers) * pipeline.slots_each) {}

  void serve(int worker) {
    for (;;) {
      const int slot = await_free_slot(worker);
      std::exception_ptr error;
      {
        const std::lock_guard taking(taking_);
        if (closed_) return;
        bool taken = false;
        error = attempt([&] { taken = pipeline_.take(slot); });
        if (!taken) closed_ = true;
        if (!taken && !error) return;
        const std::lock_guard lock(mutex_);
        slots_[slot].state = State::working;
        turns_.push(slot);
      }
      slots_[slot].error = error ? error : attempt([&] { pipeline_.work(slot); });
      finish(slot);
    }
  }

  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  enum class State { free, working, done };
  struct Slot {
    std::atomic<State> state = State::free;
    std::exception_ptr error;
  };

  int await_free_slot(int worker) {
    int slot = 0;
    const auto find = [&] {
      for (slot = worker; slot < std::ssize(slots_); slot += workers_) {
        if (slots_[slot].state == State::free) return true;
      }
      return false;
    };
    // One mostly comes free within microseconds, and a sleeping core is slow to wake.
    constexpr int yields_before_sleep = 2000;
    for (int i = 0; i < yields_before_sleep; ++i) {
      if (find()) return slot;
      std::this_thread::yield();
    }
    std::unique_lock lock(mutex_);
    freed_.wait(lock, find);
    return slot;
  }

  // Whoever finishes the job whose turn it is also commits those that were waiting behind it.
  void finish(int slot) {
    std::unique_lock lock(mutex_);
    slots_[slot].state = State::done;
    if (turns_.front() != slot) return;
    while (!turns_.empty() && slots_[turns_.front()].state == State::done) {
      const int next = turns_.front();
      lock.unlock();
      if (!failure_) failure_ = slots_[next].error ? slots_[next].error : attempt([&] { pipeline_.commit(next); });
      if (failure_) closed_ = true;
      lock.lock();
      turns_.pop();
      slots_[next].state = State::free;
      freed_.notify_all();
    }
  }

  int workers_;
  const Pipeline& pipeline_;
  std::mutex taking_;
  std::mutex mutex_;
  std::condition_variable freed_;
  std::vector<Slot> slots_;
  std::queue<int> turns_;  // the slots of the jobs that are not yet committed
  std::atomic<bool> closed_ = false;
  std::exception_ptr failure_;
};

}  // namespace

void run_in_order(int workers, const Pipeline& pipeline) {
  OrderedRun run(workers, pipeline);
  run_on_threads(workers, [&](int worker) { run.serve(worker); });
  run.rethrow();
}

void for_each_in_order(int workers, std::size_t count, const IndexedJob& work, const IndexedJob& commit,
                       int slots_each) {
  workers = needed(workers, count);
  std::vector<std::size_t> held(static_cast<std::size_t>(workers) * slots_each);
  std::size_t next = 0;
  run_in_order(workers, {.take = [&](int slot) { return (held[slot] = next++) < count; },
                         .work = [&](int slot) { work(held[slot], slot); },
                         .commit = [&](int slot) { commit(held[slot], slot); },
                         .slots_each = slots_each});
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
