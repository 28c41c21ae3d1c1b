// The hot loops, vectorised for the processor that is found at run time.
// Arrays indexed by row have padded(rows) finite entries, and weights are 0 in the padding.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace bayeslogit::kernels {

// Stands for values[n] − centre. Centring on the fly spares a copy of the table.
struct Column {
  const double* values = nullptr;
  double centre = 0;
};
using Columns = std::span<const Column>;

// out += Φ·weights
void add_linear(Columns columns, const double* weights, std::size_t rows, double* out);

// out += Φᵀ·v
void add_dots(Columns columns, const double* v, std::size_t rows, double* out);

// The lower triangle of out += Φᵀ·diag(weights)·Φ, for weights ≥ 0. `out` is column-major.
void add_gram(Columns columns, const double* weights, std::size_t rows, double* out, std::size_t out_stride);

// out[n] += ‖T·φn + shift_n‖². T is lower triangular, row-major, and followed by zeros up to a multiple of four rows.
// `shift` is null, or has padded(rows) entries for each row of T.
void add_squared_norms(Columns columns, const double* triangle, const double* shift, std::size_t rows, double* out);
// The same in single precision, and without a shift.
void add_rough_squared_norms(Columns columns, const float* triangle, std::size_t rows, double* out);

// Entry (i, k) is data[i·row_step + k·column_step].
struct Strided {
  const double* data = nullptr;
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t row_step = 1;
  std::size_t column_step = 1;
};

// out += scale·A·Bᵀ. `out` is column-major. Nothing here needs padding.
void add_product(double scale, const Strided& a, const Strided& b, double* out, std::size_t out_stride);

struct Outcomes {
  const double* events = nullptr;
  const double* trials = nullptr;
  std::size_t rows = 0;
};

// With y = σ(a): returns Σ k ln y + (m − k) ln(1 − y), and writes residual = k − m·y and weight = m·y(1 − y).
double logistic_terms(const double* log_odds, const Outcomes& outcomes, double* residual, double* weight);

// The same sum alone.
double log_likelihood(const double* log_odds, const Outcomes& outcomes);

// Each row's own log likelihood, with its first derivative and minus its second.
void logistic_row_terms(const double* a, const Outcomes& outcomes, double* values, double* scores, double* weights);

// y = σ(a) and its complement, each to full relative precision.
void sigmoids(const double* log_odds, std::size_t rows, double* y, double* complement);

// E[σ], E[σ′] and E[σ″] over a ~ N(−|mean|, variance), by the trapezoid rule. Rows outside these limits get no result.
inline constexpr double least_trapezoid_variance = 0.08;
inline constexpr double greatest_trapezoid_variance = 36;
inline constexpr double greatest_trapezoid_mean = 15;
void sigmoid_expectations(const double* mean, const double* variance, std::size_t rows, double* value, double* first,
                          double* second);

// `log_odds` has a column for each class but the first, against that one. `p` gets a column for every class. Columns
// are padded(rows) apart.
void softmax(const double* log_odds, std::size_t predictors, std::size_t rows, double* p);

// The same, and returns Σ weight·ln p(the row's class). Each log-odds is replaced by the derivative of that in it.
double softmax_terms(double* log_odds, std::size_t predictors, const double* classes, const double* weights,
                     std::size_t rows, double* p);

// out = ln(values), for positive values.
void logarithms(const double* values, std::size_t rows, double* out);

// Several functions of up to a block of rows. Each is a cubic in the distance from the last knot that x has reached, or
// from the first knot if it has reached none. Past j knots, function f has the coefficient of the power p at
// cubics[(4j + p)·padded(functions) + f]. Its values start at out[f·stride].
inline constexpr std::size_t most_cubic_knots = 40;
void piecewise_cubics(std::span<const double> knots, const double* cubics, std::size_t functions,
                      std::span<const double> x, double* out, std::size_t stride);

struct Moments {
  double sum = 0;      // Σ weight·(x − centre)
  double squares = 0;  // Σ weight·(x − centre)²
  double least = 0;
  double greatest = 0;
};

// Of at least one row.
Moments moments(const Column& column, const double* weights, std::size_t rows);

// With x the bits of a value xor the key, adds x and the product of its two halves to the row's hash. Also adds the
// bits themselves, times the factor, to the row's point.
void add_hashes(const double* values, std::size_t rows, std::uint64_t key, std::uint64_t* hashes, std::uint32_t factor,
                std::uint64_t* points);

}  // namespace bayeslogit::kernels
