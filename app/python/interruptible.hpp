// Work that runs without the GIL.
#pragma once

#include "bayeslogit/support/parallel/context.hpp"

namespace bayeslogit::python {

void run_interruptibly(const std::function<void(const Context&)>& work);

// Returns work(context), which runs without the GIL. It takes the GIL ten times a second, to let Python's signal
// handlers throw. Once the interpreter is exiting, it raises SystemExit in every other thread.
template <class Work>
auto interruptibly(const Work& work) {
  decltype(work(Context())) result;
  run_interruptibly([&](const Context& context) { result = work(context); });
  return result;
}

// Python ends a daemon thread that asks for the GIL during finalisation by unwinding its stack, which aborts in C++. So
// before that, this cancels the work of other threads and waits for them to leave the library.
void cancel_work_at_exit();

}  // namespace bayeslogit::python
