#pragma once

#include <chrono>
#include <utility>

namespace bayeslogit {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }
  // The seconds so far, and a new start.
  double lap() { return std::exchange(*this, Stopwatch()).seconds(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace bayeslogit
