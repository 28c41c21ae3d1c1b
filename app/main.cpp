#include "dispatch.hpp"

int main(int argc, char** argv) {
  namespace app = bayeslogit::app;
  return app::exit_status([&](app::Console& console) {
    if (const auto line = app::read_command_line(bayeslogit::all_commands(), {argv + 1, argv + argc}, console))
      app::run_command(*line, console);
  });
}
