// Default fits of groups of two rows, against quadrature over each group's effect and a grid over the rest.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <utility>

#include "harness/program.hpp"
#include "harness/seeded.hpp"

namespace bayeslogit::testing {
namespace {

constexpr int effect_steps = 40;  // on each side of 0
constexpr double effect_step = 0.15;

double standard_normal_density(double z) { return std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi); }

// P(class ≤ k) = F(cut k + the group's effect). Of two classes the first is the event, so its cut is the intercept.
struct PairStudy {
  std::string link;
  std::vector<double> cuts;
  double sd;
  int groups;
  std::map<std::pair<int, int>, int> groups_with{};

  bool is_binary() const { return cuts.size() == 1; }

  double cdf(double x) const {
    if (link == "logit") return 1 / (1 + std::exp(-x));
    return link == "probit" ? std::erfc(-x / std::numbers::sqrt2) / 2 : -std::expm1(-std::exp(x));
  }

  // The first group never has the first class.
  std::string draw_table(std::uint64_t seed) {
    Seeded random(seed);
    std::string csv = "y,g\n";
    for (int g = 0; g < groups; ++g) {
      const double effect = sd * random.normal();
      const auto draw = [&] {
        const double u = g == 0 ? 2 : random.uniform();
        const auto k = std::ranges::count_if(cuts, [&](double cut) { return u > cdf(cut + effect); });
        csv += fmt::format("{},{}\n", is_binary() ? 1 - k : k, g);
        return static_cast<int>(k);
      };
      const int first = draw();
      ++groups_with[std::minmax({first, draw()})];
    }
    return csv;
  }

  // `at` is the cuts and then the sd. The prior of three classes is the uniform Dirichlet.
  double log_posterior(const std::vector<double>& at) const {
    if (at.back() <= 0 || (!is_binary() && at[0] >= at[1])) return -HUGE_VAL;
    const auto slope = [&](double x) { return (cdf(x + 1e-5) - cdf(x - 1e-5)) / 2e-5; };
    double sum = std::log(is_binary() ? standard_normal_density(at[0] / 2) / 2 : 2 * slope(at[0]) * slope(at[1]));
    std::array<std::array<double, 3>, 3> chances{};
    for (int i = -effect_steps; i <= effect_steps; ++i) {
      const double effect = at.back() * effect_step * i;
      const double first = cdf(at[0] + effect);
      const double second = is_binary() ? 1 : cdf(at[1] + effect);
      const std::array p{first, second - first, 1 - second};
      const double weight = effect_step * standard_normal_density(effect_step * i);
      for (const auto& [pair, count] : groups_with)
        chances.at(pair.first).at(pair.second) += weight * p.at(pair.first) * p.at(pair.second);
    }
    for (const auto& [pair, count] : groups_with) sum += count * std::log(chances.at(pair.first).at(pair.second));
    return sum - at.back();
  }
};

struct PosteriorGrid {
  // The fit says only where to look: five of its sds each way.
  PosteriorGrid(const PairStudy& study, const Outcome& fit) {
    for (std::size_t k = 0; k < study.cuts.size(); ++k) names.push_back(fmt::format("/coefficients/{}/", k));
    names.emplace_back("/groups/0/");
    const int side = study.is_binary() ? 40 : 20;
    double log_cell = 0;
    for (const std::string& name : names) {
      const double high = fit.number(name + "mean") + 5 * fit.number(name + "sd");
      const double low = std::max(high - 10 * fit.number(name + "sd"), name == names.back() ? 0 : -HUGE_VAL);
      log_cell += std::log((high - low) / side);
      for (const std::vector<double>& point : std::exchange(points, {})) {
        for (int i = 0; i < side; ++i) points.emplace_back(point).push_back(low + (high - low) * (i + 0.5) / side);
      }
    }
    for (const auto& point : points) weights.push_back(study.log_posterior(point));
    const double peak = std::ranges::max(weights);
    for (double& weight : weights) weight = std::exp(weight - peak);
    const double mass = std::accumulate(weights.begin(), weights.end(), 0.0);
    for (double& weight : weights) weight /= mass;
    log_evidence = peak + std::log(mass) + log_cell;
  }

  double moment(std::size_t coordinate, int power) const {
    double sum = 0;
    for (std::size_t i = 0; i < points.size(); ++i) sum += weights[i] * std::pow(points[i][coordinate], power);
    return sum;
  }

