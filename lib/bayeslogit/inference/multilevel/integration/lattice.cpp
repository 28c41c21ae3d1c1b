#include "bayeslogit/inference/multilevel/integration/lattice.hpp"

#include <algorithm>

#include "bayeslogit/support/linalg/cholesky.hpp"
#include "bayeslogit/support/math/symmetric.hpp"

namespace bayeslogit {
namespace {

constexpr double longest_step = 1;      // in any coordinate of θ
constexpr double widest_spacing = 0.7;  // likewise: the density of ln sd can fall off steeply

Vector limited(const Vector& step) { return step / std::max(1.0, step.cwiseAbs().maxCoeff() / longest_step); }

Matrix inverse_with_floor(const Matrix& symmetric, double least) {
  return map_eigenvalues(symmetric, [&](double value) { return 1 / std::max(value, least); });
}

// The symmetric root keeps each axis near a coordinate of θ, along which the density is least normal.
Matrix axes_for(const Matrix& hessian) {
  return map_eigenvalues(hessian, [](double value) {
    return std::min(widest_spacing, Lattice::spacing / std::sqrt(std::max(value, 1e-6)));
  });
}

// In steps of the lattice. The values give the gradient and the diagonal, and the nodes' gradients the rest.
struct LocalShape {
  explicit LocalShape(const Lattice& lattice) : gradient(lattice.size()), hessian(lattice.size(), lattice.size()) {
    const double middle = lattice.on_axis(0, 0).log_density;
    for (Index i = 0; i < lattice.size(); ++i) {
      const HyperNode& above = lattice.on_axis(i, 1);
      const HyperNode& below = lattice.on_axis(i, -1);
      gradient[i] = (above.log_density - below.log_density) / 2;
      if (lattice.size() > 1)
        hessian.col(i) = lattice.axes.transpose().lazyProduct(below.gradient - above.gradient) / 2;
      hessian(i, i) = 2 * middle - above.log_density - below.log_density;
    }
    hessian = ((hessian + hessian.transpose()) / 2).eval();
  }

  Vector gradient;
  Matrix hessian;
};

}  // namespace

Matrix approach_by_gradient(HyperDensity& density, Vector& theta) {
  constexpr int most_steps = 40;
  Vector gradient = density.move_to(theta, true).gradient;
  Vector scales = density.information().cwiseSqrt();
  Matrix hessian = scales.cwiseAbs2().asDiagonal();
  for (int i = 0; i < most_steps; ++i) {
    const Vector step = limited(inverse_with_floor(hessian, 0.5).lazyProduct(gradient));
    theta += step;
    if (step.dot(gradient) < 0.3) break;
    const Vector next = density.move_to(theta, true).gradient;
    // Far from the mode the information changes quickly, and the guess at it knows by how much.
    const Vector growth = density.information().cwiseSqrt().cwiseQuotient(scales);
    scales = scales.cwiseProduct(growth);
    hessian = growth.asDiagonal() * hessian * growth.asDiagonal();
    const Vector drop = gradient - next;
    const Vector image = hessian.lazyProduct(step);
    if (drop.dot(step) > 0.1 * image.dot(step))
      hessian +=
          drop.lazyProduct(drop.transpose()) / drop.dot(step) - image.lazyProduct(image.transpose()) / image.dot(step);
    gradient = next;
  }
  return hessian;
}

double Lattice::peak() const {
  double greatest = -HUGE_VAL;
  for (const auto& [point, node] : nodes) greatest = std::max(greatest, node.log_density);
  return greatest;
}

void Lattice::extend(const std::vector<Point>& points, HyperDensity& density, bool with_gradients) {
  std::vector<HyperNode*> places;
  std::vector<Vector> thetas;
  for (const Point& point : points) {
    const auto [place, is_new] = nodes.try_emplace(point);
    if (!is_new) continue;
    places.push_back(&place->second);
    thetas.emplace_back(centre + axes.lazyProduct(Eigen::VectorXi::Map(point.data(), size()).cast<double>()));
  }
  std::vector<HyperNode> found = density.at_each(thetas, with_gradients);
  for (std::size_t i = 0; i < places.size(); ++i) *places[i] = std::move(found[i]);
}

// Newton's method on the values, until the lattice that it uses for its differences would hardly change.
Lattice centred_lattice(HyperDensity& density, Vector start) {
  constexpr int most_moves = 25;
  constexpr double squared_spacing = Lattice::spacing * Lattice::spacing;
  Lattice lattice;
  lattice.axes = axes_for(approach_by_gradient(density, start));
  lattice.centre = std::move(start);
  for (int move = 0;; ++move) {
    lattice.nodes = {{lattice.origin(), density.move_to(lattice.centre, false)}};
    std::vector<Lattice::Point> star;
    for (Index i = 0; i < lattice.size(); ++i)
      star.insert(star.end(), {Lattice::moved(lattice.origin(), i, 1), Lattice::moved(lattice.origin(), i, -1)});
    lattice.extend(star, density, lattice.size() > 1);

    const LocalShape shape(lattice);
    const Matrix hessian = map_eigenvalues(
        shape.hessian, [&](double value) { return std::clamp(value, squared_spacing / 9, squared_spacing * 9); });
    const Vector step = inverse_with_floor(hessian, 0).lazyProduct(shape.gradient);
    const Matrix to_steps = inverse_with_floor(lattice.axes, 0);
    const Matrix axes = axes_for(product(product(to_steps, hessian), to_steps));
    const Matrix change = product(to_steps, axes) - Matrix::Identity(lattice.size(), lattice.size());
    const double patience = 1 + move / 4.0;  // a density that is far from normal has no one right lattice
    const bool is_settled = step.cwiseAbs().maxCoeff() < 0.55 * patience &&
                            change.diagonal().cwiseAbs().maxCoeff() < 0.3 * patience &&
                            (change - Matrix(change.diagonal().asDiagonal())).cwiseAbs().maxCoeff() < 0.12 * patience;
    if (is_settled || move == most_moves) return lattice;
    lattice.centre += limited(lattice.axes.lazyProduct(step));
    lattice.axes = axes;
  }
}

}  // namespace bayeslogit
