#include "bayeslogit/support/base/file.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cerrno>
#include <clocale>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

template <class Call>
std::size_t transfer(std::string_view action, const std::string& name, Call call) {
  for (;;) {
    const ssize_t count = call();
    if (count >= 0) return count;
    if (errno != EINTR) fail_to(action, name);
  }
}

struct stat status_of(int descriptor) {
  struct stat status {};
  fstat(descriptor, &status);
  return status;
}

std::string temporary_folder() {
  if (const char* chosen = std::getenv("TMPDIR"); chosen && *chosen) return chosen;
  // Where /tmp is itself memory, a file there would save none.
  struct statfs system {};
  const bool is_memory = statfs("/tmp", &system) == 0 && system.f_type == TMPFS_MAGIC;
  return is_memory && access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
}

}  // namespace

std::string describe_error(int cause) {
  static const auto plain = newlocale(LC_ALL_MASK, "C", nullptr);
  return strerror_l(cause, plain);
}

void fail_to(std::string_view action, const std::string& name, int cause) {
  fail(Fault::data, "cannot {} {}: {}.", action, printable(name), describe_error(cause));
}

File File::open(const std::string& path) {
  const std::string name = path == "-" ? "standard input" : path;
  const int descriptor = path == "-" ? dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) fail_to("open", name);
  return {descriptor, name};
}

File File::temporary() {
  const std::string folder = temporary_folder();
  const std::string name = fmt::format("a temporary file in {} (set TMPDIR to use another folder)", folder);
  std::string path = folder + "/bayeslogit-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) fail_to("create", name);
  unlink(path.c_str());
  return {descriptor, name};
}

File::File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)), name_(std::move(other.name_)) {}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  name_.swap(other.name_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

bool File::is_regular() const { return S_ISREG(status_of(descriptor_).st_mode); }

std::uint64_t File::size() const { return is_regular() ? status_of(descriptor_).st_size : 0; }

std::size_t File::read(std::span<char> buffer) const {
  return transfer("read", name_, [&] { return ::read(descriptor_, buffer.data(), buffer.size()); });
}

std::size_t File::read_at(std::span<char> buffer, std::uint64_t offset) const {
  return transfer("read", name_, [&] { return pread(descriptor_, buffer.data(), buffer.size(), offset); });
}

void File::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    bytes.remove_prefix(transfer("write", name_, [&] { return ::write(descriptor_, bytes.data(), bytes.size()); }));
  }
}

void File::write_at(std::string_view bytes, std::uint64_t offset) const {
  while (!bytes.empty()) {
    const auto count =
        transfer("write", name_, [&] { return pwrite(descriptor_, bytes.data(), bytes.size(), offset); });
    bytes.remove_prefix(count);
    offset += count;
  }
}

}  // namespace bayeslogit
