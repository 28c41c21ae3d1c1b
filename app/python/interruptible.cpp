#include "interruptible.hpp"

#include <pthread.h>
#include <pybind11/pybind11.h>

#include <atomic>
#include <thread>

#include "bayeslogit/support/base/stopwatch.hpp"

namespace bayeslogit::python {
namespace {

namespace py = pybind11;

std::atomic<int> calls_at_work = 0;
std::atomic<std::thread::id> exiting_thread;

struct CountedCall {
  CountedCall() { ++calls_at_work; }
  CountedCall(const CountedCall&) = delete;
  ~CountedCall() { --calls_at_work; }
};

// Needs the GIL. A thread that SystemExit ends prints nothing.
void stop_if_exiting() {
  const std::thread::id exiting = exiting_thread;
  if (exiting == std::thread::id() || exiting == std::this_thread::get_id()) return;
  PyErr_SetNone(PyExc_SystemExit);
  throw py::error_already_set();
}

void handle_signals() {
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

void wait_for_other_threads() {
  exiting_thread = std::this_thread::get_id();
  while (calls_at_work > 0) {
    handle_signals();
    const py::gil_scoped_release released;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

}  // namespace

void run_interruptibly(const std::function<void(const Context&)>& work) {
  const CountedCall counted;
  stop_if_exiting();
  Stopwatch since_check;
  const auto check = [&](const Progress&) {
    if (since_check.seconds() < 0.1) return;
    const py::gil_scoped_acquire gil;
    stop_if_exiting();
    handle_signals();
    since_check.lap();
  };
  const py::gil_scoped_release released;
  work(Context{0, check});
}

void cancel_work_at_exit() {
  py::module_::import("atexit").attr("register")(py::cpp_function(wait_for_other_threads));
  pthread_atfork(nullptr, nullptr, [] { calls_at_work = 0; });  // a forked child has none of those threads
}

}  // namespace bayeslogit::python
