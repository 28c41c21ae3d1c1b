#include "bayeslogit/support/parallel/thread_pool.hpp"

#include <pthread.h>

#include <condition_variable>
#include <memory>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#include "bayeslogit/support/base/memory.hpp"

namespace bayeslogit {
namespace {

using Body = std::function<void(int)>;

// A thread that runs one body after another, until the process ends.
class PooledThread {
 public:
  PooledThread() {
    std::thread([this] { serve(); }).detach();
  }

  void start(const Body& body, int worker) {
    const std::lock_guard lock(mutex_);
    body_ = &body;
    worker_ = worker;
    changed_.notify_one();
  }

  void wait() {
    std::unique_lock lock(mutex_);
    if (!running_) body_ = nullptr;  // the others have done all the jobs before this thread woke
    changed_.wait(lock, [&] { return body_ == nullptr; });
  }

 private:
  [[noreturn]] void serve() {
    for (std::unique_lock lock(mutex_);;) {
      changed_.wait(lock, [&] { return body_ != nullptr; });
      running_ = true;
      lock.unlock();
      (*body_)(worker_);
      lock.lock();
      running_ = false;
      body_ = nullptr;
      changed_.notify_one();
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  const Body* body_ = nullptr;
  int worker_ = 0;
  bool running_ = false;
};

// A thread maps its stack, and glibc maps a heap of 64 MiB for it, however little of them it uses. Under a limit on
// address space, the threads may take a quarter of what is left, so that the rest remains for the data.
bool has_room_for(std::size_t threads) {
  const std::optional<std::size_t> left = address_space_left();
  if (!left) return true;
  constexpr std::size_t heap = std::size_t{64} << 20;
  std::size_t stack = 0;
  pthread_attr_t defaults;
  pthread_attr_init(&defaults);
  pthread_attr_getstacksize(&defaults, &stack);
  pthread_attr_destroy(&defaults);
  return threads * (stack + heap) <= *left / 4;
}

// Never destroyed, so that a program may exit while another of its threads is at work here.
class ThreadPool {
 public:
  static ThreadPool& of_process() {
    static ThreadPool* pool = [] {
      pthread_atfork(nullptr, nullptr, [] { pool = new ThreadPool; });  // a forked child has none of the threads
      return new ThreadPool;
    }();
    return *pool;
  }

  // Null if the system has no thread to give.
  PooledThread* take() {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) {
      try {
        if (!has_room_for(started_ + 1)) return nullptr;
        idle_.reserve(started_ + 1);
        auto* const thread = new PooledThread;
        ++started_;
        return thread;
      } catch (const std::exception&) {
        return nullptr;
      }
    }
    PooledThread* const thread = idle_.back();
    idle_.pop_back();
    return thread;
  }

  void give_back(PooledThread* thread) {
    const std::lock_guard lock(mutex_);
    idle_.push_back(thread);
  }

 private:
  std::mutex mutex_;
  std::vector<PooledThread*> idle_;
  std::size_t started_ = 0;
};

}  // namespace

void run_on_threads(int workers, const Body& body) {
  if (workers <= 1) return body(0);
  ThreadPool& pool = ThreadPool::of_process();
  std::vector<PooledThread*> helpers;
  helpers.reserve(workers);
  for (int worker = 1; worker < workers; ++worker) {
    PooledThread* const thread = pool.take();
    if (!thread) break;
    helpers.emplace_back(thread)->start(body, worker);
  }
  body(0);
  for (PooledThread* thread : helpers) {
    thread->wait();
    pool.give_back(thread);
  }
}

}  // namespace bayeslogit
