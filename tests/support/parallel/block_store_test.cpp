#include <doctest/doctest.h>

#include <numeric>

#include "bayeslogit/support/parallel/block_store.hpp"

namespace bayeslogit::testing {
namespace {

TEST_CASE("arrays past the memory budget come back from the disk") {
  BlockStore store(std::make_shared<MemoryBudget>(1000));
  std::vector<BlockStore::Handle> handles;
  std::vector<double> scratch;
  for (int i = 0; i < 6; ++i) {
    double* data = BlockStore::prepare(handles.emplace_back(store.allocate(37)), scratch);
    std::iota(data, data + 37, 100 * i);
    store.save(handles.back(), data);
  }
  CHECK(store.held_bytes() <= 1000);
  CHECK(store.spilled_bytes() > 0);
  for (int i = 0; i < 6; ++i) {
    CHECK(store.load(handles[i], scratch)[36] == 100 * i + 36);
    CHECK(store.load(handles[i].part(5, 2), scratch)[1] == 100 * i + 6);
  }
}

}  // namespace
}  // namespace bayeslogit::testing
