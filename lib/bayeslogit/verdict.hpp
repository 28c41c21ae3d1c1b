#pragma once

namespace bayeslogit {

// How near an approximation is estimated to be to the exact posterior.
enum class Verdict { good, fair, poor };

}  // namespace bayeslogit
