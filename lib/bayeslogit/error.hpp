#pragma once

#include <stdexcept>
#include <string>

namespace bayeslogit {

// Whose fault a failure is. The values are the program's exit statuses.
enum class Fault { data = 1, usage = 2, fit = 3 };

// What the library throws. The message names the place and the remedy.
class [[gnu::visibility("default")]] Error : public std::runtime_error {
 public:
  Error(Fault fault, const std::string& message) : std::runtime_error(message), fault_(fault) {}
  Fault fault() const { return fault_; }

 private:
  Fault fault_;
};

}  // namespace bayeslogit
