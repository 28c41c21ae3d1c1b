// bayeslogit-mpi: `train`, with the rows shared among the ranks. Rank 0 alone prints and saves.
#include <glob.h>

#include <array>
#include <cstdio>
#include <filesystem>
#include <new>

#include "bayeslogit/output/flags.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "dispatch.hpp"
#include "mpi_communicator.hpp"

namespace bayeslogit::app {
namespace {

// A pattern that matches nothing stays as it is, and is reported as a file that cannot be opened.
std::vector<std::string> expand_patterns(const std::vector<std::string>& patterns) {
  std::vector<std::string> paths;
  for (const std::string& pattern : patterns) {
    std::error_code ignored;
    glob_t found{};
    if (std::filesystem::exists(pattern, ignored) || glob(pattern.c_str(), 0, nullptr, &found) != 0) {
      paths.push_back(pattern);
    } else {
      paths.insert(paths.end(), found.gl_pathv, found.gl_pathv + found.gl_pathc);
    }
    globfree(&found);
  }
  return paths;
}

Command shared_train_command() {
  Command command = command_named("train");
  command.summary = "Fit a model on all ranks. They share the files, or the bytes of one file.";
  command.examples =
      "  mpirun -n 4 bayeslogit-mpi train 'part-*.csv'\n"
      "  mpirun -n 8 --map-by node --bind-to none bayeslogit-mpi train clicks.csv --memory 16G --method ep\n";
  return command;
}

std::optional<Error> attempt(const MpiCommunicator& world, const std::vector<std::string>& words, Console& console) {
  try {
    if (world.rank() > 0 && !std::freopen("/dev/null", "w", stdout)) fail(Fault::data, "cannot open /dev/null.");
    if (std::optional<CommandLine> line = read_command_line(std::array{shared_train_command()}, words, console)) {
      line->operands = expand_patterns(line->operands);
      run_command(*line, console, &world);
    }
    return std::nullopt;
  } catch (const Failure& error) {
    return Error(error.fault(), error.message().render(as_flag));
  } catch (const std::bad_alloc&) {
    return Error(Fault::data, "out of memory. Use a smaller --memory, or fewer ranks on each machine.");
  } catch (const std::exception& error) {
    return Error(Fault::data, error.what());
  }
}

}  // namespace
}  // namespace bayeslogit::app

int main(int argc, char** argv) {
  namespace app = bayeslogit::app;
  const app::MpiCommunicator communicator;
  return app::exit_status([&](app::Console& console) {
    try {
      communicator.finish(app::attempt(communicator, {argv + 1, argv + argc}, console));
    } catch (const app::MpiCommunicator::Ended& ended) {
      if (communicator.rank() == 0) throw bayeslogit::Failure(ended.fault, ended.message);
    }
  });
}
