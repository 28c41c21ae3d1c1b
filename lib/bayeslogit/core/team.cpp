#include "bayeslogit/core/team.hpp"

#include <numeric>

namespace bayeslogit {

const Team& Team::alone() {
  static const Team one;
  return one;
}

std::vector<std::string> Team::exchange(std::string bytes) const { return {std::move(bytes)}; }

bool Team::all(bool holds) const { return total(holds ? 0 : 1) == 0; }

std::string Team::first(std::string text) const {
  for (std::string& each : exchange(std::move(text))) {
    if (!each.empty()) return std::move(each);
  }
  return "";
}

Team::Position Team::position(std::size_t count) const {
  const std::vector<std::size_t> counts = gather(count);
  return {std::reduce(counts.begin(), counts.begin() + rank()), std::reduce(counts.begin(), counts.end())};
}

}  // namespace bayeslogit
