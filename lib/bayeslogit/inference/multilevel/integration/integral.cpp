#include "bayeslogit/inference/multilevel/integration/integral.hpp"

#include <algorithm>
#include <numeric>

#include "bayeslogit/inference/multilevel/integration/importance.hpp"
#include "bayeslogit/inference/multilevel/integration/lattice.hpp"
#include "bayeslogit/inference/sampling/importance.hpp"
#include "bayeslogit/support/math/symmetric.hpp"

namespace bayeslogit {
namespace {

using Point = Lattice::Point;

constexpr double reach = 5;  // the fall in log density out to which points get neighbours
constexpr std::size_t most_nodes = 4000;

// The values along one axis through a point, out to where they end.
class Line {
 public:
  Line(const Lattice& lattice, const Point& through, Index axis) {
    while (lattice.nodes.contains(Lattice::moved(through, axis, first_ - 1))) --first_;
    for (int i = first_;; ++i) {
      const auto node = lattice.nodes.find(Lattice::moved(through, axis, i));
      if (node == lattice.nodes.end()) break;
      values_.push_back(node->second.log_density);
    }
  }

  int first() const { return first_; }
  int last() const { return first_ + static_cast<int>(values_.size()) - 1; }
  double peak() const { return std::ranges::max(values_); }
  double at(int i) const { return values_[i - first_]; }

  // A parabola between each two points. Its curvature is the harmonic mean of theirs, so that a steep fall on one side
  // makes no bulge on the other.
  double operator()(double x) const {
    if (values_.size() == 1) return values_.front();
    const int i = std::clamp(static_cast<int>(std::floor(x)), first_, last() - 1);
    const double left = bend(i);
    const double right = bend(i + 1);
    const double curvature = left + right < 0 ? 2 * left * right / (left + right) : 0;
    const double t = x - i;
    return at(i) + t * (at(i + 1) - at(i) + (t - 1) * curvature / 2);
  }

 private:
  double bend(int i) const {
    if (values_.size() < 3) return 0;
    i = std::clamp(i, first_ + 1, last() - 1);
    return std::min(at(i - 1) - 2 * at(i) + at(i + 1), 0.0);
  }

