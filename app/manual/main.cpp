#include <array>

#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/output_file.hpp"
#include "dispatch.hpp"
#include "manual.hpp"

int main(int argc, char** argv) {
  using namespace bayeslogit;
  return app::exit_status([&](app::Console&) {
    if (argc != 4) fail(Fault::usage, "usage: write_manual VERSION MAN_PAGE COMPLETION");
    write_atomically(argv[2], std::array<std::string_view, 1>{app::man_page(all_commands(), argv[1])});
    write_atomically(argv[3], std::array<std::string_view, 1>{app::bash_completion(all_commands())});
  });
}
