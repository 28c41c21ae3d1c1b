// L-BFGS, preconditioned by an approximate negative Hessian.
#pragma once

#include <functional>
#include <vector>

#include "bayeslogit/support/optimize/log_density.hpp"

namespace bayeslogit {

// An estimate of A⁻¹: the preconditioner, corrected by the steps taken since and the gradients' changes.
class Lbfgs {
 public:
  using Preconditioner = std::function<Vector(const Vector& gradient)>;  // about A⁻¹g

  // Rescaling helps a preconditioner that is off in all directions alike, and harms one that is off in only a few.
  Lbfgs(Preconditioner preconditioner, bool rescales)
      : preconditioner_(std::move(preconditioner)), rescales_(rescales) {}

  void update(Vector step, Vector gradient_drop);
  Vector step(Vector gradient) const;

 private:
  struct Secant {
    Vector step;
    Vector gradient_drop;
    double product;  // of the two
  };

  Preconditioner preconditioner_;
  bool rescales_;
  double scale_ = 1;  // by which the preconditioner would have predicted the last step best
  std::vector<Secant> history_;
};

// Shortens or lengthens `step` from z until it gains enough, and gives the value and the gradient where it then ends.
std::optional<Quadratic> secant_line_search(const LogDensity& density, const Vector& z, const Quadratic& here,
                                            Vector& step);

}  // namespace bayeslogit
