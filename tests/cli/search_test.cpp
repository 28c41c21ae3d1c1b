#include <cmath>

#include "harness/program.hpp"

namespace bayeslogit::testing {
namespace {

const std::string train = "bayeslogit train $DATA/birthwt.csv -q -t low --ignore bwt --categorical race";
const std::string search = "bayeslogit evidence --search";

TEST_CASE("the search's manual shows what the program prints") {
  const Shell shell;
  const std::string manual = shell.run("cat $TESTS/../docs/evidence.md").out;
  check_phrases(manual, {shell.run(train + " && " + search + " --top 5").out});
}

TEST_CASE("a search's probabilities follow from the evidences of models trained one by one") {
  const Shell shell;
  const auto evidence_of = [&](const std::string& terms) {
    return std::exp(
        shell.run("bayeslogit train $DATA/birthwt.csv --json -f 'low ~ " + terms + "'").number("/log_evidence"));
  };
  const double smoke = evidence_of("smoke");
  const double added = evidence_of("smoke + lwt");
  const double crossed = evidence_of("smoke*lwt");

  const Outcome uniform = shell.run(search + " --always smoke --model-prior uniform --json");
  CHECK(uniform.number("/visited") == 3);
  CHECK(uniform.number("/inclusion/0/probability") == 1);
  CHECK(uniform.number("/inclusion/1/prior_probability") == doctest::Approx(2.0 / 3));
  CHECK(uniform.text("/inclusion/2/term") == "smoke:lwt");
  CHECK(uniform.number("/inclusion/2/probability") == doctest::Approx(crossed / (smoke + added + crossed)));
  // B(1, 3) = B(3, 1) = 2·B(2, 2)
  CHECK(shell.run(search + " --always smoke --json").number("/inclusion/2/probability") ==
        doctest::Approx(crossed / (smoke + added / 2 + crossed)));

  const Outcome alone = shell.run(search + " --always lwt:smoke --json");
  CHECK(alone.number("/visited") == 1);
  CHECK(alone.number("/models/0/log_evidence") == doctest::Approx(std::log(crossed)));
}

TEST_CASE("a search refits by the model's own method unless told otherwise") {
  const Shell shell;
  const std::string fit = "bayeslogit train $DATA/birthwt.csv --json -f 'low ~ ht' --method ";
  const double laplace = shell.run(fit + "laplace").number("/log_evidence");
  for (const std::string method : {"ep", "sample"}) {
    const double own = shell.run(fit + method).number("/log_evidence");
    CHECK(std::abs(shell.run(search + " --always ht --json -o a.json").number("/models/0/log_evidence") - own) < 1e-4);
    CHECK(std::abs(own - laplace) > 5e-3);
  }
  CHECK(shell.run(search + " --always ht --json --method laplace").number("/models/0/log_evidence") ==
        doctest::Approx(laplace));
}

TEST_CASE("a search and its average are the same bytes on any number of threads") {
  const Shell shell;
  const auto on = [&](const std::string& flags) {
    const std::string out = shell.run(search + " --json -o average.json " + flags).out;
    return out + shell.read("average.json");
  };
  shell.run("bayeslogit train $DATA/birthwt.csv -q -f 'low ~ lwt + ht + ui + smoke + ptl'");
  CHECK(on("--threads 1") == on("--threads 3"));
  CHECK(on("--seed 2") != on("--seed 1"));

  shell.run("awk 'NR % 8 == 1' $DATA/pima.csv > few.csv");
  shell.run("bayeslogit train few.csv -q -o wide.json -f 'type ~ . + npreg^3 + glu^3 + bp^3 + bmi^3 + age^3'");
  const std::string chains = on("wide.json --effort 0.001 --threads 1");
  check_phrases(chains.substr(0, chains.find("\"format\"")),
                {"\"exhaustive\": false", "\"settled\": false", "have not settled", "--effort 0.004"});
  CHECK(chains == on("wide.json --effort 0.001 --threads 3"));
}

TEST_CASE("the saved average predicts, and is no model to search") {
  const Shell shell;
  shell.run("bayeslogit train $DATA/birthwt.csv -q -f 'low ~ smoke' -o with.json");
  shell.run(
      "bayeslogit train $DATA/birthwt.csv -q -f 'low ~ . - age - lwt - race - smoke - ptl - ht - ui - ftv - bwt' -o "
      "without.json");
  const double share = shell.run(search + " with.json --json -o average.json").number("/inclusion/0/probability");
  const auto p = [&](const std::string& model) {
    return shell.run("printf 'smoke\\n0\\n1\\n' | bayeslogit predict -m " + model).numbers("p");
  };
  const std::vector<double> with = p("with.json");
  const std::vector<double> without = p("without.json");
  check_near(p("average.json"),
             {share * with[0] + (1 - share) * without[0], share * with[1] + (1 - share) * without[1]}, 3e-4);
  shell.refuses(1, search + " average.json", {"average.json", "an average"});
}

TEST_CASE("a search refuses what it cannot do, and loses nothing") {
  const Shell shell;
  shell.run(train + " && cp bayeslogit-model.json before.json && echo mine > notes.txt");
  shell.refuses(2, "bayeslogit evidence --always age", {"--always", "--search"});
  shell.refuses(2, "bayeslogit evidence -o average.json", {"-o", "--search"});
  shell.refuses(2, search + " before.json bayeslogit-model.json", {"--search", "one model"});
  shell.refuses(2, search + " --always smok", {"--always", "Did you mean 'smoke'?"});
  shell.refuses(2, search + " --model-prior flat", {"beta-binomial", "uniform"});
  shell.refuses(1, search + " -o ./bayeslogit-model.json", {"would replace", "-o"});
  shell.refuses(1, search + " -o notes.txt", {"notes.txt", "--force"});
  CHECK(shell.read("notes.txt") == "mine\n");
  CHECK(shell.read("bayeslogit-model.json") == shell.read("before.json"));
  shell.refuses(1, train + " --prior flat && " + search, {"flat"});
  shell.refuses(2, train + " --prior 't(3)' && " + search + " --method ep", {"--method sample"});
}

TEST_CASE("terms' names stay text in a search's summary") {
  const Shell shell;
  shell.write("d.csv", "\"\033[2Jx\",東京,y\n1,5,0\n2,3,0\n3,4,0\n4,1,1\n5,4,1\n6,2,1\n");
  const Outcome summary = shell.run("bayeslogit train d.csv -q && " + search);
  CHECK((summary.out + summary.err).find('\033') == std::string::npos);
  check_phrases(summary.out, {"\\x1b[2Jx", "東京"});
}

}  // namespace
}  // namespace bayeslogit::testing
