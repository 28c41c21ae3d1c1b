// Processes that share the rows of one table. Each holds a run of them, in order of rank, and all run the same code:
// whatever depends on the rows is combined here, so that all reach the same values and take the same branches.
//
// Every call that combines is made by all ranks, in the same order, and by one thread of each. If a rank has failed
// instead, the call throws something that is no Error. This class itself is the communicator of one rank.
#pragma once

#include <span>

#include "bayeslogit/support/parallel/pack.hpp"

namespace bayeslogit {

class Communicator {
 public:
  static const Communicator& single();
  virtual ~Communicator() = default;

  virtual std::size_t size() const { return 1; }
  virtual std::size_t rank() const { return 0; }
  // How many of the ranks share this machine's memory.
  virtual std::size_t local_ranks() const { return 1; }
  // Every rank's bytes, in order of rank.
  virtual std::vector<std::string> exchange(std::string bytes) const;
  // Replaces each number by its sum over the ranks, with the same rounding on all.
  virtual void sum(std::span<double> /*numbers*/) const {}

  bool is_single() const { return size() == 1; }

  // Every rank's value, in order of rank.
  template <class T>
  std::vector<T> gather(T value) const {
    std::vector<T> all(size() - 1, value);
    all.push_back(std::move(value));
    if (is_single()) return all;
    Packer packer;
    transfer(packer, all.back());
    auto next = all.begin();
    for (const std::string& bytes : exchange(std::move(packer.bytes))) {
      Unpacker unpacker{bytes};
      transfer(unpacker, *next++);
    }
    return all;
  }

  // Those values joined by +=.
  template <class T>
  T total(T value) const {
    std::vector<T> all = gather(std::move(value));
    for (std::size_t i = 1; i < all.size(); ++i) all.front() += all[i];
    return std::move(all.front());
  }

  // The ranks' lists, end to end.
  template <class T>
  std::vector<T> concatenate(std::vector<T> items) const {
    std::vector<std::vector<T>> all = gather(std::move(items));
    for (std::size_t i = 1; i < all.size(); ++i) all.front().insert(all.front().end(), all[i].begin(), all[i].end());
    return std::move(all.front());
  }

  bool all(bool holds) const;
  // The first that is not empty.
  std::string first(std::string text) const;

  // Where a rank's `count` things stand among those of all ranks.
  struct Position {
    std::size_t before = 0;
    std::size_t total = 0;
  };
  Position position(std::size_t count) const;
};

}  // namespace bayeslogit
