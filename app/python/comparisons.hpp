// Which columns a model compares, and with which numbers. Python needs that to widen a float32 column as it should.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "bayeslogit/analysis/model/model.hpp"

namespace bayeslogit::python {

using Comparisons = std::map<std::string, std::vector<double>>;  // by column

Comparisons comparisons_of(const Model& model);

// The same for a model that is yet to be trained on those columns, and whether its formula takes them all.
std::pair<Comparisons, bool> comparisons_in(const std::optional<std::string>& formula,
                                            const std::optional<std::string>& subset,
                                            const std::vector<std::string>& columns);

}  // namespace bayeslogit::python
