#pragma once

#include <mutex>

namespace bayeslogit {

// While it lives, a SIGINT, SIGTERM or SIGHUP that would end the process is only recorded. It is raised again at the
// end, so that a file is first removed or made whole. A signal that the program handles or ignores is left alone.
class DeferredSignals {
 public:
  DeferredSignals();
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;
  ~DeferredSignals();

  static bool any_arrived();

 private:
  std::unique_lock<std::mutex> only_one_;
};

}  // namespace bayeslogit
