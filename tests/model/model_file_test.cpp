#include <algorithm>
#include <array>
#include <cmath>

#include "support/program.hpp"

namespace bayeslogit::testing {
namespace {

void check_saved_predictions(const std::string& folder, const std::string& name) {
  const Shell shell;
  const std::string enter = "cd $TESTS/model/" + folder + "; ";
  const Outcome now = shell.run(enter + "bayeslogit predict rows.csv -m " + name + ".json");
  const Outcome then = shell.run(enter + "cat " + name + "-predictions.csv");
  for (const char* column : {"p", "p_lower", "p_upper"}) {
    std::array both{now.numbers(column), then.numbers(column)};
    for (std::vector<double>& values : both)
      std::ranges::replace_if(
          values, [](double p) { return std::isnan(p); }, -1);  // no prediction
    check_near(both[0], both[1], 2e-7);
  }
  CHECK(now.column("note") == then.column("note"));
}

// Never regenerate these: they stand for the files that users hold.
TEST_CASE("saved files of every format version still open and predict the same") {
  for (const char* name : {"gaussian", "draws", "averaged", "updated"}) check_saved_predictions("version-1", name);
  for (const char* name : {"derived", "counts"}) check_saved_predictions("version-2", name);
  for (const char* name : {"groups", "sampled-groups"}) check_saved_predictions("version-2", name);
}

TEST_CASE("a truncated, edited, foreign or newer file is refused, and a reindented one opens") {
  const Shell shell;
  const std::string whole =
      shell.run("bayeslogit train $DATA/pima.csv -q -o m.json && bayeslogit predict -m m.json $DATA/pima.csv").out;
  const std::string use = " >bad.json; bayeslogit predict -m bad.json $DATA/pima.csv";
  shell.refuses(1, "head -c 900 m.json" + use, {"bad.json", "cut short"});
  shell.refuses(1, "sed 's/\"glu\"/\"bp\"/' m.json" + use, {"edited", "checksum"});
  shell.refuses(1, "sed 's/\"factor\": \"..../\"factor\": \"AAAA/' m.json" + use, {"edited", "checksum"});
  shell.refuses(1, "sed '/\"checksum\"/d' m.json" + use, {"a field is missing"});
  shell.refuses(1, "sed 's/\"version\": 3/\"version\": 4/' m.json" + use, {"format 4", "Upgrade"});
  shell.refuses(1, "echo '{\"a\": 1}'" + use, {"not a bayeslogit model"});
  shell.refuses(1, "cat $DATA/pima.csv" + use, {"not a bayeslogit model"});
  shell.refuses(1, "(sed 2q m.json; printf '\"model\": '; head -c 100000 /dev/zero | tr '\\0' '[')" + use,
                {"limit of 64"});
  shell.refuses(1, "bayeslogit predict $DATA/pima.csv", {"no model", "bayeslogit train"});
  CHECK(shell.run("sed 's/^ *//; s/$/\\r/' m.json" + use).out == whole);
}

TEST_CASE("a failure leaves the old file whole, and other files are not overwritten") {
  const Shell shell;
  shell.run("bayeslogit train $DATA/pima.csv -q -o m.json; cp $DATA/pima.csv d.csv");
  const std::string before = shell.read("m.json");
  shell.refuses(1, "ulimit -f 1; bayeslogit train $DATA/birthwt.csv -t low -o m.json", {"cannot write m.json"});
  shell.refuses(3, "bayeslogit train $DATA/birthwt.csv -t low --prior flat -o m.json", {"separated"});
  CHECK(shell.read("m.json") == before);
  CHECK(shell.run("ls -A | grep -c tmp || true").out == "0\n");
  shell.refuses(1, "bayeslogit train $DATA/pima.csv -o d.csv", {"d.csv", "--force"});
  shell.refuses(1, "bayeslogit train d.csv -o nowhere/m.json", {"nowhere/m.json"});
  shell.run(
      "cmp d.csv $DATA/pima.csv && bayeslogit train $DATA/pima.csv -o d.csv --force && bayeslogit predict -m d.csv "
      "$DATA/pima.csv");
}

}  // namespace
}  // namespace bayeslogit::testing
