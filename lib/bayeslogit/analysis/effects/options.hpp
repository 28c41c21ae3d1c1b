// The options of a question, as messages name them.
#pragma once

#include "bayeslogit/support/base/option.hpp"

namespace bayeslogit::option {

inline constexpr Option above{"above"};
inline constexpr Option at{"at"};
inline constexpr Option by{"by"};
inline constexpr Option over{"over"};

}  // namespace bayeslogit::option
