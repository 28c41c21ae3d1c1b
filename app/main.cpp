#include "dispatch.hpp"

int main(int argc, char** argv) {
  namespace app = bayeslogit::app;
  return app::exit_status([&](app::Console& console) {
    app::dispatch(app::all_commands(), {argv + 1, argv + argc}, console);
  });
}
