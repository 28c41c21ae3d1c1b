// The kernels of the probit and complementary log-log links, and those that put rows on a grid. As in kernels.hpp,
// arrays indexed by row are padded.
#pragma once

#include "bayeslogit/support/math/kernels.hpp"

namespace bayeslogit::kernels {

// y = Φ(a) or y = 1 − exp(−exp(a)), and its complement, each to full relative precision. `y` may be `a`.
void normal_cdfs(const double* a, std::size_t rows, double* y, double* complement);
void gumbel_cdfs(const double* a, std::size_t rows, double* y, double* complement);

// Each row's log likelihood, its first derivative, and minus its second and third. Any may be null, or be `a`.
struct RowTerms {
  double* values = nullptr;
  double* scores = nullptr;
  double* weights = nullptr;
  double* thirds = nullptr;
};

// Both return the sum of the log likelihoods.
double probit_terms(const double* a, const Outcomes& outcomes, const RowTerms& out);
double cloglog_terms(const double* a, const Outcomes& outcomes, const RowTerms& out);

// The same for Σ trials·ln(Φ(upper) − Φ(lower)). Each end has a score and a weight, and the width has a weight, as in
// IntervalTerms. The values go with the upper end.
double probit_interval_terms(const double* upper, const double* lower, const double* trials, std::size_t rows,
                             const RowTerms& of_upper, const RowTerms& of_lower, double* width_weights);

// A smooth function is interpolated between two whole numbers by the polynomial through this many about them.
inline constexpr std::size_t stencil = 8;
inline constexpr std::size_t most_grid_cells = 512;

// Row n of a block lies at tn = scale·xn − origin, between 0 and `cells`. This shares its weight among the whole
// numbers about it, so that Σ weight·f(tn) ≈ Σ masses[j]·f(j − 3) for any smooth f. It adds to cells + stencil − 1
// masses.
void spread_over_grid(const double* x, const double* weights, std::size_t rows, double scale, double origin,
                      std::size_t cells, double* masses);

// Σ masses[j]·f(j + 3 + fraction), where values[i] is f(i). `count` is a multiple of 8, and `values` has 7 more.
double interpolated_sum(const double* masses, std::size_t count, const double* values, double fraction);

}  // namespace bayeslogit::kernels
