#pragma once

#include "bayeslogit/data/design/dataset.hpp"
#include "bayeslogit/data/design/priors/settings.hpp"
#include "bayeslogit/inference/multilevel/group_terms.hpp"

namespace bayeslogit {

// Adds the dataset's rows to the counts of each group term's levels. New levels go at the end.
void count_group_levels(Dataset& data);

// Sets the moments of each group term that has slopes.
void take_slope_moments(Dataset& data);

// The group terms of `encoding` on all the rows, as inference takes them. Empty if it has none.
std::optional<GroupTerms> group_terms_of(const Dataset& data, const Encoding& encoding, const PriorSettings& prior);

}  // namespace bayeslogit
