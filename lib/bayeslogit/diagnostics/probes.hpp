// Sums over rows of third and fourth tensor powers of φ are too large to form. They are applied instead to a few
// vectors z of random signs, in coordinates where a Gaussian is standard (Hutchinson's estimator). Random signs give
// the norm of a diagonal tensor exactly, and the levels of a categorical column make these tensors nearly diagonal.
#pragma once

#include <functional>

#include "bayeslogit/linalg/gaussian.hpp"
#include "bayeslogit/rows/row_block.hpp"

namespace bayeslogit {

// Each row's coefficient of φ⊗φ in B, of φ⊗φ⊗φ in T and of φ⊗φ⊗φ⊗φ in F.
struct RowTerms {
  RowValues second{};
  RowValues third{};
  RowValues fourth{};
  double log_evidence = 0;  // is only added up
};

// Threads may call it at once.
using RowTermRule = std::function<RowTerms(const RowBlock& block, std::size_t index)>;

// The arrays have a row for each quantity, in units of its sd, and a column for each probe.
struct Probed {
  Eigen::ArrayXXd probes;   // z
  Eigen::ArrayXXd skew;     // T(z, z′)
  Eigen::ArrayXXd even;     // Bz + F(z, z′, z″)
  double skew_squares = 0;  // ‖T‖²
  double even_squares = 0;  // ‖B‖² + ‖F‖²
  double log_evidence = 0;
};

// Takes more than `fewest_probes` if they cost next to nothing. The seed is fixed.
Probed probe(const RowSource& rows, const Gaussian& q, const RowTermRule& rule, int fewest_probes,
             const LinearMap& quantities, const Vector& sds, const Context& context);

}  // namespace bayeslogit
