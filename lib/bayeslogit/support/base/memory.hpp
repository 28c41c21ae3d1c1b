#pragma once

#include <cstddef>
#include <optional>

namespace bayeslogit {

// Bytes that `ulimit -v` and `ulimit -d` still let the process map. Empty if neither is set.
std::optional<std::size_t> address_space_left();

// Bytes that the process could still allocate: the least of what the machine, its container and ulimit allow.
std::size_t available_memory();

// First touch of a large buffer is several times cheaper in huge pages. Call this before touching it.
void prefer_huge_pages(void* data, std::size_t bytes);

}  // namespace bayeslogit
