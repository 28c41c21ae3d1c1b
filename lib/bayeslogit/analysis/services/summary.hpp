#pragma once

#include "bayeslogit/analysis/model/model.hpp"

namespace bayeslogit {

// What the summary command takes from a model, beyond recall_training.

// The group term with this name, such as herd, school:room or (1|herd).
std::size_t find_group(const Model& model, const std::string& typed);

// Of the reported coefficients.
struct NamedDraws {
  std::vector<std::string> names;
  Matrix draws;  // one a column
};
NamedDraws draw_coefficients(const Model& model, Index count, std::uint64_t seed);

}  // namespace bayeslogit
