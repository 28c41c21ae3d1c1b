#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "harness/program.hpp"
#include "harness/seeded.hpp"

namespace bayeslogit::testing {
namespace {

TEST_CASE("the summary of many columns shows the clearest, and --all shows every one") {
  const Shell shell;
  Seeded random(2);
  std::string csv;
  for (int row = 0; row <= 60; ++row) {
    for (int j = 0; j < 100; ++j)
      csv +=
          row == 0 ? fmt::format("x{},", j) : fmt::format("{:.2f},", random.normal() + (j == 77 ? 3 * (row % 2) : 0));
    csv += row == 0 ? "y\n" : fmt::format("{}\n", row % 2);
  }
  shell.write("wide.csv", csv);
  const std::string brief = shell.run("bayeslogit train wide.csv --method laplace").out;
  CHECK(std::ranges::count(brief, '\n') < 50);
  check_phrases(brief, {"x77 ", "24 of 100 rows"});
  CHECK(std::ranges::count(shell.run("bayeslogit summary --all").out, '\n') > 100);
}

TEST_CASE("a term's rows share one step, and levels are cut only where there is no room") {
  const Shell shell;
  Seeded random(4);
  const Strings levels{"attended secondary school", "attended university or college", "no formal schooling"};
  std::string csv = "x,school,y\n";
  for (int n = 0; n < 3'000; ++n) {
    const double x = 40 * random.normal();
    csv += fmt::format("{:.1f},{},{:d}\n", x, levels[n % 3],
                       random.chance(1 / (1 + std::exp(n % 3 == 1 ? -0.05 * x : 0))));
  }
  shell.write("d.csv", csv);
  check_phrases(shell.run("bayeslogit train d.csv -f 'y ~ school'").out, {levels[1] + " vs " + levels[0]});
  check_phrases(shell.run("bayeslogit effects").out, {levels[0] + " to " + levels[1]});
  const Outcome steps = shell.run(
      "bayeslogit train d.csv -f 'y ~ x*school' | sed -n '/^  x:school/,+1p' | grep -o 'per [0-9]*' | uniq -c");
  CHECK(steps.out.substr(steps.out.find_first_not_of(' ')).starts_with("2 per"));
}

TEST_CASE("a column that one outcome always lacks has no threshold") {
  const Shell shell;
  shell.write("d.csv", "x,y\n1,0\n2,0\n4,0\n,1\n,1\n");
  const std::string notes = shell.run("bayeslogit train d.csv --missing impute --method laplace").err;
  check_phrases(notes, {"'x' (a row with a value is never an event)"});
  CHECK(notes.find(" inf") == std::string::npos);
}

}  // namespace
}  // namespace bayeslogit::testing
