#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "bayeslogit/support/base/file.hpp"

namespace bayeslogit {

// Rows are handled in blocks of at most this many, which fit a core's cache.
inline constexpr std::size_t block_rows = 512;

// Vector kernels have no tail loops: each column is followed by finite values up to this length.
constexpr std::size_t padded(std::size_t rows) { return (rows + 7) / 8 * 8; }

// Bytes that stores may still hold in memory. Any thread may use it.
class MemoryBudget {
 public:
  explicit MemoryBudget(std::size_t bytes) : left_(bytes) {}
  // Half of the memory that is free, divided among the processes that will each ask for it.
  static std::shared_ptr<MemoryBudget> of_free_memory(std::size_t processes = 1);

  std::size_t left() const { return left_; }
  bool take(std::size_t bytes);
  void give_back(std::size_t bytes) { left_ += bytes; }

 private:
  std::atomic<std::size_t> left_;
};

// Arrays of doubles, held in memory up to a budget and past it in a temporary file.
// Any thread may use it, so long as no two use one array at once.
class BlockStore {
 public:
  static constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();

  struct Handle {
    double* memory = nullptr;  // null if spilled
    std::uint64_t offset = 0;
    std::size_t size = 0;

    Handle part(std::size_t first, std::size_t count) const {
      return {memory ? memory + first : nullptr, offset + first * sizeof(double), count};
    }
  };

  explicit BlockStore(std::shared_ptr<MemoryBudget> budget) : budget_(std::move(budget)) {}
  BlockStore(const BlockStore&) = delete;
  BlockStore& operator=(const BlockStore&) = delete;
  ~BlockStore() { budget_->give_back(held_); }

  Handle allocate(std::size_t size);
  // Where to build the array: its own memory, or `scratch` if it is spilled. Call save() afterwards.
  static double* prepare(const Handle& handle, std::vector<double>& scratch);
  // The array's contents, in the same place.
  double* load(const Handle& handle, std::vector<double>& scratch) const;
  // Reads a spilled array to `data`.
  void read(const Handle& handle, double* data) const;
  void save(const Handle& handle, const double* data) const;

  const std::shared_ptr<MemoryBudget>& budget() const { return budget_; }
  std::size_t held_bytes() const { return held_; }
  std::uint64_t spilled_bytes() const { return spilled_; }

 private:
  struct Release {
    void operator()(double* slab) const;
  };

  std::mutex mutex_;
  std::shared_ptr<MemoryBudget> budget_;
  std::size_t held_ = 0;
  std::uint64_t spilled_ = 0;
  std::vector<std::unique_ptr<double, Release>> slabs_;
  double* next_ = nullptr;
  std::size_t room_ = 0;
  std::optional<File> spill_;
};

}  // namespace bayeslogit
