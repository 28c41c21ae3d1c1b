#include "bayeslogit/base/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __linux__
#include <linux/magic.h>
#include <sys/vfs.h>
#endif

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <random>
#include <system_error>
#include <utility>

#include "bayeslogit/base/fail.hpp"
#include "bayeslogit/base/text.hpp"

namespace bayeslogit {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_to(std::string_view action, const std::string& name, int cause = errno) {
  fail(Fault::data, "cannot {} {}: {}.", action, printable(name), std::generic_category().message(cause));
}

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

// A link stays a link: the file behind it is the one replaced.
fs::path resolved(const std::string& path) {
  std::error_code error;
  fs::path real = fs::weakly_canonical(fs::absolute(path), error);
  return error ? fs::absolute(path) : real;
}

bool is_device_or_pipe(const std::string& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored);
}

File create(const std::string& path, int flags, const std::string& name) {
  const int descriptor = ::open(path.c_str(), O_WRONLY | O_CLOEXEC | flags, 0666);
  if (descriptor < 0) fail_to("write", name);
  return {descriptor, name};
}

std::string temporary_folder() {
  if (const char* chosen = std::getenv("TMPDIR"); chosen && *chosen) return chosen;
#ifdef __linux__
  // Where /tmp is itself memory, a file there would save none.
  struct statfs system {};
  if (statfs("/tmp", &system) == 0 && system.f_type == TMPFS_MAGIC && access("/var/tmp", W_OK) == 0) return "/var/tmp";
#endif
  return "/tmp";
}

}  // namespace

File File::open(const std::string& path) {
  const std::string name = path == "-" ? "standard input" : path;
  const int descriptor = path == "-" ? dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) fail_to("open", name);
  return {descriptor, name};
}

File File::temporary() {
  const std::string folder = temporary_folder();
  const std::string name = fmt::format("a temporary file in {} (set TMPDIR to use another folder)", folder);
#ifdef O_TMPFILE
  if (const int nameless = ::open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600); nameless >= 0)
    return {nameless, name};
#endif
  std::string path = folder + "/bayeslogit-XXXXXX";
  const int descriptor = mkstemp(path.data());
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

void require_writable(const std::string& path) {
  std::error_code ignored;
  if (path.empty()) fail(Fault::usage, "the name of the output file is empty.");
  if (fs::is_directory(path, ignored)) fail_to("write", path, EISDIR);
  if (access(path.c_str(), W_OK) != 0 && errno != ENOENT) fail_to("write", path);
  if (!is_device_or_pipe(path) && access(resolved(path).parent_path().c_str(), W_OK) != 0) fail_to("write", path);
}

void write_atomically(const std::string& path, std::span<const std::string_view> pieces) {
  if (is_device_or_pipe(path)) {
    const File device = create(path, 0, path);
    for (const std::string_view piece : pieces) device.write(piece);
    return;
  }
  const fs::path target = resolved(path);
  const std::string draft = target.parent_path() / fmt::format(".bayeslogit-{:08x}.tmp", std::random_device()());
  const File file = create(draft, O_CREAT | O_EXCL, path);
  try {
    struct stat old {};
    if (stat(target.c_str(), &old) == 0) fchmod(file.descriptor(), old.st_mode & 0777);
    for (const std::string_view piece : pieces) file.write(piece);
    if (fsync(file.descriptor()) != 0 || std::rename(draft.c_str(), target.c_str()) != 0) fail_to("write", path);
  } catch (...) {
    unlink(draft.c_str());
    throw;
  }
}

}  // namespace bayeslogit
