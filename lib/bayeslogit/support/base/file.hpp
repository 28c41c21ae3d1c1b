// Files, with errors that name them.
#pragma once

#include <cerrno>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace bayeslogit {

class File {
 public:
  static File open(const std::string& path);  // for reading; "-" is standard input
  // Has no name, so it goes away however the process ends.
  static File temporary();

  File(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {}
  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  ~File();

  int descriptor() const { return descriptor_; }
  const std::string& name() const { return name_; }
  bool is_regular() const;
  std::uint64_t size() const;

  // These return what is at hand, and 0 only at the end.
  std::size_t read(std::span<char> buffer) const;
  std::size_t read_at(std::span<char> buffer, std::uint64_t offset) const;

  void write(std::string_view bytes) const;
  void write_at(std::string_view bytes, std::uint64_t offset) const;

 private:
  int descriptor_;
  std::string name_;
};

// An errno in English, whatever the locale.
std::string describe_error(int cause);

// As in "cannot write NAME: Permission denied."
[[noreturn]] void fail_to(std::string_view action, const std::string& name, int cause = errno);

}  // namespace bayeslogit
