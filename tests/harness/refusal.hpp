#pragma once

#include <doctest/doctest.h>

#include <functional>
#include <initializer_list>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "bayeslogit/output/flags.hpp"
#include "bayeslogit/support/base/fail.hpp"

namespace bayeslogit::testing {

using Strings = std::vector<std::string>;
using Phrases = std::initializer_list<std::string_view>;

inline void check_phrases(const std::string& text, Phrases phrases) {
  for (const std::string_view phrase : phrases) {
    INFO("'", phrase, "' in: ", text);
    CHECK(!phrase.empty());  // which any text would hold
    CHECK(text.find(phrase) != std::string::npos);
  }
}

// The action must throw an Error of this fault, whose message holds each phrase.
inline void check_refusal(Fault fault, Phrases phrases, const std::function<void()>& action) {
  try {
    action();
    FAIL_CHECK("no error that says ", *phrases.begin());
  } catch (const Error& error) {
    const auto* failure = dynamic_cast<const Failure*>(&error);
    const std::string message = failure ? failure->message().render(as_flag) : error.what();
    INFO(message);
    CHECK(error.fault() == fault);
    check_phrases(message, phrases);
  }
}

}  // namespace bayeslogit::testing
