#include <cmath>

#include "harness/program.hpp"

namespace bayeslogit::testing {
namespace {

TEST_CASE("the README shows what the program prints and what the tests compile") {
  const Shell shell;
  const std::string readme = shell.run("cat $TESTS/../README.md").out;
  const std::string train = "bayeslogit train $DATA/birthwt.csv -t low --ignore bwt --categorical race";
  check_phrases(readme,
                {shell.run(train).out, shell.run("head -n 3 $DATA/birthwt.csv | bayeslogit predict --keep age,lwt").out,
                 shell.run("cat $TESTS/reference/library_example.cpp").out});
}

TEST_CASE("the worked example shows what its commands print") {
  const Shell shell;
  const std::string page = shell.run("ln -s $DATA data; cat $TESTS/../docs/example.md").out;
  int commands = 0;
  for (std::size_t at = page.find("\n$ "); at != std::string::npos; at = page.find("\n$ ", at + 1), ++commands) {
    const std::size_t output = page.find('\n', at + 1) + 1;
    const std::size_t end = std::min(page.find("\n$ ", output - 1), page.find("\n```", output - 1)) + 1;
    CHECK(shell.run("exec 2>&1; " + page.substr(at + 3, output - at - 3)).out == page.substr(output, end - output));
  }
  CHECK(commands >= 6);
}

TEST_CASE("the summary can be read at any units and any length") {
  const Shell shell;
  const std::string scaled = shell
                                 .run(
                                     "awk -F, -v OFS=, 'NR > 1 { $3 *= 1000; $2 /= 1000 } 1' $DATA/birthwt.csv | "
                                     "bayeslogit train - -f 'low ~ age + lwt'")
                                 .out;
  check_phrases(scaled, {"per 0.01 ", "per 1,000 "});
  const std::string many = "bayeslogit train $DATA/birthwt.csv -f 'low ~ factor(lwt)'";
  check_phrases(shell.run(many).out, {"16 of 74 rows", "--all"});
  check_phrases(shell.run(many + " --all --log-odds").out, {"(Intercept)", "lwt[250]"});
  const Outcome quiet = shell.run(many + " -q");
  CHECK(quiet.out.empty());
  check_phrases(quiet.err, {"note:"});
}

TEST_CASE("users' text stays text in the terminal and in JSON") {
  const Shell shell;
  shell.write("d.csv", "\"\033[2Jx\",y\n\"a\nb\",0\n\"a\nb\",1\n東京,1\n東京,0\nc\033]0;t\a,1\n");
  const Outcome summary = shell.run("bayeslogit train d.csv");
  CHECK((summary.out + summary.err).find_first_of("\033\a") == std::string::npos);
  check_phrases(summary.out, {"\\x1b[2Jx", "東京 vs a\\nb"});
  CHECK(shell.run("bayeslogit train d.csv --json").text("/coefficients/2/name") == "\033[2Jx[東京]");
}

TEST_CASE("a prior on one term is in the user's units") {
  const Outcome fit = Shell().run(
      "bayeslogit train $DATA/birthwt.csv -f 'low ~ lwt + smoke' --json "
      "--prior 'smoke=or(1.999,2.001)' --prior 'LWT=normal(-0.5,1e-7)'");
  check_near({fit.number("/coefficients/1/mean"), std::exp(fit.number("/coefficients/2/lower")),
              std::exp(fit.number("/coefficients/2/upper"))},
             {-0.5, 1.999, 2.001}, 1e-5);
}

TEST_CASE("bad usage exits with 2 and says what to type") {
  const Shell shell;
  const std::string train = "bayeslogit train $DATA/pima.csv ";
  shell.refuses(2, "bayeslogit", {"usage"});
  shell.refuses(2, "bayeslogit trian x.csv", {"'train'"});
  shell.refuses(2, "bayeslogit train", {"needs data"});
  shell.refuses(2, train + "--traget type", {"'--target'"});
  shell.refuses(2, train + "-t tpye", {"'type'"});
  shell.refuses(2, train + "-o --json", {"--output"});
  shell.refuses(2, train + "--threads -1", {"--threads"});
  shell.refuses(2, train + "--level 95", {"0.95"});
  shell.refuses(2, train + "--prior-scale nan", {"--prior-scale"});
  shell.refuses(2, train + "--method sampel", {"Did you mean 'sample'"});
  shell.refuses(2, train + "--prior 'normal(0,-1)'", {"sd above 0"});
  shell.refuses(2, train + "--prior 'or(1,2)'", {"needs a term"});
  shell.refuses(2, train + "--prior 'gluc=normal(0,1)'", {"'glu'"});
  shell.refuses(2, train + "--prior 't(3)' --method ep", {"--method sample"});
  shell.refuses(1, "bayeslogit train absent.csv", {"absent.csv"});
  check_phrases(shell.run("bayeslogit train --help").out, {"Examples:", "--formula"});
}

TEST_CASE("a point that may group thousands is refused until the mark is named") {
  const Shell shell;
  shell.write("grouped.csv", "grams;y\n2.523;0\n709;1\n1.021;0\n3.100;1\n");
  shell.refuses(1, "bayeslogit train grouped.csv", {"line 2", "'2.523'", "--decimal"});
  const Outcome plain = shell.run("tr -d . <grouped.csv | bayeslogit train - --json");
  shell.refuses(1, "bayeslogit predict grouped.csv", {"'2.523'", "--decimal"});
  check_same_fit(shell.run("bayeslogit train grouped.csv --decimal , --json"), plain);
}

TEST_CASE("a row counter in capitals is left out, and a total row is found") {
  const Shell shell;
  shell.write("d.csv", "PASSENGERID,x,y\n1,5,0\n2,3,1\n3,4,1\n4,9,0\n");
  check_phrases(shell.run("bayeslogit train d.csv").err, {"'PASSENGERID' (an identifier)"});
  shell.refuses(1, "(cat d.csv; echo 10,21,2) | bayeslogit train - -t y", {"'2' at standard input, line 6"});
}

TEST_CASE("each file has its own decimal mark") {
  const Shell shell;
  shell.write("points.csv", "x,y\n1.5,0\n2.25,1\n");
  shell.write("commas.csv", "y;x\n0;3,5\n1;0,75\n");
  check_same_fit(shell.run("bayeslogit train points.csv commas.csv --json"),
                 shell.run(R"((cat points.csv; printf '3.5,0\n0.75,1\n') | bayeslogit train - --json)"));
  shell.refuses(1, R"(bayeslogit train points.csv <(printf 'x;y\n1,250;0\n'))", {"'1,250'", "--decimal"});
}

TEST_CASE("what would otherwise change the model unseen is noted or refused") {
  const Shell shell;
  check_phrases(shell.run(R"(printf 'g,y\n250.1,0\n250.10,1\n4,0\n4,1\n' | bayeslogit train - --categorical g)").err,
                {"'250.1' and '250.10'"});
  const std::string train = "bayeslogit train $DATA/birthwt.csv ";
  shell.refuses(2, train + "-f 'low ~ ptl + factor(ptl)'", {"both a number and a factor"});
  shell.refuses(2, train + "-f 'factor(low) ~ age' --ref race=2", {"--ref", "does not use"});
}

TEST_CASE("input past a limit is refused before its end") {
  const Shell shell;
  shell.refuses(1, "bayeslogit train <(yes | tr -d '\\n')", {"16 MiB"});
  shell.refuses(1, "(echo g,y; seq 90000 | awk '{ print \"g\" $1 % 25000 \",\" $1 % 2 }') | bayeslogit train -",
                {"20,000", "'g'"});
}

TEST_CASE("a column in mixed units is refused, but 0 needs no sign") {
  const Shell shell;
  const auto train_on = [](const std::string& cells) {
    return "(echo x,y; printf '%s,0\\n%s,1\\n%s,0\\n' " + cells + ") | bayeslogit train - --json";
  };
  shell.refuses(1, train_on("62.9 64.5% 3%"), {"line 3", "'64.5%'", "1 number without the sign"});
  shell.refuses(1, train_on("'$5' ¥700 '$6'"), {"line 3", "another unit", "line 2"});
  check_same_fit(shell.run(train_on("0 64.5% 3%")), shell.run(train_on("0 0.645 0.03")));
  check_same_fit(shell.run(train_on("'$5' 7 '$6'")), shell.run(train_on("5 7 6")));
}

TEST_CASE("slips that leave a valid fit get a note") {
  const Shell shell;
  const auto notes = [&](const std::string& script, const char* phrase) {
    return shell.run(script).err.find(phrase) != std::string::npos;
  };
  CHECK(notes("bayeslogit train $DATA/pima.csv $DATA/pima.csv", "given twice"));
  shell.run("sed '2~10s/^[0-9]*/n.k./' $DATA/birthwt.csv | cut -d, -f1,5 >gaps.csv");
  CHECK(notes("bayeslogit train gaps.csv -f 'smoke ~ low'", "list them in --na"));
  CHECK(!notes("bayeslogit train gaps.csv -f 'smoke ~ factor(low)'", "list them in --na"));
  CHECK(notes("(echo x,y; printf '12345678901234567%s\\n' 0,0 1,1 0,1) | bayeslogit train -", "--categorical"));
}

}  // namespace
}  // namespace bayeslogit::testing
