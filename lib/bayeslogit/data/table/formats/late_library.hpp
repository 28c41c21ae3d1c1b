// The libraries for binary formats are loaded when a file first needs them. Linked in the usual way, they and their own
// dependencies would slow every start of the program, even to score one row of CSV.
#pragma once

#include <dlfcn.h>

#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"

// Declares a member that is called as the library's function is.
#define BAYESLOGIT_IMPORT(library, function) \
  decltype(&::function) const function = (library).find<decltype(&::function)>(#function)

namespace bayeslogit {

// It stays loaded until the process ends.
class LateLibrary {
 public:
  // `file` is the one that needs it.
  LateLibrary(const char* soname, const std::string& file) : soname_(soname), handle_(dlopen(soname, RTLD_LAZY)) {
    if (!handle_) {
      fail(Fault::data,
           "{} can be read only with the library {}, which is not installed. Install it, or export the table as CSV.",
           printable(file), soname);
    }
  }

  template <class Function>
  Function find(const char* name) const {
    void* const address = dlsym(handle_, name);
    if (!address) fail(Fault::data, "the library {} lacks the function {}. Install a later version.", soname_, name);
    return reinterpret_cast<Function>(address);
  }

 private:
  const char* soname_;
  void* handle_;
};

}  // namespace bayeslogit
