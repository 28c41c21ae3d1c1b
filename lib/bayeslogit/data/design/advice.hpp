// Remedies that several messages give, and that not every front end has an option for.
#pragma once

#include "bayeslogit/support/base/message.hpp"

namespace bayeslogit {

inline Message mark_it_missing() {
  return if_offered(Option{"na"}, message("list it in {}", Option{"na"}), "make it NaN");
}

// Follows "leave it out".
inline Message with_ignore() { return if_offered(Option{"ignore"}, message(" with {}", Option{"ignore"})); }

// For an option that takes a list.
inline std::string as_list_item(const std::string& text) {
  return text.find(',') == std::string::npos ? text : '`' + text + '`';
}

}  // namespace bayeslogit
