// The logistic function, and its integral against a normal distribution.
#pragma once

#include <cmath>
#include <cstddef>
#include <numbers>

namespace bayeslogit {

inline double sigmoid(double a) { return a > 0 ? 1 / (1 + std::exp(-a)) : std::exp(a) / (1 + std::exp(a)); }
inline double log_sigmoid(double a) { return std::fmin(a, 0.0) - std::log1p(std::exp(-std::abs(a))); }
inline double logit(double p) { return std::log(p) - std::log1p(-p); }

// Z(μ) = ∫ σ(a) N(a | μ, v) da, and the derivatives of its logarithm in μ.
struct LogisticNormal {
  double log_mass = 0;          // ln Z
  double gradient = 0;          // (ln Z)′
  double negative_hessian = 0;  // −(ln Z)″
};

// To about eight digits, for any mean and variance, however small Z is.
LogisticNormal logistic_normal(double mean, double variance);

// The same for many rows at once. The arrays are padded, and `rows` is at most block_rows.
void logistic_normal(const double* mean, const double* variance, std::size_t rows, LogisticNormal* out);

// Z alone, for many rows at once, and 1 − Z, each to seven digits.
void expected_sigmoids(const double* mean, const double* variance, std::size_t rows, double* p, double* complement);

}  // namespace bayeslogit
