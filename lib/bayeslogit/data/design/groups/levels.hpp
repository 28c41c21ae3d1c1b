// The group terms of a dataset: what they mean, their levels, and their rows as inference takes them.
#pragma once

#include "bayeslogit/data/design/dataset.hpp"
#include "bayeslogit/data/design/priors/settings.hpp"
#include "bayeslogit/inference/multilevel/group_terms.hpp"

namespace bayeslogit {

// What a group term of the formula means, by lme4's rules. It is one term, unless || sets a categorical slope apart.
// `variables` has the encoding's variable for each factor that is not constant. The levels are not yet counted.
std::vector<GroupTerm> make_group_terms(const Encoding& encoding, const GroupSpec& spec,
                                        const std::map<Factor, std::size_t>& variables);

// Adds the dataset's rows to the counts of each group term's levels. New levels go at the end.
void count_group_levels(Dataset& data);

// Sets the moments of each group term that has slopes.
void take_slope_moments(Dataset& data);

// The group terms of `encoding` on all the rows, as inference takes them. Empty if it has none.
std::optional<GroupTerms> group_terms_of(const Dataset& data, const Encoding& encoding, const PriorSettings& prior);

}  // namespace bayeslogit
