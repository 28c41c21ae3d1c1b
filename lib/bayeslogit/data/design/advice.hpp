// Remedies that several messages give, and that not every front end has an option for.
#pragma once

#include "bayeslogit/support/base/message.hpp"

namespace bayeslogit {

inline Message mark_it_missing() {
  return if_offered(Option{"na"}, message("list it in {}", Option{"na"}), "make it NaN");
}

// Follows "leave it out".
inline Message with_ignore() { return if_offered(Option{"ignore"}, message(" with {}", Option{"ignore"})); }

}  // namespace bayeslogit
