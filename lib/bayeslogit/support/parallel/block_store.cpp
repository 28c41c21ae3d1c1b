#include "bayeslogit/support/parallel/block_store.hpp"

#include <algorithm>
#include <new>

#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/memory.hpp"

namespace bayeslogit {
namespace {

constexpr std::align_val_t cache_line{64};

}  // namespace

std::shared_ptr<MemoryBudget> MemoryBudget::of_free_memory(std::size_t processes) {
  return std::make_shared<MemoryBudget>(available_memory() / 2 / processes);
}

bool MemoryBudget::take(std::size_t bytes) {
  std::size_t left = left_;
  while (bytes <= left && !left_.compare_exchange_weak(left, left - bytes)) {
  }
  return bytes <= left;
}

void BlockStore::Release::operator()(double* slab) const { operator delete(slab, cache_line); }

BlockStore::Handle BlockStore::allocate(std::size_t size) {
  const std::size_t bytes = padded(size) * sizeof(double);
  const std::lock_guard lock(mutex_);
  if (!budget_->take(bytes)) {
    if (!spill_) spill_ = File::temporary();
    spilled_ += bytes;
    return {nullptr, spilled_ - bytes, size};
  }
  held_ += bytes;
  if (bytes > room_) {
    // Slabs grow with the table, so that a small one never pays for a huge page.
    constexpr std::size_t smallest = std::size_t{1} << 18;
    constexpr std::size_t largest = std::size_t{1} << 27;
    const std::size_t slab =
        std::max(bytes, std::min(std::clamp(4 * (held_ - bytes), smallest, largest), bytes + budget_->left()));
    slabs_.emplace_back(static_cast<double*>(operator new(slab, cache_line)));
    room_ = slab;
    next_ = slabs_.back().get();
    prefer_huge_pages(next_, room_);
  }
  const Handle handle{next_, 0, size};
  next_ += padded(size);
  room_ -= bytes;
  return handle;
}

double* BlockStore::prepare(const Handle& handle, std::vector<double>& scratch) {
  if (handle.memory) return handle.memory;
  if (scratch.size() < handle.size) scratch.resize(handle.size);
  return scratch.data();
}

double* BlockStore::load(const Handle& handle, std::vector<double>& scratch) const {
  double* data = prepare(handle, scratch);
  if (!handle.memory) read(handle, data);
  return data;
}

void BlockStore::read(const Handle& handle, double* data) const {
  const std::span bytes(reinterpret_cast<char*>(data), handle.size * sizeof(double));
  for (std::size_t done = 0; done < bytes.size();) {
    const std::size_t count = spill_->read_at(bytes.subspan(done), handle.offset + done);
    if (count == 0) fail(Fault::data, "cannot read {}: it was cut short.", spill_->name());
    done += count;
  }
}

void BlockStore::save(const Handle& handle, const double* data) const {
  if (handle.memory || handle.size == 0) return;
  spill_->write_at({reinterpret_cast<const char*>(data), handle.size * sizeof(double)}, handle.offset);
}

}  // namespace bayeslogit
