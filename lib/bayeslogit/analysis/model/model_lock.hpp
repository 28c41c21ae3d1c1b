#pragma once

#include <functional>

#include "bayeslogit/support/base/file.hpp"

namespace bayeslogit {

// Makes updates of one model file take turns, so that each starts from the last one's result. The lock is on the file
// itself, and ends with the process however that ends.
class ModelLock {
 public:
  // Calls `on_wait` if another process holds the lock, then waits for it.
  ModelLock(std::string path, const std::function<void()>& on_wait);

  // Fails if something that takes no lock has replaced the file meanwhile.
  void require_unchanged() const;

 private:
  bool holds_current_file() const;

  std::string path_;
  File file_{-1, ""};
};

}  // namespace bayeslogit
