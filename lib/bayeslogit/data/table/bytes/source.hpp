// From a path to UTF-8 bytes.
#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "bayeslogit/data/table/cells/origin.hpp"
#include "bayeslogit/data/table/read_options.hpp"
#include "bayeslogit/support/base/file.hpp"

namespace bayeslogit {

class ByteSource {
 public:
  virtual ~ByteSource() = default;
  // Waits for at least one byte, and gives what is at hand. 0 at the end.
  virtual std::size_t read(std::span<char> buffer) = 0;
};

// A file or a pipe. A pipe that is to be read again is copied to a temporary file as it goes by.
class Input {
 public:
  enum class Passes { one, several };
  Input(const std::string& path, Passes passes);
  // A file that stands in for the one that `origin` names.
  Input(File file, Origin origin);

  const Origin& origin() const { return origin_; }
  const std::string& name() const { return origin_.name; }
  const File& file() const { return file_; }
  bool is_pipe() const { return is_pipe_; }
  std::uint64_t size() const { return file_.size(); }  // 0 for a pipe
  std::uint64_t position() const { return position_; }
  // Whether file() can be read at any offset as it lies.
  bool is_plain_file() const;
  // Of a file: another reader of it.
  std::unique_ptr<Input> reopened() const;

  // The first bytes, with gzip undone. They come again in bytes(options) and unpacked_copy().
  std::string_view start();
  File unpacked_copy();

  // From the start, with gzip undone, the encoding converted and aligned columns closed up. This ends the use of an
  // earlier source.
  std::unique_ptr<ByteSource> bytes(const ReadOptions& options);
  // Some of a file's bytes, as they lie. This too ends the use of an earlier source.
  std::unique_ptr<ByteSource> bytes(std::uint64_t begin, std::uint64_t end);
  // Makes a read that waits on a silent pipe, in another thread, return as at the end.
  void abandon() { abandoned_ = true; }

 private:
  class Raw;
  std::size_t read(std::span<char> buffer);

  File file_;
  Origin origin_;
  bool is_pipe_;
  std::unique_ptr<ByteSource> started_;
  std::string_view first_bytes_;  // in that
  std::optional<File> spool_;
  std::uint64_t start_ = 0;
  std::uint64_t spooled_ = 0;
  std::atomic<std::uint64_t> position_ = 0;
  std::atomic<bool> abandoned_ = false;
};

}  // namespace bayeslogit
