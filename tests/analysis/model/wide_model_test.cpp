#include <doctest/doctest.h>

#include "harness/program.hpp"

namespace bayeslogit::testing {
namespace {

// `table SEED COPIES WEIGHT CLASSES` prints 12 rows of 140 numbers and a categorical column, each so many times.
constexpr const char* define_wide_table = R"(table() { awk -v x=$1 -v copies=$2 -v w=$3 -v classes=$4 'BEGIN {
  printf "y,w,g"; for (j = 0; j < 140; j++) printf ",x%d", j; print ""
  for (i = 0; i < 12; i++) {
    row = "k" i % classes "," w ",g" int(i / 3)
    for (j = 0; j < 140; j++) { x = x * 171 % 30269; row = row "," (j + x / 30269 + i % classes / 5) }
    for (c = 0; c < copies; c++) print row
  } }'; }
)";

// Rows that are written out are too many for the rows' space, and as counts they are not.
TEST_CASE("a wide table's model predicts and is updated as the dense one is") {
  const Shell shell;
  for (const std::string classes : {"2", "3"}) {
    shell.run(define_wide_table + ("k=" + classes) +
              "; table 1 1 7 $k > few.csv; table 1 7 1 $k > many.csv; table 2 1 1 $k > next.csv");
    const auto train = [&](const std::string& name) {
      return shell.run("bayeslogit train " + name + ".csv --target y --weights w --json --force -o " + name +
                       " --method laplace --no-checks --prior-scale 0.3" +
                       (classes == "2" ? " --positive k1" : " --family multinomial"));
    };
    check_same_fit(train("few"), train("many"), 1e-4);
    shell.run("grep -q '^\"basis\"' few && ! grep -q '^\"basis\"' many");
    const std::string column = classes == "2" ? "p" : "p[k1]";
    check_near(shell.run("bayeslogit predict next.csv -m few").numbers(column),
               shell.run("bayeslogit predict next.csv -m many").numbers(column), 1e-4);
    shell.run("for m in few many; do bayeslogit update next.csv -m $m --no-checks; done; grep -q '^\"basis\"' few");
    check_same_fit(shell.run("bayeslogit summary few --json"), shell.run("bayeslogit summary many --json"), 1e-4);
  }
}

}  // namespace
}  // namespace bayeslogit::testing
