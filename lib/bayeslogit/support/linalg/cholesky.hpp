#pragma once

#include <optional>

#include "bayeslogit/support/math/matrix.hpp"
#include "bayeslogit/support/parallel/context.hpp"

namespace bayeslogit {

// A positive definite matrix held as A = L·Lᵀ, with L lower triangular.
class Cholesky {
 public:
  Cholesky() = default;
  explicit Cholesky(Matrix lower) : lower_(std::move(lower)) {}

  // Reads the lower triangle. Empty unless every pivot is finite and stands clear of rounding error.
  static std::optional<Cholesky> of(Matrix a, const Context& context = Context::serial());
  // For A = RᵀR, with R upper triangular, as a QR factorisation gives it. Empty if R is singular.
  static std::optional<Cholesky> from_root(const Matrix& upper);

  Index size() const { return lower_.rows(); }
  const Matrix& lower() const { return lower_; }
  double log_determinant() const;

  Vector solve(const Vector& b) const { return solve_upper(solve_lower(b)); }  // A⁻¹b
  Vector solve_lower(Vector b) const;                                          // L⁻¹b
  Vector solve_upper(Vector b) const;                                          // L⁻ᵀb
  Vector times_upper(const Vector& x) const;                                   // Lᵀx
  Vector times_lower(const Vector& x) const;                                   // Lx

  Matrix matrix() const;                                                   // A
  void add_to(Matrix& sum, double scale = 1) const;                        // the lower triangle of sum += scale·A
  Matrix inverse_lower(const Context& context = Context::serial()) const;  // L⁻¹

  Vector diagonal() const;  // of A

  // An estimate of the least eigenvalue of A scaled to a unit diagonal. Forming A in double precision leaves
  // a relative error of about 1e-16 over this in the variances.
  double least_scaled_eigenvalue() const;

 private:
  Matrix lower_;
};

// A lower triangle as one vector, column by column, and back into a square matrix.
Vector pack_lower(const Matrix& square);
void unpack_lower(const Vector& packed, Matrix& square);

// TᵀT, for lower triangular T.
Matrix lower_gram(const Eigen::Ref<const Matrix>& lower, const Context& context);

// Replaces the upper triangular `root` by the R of a QR factorisation of it stacked on `rows`, so RᵀR grows by
// rowsᵀ·rows although that product is never formed.
void absorb_rows(Matrix& root, const Eigen::Ref<const Matrix>& rows);

}  // namespace bayeslogit
