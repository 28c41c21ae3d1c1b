// The limits that Linux control groups, and so containers, put on this process. A limit on any ancestor binds too.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>

namespace bayeslogit {

// The number that follows the word `key` in a file, or the file's first word if there is no key.
std::optional<std::size_t> number_in(const std::filesystem::path& path, const std::string& key = "");

// `root` is the folder that holds proc/ and sys/.
std::optional<std::size_t> memory_quota(const std::filesystem::path& root = "/");     // in bytes still unused
std::optional<std::size_t> processor_quota(const std::filesystem::path& root = "/");  // in whole cores, rounded up

}  // namespace bayeslogit
