#include <fmt/format.h>

#include "harness/program.hpp"
#include "harness/seeded.hpp"

namespace bayeslogit::testing {
namespace {

// From mgcv: gam(y ~ glu + s(age, bs = "cr", k = 16) + s(bmi, bs = "cr", k = 16), binomial, method = "ML").
TEST_CASE("two smooths give mgcv's log-odds and standard errors") {
  const Shell shell;
  shell.write("new.csv", "age,bmi,glu\n22,22,120\n30,28,120\n40,33,120\n50,40,120\n65,50,120\n");
  const Outcome found = shell.run(
      "bayeslogit train $DATA/pima.csv -f 'type ~ glu + s(age) + s(bmi)' -q --method laplace && "
      "bayeslogit predict new.csv --predictive map");
  const std::vector<double> means{-3.3368, -1.1775, -0.0242, 0.6617, -0.1983};
  const std::vector<double> sds{0.4629, 0.2414, 0.2313, 0.3400, 0.7973};
  for (std::size_t n = 0; n < means.size(); ++n) {
    const auto log_odds = [&](const char* column) { return -std::log(1 / found.numbers(column)[n] - 1); };
    CHECK(std::abs(log_odds("p") - means[n]) < 0.3 * sds[n]);
    CHECK(std::abs((log_odds("p_upper") - log_odds("p")) / 1.96 / sds[n] - 1) < 0.1);
  }
}

TEST_CASE("a smooth of points that zigzag about a straight line is that line") {
  const Shell shell;
  std::string csv = "y,n,x\n";
  for (int x = 0; x < 25; ++x)
    csv += fmt::format("{:.0f},40,{}\n", 40 / (1 + std::exp(1.5 - 0.12 * x)) + (x % 2 == 0 ? 2 : -2), x);
  shell.write("line.csv", csv);
  const auto risks = [&](const std::string& formula) {
    return shell.run("bayeslogit train line.csv --trials n -q -f '" + formula + "' && bayeslogit predict line.csv")
        .numbers("p_upper");
  };
  check_near(risks("y ~ s(x)"), risks("y ~ x"), 1e-4);
  shell.refuses(2, "bayeslogit train line.csv --trials n -f 'y ~ s(x)' --prior flat", {"s(x)", "spline(x, 5)"});
}

TEST_CASE("beside a group term, a smooth finds a wave and the evidence is for it") {
  const Shell shell;
  Seeded random(4);
  std::vector<double> effects(30);
  for (double& effect : effects) effect = 0.8 * random.normal();
  std::string csv = "y,x,g\n";
  for (int row = 0; row < 2400; ++row) {
    const double x = 10 * random.uniform();
    const double log_odds = 1.5 * std::sin(1.3 * x) + effects[row % 30];
    csv += fmt::format("{:d},{:.3f},{}\n", random.chance(1 / (1 + std::exp(-log_odds))), x, row % 30);
  }
  shell.write("wave.csv", csv);
  const Outcome fit = shell.run("bayeslogit train wave.csv -f 'y ~ s(x) + (1|g)' --json");
  CHECK(std::abs(fit.number("/groups/0/mean") - 0.8) < 2.5 * fit.number("/groups/0/sd"));
  const Outcome found =
      shell.run("printf 'x\\n1.2\\n3.6\\n6\\n8.5\\n' | bayeslogit predict --population --predictive map");
  check_near(found.numbers("p"), {0.82, 0.18, 0.82, 0.18}, 0.08);
  CHECK(shell.run("bayeslogit evidence --json").number("/terms/1/log_bf") > 100);
}

}  // namespace
}  // namespace bayeslogit::testing
