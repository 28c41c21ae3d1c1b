// Default fits of groups of two rows, against quadrature over each group's effect and a grid over the rest.
#include <fmt/format.h>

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

// The mean and the 95% interval of the probability in a group that had no event in so many rows.
std::array<double, 3> exact_risk_without_events(const PairStudy& study, const PosteriorGrid& grid, int rows = 2) {
  std::vector<std::pair<double, double>> risks;
  for (std::size_t k = 0; k < grid.points.size(); ++k) {
    const std::size_t start = risks.size();
    double mass = 0;
    for (int i = -effect_steps; i <= effect_steps; ++i) {
      const double p = study.cdf(grid.points[k][0] + grid.points[k].back() * effect_step * i);
      mass += risks.emplace_back(p, standard_normal_density(effect_step * i) * std::pow(1 - p, rows)).second;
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

// A wide sd goes with a low intercept. With the sd held at its mean, the risk would be too high by about a third.
TEST_CASE("with rare events, the prediction for a new group agrees with quadrature") {
  PairStudy study{"logit", {-4.5}, 2.5, 120};
  const Shell shell;
  shell.write("pairs.csv", study.draw_table(2));
  const std::string train = "bayeslogit train pairs.csv -f 'y ~ (1|g)' --json --prior '(Intercept)=normal(0,2)'";
  const auto [p, lower, upper] = exact_risk_without_events(study, PosteriorGrid(study, shell.run(train)), 0);
  for (const std::string& again : {std::string("true"), train + " --method sample --no-checks"}) {
    shell.run(again);
    const Outcome found = shell.run("printf 'g\\nnew\\n' | bayeslogit predict");
    CHECK(std::abs(found.numbers("p")[0] / p - 1) < 0.08);
    CHECK(std::abs(found.numbers("p_upper")[0] / upper - 1) < 0.1);
  }
}

TEST_CASE("the grades of a new group agree with quadrature too") {
  PairStudy study{"logit", {-4.5, -3}, 2.5, 120};
  const Shell shell;
  shell.write("pairs.csv", study.draw_table(2));
  const Outcome fit = shell.run("bayeslogit train pairs.csv -f 'y ~ (1|g)' --json --family ordinal");
  const PosteriorGrid grid(study, fit);
  const auto [p, lower, upper] = exact_risk_without_events(study, grid, 0);
  const Outcome found = shell.run("printf 'g\\nnew\\n' | bayeslogit predict");
  CHECK(std::abs(found.numbers("p[0]")[0] / p - 1) < 0.08);
  CHECK(std::abs(found.numbers("p_upper[0]")[0] / upper - 1) < 0.12);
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

// Many levels of the coarser term have no event, which misleads the approximation about both sds. With over 400
// weights, a sampled model keeps no joint draws. Levels whose rows weigh next to nothing add weights and nothing else,
// so the same posterior can be had with those draws too.
TEST_CASE("a skewed level of a coarser term has the interval that joint draws give it") {
  Seeded random(3);
  std::vector<double> effects(30);
  for (double& effect : effects) effect = 2 * random.normal();
  std::string csv = "y,n,a,c\n";
  for (int row = 0; row < 300; ++row)
    csv += fmt::format("{:d},1,{},{}\n", random.chance(1 / (1 + std::exp(2 - effects[row % 30]))), row % 90, row % 30);
  const Shell shell;
  shell.write("few.csv", csv);
  for (int level = 90; level < 400; ++level) csv += fmt::format("0,1e-9,{},0\n", level);
  shell.write("many.csv", csv);
  const auto predicted = [&](const std::string& file) {
    return shell.run("bayeslogit train " + file +
                     " -f 'y ~ (1|a) + (1|c)' --weights n --allow-fractions -q && "
                     "head -n 31 few.csv | bayeslogit predict");
  };
  const Outcome exact = predicted("few.csv");
  const Outcome found = predicted("many.csv");
  for (std::size_t n = 0; n < 30; ++n) {
    const double width = exact.numbers("p_upper")[n] - exact.numbers("p_lower")[n];
    for (const char* column : {"p", "p_lower", "p_upper"})
      CHECK(std::abs(found.numbers(column)[n] - exact.numbers(column)[n]) < 0.15 * width);
  }
}

// A wide sd goes with a low intercept, which skews the risk of a known level although its own posterior is symmetric.
TEST_CASE("with rare events and a small, loose sd, a known group's risk agrees with quadrature") {
  PairStudy study{"logit", {-3}, 0.3, 600};
  const Shell shell;
  shell.write("pairs.csv", study.draw_table(4));
  const Outcome fit = shell.run("bayeslogit train pairs.csv -f 'y ~ (1|g)' --json --prior '(Intercept)=normal(0,2)'");
  const auto [p, lower, upper] = exact_risk_without_events(study, PosteriorGrid(study, fit));
  const Outcome known = shell.run("printf 'g\\n0\\n' | bayeslogit predict");
  check_near({known.numbers("p")[0], known.numbers("p_lower")[0], known.numbers("p_upper")[0]}, {p, lower, upper},
             0.15 * (upper - lower));
}

TEST_CASE("with rare events in crossed levels, the corrected fit owns up to its skews, and the default samples") {
  Seeded random(7);
  std::vector<double> effects(80);
  for (double& effect : effects) effect = 0.9 * random.normal();
  std::string csv = "y,a,b\n";
  for (std::size_t row = 0; row < 600; ++row) {
    const std::size_t b = 60 + random.below(20);
    csv += fmt::format("{:d},{},{}\n", random.chance(1 / (1 + std::exp(3.5 - effects[row % 60] - effects[b]))),
                       row % 60, b);
  }
  const Shell shell;
  shell.write("rare.csv", csv);
  const std::string train = "bayeslogit train rare.csv -f 'y ~ (1|a) + (1|b)' --json";
  CHECK(shell.run(train + " --method corrected").err.find("not accurate") != std::string::npos);
  CHECK(shell.run(train).text("/method") == "sample");
}

// Trains on 1.csv, updates with the others in turn, and compares that with one fit to them all.
void check_batches(const Shell& shell, const std::string& model, const Strings& estimates) {
  const Outcome whole = shell.run("bayeslogit train ?.csv --json -o whole.json " + model);
  const Outcome updated =
      shell.run("bayeslogit train 1.csv -q " + model +
                " && for b in 2 3 4 5 6; do bayeslogit update $b.csv -q; done && bayeslogit update 7.csv --json");
  for (const std::string& at : estimates) {
    INFO(at);
    CHECK(std::abs(updated.number(at + "mean") - whole.number(at + "mean")) < 0.25 * whole.number(at + "sd"));
    CHECK(std::abs(updated.number(at + "sd") / whole.number(at + "sd") - 1) < 0.12);
  }
  CHECK(std::abs(updated.number("/log_evidence") - whole.number("/log_evidence")) < 1);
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
  check_batches(shell, "-f 'y ~ x + (1|g)' --prior 'normal(0,2)'",
                {"/groups/0/", "/coefficients/0/", "/coefficients/1/"});
  check_near(shell.run("bayeslogit predict 1.csv").numbers("p"),
             shell.run("bayeslogit predict 1.csv -m whole.json").numbers("p"), 0.04);
}

TEST_CASE("seven batches that each add one row to every level come near one fit") {
  const auto write_visits = [](const Shell& shell, const std::vector<double>& cuts) {
    Seeded random(6);
    std::vector<std::string> visits(7, "y,x,arm,g\n");
    for (int g = 0; g < 150; ++g) {
      const double effect = 2.5 * random.normal() + (g % 2 == 0 ? 0.7 : 0);
      for (std::size_t visit = 0; visit < visits.size(); ++visit) {
        const double x = random.normal() + 0.3 * static_cast<double>(visit);
        const double u = random.uniform();
        const double latent = effect - 0.6 * x + std::log(u / (1 - u));
        visits[visit] +=
            fmt::format("{},{:.2f},{},{}\n", std::ranges::count_if(cuts, [&](double cut) { return latent > cut; }), x,
                        g % 2 == 0 ? "a" : "b", g);
      }
    }
    for (std::size_t visit = 0; visit < visits.size(); ++visit)
      shell.write(fmt::format("{}.csv", visit + 1), visits[visit]);
  };
  const Shell shell;
  const Strings estimates{"/groups/0/", "/coefficients/0/", "/coefficients/1/", "/coefficients/2/"};
  SUBCASE("with rare events") {
    write_visits(shell, {4});
    check_batches(shell, "-f 'y ~ x + arm + (1|g)' --prior 'normal(0,3)'", estimates);
    const Outcome found = shell.run("bayeslogit predict 1.csv");
    const Outcome wanted = shell.run("bayeslogit predict 1.csv -m whole.json");
    for (const char* column : {"p", "p_upper"}) check_near(found.numbers(column), wanted.numbers(column), 0.04);
  }
  SUBCASE("with a slope that differs between the arms") {
    write_visits(shell, {1});
    check_batches(shell, "-f 'y ~ x*arm + (1|g)' --prior 'normal(0,3)'", estimates);
  }
  SUBCASE("with grades") {
    write_visits(shell, {-1, 1.5});
    check_batches(shell, "-f 'y ~ x + arm + (1|g)' --prior 'normal(0,3)' --family ordinal", estimates);
  }
}

}  // namespace
}  // namespace bayeslogit::testing
