#pragma once

#include <cstdint>
#include <numeric>
#include <vector>

namespace bayeslogit {

// How a sample was drawn: clusters of rows, chosen independently within strata.
struct SampleDesign {
  std::vector<std::uint64_t> clusters_in;  // for each stratum, with those that have no row left
  std::vector<std::int32_t> stratum_of;    // for each cluster; empty if each row is a cluster

  std::uint64_t clusters() const { return std::reduce(clusters_in.begin(), clusters_in.end()); }
  std::uint64_t degrees_of_freedom() const { return clusters() - clusters_in.size(); }
};

}  // namespace bayeslogit
