// Whatever a command saves, every command can load.
#include <fmt/format.h>

#include <array>

#include "harness/program.hpp"
#include "harness/seeded.hpp"

namespace bayeslogit::testing {
namespace {

// Few rows, rare grades and groups, missing values, and extreme cells in `wild` strain the checks and the statistics.
std::string awkward_table(Seeded& random, int first_set) {
  std::string text = "y,grade,events,trials,x,wild,level,g,set,o,w,visit\n";
  const auto rows = random.pick<int>({12, 24, 48});
  const double slope = random.pick({0.0, 1.0, 50.0});
  for (int n = 0; n < rows; ++n) {
    const double x = random.normal();
    const std::string wild = random.chance(0.15) ? random.pick({"1e200", "-1e308", "1e308", "1e155", "1e-320"})
                                                 : fmt::format("{:.2f}", random.normal());
    const bool is_event = n % 3 == 0 || (n % 3 == 2 && slope * x > random.normal());
    text += fmt::format("{:d},{},{},3,{:.3f},{},{},g{},{},{:.2f},{},2023-0{}-1{}\n", is_event,
                        n < 4 ? n + 1 : random.pick({2, 2, 2, 3}), random.below(4), x, wild,
                        random.pick({"a", "b", "b", "\"c,\"\"ü\"", ""}), n < 3 ? n : random.below(3), first_set + n / 3,
                        2 * random.normal(), random.pick({1.0, 2.0, 0.5}), 1 + random.below(9), random.below(10));
  }
  return text;
}

constexpr std::array kinds_of_model{
    "-f 'y ~ x * level' --missing impute",
    "-f 'y ~ spline(x, 3) + bins(wild, 0)' --method ep --link probit",
    "-f 'y ~ x + I(wild > 0) + offset(o)' --method sample --link cloglog",
    "-f 'y ~ x + visit' --numeric visit --subset 'visit <= \"2023-08-15\"' --prior 't(4)' --weights w "
    "--allow-fractions",
    "-f 'y ~ x + level + I(wild > 0)' --missing multiple --auxiliary o --sampling-weights w --cluster set",
    "-f 'cbind(events, trials - events) ~ x + level' --prior-scale learn",
    "-f 'events ~ x' --trials trials --prior flat",
    "-f 'y ~ x + (1 + x|g)' --method laplace",
    "-f 'y ~ bins(wild, -1, 1) + (1|g)'",
    "-f 'grade ~ x + level' --family ordinal",
    "-f 'grade ~ (1|g) + offset(o)' --family ordinal --link probit",
    "-f 'grade ~ x + bins(wild, 0)' --family multinomial",
    "-f 'y ~ x + I(abs(wild) < 1)' --strata set",
};

// A command may refuse a kind of model, or fail to fit, but never for want of a file that opens.
void check_every_command_loads(const Shell& shell, const std::string& model) {
  shell.run("bayeslogit summary " + model + " && bayeslogit predict a.csv -m " + model);
  for (const std::string command : {"evaluate a.csv -m", "effects x -m", "risks -m", "evidence --method laplace -m",
                                    "report --method laplace -o r.html -m"}) {
    const Outcome outcome = shell.attempt("bayeslogit " + command + " " + model);
    INFO(command, ": ", outcome.err);
    CHECK(outcome.status <= 3);
    for (const char* phrase : {"damaged", "json.exception", "Upgrade", "not the data"})
      CHECK(outcome.err.find(phrase) == std::string::npos);
  }
}

// Returns whether the command saved m.json. If it did not, the file must be as it was.
bool saves(const Shell& shell, const std::string& command) {
  const std::string before = shell.read("m.json");
  const Outcome outcome = shell.attempt("bayeslogit " + command + " -q");
  INFO(command, ": ", outcome.err);
  CHECK(outcome.status <= 3);
  CHECK(outcome.err.find("could not be opened again") == std::string::npos);
  if (outcome.status != 0) {
    CHECK(shell.read("m.json") == before);
    return false;
  }
  check_every_command_loads(shell, "m.json");
  return true;
}

TEST_CASE("every command loads what train, update and the search save") {
  Seeded random(22);
  int updates = 0;
  int averages = 0;
  for (const std::string flags : kinds_of_model) {
    const Shell shell;
    bool is_trained = false;
    for (int attempt = 0; attempt < 4 && !is_trained; ++attempt) {
      shell.write("a.csv", awkward_table(random, 0));
      is_trained = saves(shell, "train a.csv -o m.json " + flags);
    }
    INFO(flags, "\n", shell.read("a.csv"));
    REQUIRE(is_trained);
    shell.run("cp m.json first.json");
    shell.write("b.csv", awkward_table(random, 100));
    updates += saves(shell, std::string("update b.csv -m m.json") + random.pick({"", " --forget 0.5"})) ? 1 : 0;
    averages += saves(shell, "evidence first.json --search -o m.json") ? 1 : 0;
  }
  CHECK(updates >= 9);
  CHECK(averages >= 2);
}

}  // namespace
}  // namespace bayeslogit::testing
