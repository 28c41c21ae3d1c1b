#include <doctest/doctest.h>

#include <sys/resource.h>
#include <csignal>
#include <fstream>
#include <sstream>

#include "bayeslogit/base/file.hpp"
#include "support/refusal.hpp"
#include "support/temporary_folder.hpp"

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

}  // namespace
}  // namespace bayeslogit::testing
