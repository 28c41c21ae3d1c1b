// Writing results to files without losing anything that was there.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace bayeslogit {

// False for a device, a pipe or a descriptor such as /dev/stdout, whatever that leads to. Those are only written to.
bool is_replaceable(const std::string& path);

// Whether it is a descriptor that leads where standard output does.
bool is_standard_output(const std::string& path);

// Replaces `path` by the pieces joined, or leaves it as it was, whatever happens to the process or the disk. The file
// keeps its permissions and, where the system allows, its owner. A symbolic link stays a link.
//
// `before_replacing` is called once the new bytes are on the disk. If it throws, the old file stays.
//
// A file that is itself a mount point can only be overwritten. That is undone after an error, and held against SIGINT
// and SIGTERM, but not against SIGKILL or a power cut.
void write_atomically(const std::string& path, std::span<const std::string_view> pieces,
                      const std::function<void()>& before_replacing = {});

// Fails now if write_atomically would fail for lack of a folder or of permission.
void require_writable(const std::string& path);

// Fails if `output` is one of these files, by any name or link. "-" is standard input among them, and standard output
// as `output`.
void require_not_an_input(const std::string& output, std::span<const std::string> inputs);

}  // namespace bayeslogit
