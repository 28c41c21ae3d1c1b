#include "bayeslogit/support/base/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <random>

#include <fmt/format.h>

#include "bayeslogit/support/base/deferred_signals.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/file.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

namespace fs = std::filesystem;
using Pieces = std::span<const std::string_view>;

// Whether it is /proc/PID/fd/N, as /dev/stdout and /dev/fd/N are.
bool is_descriptor_link(const fs::path& path) {
  std::error_code ignored;
  const fs::path folder = fs::canonical(path.parent_path(), ignored);
  return folder.filename() == "fd" && folder.native().starts_with("/proc/");
}

// The file behind any links, which need not exist yet. A descriptor is not followed to its file.
fs::path resolved(const std::string& path) {
  constexpr int most_links = 40;
  std::error_code error;
  fs::path target = fs::absolute(path);
  for (int links = 0; fs::is_symlink(target, error) && !is_descriptor_link(target); ++links) {
    if (links == most_links) fail_to("write", path, ELOOP);
    target = target.parent_path() / fs::read_symlink(target, error);
  }
  return target;
}

// The descriptor of this process that the path stands for, if there is one.
std::optional<int> own_descriptor(const std::string& path) {
  const fs::path target = resolved(path);
  std::error_code ignored;
  if (!fs::equivalent(target.parent_path(), "/proc/self/fd", ignored)) return std::nullopt;
  const std::string name = target.filename();
  int descriptor = -1;
  std::from_chars(name.data(), name.data() + name.size(), descriptor);
  return descriptor;
}

// As when a container is given one file of its host.
bool is_mount_point(const fs::path& target) {
  struct statx status {};
  return statx(AT_FDCWD, target.c_str(), 0, 0, &status) == 0 && (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
}

File open_to_write(const fs::path& path, int flags, const std::string& name) {
  const int descriptor = ::open(path.c_str(), O_CLOEXEC | flags, 0666);
  if (descriptor < 0) fail_to("write", name);
  return {descriptor, name};
}

// A descriptor's copy shares its position, so what is written next follows and does not overwrite.
File open_stream(const std::string& path) {
  const std::optional<int> own = own_descriptor(path);
  if (!own) return open_to_write(path, O_WRONLY | (is_descriptor_link(resolved(path)) ? O_APPEND : 0), path);
  const int copy = fcntl(*own, F_DUPFD_CLOEXEC, 0);
  if (copy < 0) fail_to("write", path);
  return {copy, path};
}

void write_and_sync(const File& file, Pieces pieces) {
  std::uint64_t size = 0;
  for (const std::string_view piece : pieces) {
    file.write_at(piece, size);
    size += piece.size();
  }
  if (ftruncate(file.descriptor(), static_cast<off_t>(size)) != 0 || fsync(file.descriptor()) != 0)
    fail_to("write", file.name());
}

void overwrite(const fs::path& target, const std::string& name, Pieces pieces) {
  const File file = open_to_write(target, O_RDWR, name);
  std::string old(file.size(), '\0');
  for (std::size_t done = 0, count = 1; done < old.size() && count > 0; done += count)
    count = file.read(std::span(old).subspan(done));
  try {
    write_and_sync(file, pieces);
  } catch (...) {
    write_and_sync(file, std::array{std::string_view(old)});  // into blocks that the file already has
    throw;
  }
}

// Only root may give a file away, but a member of its group may keep the group.
void copy_ownership(const fs::path& target, const File& draft) {
  struct stat old {};
  if (stat(target.c_str(), &old) != 0) return;
  for (const uid_t owner : {old.st_uid, static_cast<uid_t>(-1)}) {
    if (fchown(draft.descriptor(), owner, old.st_gid) == 0) break;
  }
  fchmod(draft.descriptor(), old.st_mode & 0777);
  constexpr const char* access_list = "system.posix_acl_access";
  std::array<char, 4096> entries{};
  if (const ssize_t size = getxattr(target.c_str(), access_list, entries.data(), entries.size()); size > 0)
    fsetxattr(draft.descriptor(), access_list, entries.data(), size, 0);
}

// The new file, beside the old. Where the system allows, it has no name until the last moment, so that not even SIGKILL
// leaves it behind.
class Draft {
 public:
  Draft(const fs::path& folder, const std::string& name)
      : path_(folder / fmt::format(".bayeslogit-{:08x}.tmp", std::random_device()())), file_(-1, name) {
    if (access("/proc/self/fd", X_OK) == 0)
      file_ = File(::open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666), name);
    if (file_.descriptor() >= 0) return;
    while_named_.emplace();
    file_ = open_to_write(path_, O_WRONLY | O_CREAT | O_EXCL, name);
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    if (while_named_) unlink(path_.c_str());
  }

  const File& file() const { return file_; }

  // False if the target is a mount point.
  bool replace(const fs::path& target) {
    if (!while_named_) {
      while_named_.emplace();
      const std::string self = fmt::format("/proc/self/fd/{}", file_.descriptor());
      if (linkat(AT_FDCWD, self.c_str(), AT_FDCWD, path_.c_str(), AT_SYMLINK_FOLLOW) != 0)
        fail_to("write", file_.name());
    }
    if (DeferredSignals::any_arrived()) fail_to("write", file_.name(), EINTR);
    if (std::rename(path_.c_str(), target.c_str()) != 0) {
      if (errno == EBUSY || errno == EXDEV) return false;
      fail_to("write", file_.name());
    }
    // The new name lasts through a power cut only once the folder is synced. It is too late to fail now.
    fsync(File(::open(target.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), "").descriptor());
    return true;
  }

 private:
  std::optional<DeferredSignals> while_named_;
  fs::path path_;
  File file_;
};