  std::vector<std::string> names;
  std::vector<std::vector<double>> points{1};
  std::vector<double> weights;
  double log_evidence = 0;
};

// The mean and the 95% interval of the probability in a group that had no event.
std::array<double, 3> exact_risk_without_events(const PairStudy& study, const PosteriorGrid& grid) {
  std::vector<std::pair<double, double>> risks;
  for (std::size_t k = 0; k < grid.points.size(); ++k) {
    const std::size_t start = risks.size();
    double mass = 0;
    for (int i = -effect_steps; i <= effect_steps; ++i) {
      const double p = study.cdf(grid.points[k][0] + grid.points[k][1] * effect_step * i);
      mass += risks.emplace_back(p, standard_normal_density(effect_step * i) * (1 - p) * (1 - p)).second;
    }
    for (std::size_t i = start; i < risks.size(); ++i) risks[i].second *= grid.weights[k] / mass;
  }
  std::ranges::sort(risks);
  std::array<double, 3> found{};
  double below = 0;
  for (const auto& [p, weight] : risks) {
    found = {found[0] + weight * p, below < 0.025 ? p : found[1], below < 0.975 ? p : found[2]};
    below += weight;
  }
  return found;
}

TEST_CASE("with up to 3,000 pairs, the default fit of every link and of grades agrees with quadrature") {
  std::vector<PairStudy> studies{
      {"logit", {-1}, 2, 3000},    {"probit", {-0.5}, 1.2, 3000}, {"cloglog", {-1.5}, 1.5, 1000},
      {"logit", {-4}, 2.5, 1000},  {"logit", {0}, 0.3, 300},      {"probit", {-1}, 1.5, 60},
      {"logit", {-1, 1}, 2, 3000}, {"probit", {-1.5, 0}, 1, 400}, {"cloglog", {-1, 0.5}, 1.5, 800}};
  const Shell shell;
  std::uint64_t seed = 0;
  for (PairStudy& study : studies) {
    INFO(study.link, " with ", study.cuts.size(), " cuts and ", study.groups, " pairs");
    shell.write("pairs.csv", study.draw_table(++seed));
    const Outcome fit =
        shell.run(fmt::format("bayeslogit train pairs.csv -f 'y ~ (1|g)' --json --link {} {}", study.link,
                              study.is_binary() ? "--prior '(Intercept)=normal(0,2)'" : "--family ordinal"));
    const PosteriorGrid exact(study, fit);
    for (std::size_t k = 0; k < exact.names.size(); ++k) {
      const double mean = exact.moment(k, 1);
      const double sd = std::sqrt(exact.moment(k, 2) - mean * mean);
      CHECK(std::abs(fit.number(exact.names[k] + "mean") - mean) < 0.15 * sd);
      CHECK(std::abs(fit.number(exact.names[k] + "sd") / sd - 1) < 0.1);
    }
    CHECK(std::abs(fit.number("/log_evidence") - exact.log_evidence) < 0.2);
    if (!study.is_binary()) continue;
    const auto [p, lower, upper] = exact_risk_without_events(study, exact);
    const Outcome known = shell.run("printf 'g\\n0\\n' | bayeslogit predict");
    check_near({known.numbers("p")[0], known.numbers("p_lower")[0], known.numbers("p_upper")[0]}, {p, lower, upper},
               0.1 * (upper - lower));
  }
}

TEST_CASE("pairs with a correlated slope leave the sds loose, and the default finds their tails as sampling does") {
  Seeded random(8);
  std::string csv = "y,x,g\n";
  for (int g = 0; g < 70; ++g) {
    const double effect = 2 * random.normal();
    for (const double x : {random.normal(), random.normal()})
      csv += fmt::format("{:d},{:.3f},{}\n", random.chance(1 / (1 + std::exp(0.5 - 0.8 * x - effect))), x, g);
  }
  const Shell shell;
  shell.write("pairs.csv", csv);
  const std::string train = "bayeslogit train pairs.csv -f 'y ~ x + (x|g)' --prior-scale 1.5 --json";
  const Outcome fit = shell.run(train);
  const Outcome exact = shell.run(train + " --method sample --no-checks");
  CHECK(fit.text("/method") == "corrected");
  for (const std::string at : {"/groups/0/", "/groups/1/", "/groups/2/", "/coefficients/1/"}) {
    INFO(at);
    CHECK(std::abs(fit.number(at + "mean") - exact.number(at + "mean")) < 0.2 * exact.number(at + "sd"));
    CHECK(std::abs(fit.number(at + "sd") / exact.number(at + "sd") - 1) < 0.15);
  }
}

TEST_CASE("seven batches learn the sd, and come near one fit to all the rows") {
  Seeded random(5);
  std::vector<double> effects(280);
  for (double& effect : effects) effect = 1.3 * random.normal();
  const Shell shell;
  // Each batch has 40 new groups, and half of its rows are of any group so far.
  for (std::size_t batch = 1; batch <= 7; ++batch) {
    std::string csv = "y,x,g\n";
    for (std::size_t row = 0; row < 400; ++row) {
      const std::size_t g = row < 200 ? 40 * (batch - 1) + row % 40 : random.below(40 * batch);
      const double x = random.normal();
      csv += fmt::format("{:d},{:.3f},{}\n", random.chance(1 / (1 + std::exp(0.5 - 0.6 * x - effects[g]))), x, g);
    }
    shell.write(fmt::format("{}.csv", batch), csv);
  }
  const std::string model = " -f 'y ~ x + (1|g)' --prior 'normal(0,2)' ";
  const Outcome whole = shell.run("bayeslogit train ?.csv --json -o whole.json" + model);
  const Outcome updated = shell.run("bayeslogit train 1.csv -q" + model +
                                    "&& for b in 2 3 4 5 6; do bayeslogit update $b.csv -q; done"
                                    "&& bayeslogit update 7.csv --json");
  for (const std::string at : {"/groups/0/", "/coefficients/0/", "/coefficients/1/"}) {
    INFO(at);
    CHECK(std::abs(updated.number(at + "mean") - whole.number(at + "mean")) < 0.5 * whole.number(at + "sd"));
    CHECK(std::abs(updated.number(at + "sd") / whole.number(at + "sd") - 1) < 0.15);
  }
  CHECK(std::abs(updated.number("/log_evidence") - whole.number("/log_evidence")) < 1.5);
  check_near(shell.run("bayeslogit predict 1.csv").numbers("p"),
             shell.run("bayeslogit predict 1.csv -m whole.json").numbers("p"), 0.04);
}

}  // namespace
}  // namespace bayeslogit::testing
