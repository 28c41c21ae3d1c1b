#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "harness/program.hpp"
#include "harness/seeded.hpp"

namespace bayeslogit::testing {
namespace {

// `far` is x about a distant origin, and `bend` is what is left of x² after regression on 1 and x.
struct Curves : Shell {
  Curves() {
    Seeded random(8);
    std::string csv = "x,far,bend,z,g,y,grade\n";
    for (int n = 0; n < 210; ++n) {
      const double x = n % 7 - 3;
      const double z = random.normal();
      const double score = 0.3 * x * x - 1 + 0.2 * x * z + 1.6 * random.normal();
      csv += fmt::format("{},{},{},{:.3f},{},{:d},{}\n", x + 10, x + 1e6, x * x - 4, z, "abc"[n % 3], score > 0,
                         score > 1    ? 3
                         : score > -1 ? 2
                                      : 1);
    }
    write("c.csv", csv);
  }
  Outcome train(const std::string& formula, const std::string& flags = "") const {
    return run(fmt::format("bayeslogit train c.csv -f '{}' --method laplace --json {}", formula, flags));
  }
};

TEST_CASE("a U-shaped risk is found where the rows have it") {
  const Shell shell;
  shell.run("bayeslogit train $TESTS/cli/tables/u_shape.csv -f 'died ~ bmi + I(bmi^2)' --prior-scale 1.5 -q");
  // The figures are those of R's glm.
  check_near(shell.run("printf 'bmi\\n18\\n28\\n38\\n' | bayeslogit predict").numbers("p"), {0.701, 0.133, 0.842},
             0.02);
}

TEST_CASE("a power has the prior of a column that holds its orthogonal polynomial") {
  const Curves shell;
  CHECK(shell.train("y ~ x + I(x^2)").number("/log_evidence") ==
        doctest::Approx(shell.train("y ~ x + bend").number("/log_evidence")).epsilon(1e-9));
}

TEST_CASE("a fit with powers does not depend on the column's origin, in any family") {
  const Curves shell;
  const std::vector<std::array<std::string, 3>> cases{{"y ~ @^3", "", "p"},
                                                      {"y ~ @^2*z + @^2*g", "", "p"},
                                                      {"y ~ (@ + I(@^2))^2", "", "p"},
                                                      {"grade ~ @^2*z", "--family ordinal", "p[3]"},
                                                      {"grade ~ @^2", "--family multinomial", "p[2]"}};
  for (const auto& each : cases) {
    const auto& [pattern, flags, column] = each;

    INFO(each.front());
    std::vector<std::vector<double>> results;
    for (const std::string name : {"x", "far"}) {
      std::string formula;
      for (const char byte : pattern) formula += byte == '@' ? name : std::string(1, byte);
      const double evidence = shell.train(formula, flags).number("/log_evidence");
      std::vector<double>& own = results.emplace_back(shell.run("bayeslogit predict c.csv").numbers(column));
      own.push_back(evidence);
      const nlohmann::json tested = nlohmann::json::parse(shell.run("bayeslogit evidence --json").out);
      for (const nlohmann::json& term : tested.at("terms")) {
        if (term.at("log_bf").is_number()) own.push_back(term.at("log_bf"));
      }
    }
    check_near(results[0], results[1], 1e-5);
  }
}

TEST_CASE("the reported coefficients are those of the plain powers") {
  const Curves shell;
  check_same_fit(shell.train("y ~ x^3*g", "--prior 'normal(0,1)'"),
                 shell.train("y ~ (x + I(x*x) + I(x*x*x))*g", "--prior 'normal(0,1)'"));
  const Outcome powers = shell.train("y ~ x^3*g + x^2*z", "--prior flat");
  const Outcome plain = shell.train("y ~ (x + I(x*x) + I(x*x*x))*g + (x + I(x*x))*z", "--prior flat");
  for (int i = 0; i < 15; ++i) {
    for (const char* figure : {"mean", "sd"}) {
      const std::string at = fmt::format("/coefficients/{}/{}", i, figure);
      CHECK(powers.number(at) == doctest::Approx(plain.number(at)).epsilon(1e-5));
    }
  }
  CHECK(shell.train("y ~ x + I(x^2)", "--prior 'x=normal(-2,0.001)'").number("/coefficients/1/mean") ==
        doctest::Approx(-2).epsilon(1e-3));
}

TEST_CASE("a model with powers can be searched, averaged and updated") {
  const Curves shell;
  const double whole = shell.train("y ~ far^2 + z", "--prior-scale 1.5").number("/log_evidence");
  const std::vector<double> p = shell.run("bayeslogit predict c.csv").numbers("p");
  const Outcome search = shell.run("bayeslogit evidence --search --json -o average.json");
  CHECK(search.number("/inclusion/1/probability") > 0.99);
  check_near(shell.run("bayeslogit predict c.csv -m average.json").numbers("p"), p, 0.1);
  const Outcome updated = shell.run(
      "head -106 c.csv >a.csv; sed 2,106d c.csv >b.csv; bayeslogit train a.csv -q -f 'y ~ far^2 + z' --method laplace "
      "--prior-scale 1.5; bayeslogit update b.csv --json");
  CHECK(std::abs(updated.number("/log_evidence") - whole) < 0.3);
  check_near(shell.run("bayeslogit predict c.csv").numbers("p"), p, 0.02);
}

TEST_CASE("a power that the lower ones already give is left out") {
  const Curves shell;
  const Outcome fit = shell.train("y ~ far^8");
  check_phrases(fit.err, {"left out 'far^7'", "left out 'far^8'"});
  check_near({fit.number("/log_evidence")}, {shell.train("y ~ x^6").number("/log_evidence")}, 1e-6);
}

}  // namespace
}  // namespace bayeslogit::testing
