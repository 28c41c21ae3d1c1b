#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "bayeslogit/support/math/logistic.hpp"
#include "bayeslogit/support/math/normal.hpp"
#include "bayeslogit/support/math/student.hpp"
#include "harness/program.hpp"
#include "harness/seeded.hpp"

namespace bayeslogit::testing {
namespace {

// As mice writes it: the original, and then four tables in which a third of x differs.
std::string stacked_tables() {
  std::string text = ".imp,.id,y,x,g\n";
  Seeded imputing(1);
  for (int table = 0; table <= 4; ++table) {
    Seeded random(2);
    for (int row = 0; row < 240; ++row) {
      const double x = random.normal();
      const bool y = random.chance(sigmoid(x + (row % 8) / 4.0 - 1));
      const std::string cell = row % 3 > 0 ? fmt::format("{:.3f}", x)
                               : table > 0 ? fmt::format("{:.3f}", imputing.normal() + (y ? 0.4 : -0.4))
                                           : "NA";
      text += fmt::format("{},{},{:d},{},g{}\n", table, row, y, cell, row % 8);
    }
  }
  return text;
}

double estimate(const Outcome& fit, int j, const std::string& field) {
  return fit.number(fmt::format("/coefficients/{}/{}", j, field));
}

TEST_CASE("a stack is pooled by Rubin's rules, also with clusters and with group terms") {
  const Shell shell;
  shell.write("stack.csv", stacked_tables());
  for (const auto& [flags, tolerance] :
       {std::pair{"-f 'y ~ x' --prior flat", 1e-7}, std::pair{"-f 'y ~ x' --prior flat --cluster g", 1e-7},
        std::pair{"-f 'y ~ x + (1|g)' --method laplace", 0.01}}) {
    const std::string train = std::string("bayeslogit train stack.csv --json ") + flags;
    INFO(train);
    double sum = 0;
    double squares = 0;
    double within = 0;
    for (int table = 1; table <= 4; ++table) {
      const Outcome one = shell.run(
          fmt::format("awk -F, 'NR == 1 || $1 == {}' stack.csv | bayeslogit train - --json {}", table, flags));
      sum += estimate(one, 1, "mean");
      squares += std::pow(estimate(one, 1, "mean"), 2);
      within += std::pow(estimate(one, 1, "sd"), 2) / 4;
    }
    const double between = 1.25 * (squares - sum * sum / 4) / 3;
    const Outcome pooled = shell.run(train + " --imputations .imp");
    CHECK(estimate(pooled, 1, "mean") == doctest::Approx(sum / 4).epsilon(tolerance));
    CHECK(estimate(pooled, 1, "sd") == doctest::Approx(std::sqrt(within + between)).epsilon(tolerance));
    CHECK(pooled.number("/imputation/count") == 4);
    CHECK(pooled.number("/rows/used") == 240);
    CHECK(estimate(shell.run("bayeslogit summary --json"), 1, "upper") == estimate(pooled, 1, "upper"));
    CHECK(shell.run("bayeslogit risks --json").number("/risks/0/rows") == 240);
    if (train.ends_with("flat")) {
      const double ratio = between / within;
      const double degrees = 3 * std::pow(1 + 1 / ratio, 2);
      CHECK(estimate(pooled, 1, "missing_information") == doctest::Approx((ratio + 2 / (degrees + 3)) / (ratio + 1)));
      CHECK(estimate(pooled, 1, "upper") ==
            doctest::Approx(sum / 4 + central_t(0.95, degrees) * std::sqrt(within + between)));
    }
    // The draws behind effects have the pooled spread too.
    double scatter = 0;
    for (const double draw : shell.run("bayeslogit summary --draws 4000").numbers("x"))
      scatter += std::pow(draw - sum / 4, 2) / 4000;
    CHECK(scatter > 0.93 * (within + between));
  }
}

TEST_CASE("a stack that is not named, or is not whole, is refused") {
  const Shell shell;
  shell.write("stack.csv", stacked_tables());
  shell.refuses(1, "bayeslogit train stack.csv -f 'y ~ x'", {"'.imp'", "--imputations"});
  shell.refuses(1, "sed 700d stack.csv | bayeslogit train - -t y --imputations .imp", {"number 2 has 239"});
  shell.refuses(1, "head -n 481 stack.csv | bayeslogit train - -t y --imputations .imp", {"two or more"});
  CHECK(shell.run("ls").out == "stack.csv\n");
  CHECK(shell.run("bayeslogit train stack.csv -t y --imputations .imp").out.find(".id") == std::string::npos);
  shell.refuses(1, "bayeslogit evaluate stack.csv", {"'.imp'", "--subset"});
  CHECK(shell.run("bayeslogit evaluate stack.csv --subset '`.imp` == 1' --json").number("/rows") == 240);
}

// `proxy` follows x closely and the outcome too. Half of x is lost, mostly where the proxy is high, and a quarter of
// the kinds, mostly among events.
std::string cohort(bool with_gaps) {
  Seeded random(3);
  std::string text = "y,grade,x,kind,dose,proxy\n";
  for (int row = 0; row < 900; ++row) {
    const double x = random.normal();
    const std::size_t kind = random.chance(sigmoid(x)) ? 0 : 1 + random.below(2);
    const double dose = std::exp(random.normal());
    const double share = random.uniform();
    const double a = x + (kind == 1 ? 1 : 0) + 0.5 * std::log(dose);
    const bool y = share < sigmoid(a);
    const double proxy = x + (y ? 1 : 0) + 0.3 * random.normal();
    const auto kept = [&](double chance, const std::string& cell) {
      return random.chance(chance) && with_gaps ? "" : cell;
    };
    text += fmt::format("{:d},{},", y, (y ? 1 : 0) + (share < sigmoid(a - 1.5) ? 1 : 0));
    text += kept(sigmoid(proxy - 0.5), fmt::format("{:.3f}", x)) + ",";
    text += kept(y ? 0.4 : 0.1, fmt::format("k{}", kind)) + ",";
    text += kept(0.2, fmt::format("{:.4f}", dose)) + fmt::format(",{:.3f}\n", proxy);
  }
  return text;
}

TEST_CASE("imputing numbers, levels and logarithms with an auxiliary column recovers the complete table's fit") {
  const Shell shell;
  shell.write("whole.csv", cohort(false));
  shell.write("gaps.csv", cohort(true));
  for (const std::string model : {"-f 'y ~ x + kind + log(dose)'", "-f 'grade ~ x + kind + log(dose)' --family ordinal",
                                  "-f 'grade ~ x + I(dose > 1)' --family multinomial"}) {
    INFO(model);
    const std::string flags = " --json --method laplace --no-checks " + model;
    const Outcome whole = shell.run("bayeslogit train whole.csv" + flags);
    const Outcome imputed = shell.run("bayeslogit train gaps.csv --missing multiple --auxiliary proxy" + flags);
    CHECK(imputed.number("/rows/used") == 900);
    for (int j = 0; j < 5; ++j) {
      // The two differ by the part of the variance that is missing.
      const double lost = std::sqrt(estimate(imputed, j, "missing_information")) * estimate(imputed, j, "sd");
      CHECK(std::abs(estimate(imputed, j, "mean") - estimate(whole, j, "mean")) < 3 * lost);
      CHECK(estimate(imputed, j, "missing_information") / imputed.number("/imputation/count") < 0.01);
    }
  }
}

TEST_CASE("imputation gives the same bytes on any threads and memory, and serves every later command") {
  const Shell shell;
  const std::string train =
      "bayeslogit train $DATA/pima-gaps.csv -f 'type ~ glu + skin + bmi' --missing multiple --json";
  const Outcome fit = shell.run(train + " --threads 1");
  CHECK(shell.run(train + " --threads 3 --memory 1K").out == fit.out);
  CHECK(std::isnan(fit.number("/log_evidence")));
  CHECK(shell.run("bayeslogit risks --json").number("/risks/0/mean") == doctest::Approx(106.0 / 300).epsilon(0.01));
  CHECK(shell.run("bayeslogit evidence --json").number("/terms/0/log_bf") > 10);
  check_phrases(shell.run("bayeslogit report -o r.html && cat r.html").out, {"Rubin", "skin (98 rows)"});
  shell.refuses(2, "bayeslogit update $DATA/pima.csv", {"--missing multiple"});
  shell.refuses(2, train + " --auxiliary bmi", {"--auxiliary", "'bmi'"});
  shell.refuses(2, "bayeslogit train $DATA/pima-gaps.csv -f 'type ~ bmi + (1|npreg)' --missing multiple",
                {"group terms"});
}

TEST_CASE("no command takes a stack of imputations for one table") {
  const Shell shell;
  shell.write("first.csv", "y,x\n0,1\n1,2\n0,3\n1,4\n");
  shell.write("stack.csv", ".imp,y,x\n1,0,1\n1,1,5\n1,1,2\n2,0,1\n2,1,5\n2,1,3\n");
  shell.refuses(1, "bayeslogit train stack.csv -f 'y ~ x'", {"'.imp'", "--imputations"});
  shell.run("bayeslogit train first.csv -f 'y ~ x'");
  const std::string saved = shell.read("bayeslogit-model.json");
  shell.refuses(1, "bayeslogit evaluate stack.csv", {"'.imp'", "--subset"});
  shell.refuses(1, "bayeslogit update stack.csv", {"'.imp'", "several times", "--imputations"});
  CHECK(shell.read("bayeslogit-model.json") == saved);
  CHECK(shell.run("head -n 4 stack.csv | bayeslogit update - --json").number("/batch/rows") == 3);
}

TEST_CASE("a row with a gap gets the mean of the predictions that its other columns make likely") {
  const Shell shell;
  // x is N(z, 1), and the kind is b with the log-odds 2z.
  Seeded random(4);
  std::string text = "y,z,x,kind\n";
  for (int row = 0; row < 3000; ++row) {
    const bool is_b = random.chance(0.5);
    const double z = random.normal() + (is_b ? 1 : -1);
    const double x = z + random.normal();
    text += fmt::format("{:d},{:.3f},{:.3f},{}\n", random.chance(sigmoid(x + (is_b ? -2 : 0))), z, x, is_b ? "b" : "a");
  }
  shell.write("t.csv", text);
  shell.run("bayeslogit train t.csv -t y --missing multiple");
  std::string rows = "z,x,kind\n1,,a\n0.5,0.5,\n0.5,0.5,a\n0.5,0.5,b\n";
  for (int i = 0; i < 100; ++i) rows += fmt::format("1,{},a\n", 1 + normal_quantile((i + 0.5) / 100));
  const Outcome scored = shell.run("bayeslogit predict " + shell.write("new.csv", rows));
  const std::vector<double> p = scored.numbers("p");
  CHECK(scored.column("note")[0] == "imputed:x");
  CHECK(std::abs(p[0] - std::reduce(p.begin() + 4, p.end()) / 100) < 0.015);
  CHECK(std::abs(scored.numbers("p_lower")[0] - p[4 + 2]) < 0.03);
  CHECK(std::abs(p[1] - (sigmoid(-1) * p[2] + sigmoid(1) * p[3])) < 0.02);
}

}  // namespace
}  // namespace bayeslogit::testing
