// A prior on the weights w. It is stated on coordinates γ = G·w, where |G| = 1, as independent groups: in each,
// u = U(γ − mean) is standard normal or Student-t. Keeping U and G apart, and never forming S0⁻¹ = GᵀUᵀUG unless
// asked, lets the QR route keep its digits, and lets a group of thousands of levels cost only its length.
#pragma once

#include <limits>
#include <memory>
#include <vector>

#include "bayeslogit/linalg/gaussian.hpp"
#include "bayeslogit/math/linear_map.hpp"
#include "bayeslogit/optimize/quadratic.hpp"

namespace bayeslogit {

// The scale matrix is sd² times the Kronecker product of (I + 11ᵀ) for each of `contrasts`, and of I for the rest.
struct PriorGroup {
  Index start = 0;
  Index size = 1;
  double mean = 0;
  double sd = 1;
  std::vector<Index> contrasts;  // levels less one, the fastest-varying first
  double degrees_of_freedom = std::numeric_limits<double>::infinity();

  bool is_normal() const { return std::isinf(degrees_of_freedom); }
  // x ← U·x. U is symmetric.
  void whiten(Eigen::Ref<Vector> x) const;
  // x ← U⁻¹·x
  void colour(Eigen::Ref<Vector> x) const;
  double log_constant() const;
};

class Prior {
 public:
  // Flat: ln p(w) = 0.
  Prior() = default;
  Prior(const LinearMap& coordinates, std::vector<PriorGroup> groups);
  // Any N(m0, S0).
  explicit Prior(Gaussian gaussian) : gaussian_(std::make_shared<Gaussian>(std::move(gaussian))) {}

  bool is_proper() const { return gaussian_ || !groups_.empty(); }
  bool is_normal() const;
  // With each Student-t replaced by the normal of the same scale.
  Prior as_normal() const;

  const std::vector<PriorGroup>& groups() const { return groups_; }
  const LinearMap& coordinates() const { return coordinates_; }

  // Adds ln p(w) and its gradient, and its curvature if `sum` has one.
  void add_to(Quadratic& sum, const Vector& w) const;
  // The same for a w in each column, without curvatures. `gradients` may be null.
  void add_to_each(Vector& values, Matrix* gradients, const Matrix& weights) const;

  // The curvature at w as rowsᵀ·rows − dentsᵀ·dents. Only a Student-t has dents.
  struct Root {
    Matrix rows;
    Matrix dents;
  };
  Root root(const Vector& w) const;

 private:
  LinearMap coordinates_;
  std::vector<PriorGroup> groups_;
  std::shared_ptr<const Gaussian> gaussian_;
};

}  // namespace bayeslogit
