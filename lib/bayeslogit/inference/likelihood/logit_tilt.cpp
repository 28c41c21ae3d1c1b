#include "bayeslogit/inference/likelihood/logit_tilt.hpp"

#include <algorithm>
#include <array>
#include <boost/math/quadrature/gauss.hpp>
#include <vector>

#include "bayeslogit/support/math/logistic.hpp"

namespace bayeslogit {
namespace {

// Up to this variance three Gauss-Hermite nodes are good to eight digits.
constexpr double narrow = 0.01;

// With f = power·ln σ, and moments under the tilted density: (ln Z)′ = E[f′] and (ln Z)″ = E[f″] + Var[f′].
TiltedMoments by_three_nodes(double mean, double variance, double power) {
  const double spacing = std::sqrt(3 * variance);
  const double level = log_sigmoid(mean);
  double mass = 0;
  double first = 0;
  double second = 0;
  for (int node = -1; node <= 1; ++node) {
    const double a = mean + node * spacing;
    const double weight = node == 0 ? 2.0 / 3 : std::exp(power * (log_sigmoid(a) - level)) / 6;
    const double complement = sigmoid(-a);
    const double gradient = power * complement;
    mass += weight;
    first += weight * gradient;
    second += weight * gradient * (gradient - (1 - complement));
  }
  first /= mass;
  const double negative_hessian = first * first - second / mass;
  return {power * level + std::log(mass), first, negative_hessian, 1 - variance * negative_hessian};
}

// The mode in z = (a − μ)/sd, to within a sixteenth of an sd and 1 in a, by bisection of z = power·sd·σ(−a).
double tilted_mode(double mean, double sd, double power) {
  double low = 0;
  double width = power * sd;
  while (width > std::min(1.0 / 16, 1 / sd)) {
    width /= 2;
    const double z = low + width;
    if (z < power * sd * sigmoid(-mean - sd * z)) low = z;
  }
  return low;
}

// In sds from the mode. The tilted density is log-concave and narrower than the normal, so eight sds hold it.
// Panels are two sds wide at most, and halve towards a = 0, where σ bends.
std::vector<double> panel_edges(double mode, double sd) {
  constexpr int reach = 8;
  std::vector<double> edges;
  for (int step = -reach; step <= reach; step += 2) edges.push_back(step);
  for (int doublings = 0; std::ldexp(1.0, doublings) < 2 * sd; ++doublings) {
    for (const double sign : {-1.0, 1.0}) {
      const double edge = (std::ldexp(sign, doublings) - mode) / sd;
      if (std::abs(edge) < reach) edges.push_back(edge);
    }
  }
  std::ranges::sort(edges);
  return edges;
}

// Gauss-Legendre on each panel. The derivatives of ln Z follow from the tilted mean and variance.
TiltedMoments by_panels(double mean, double sd, double power) {
  using Rule = boost::math::quadrature::gauss<double, 10>;
  const double z = tilted_mode(mean, sd, power);
  const double mode = mean + sd * z;
  const double level = log_sigmoid(mode);
  const std::vector<double> edges = panel_edges(mode, sd);
  std::array<double, 3> moments{};
  for (std::size_t panel = 1; panel < edges.size(); ++panel) {
    const double half = (edges[panel] - edges[panel - 1]) / 2;
    for (std::size_t node = 0; node < 2 * Rule::weights().size(); ++node) {
      const double x = edges[panel] - half + (node % 2 == 0 ? half : -half) * Rule::abscissa()[node / 2];
      const double density = std::exp(power * (log_sigmoid(mode + sd * x) - level) - x * (z + x / 2));
      const double weight = half * Rule::weights()[node / 2] * density;
      moments[0] += weight;
      moments[1] += weight * x;
      moments[2] += weight * x * x;
    }
  }
  const double shift = moments[1] / moments[0];
  const double shrinkage = moments[2] / moments[0] - shift * shift;
  const double log_mass = power * level - z * z / 2 + std::log(moments[0] / std::sqrt(2 * std::numbers::pi));
  return {log_mass, (z + shift) / sd, (1 - shrinkage) / (sd * sd), shrinkage};
}

}  // namespace

TiltedMoments tilted_logistic(double mean, double variance, double power) {
  if (!std::isfinite(mean + variance)) return {NAN, NAN, NAN, NAN};
  return variance > narrow ? by_panels(mean, std::sqrt(variance), power) : by_three_nodes(mean, variance, power);
}

}  // namespace bayeslogit
