#include <doctest/doctest.h>

#include "harness/program.hpp"

namespace bayeslogit::testing {
namespace {

// The command that a note gives in backquotes.
std::string advised_command(const Outcome& outcome) {
  const std::size_t start = outcome.err.find("`bayeslogit ");
  REQUIRE(start != std::string::npos);
  return outcome.err.substr(start + 1, outcome.err.find('`', start + 1) - start - 1);
}

TEST_CASE("a note on accuracy gives a command that works as typed, and ends the notes") {
  const Shell shell;
  shell.run(R"(awk 'BEGIN { print "x,y"; for (i = -15; i < 15; i++) print i "," (i >= 0) }' >"it's split.csv")");
  const std::string train = "bayeslogit train \"it's split.csv\" -f 'y ~ x' --prior-scale 20 -o 'my model.json'";
  for (const std::string& command :
       {train + " --method laplace", train + " --method ep", train + " --method laplace --prior 't(3)'",
        train + " --method laplace -q 2>/dev/null; bayeslogit evidence 'my model.json'"}) {
    CAPTURE(command);
    const std::string advised = advised_command(shell.run(command));
    check_phrases(advised, {"--method auto", "'my model.json'"});
    CHECK(shell.run(advised).err.find("--method auto") == std::string::npos);
  }
}

TEST_CASE("the summary says which error is too large") {
  const Shell shell;
  shell.run(R"(awk 'BEGIN { print "g,y,n"; for (i = 0; i < 150; i++) print "g" i "," 4 + i % 3 ",10" }' >levels.csv)");
  const std::string levels = shell.run("bayeslogit train levels.csv -f 'y ~ g' --trials n --method laplace").out;
  check_phrases(levels, {"log evidence off by"});
  CHECK(levels.find("means off") == std::string::npos);
  const std::string plateau =
      shell.run(R"(printf 'o,y\n9,1\n-9,0\n' | bayeslogit train - --offset o --prior 'normal(0,20)' --method laplace)")
          .out;
  check_phrases(plateau, {"poor", "sds off by"});
  CHECK(plateau.find("means off") == std::string::npos);
}

TEST_CASE("the automatic method reports the method that it used, and gives that method's fit") {
  const Shell shell;
  const std::string train = "bayeslogit train $DATA/birthwt.csv -t low --ignore bwt --json --method ";
  const Outcome automatic = shell.run(train + "auto");
  CHECK(automatic.text("/method") == "corrected");
  check_same_fit(automatic, shell.run(train + "corrected"));
  const std::string few = "head -41 $DATA/pima.csv | bayeslogit train - --json --method ";
  CHECK(shell.run(few + "auto").text("/method") == "ep");
  check_same_fit(shell.run(few + "auto"), shell.run(few + "ep"));
  CHECK(
      shell.run(R"(printf 'x,y,n\n0,400,1000\n1,500,1000\n' | bayeslogit train - -t y --trials n --method auto --json)")
          .text("/method") == "laplace");
}

TEST_CASE("train notes a given scale that the data contradict, with a wider one that has the evidence it says") {
  const Shell shell;
  shell.run(
      R"(awk 'BEGIN { print "x,y"; for (i = 1; i <= 400; i++) print sin(i) "," (sin(i) > sin(i * i) / 8) }' >steep.csv)");
  const std::string train = "bayeslogit train steep.csv --json --method laplace --prior-scale ";
  const Outcome narrow = shell.run(train + "1.5");
  check_phrases(narrow.err, {"the data contradict the prior", "Leave out --prior-scale"});
  const auto number_after = [&](const std::string& words) {
    return std::stod(narrow.err.substr(narrow.err.find(words) + words.size()));
  };
  const Outcome wide = shell.run(train + std::to_string(1.5 * number_after("back: a prior ")));
  check_near({wide.number("/log_evidence") - narrow.number("/log_evidence")}, {number_after("gains ")}, 0.2);
  CHECK(wide.err.find("contradict") == std::string::npos);
  CHECK(shell.run("bayeslogit train steep.csv").err.find("contradict") == std::string::npos);
}

TEST_CASE("a model under a Student-t prior still has evidence and a report after an update by EP") {
  const Shell shell;
  shell.run("head -201 $DATA/pima.csv >a.csv; sed 2,201d $DATA/pima.csv >b.csv");
  shell.run("bayeslogit train a.csv -f 'type ~ glu + bp' --prior 't(3)'; bayeslogit update b.csv --method ep");
  const Outcome updated = shell.run("bayeslogit evidence --json");
  const Outcome whole = shell.run(
      "bayeslogit train a.csv b.csv -f 'type ~ glu + bp' --prior 't(3)' --method sample -q -o whole.json; bayeslogit "
      "evidence whole.json --json");
  check_near({updated.number("/terms/0/log_bf"), updated.number("/terms/1/log_bf")},
             {whole.number("/terms/0/log_bf"), whole.number("/terms/1/log_bf")}, 0.2);
  check_phrases(shell.run("bayeslogit report -o -").out, {"</html>"});
  check_phrases(shell.run("bayeslogit evidence --search").out, {"glu"});
}

}  // namespace
}  // namespace bayeslogit::testing
