#pragma once

#include <string>
#include <vector>
#include "bayeslogit/data/design/encoding.hpp"

namespace bayeslogit {

// What group terms and their parts are called, and the units of their effects.

std::string group_name(const Encoding& encoding, const GroupTerm& term);       // school:room
std::string group_term_text(const Encoding& encoding, const GroupTerm& term);  // (1 + x|school:room)
std::vector<std::string> group_term_texts(const Encoding& encoding);
std::string group_level_name(const Encoding& encoding, const GroupTerm& term, std::ptrdiff_t level);

struct GroupEffect {
  std::string name;  // empty for the intercept
  double unit = 1;   // its variables are divided by this in the fit
};
// The term that a slope belongs to: x:arm, for x:arm[low].
std::string slope_term_name(const Encoding& encoding, const GroupSlope& slope);
std::vector<GroupEffect> group_effects(const Encoding& encoding, const GroupTerm& term);

// A term's sds and then its correlations, in the order of multilevel/hyperprior.hpp: sd(g), sd(x|g), cor(x|g).
std::vector<std::string> spread_names(const Encoding& encoding, const GroupTerm& term);

}  // namespace bayeslogit
