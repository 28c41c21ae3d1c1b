#include "bayeslogit/support/parallel/communicator.hpp"

#include <numeric>

namespace bayeslogit {

const Communicator& Communicator::single() {
  static const Communicator one;
  return one;
}

std::vector<std::string> Communicator::exchange(std::string bytes) const { return {std::move(bytes)}; }

bool Communicator::all(bool holds) const { return total(holds ? 0 : 1) == 0; }

std::string Communicator::first(std::string text) const {
  for (std::string& each : exchange(std::move(text))) {
    if (!each.empty()) return std::move(each);
  }
  return "";
}

Communicator::Position Communicator::position(std::size_t count) const {
  const std::vector<std::size_t> counts = gather(count);
  return {std::reduce(counts.begin(), counts.begin() + rank()), std::reduce(counts.begin(), counts.end())};
}

}  // namespace bayeslogit
