#include "bayeslogit/support/base/deferred_signals.hpp"

#include <array>
#include <atomic>
#include <csignal>

namespace bayeslogit {
namespace {

constexpr std::array ending_signals{SIGINT, SIGTERM, SIGHUP};

std::mutex deferring;
std::atomic<int> arrived_signal = 0;

void record_signal(int number) { arrived_signal = number; }

// Without SA_RESTART, so that a write to a full pipe gives up.
void swap_handler(void (*from)(int), void (*to)(int)) {
  for (const int number : ending_signals) {
    struct sigaction action {};
    if (sigaction(number, nullptr, &action) != 0 || action.sa_handler != from) continue;
    action = {};
    action.sa_handler = to;
    sigaction(number, &action, nullptr);
  }
}

}  // namespace

DeferredSignals::DeferredSignals() : only_one_(deferring) { swap_handler(SIG_DFL, record_signal); }

DeferredSignals::~DeferredSignals() {
  swap_handler(record_signal, SIG_DFL);
  if (const int number = arrived_signal.exchange(0)) static_cast<void>(std::raise(number));
}

bool DeferredSignals::any_arrived() { return arrived_signal != 0; }

}  // namespace bayeslogit
