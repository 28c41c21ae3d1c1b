#pragma once

#include <functional>
#include <string_view>

namespace bayeslogit {

struct Progress {
  std::string_view stage;  // empty: more of the same stage
  double done = 0;
  double total = 0;  // 0 when unknown
};

// How a computation may use the machine, and where it reports. Results never depend on it.
struct Context {
  int threads = 0;  // 0: one for each core that the process may use, within any CPU quota
  // Called only on the thread that began the work. Throw from it to cancel.
  std::function<void(const Progress&)> on_progress;

  int workers() const;
  void report(std::string_view stage, double done, double total = 0) const {
    if (on_progress) on_progress({stage, done, total});
  }
  // For work that is already inside a parallel loop.
  static Context serial() { return {1, {}}; }
};

}  // namespace bayeslogit
