// L-BFGS, preconditioned by an approximate negative Hessian.
#pragma once

#include <vector>

#include "bayeslogit/optimize/log_density.hpp"

namespace bayeslogit {

// An estimate of A⁻¹: the preconditioner, corrected by the steps taken since and the gradients' changes.
class Lbfgs {
 public:
  explicit Lbfgs(SharedCovariance preconditioner) : preconditioner_(std::move(preconditioner)) {}

  void update(Vector step, Vector gradient_drop);
  Vector step(Vector gradient) const;

 private:
  struct Secant {
    Vector step;
    Vector gradient_drop;
    double product;  // of the two
  };

  SharedCovariance preconditioner_;
  double scale_ = 1;  // by which the preconditioner would have predicted the last step best
  std::vector<Secant> history_;
};

// Shortens or lengthens `step` from z until it gains enough, and gives the value and the gradient where it then ends.
std::optional<Quadratic> secant_line_search(const LogDensity& density, const Vector& z, const Quadratic& here,
                                            Vector& step);

}  // namespace bayeslogit
