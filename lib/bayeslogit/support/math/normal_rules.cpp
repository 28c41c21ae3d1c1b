#include "bayeslogit/support/math/normal_rules.hpp"

#include <array>
#include <map>
#include <mutex>
#include <vector>

#include "bayeslogit/support/math/gauss_hermite.hpp"
#include "bayeslogit/support/math/normal.hpp"

namespace bayeslogit {
namespace {

constexpr std::array<double, normal_rule_grades> rule_orders{
    3, 4, 5, 6, 8, 10, 13, 16, 20, 26, 32, 45, 64, 90, 128, 181, 256, 362, 512, 1024, 2048, 4096, 8192, 16'384};

// In one dimension the errors of very many levels add up, so the tails are followed further.
double rule_reach(Index dimension) { return dimension == 1 ? 7.5 : 5.75; }

// Between the middle points of Gauss–Hermite's rule.
double rule_spacing(int grade) { return std::numbers::pi / std::sqrt(rule_orders.at(grade)); }

std::pair<Vector, Vector> axis_rule(Index dimension, int grade) {
  if (rule_orders.at(grade) <= 32) return gauss_hermite(static_cast<Index>(rule_orders.at(grade)));
  const double spacing = rule_spacing(grade);
  const auto each_side = static_cast<Index>(rule_reach(dimension) / spacing);
  const Vector nodes =
      spacing * Vector::LinSpaced(2 * each_side + 1, -static_cast<double>(each_side), static_cast<double>(each_side));
  return {nodes, spacing * (-(nodes.array().square() + log_two_pi) / 2).exp()};
}

NormalRule make_normal_rule(Index dimension, int grade) {
  const auto [nodes, weights] = axis_rule(dimension, grade);
  std::vector<double> kept;  // each point, and then its volume
  Vector point(dimension);
  for (Index cell = 0; cell < static_cast<Index>(std::pow(nodes.size(), dimension)); ++cell) {
    double log_volume = 0;
    for (Index i = 0, rest = cell; i < dimension; ++i, rest /= nodes.size()) {
      point[i] = nodes[rest % nodes.size()];
      log_volume += std::log(weights[rest % nodes.size()]) + (point[i] * point[i] + log_two_pi) / 2;
    }
    if (point.norm() > rule_reach(dimension)) continue;
    kept.insert(kept.end(), point.begin(), point.end());
    kept.push_back(log_volume);
  }
  const auto all = Matrix::Map(kept.data(), dimension + 1, std::ssize(kept) / (dimension + 1));
  return {all.topRows(dimension).transpose(), all.row(dimension).transpose()};
}

}  // namespace

int normal_rule_grade(Index dimension, double points_an_axis, double most_points) {
  const auto points_of = [&](int grade) {
    return std::pow(std::min(rule_orders.at(grade), 2 * rule_reach(dimension) / rule_spacing(grade)), dimension);
  };
  int grade = 0;
  while (grade + 1 < normal_rule_grades && rule_orders.at(grade) < points_an_axis &&
         ((dimension == 1 && grade < 16) || points_of(grade + 1) <= most_points))
    ++grade;
  return grade;
}

const NormalRule& normal_rule(Index dimension, int grade) {
  static std::mutex making;
  static std::map<std::pair<Index, int>, NormalRule> made;
  const std::lock_guard lock(making);
  const auto [entry, is_new] = made.try_emplace({dimension, grade});
  if (is_new) entry->second = make_normal_rule(dimension, grade);
  return entry->second;
}

}  // namespace bayeslogit