  int first_ = 0;
  std::vector<double> values_;
};

double sd_along(const Lattice& lattice, Index axis) { return lattice.axes.col(axis).norm() / Lattice::spacing; }

void grow_grid(Lattice& lattice, HyperDensity& density) {
  for (std::size_t before = 0; before < lattice.nodes.size() && lattice.nodes.size() < most_nodes;) {
    before = lattice.nodes.size();
    const double least = lattice.peak() - reach - static_cast<double>(lattice.size()) / 4;
    std::vector<Point> wanted;
    for (const auto& [point, node] : lattice.nodes) {
      for (Index i = 0; node.log_density > least && i < lattice.size(); ++i)
        wanted.insert(wanted.end(), {Lattice::moved(point, i, 1), Lattice::moved(point, i, -1)});
    }
    lattice.extend(wanted, density);
  }
}

// Along an axis that the data fix tightly, the density is nearly normal, and it is enough to have passed the peak.
void grow_axes(Lattice& lattice, HyperDensity& density) {
  for (std::size_t before = 0; before < lattice.nodes.size() && lattice.nodes.size() < most_nodes;) {
    before = lattice.nodes.size();
    std::vector<Point> wanted;
    for (Index i = 0; i < lattice.size(); ++i) {
      const Line line(lattice, lattice.origin(), i);
      const double least = line.peak() - (sd_along(lattice, i) < 0.12 ? 1e-9 : reach);
      if (line.at(line.first()) > least) wanted.push_back(Lattice::moved(lattice.origin(), i, line.first() - 1));
      if (line.at(line.last()) > least) wanted.push_back(Lattice::moved(lattice.origin(), i, line.last() + 1));
    }
    lattice.extend(wanted, density);
  }
}

std::vector<Index> spread_evenly(const std::vector<double>& weights, Random& random) {
  return resample(Vector::Map(weights.data(), std::ssize(weights)), hyper_draws, random);
}

// These two give the draws in steps of the lattice, and the logarithm of the mass in its cells.
double draw_from_axes(const Lattice& lattice, Random& random, Matrix& draws) {
  constexpr int per_step = 256;
  const double middle = lattice.on_axis(0, 0).log_density;
  double log_mass = middle;
  for (Index i = 0; i < lattice.size(); ++i) {
    const Line line(lattice, lattice.origin(), i);
    const auto place = [&](Index k) { return line.first() - 2 + (static_cast<double>(k) + 0.5) / per_step; };
    std::vector<double> weights(static_cast<std::size_t>(line.last() - line.first() + 4) * per_step);
    for (Index k = 0; k < std::ssize(weights); ++k) weights[k] = std::exp(line(place(k)) - line.peak()) / per_step;
    log_mass += line.peak() - middle + std::log(std::accumulate(weights.begin(), weights.end(), 0.0));
    const std::vector<Index> chosen = spread_evenly(weights, random);
    for (Index s = 0; s < hyper_draws; ++s) draws(i, s) = place(chosen[s]);
  }
  return log_mass;
}

// Each cell gets points of a low-discrepancy sequence, and more of them the more mass it has.
double draw_from_grid(const Lattice& lattice, Random& random, Matrix& draws) {
  const double peak = lattice.peak();
  double mass = 0;
  for (const auto& [point, node] : lattice.nodes) mass += std::exp(node.log_density - peak);
  std::vector<double> places;
  std::vector<double> weights;
  for (const auto& [point, node] : lattice.nodes) {
    std::vector<Line> lines;
    for (Index i = 0; i < lattice.size(); ++i) lines.emplace_back(lattice, point, i);
    const int count = 8 + static_cast<int>(3 * hyper_draws * std::exp(node.log_density - peak) / mass);
    for (int k = 0; k < count; ++k) {
      double log_density = node.log_density - peak;
      for (Index i = 0; i < lattice.size(); ++i) {
        const double turns = i == 0 ? (k + 0.5) / count : static_cast<double>(weights.size()) * (std::numbers::phi - 1);
        const double offset = turns - std::floor(turns) - 0.5;
        places.push_back(point[i] + offset);
        log_density += lines[i](offset) - node.log_density;
      }
      weights.push_back(std::exp(std::min(log_density, 1.0)) / count);
    }
  }
  const std::vector<Index> chosen = spread_evenly(weights, random);
  for (Index s = 0; s < hyper_draws; ++s)
    draws.col(s) = Vector::Map(&places[chosen[s] * lattice.size()], lattice.size());
  return peak + std::log(mass);
}

// The product along the axes, as a surrogate.
HyperSurrogate product_of_axes(const Lattice& lattice) {
  std::vector<Line> lines;
  for (Index i = 0; i < lattice.size(); ++i) lines.emplace_back(lattice, lattice.origin(), i);
  const Matrix to_steps = map_eigenvalues(lattice.axes, [](double value) { return 1 / value; });
  const auto log_density = [&lattice, lines, to_steps](const Vector& theta) {
    const Vector steps = to_steps.lazyProduct(theta - lattice.centre);
    double sum = static_cast<double>(1 - lattice.size()) * lattice.on_axis(0, 0).log_density;
    for (Index i = 0; i < steps.size(); ++i) sum += lines[i](steps[i]);
    return sum;
  };
  return {log_density, false, lattice.centre, product(lattice.axes, lattice.axes) / std::pow(Lattice::spacing, 2)};
}

HyperIntegral by_surrogate(HyperDensity& density, Vector theta, bool for_mass_only, const Context& context) {
  const Matrix hessian = approach_by_gradient(density, theta);
  const HyperNode centre = density.move_to(theta, false);
  // Under Laplace's method the surrogate has another slope than the density, which would move a tight coordinate far.
  // It is given the density's slope there, and kept near the mode, since that holds only locally.
  Vector slopes = Vector::Zero(theta.size());
  Vector per_sd = slopes;
  for (Index c = 0; c < theta.size(); ++c) {
    const Vector nudge = 1e-3 * Vector::Unit(theta.size(), c);
    const double above = density.surrogate_at(theta + nudge, false).log_density;
    const double slope = centre.gradient[c] - (above - density.surrogate_at(theta - nudge, false).log_density) / 2e-3;
    if (!(slope * slope > hessian(c, c))) continue;
    slopes[c] = slope;
    per_sd[c] = std::sqrt(std::max(hessian(c, c), 1.0));
  }
  const auto log_density = [&](const Vector& at) {
    const Vector away = at - theta;
    return density.surrogate_at(at, false).log_density + slopes.dot(away) -
           4 * (away.cwiseProduct(per_sd).array().abs() - 4.5).max(0).square().sum();
  };
  const HyperSurrogate surrogate{log_density, true, theta,
                                 map_eigenvalues(hessian, [](double value) { return 1 / std::max(value, 1.0); })};
  return integrate_by_importance(density, surrogate, for_mass_only, context);
}

}  // namespace

HyperIntegral integrate_hyperparameters(HyperDensity& density, Vector start, bool for_mass_only,
                                        const Context& context) {
  if (start.size() > 2 && density.cycles_per_surrogate() <= most_surrogate_cycles)
    return by_surrogate(density, std::move(start), for_mass_only, context);
  Lattice lattice = centred_lattice(density, std::move(start));
  int loose = 0;
  for (Index i = 0; i < lattice.size(); ++i) loose += sd_along(lattice, i) > 0.25 ? 1 : 0;
  const double grid_cycles = 2 * std::pow(4, lattice.size()) * density.cycles_per_node();
  const bool is_full_grid = lattice.size() <= 2 && grid_cycles < (loose > 1 ? 4e10 : 3e8);
  (is_full_grid ? grow_grid : grow_axes)(lattice, density);

  HyperIntegral integral;
  if (!is_full_grid && loose > 1) {
    integral = integrate_by_importance(density, product_of_axes(lattice), for_mass_only, context);
  } else {
    Random random({0});
    Matrix steps(lattice.size(), hyper_draws);
    integral.log_mass = (is_full_grid && lattice.size() > 1 ? draw_from_grid : draw_from_axes)(lattice, random, steps) +
                        eigensystem_of(lattice.axes).values.array().log().sum();
    integral.draws = lattice.axes.lazyProduct(steps).colwise() + lattice.centre;
  }
  if (lattice.nodes.size() >= most_nodes) integral.errors = unknown_accuracy;
  integral.nodes_cover = is_full_grid;
  integral.log_weights.resize(static_cast<Index>(lattice.nodes.size()));
  for (auto& [point, node] : lattice.nodes) {
    integral.log_weights[std::ssize(integral.nodes)] = node.log_density;
    integral.nodes.push_back(std::move(node));
  }
  return integral;
}

void tilt(HyperIntegral& integral, const std::function<double(const Vector& theta)>& gain) {
  Vector gains(integral.draws.cols());
  for (Index s = 0; s < gains.size(); ++s) gains[s] = gain(integral.draws.col(s));
  const Vector weights = relative_weights(gains);
  integral.log_mass += gains.maxCoeff() + std::log(weights.mean());
  integral.errors.shift += 1 / std::sqrt(effective_size(weights));
  Random random({1});
  integral.draws = integral.draws(Eigen::indexing::all, resample(weights, hyper_draws, random)).eval();
  for (Index k = 0; k < integral.log_weights.size(); ++k) integral.log_weights[k] += gain(integral.nodes[k].theta);
}

}  // namespace bayeslogit
