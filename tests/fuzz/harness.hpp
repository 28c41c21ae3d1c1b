// What the fuzzers share. A finding is a crash, a sanitizer's report, an exception that is not an Error, a message
// that a terminal would obey, or a failed `expect`.
#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "bayeslogit/error.hpp"
#include "bayeslogit/output/flags.hpp"
#include "bayeslogit/support/base/file.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit::fuzzing {

inline void expect(bool holds, const char* claim, const std::string& seen = "") {
  if (holds) return;
  static_cast<void>(std::fprintf(stderr, "expected: %s\n%s\n", claim, printable(seen).c_str()));
  std::abort();
}

inline void expect_plain_text(const std::string& message) {
  const auto is_control = [](unsigned char byte) { return byte < ' ' && byte != '\n'; };
  expect(first_invalid_byte(message) == std::string::npos && std::ranges::none_of(message, is_control),
         "a message is UTF-8 without control characters", message);
}

// False if `work` refuses its input.
template <class Work>
bool accepts(const Work& work) {
  try {
    work();
    return true;
  } catch (const Error& error) {
    expect_plain_text(error.what());
    return false;
  }
}

// A regular file that never reaches a disk.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view bytes) : file_(memfd_create("input", 0), "input") { file_.write(bytes); }
  std::string path() const { return "/proc/self/fd/" + std::to_string(file_.descriptor()); }

 private:
  File file_;
};

// Twelve rows with numbers, levels, a missing value, and names that need quoting or differ only in letter case.
inline constexpr std::string_view small_table =
    "y,a,b,B,g,h,two words,é\n"
    "0,1,0.5,3,p,u,-2,0\n1,2,1.5,1,q,v,4,1\n0,3,2.5,4,r,u,0,1\n1,4,0.1,1,p,v,1,0\n"
    "1,5,7.0,5,q,u,-3,0\n0,6,3.5,9,r,v,2,1\n1,7,0.7,2,p,u,5,1\n0,8,4.5,6,q,v,NA,0\n"
    "1,9,2.0,5,r,u,7,1\n1,10,6.5,3,p,v,-1,0\n0,11,1.0,8,q,u,3,1\n0,12,5.5,7,r,v,6,0\n";

void try_input(std::string_view bytes);

}  // namespace bayeslogit::fuzzing

// Each fuzzer is one source file, which defines try_input.
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  bayeslogit::fuzzing::try_input({bytes, size});
  return 0;
}