std::optional<std::pair<dev_t, ino_t>> regular_file_at(const std::string& path, int standard_stream) {
  struct stat status {};
  if ((path == "-" ? fstat(standard_stream, &status) : stat(path.c_str(), &status)) != 0 || !S_ISREG(status.st_mode))
    return std::nullopt;
  return std::pair(status.st_dev, status.st_ino);
}

}  // namespace

bool is_replaceable(const std::string& path) {
  std::error_code ignored;
  return !fs::is_other(path, ignored) && !is_descriptor_link(resolved(path));
}

bool is_standard_output(const std::string& path) {
  struct stat named {};
  struct stat output {};
  return is_descriptor_link(resolved(path)) && stat(path.c_str(), &named) == 0 && fstat(STDOUT_FILENO, &output) == 0 &&
         named.st_dev == output.st_dev && named.st_ino == output.st_ino;
}

void write_atomically(const std::string& path, Pieces pieces, const std::function<void()>& before_replacing) {
  const auto last_chance = [&] {
    if (before_replacing) before_replacing();
  };
  if (!is_replaceable(path)) {
    const File stream = open_stream(path);
    for (const std::string_view piece : pieces) stream.write(piece);
    return last_chance();
  }
  const fs::path target = resolved(path);
  if (is_mount_point(target)) {
    last_chance();
    const DeferredSignals until_whole;
    return overwrite(target, path, pieces);
  }
  Draft draft(target.parent_path(), path);
  copy_ownership(target, draft.file());
  write_and_sync(draft.file(), pieces);
  last_chance();
  if (!draft.replace(target)) overwrite(target, path, pieces);  // an older kernel does not tell of mount points
}

void require_writable(const std::string& path) {
  std::error_code ignored;
  if (path.empty()) fail(Fault::usage, "the name of the output file is empty.");
  if (fs::is_directory(path, ignored)) fail_to("write", path, EISDIR);
  if (const std::optional<int> own = own_descriptor(path)) {
    const int flags = fcntl(*own, F_GETFL);
    if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY) fail_to("write", path, EBADF);
    return;
  }
  if (access(path.c_str(), W_OK) != 0 && errno != ENOENT) fail_to("write", path);
  if (!is_replaceable(path)) return;
  const fs::path target = resolved(path);
  if (!is_mount_point(target) && access(target.parent_path().c_str(), W_OK) != 0) fail_to("write", path);
}

void require_not_an_input(const std::string& output, std::span<const std::string> inputs) {
  const auto written = regular_file_at(output, STDOUT_FILENO);
  for (const std::string& input : inputs) {
    if (!written || regular_file_at(input, STDIN_FILENO) != written) continue;
    const std::string name = input == "-" ? "the file on standard input" : printable(input);
    if (output == "-")
      fail(Fault::data, "standard output goes to {}, which is also being read. Send it to another file.", name);
    fail(Fault::data, "saving to {} would replace {}, which this command reads. Choose another name{}.",
         printable(output), name, if_offered(Option{"output"}, message(" with {}", Option{"output"})));
  }
}

}  // namespace bayeslogit
