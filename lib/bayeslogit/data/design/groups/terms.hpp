#pragma once

#include <map>

#include "bayeslogit/data/design/encoding.hpp"

namespace bayeslogit {

// What a group term of the formula means, by lme4's rules. It is one term, unless || sets a categorical slope apart.
// `variables` has the encoding's variable for each factor that is not constant. The levels are not yet counted.
std::vector<GroupTerm> make_group_terms(const Encoding& encoding, const GroupSpec& spec,
                                        const std::map<Factor, std::size_t>& variables);

}  // namespace bayeslogit
