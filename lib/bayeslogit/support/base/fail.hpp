#pragma once

#include <fmt/format.h>

#include "bayeslogit/error.hpp"
#include "bayeslogit/support/base/message.hpp"

namespace bayeslogit {

// What the library throws. The message is kept beside Error and not in it, because that class's layout is public.
class Failure : public Error {
 public:
  Failure(Fault fault, Message message) : Error(fault, message.text()), message_(std::move(message)) {}

  const Message& message() const { return message_; }

 private:
  Message message_;
};

template <class... Args>
[[noreturn]] void fail(Fault fault, Pattern<Args...> pattern, const Args&... args) {
  throw Failure(fault, Message::of(pattern.text, args...));
}

}  // namespace bayeslogit
