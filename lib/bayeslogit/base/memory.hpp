#pragma once

#include <cstddef>

namespace bayeslogit {

// Bytes that the process could still allocate: the least of what the machine, its container and ulimit allow.
std::size_t available_memory();

// First touch of a large buffer is several times cheaper in huge pages. Call this before touching it.
void prefer_huge_pages(void* data, std::size_t bytes);

}  // namespace bayeslogit
