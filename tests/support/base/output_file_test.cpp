#include <doctest/doctest.h>

#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <csignal>
#include <fstream>
#include <sstream>

#include "bayeslogit/support/base/deferred_signals.hpp"
#include "bayeslogit/support/base/output_file.hpp"
#include "harness/refusal.hpp"
#include "harness/temporary_folder.hpp"

namespace bayeslogit::testing {
namespace {

namespace fs = std::filesystem;

std::string contents_of(const std::string& path) { return (std::ostringstream() << std::ifstream(path).rdbuf()).str(); }

void replace_file(const std::string& path, const std::vector<std::string_view>& pieces) {
  write_atomically(path, pieces);
}

std::ptrdiff_t files_in(const TemporaryFolder& folder) {
  return std::distance(fs::directory_iterator(folder.path()), {});
}

// While it lives, a write past `bytes` fails as on a full disk.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &old_);
    const rlimit lower{bytes, old_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &lower);
  }
  ~FileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &old_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit old_{};
};

TEST_CASE("an atomic write keeps permissions and links, and leaves no other file") {
  const TemporaryFolder folder;
  const std::string path = folder.write("model", "old and longer");
  fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("model", folder.path("link"));
  replace_file(folder.path("link"), {"ne", "", "w"});
  CHECK(contents_of(path) == "new");
  CHECK(fs::is_symlink(folder.path("link")));
  CHECK(fs::status(path).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  CHECK(files_in(folder) == 2);
}

TEST_CASE("a write that fails leaves the old file whole") {
  const TemporaryFolder folder;
  const std::string path = folder.write("model", "old");
  check_refusal(Fault::data, {"cannot write", path}, [&] {
    const FileSizeLimit limit(4);
    replace_file(path, {"far too long"});
  });
  CHECK(contents_of(path) == "old");
  CHECK(files_in(folder) == 1);

  CHECK_NOTHROW(require_writable(folder.path("new")));
  check_refusal(Fault::data, {"cannot write", "absent/model"}, [&] { require_writable(folder.path("absent/model")); });
  check_refusal(Fault::data, {"directory"}, [&] { require_writable(folder.path()); });
  check_refusal(Fault::usage, {"empty"}, [] { require_writable(""); });
}

TEST_CASE("a write through a dangling link creates the file that it points to") {
  const TemporaryFolder folder;
  fs::create_directory(folder.path("models"));
  fs::create_symlink("../today", folder.path("models/latest"));
  fs::create_symlink("models/latest", folder.path("link"));
  require_writable(folder.path("link"));
  replace_file(folder.path("link"), {"new"});
  CHECK(contents_of(folder.path("today")) == "new");
  CHECK(fs::is_symlink(folder.path("link")));
  CHECK(fs::is_symlink(folder.path("models/latest")));

  fs::create_symlink("absent/model", folder.path("lost"));
  check_refusal(Fault::data, {"cannot write", "lost"}, [&] { require_writable(folder.path("lost")); });
  fs::create_symlink("loop", folder.path("loop"));
  check_refusal(Fault::data, {"cannot write", "loop"}, [&] { replace_file(folder.path("loop"), {"new"}); });
}

TEST_CASE("a file that root replaces keeps its owner" * doctest::skip(geteuid() != 0)) {
  const TemporaryFolder folder;
  const std::string path = folder.write("model", "old");
  if (chown(path.c_str(), 1234, 5678) != 0) return;  // the root of a user namespace may have no other users
  replace_file(path, {"new"});
  struct stat status {};
  REQUIRE(stat(path.c_str(), &status) == 0);
  CHECK(status.st_uid == 1234);
  CHECK(status.st_gid == 5678);
}

// The signal that ended a child process which did this work, or 0.
int signal_that_ends(const std::function<void()>& work) {
  const pid_t child = fork();
  if (child == 0) {
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) std::signal(number, SIG_DFL);
    work();
    std::_Exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

TEST_CASE("a signal or an error before the replacement leaves the old file, and no other") {
  const TemporaryFolder folder;
  const std::string path = folder.write("model", "old");
  const std::array<std::string_view, 1> pieces{"new"};
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    CHECK(signal_that_ends([&] { write_atomically(path, pieces, [&] { std::raise(number); }); }) == number);
  }
  CHECK_THROWS(write_atomically(path, pieces, [] { throw std::runtime_error("no"); }));
  CHECK(contents_of(path) == "old");
  CHECK(files_in(folder) == 1);
}

TEST_CASE("a deferred signal ends the process once the work is done") {
  const TemporaryFolder folder;
  const auto work = [&] {
    const DeferredSignals deferred;
    std::raise(SIGTERM);
    if (DeferredSignals::any_arrived()) folder.write("done", "yes");
  };
  CHECK(signal_that_ends(work) == SIGTERM);
  CHECK(contents_of(folder.path("done")) == "yes");
}

}  // namespace
}  // namespace bayeslogit::testing
