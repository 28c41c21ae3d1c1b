// Sums over rows of third and fourth tensor powers of φ are too large to form. They are applied instead to a few
// vectors z of random signs, in coordinates where a Gaussian is standard (Hutchinson's estimator). Random signs give
// the norm of a diagonal tensor exactly, and the levels of a categorical column make these tensors nearly diagonal.
// On a small table T is formed after all, so that the evidence does not depend on how the model is written.
#pragma once

#include <functional>

#include "bayeslogit/inference/rows/row_block.hpp"
#include "bayeslogit/support/linalg/gaussian.hpp"

namespace bayeslogit {

// Each row's coefficient of φ⊗φ in B, of φ⊗φ⊗φ in T and of φ⊗φ⊗φ⊗φ in F.
struct RowTerms {
  RowValues second{};
  RowValues third{};
  RowValues fourth{};
  // These are only added up: the rows' own terms in the log evidence, and those of the next order.
  double log_evidence = 0;
  double next_order = 0;

  void operator*=(double factor) {
    for (RowValues* values : {&second, &third, &fourth}) Vector::Map(values->data(), block_rows) *= factor;
    log_evidence *= factor;
    next_order *= factor;
  }
};

// Threads may call it at once.
using RowTermRule = std::function<RowTerms(const RowBlock& block, std::size_t index)>;

// The arrays have a row for each quantity, in units of its sd, and a column for each probe.
struct Probed {
  Eigen::ArrayXXd probes;   // z
  Eigen::ArrayXXd skew;     // T(z, z′)
  Eigen::ArrayXXd even;     // Bz + F(z, z′, z″)
  double skew_squares = 0;  // ‖T‖²
  double skew_noise = 0;    // its standard error
  double skew_doubt = 0;    // that, and its size times the skew's share of a variance
  double even_squares = 0;  // ‖B‖² + ‖F‖²
  double log_evidence = 0;
  double next_order = 0;
};

// The mean of the squares of the entries, each weighted by itself. For images under a diagonal T, it is the variance
// that the skew adds, averaged over the coordinates that have the skew.
inline double typical_square(const Matrix& images) {
  return images.squaredNorm() > 0 ? images.array().square().square().sum() / images.squaredNorm() : 0;
}

// Takes more than `fewest_probes` if they cost next to nothing. The seed is fixed.
Probed probe(const RowSource& rows, const Gaussian& q, const RowTermRule& rule, int fewest_probes,
             const LinearMap& quantities, const Vector& sds, const Context& context);

}  // namespace bayeslogit
