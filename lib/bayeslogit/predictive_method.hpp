#pragma once

namespace bayeslogit {

// How a probability is taken from log-odds that are N(μ, v).
enum class Predictive {
  exact,   // ∫ σ(a) N(a | μ, v) da
  probit,  // σ(μ / √(1 + πv/8))
  map,     // σ(μ)
};

}  // namespace bayeslogit
