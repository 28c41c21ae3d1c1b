#include <cmath>

#include "harness/program.hpp"

namespace bayeslogit::testing {
namespace {

// Each predictor less its mean, over its sd with divisor n − 1.
const std::string standardise_pima = R"(awk -F, -v OFS=, -v CONVFMT=%.17g '
  NR == FNR { if (FNR > 1) { n++; for (i = 1; i < NF; i++) { s[i] += $i; q[i] += $i * $i } } next }
  FNR > 1 { for (i = 1; i < NF; i++) $i = ($i - s[i] / n) / sqrt((q[i] - s[i] * s[i] / n) / (n - 1)) "" }
  { print }' $DATA/pima.csv $DATA/pima.csv >z.csv)";

TEST_CASE("the four Laplace evidences of Friel and Wyse (2012) on the Pima data") {
  const Shell shell;
  shell.run(standardise_pima);
  const auto evidence = [&](const std::string& flags) {
    return shell.run("bayeslogit train z.csv --json " + flags).number("/log_evidence");
  };
  check_near(
      {evidence("--ignore bp,skin,age --prior 'normal(0,10)'"), evidence("--ignore bp,skin --prior 'normal(0,10)'"),
       evidence("--ignore bp,skin,age --prior 'normal(0,1)'"), evidence("--ignore bp,skin --prior 'normal(0,1)'")},
      {-257.26, -259.89, -247.33, -247.59}, 0.01);
  check_near({evidence("--ignore bp,skin,age --prior 'normal(0,10)' --method sample")}, {-257.23}, 0.04);
}

TEST_CASE("a flat prior gives R's glm") {
  // glm(low ~ lwt + factor(race) + smoke * age, binomial, MASS::birthwt, control = list(epsilon = 1e-14))
  const Outcome fit =
      Shell().run("bayeslogit train $DATA/birthwt.csv -f 'low ~ lwt + factor(race) + smoke*age' --prior flat --json");
  std::vector<double> means;
  std::vector<double> sds;
  for (int i = 0; i < 7; ++i) {
    means.push_back(fit.number("/coefficients/" + std::to_string(i) + "/mean"));
    sds.push_back(fit.number("/coefficients/" + std::to_string(i) + "/sd"));
  }
  check_near(means, {0.775190524, -0.012455190, 1.168719227, 0.917610808, 0.146090199, -0.041526587, 0.039573609},
             1e-7);
  check_near(sds, {1.355126636, 0.006369892, 0.527168554, 0.418514573, 1.625717352, 0.048366197, 0.069037862}, 1e-7);
  check_near({fit.number("/log_likelihood")}, {-107.123546743}, 1e-7);
  CHECK(std::isnan(fit.number("/log_evidence")));
}

}  // namespace
}  // namespace bayeslogit::testing
