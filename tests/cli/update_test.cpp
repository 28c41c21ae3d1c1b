#include <fmt/format.h>

#include <algorithm>

#include "harness/program.hpp"

namespace bayeslogit::testing {
namespace {

const std::string halves = "head -267 $DATA/pima.csv >a.csv; sed 2,267d $DATA/pima.csv >b.csv; ";

// Islands and species that the first batch lacks, with a weight `w` on every row.
const std::string penguins =
    "awk '{ print $0 (NR == 1 ? \",w\" : \",1\") }' $DATA/penguins.csv | grep -v ',,\\|NA' >all.csv; "
    "sed '2,40s/Adelie/King/; 41,70s/Torgersen\\|Dream/Anvers/' all.csv >b.csv; grep -v Gentoo all.csv >a.csv; ";

double largest_gap(const Outcome& found, const Outcome& wanted, int count) {
  double gap = 0;
  for (int i = 0; i < count; ++i) {
    const std::string at = fmt::format("/coefficients/{}/", i);
    REQUIRE(found.text(at + "name") == wanted.text(at + "name"));
    gap = std::max(gap, std::abs(found.number(at + "mean") - wanted.number(at + "mean")) / wanted.number(at + "sd"));
  }
  return gap;
}

TEST_CASE("an update scores the batch first, and stays near one fit on all rows") {
  const Shell shell;
  for (const auto& [method, gap] : {std::pair("laplace", 0.2), std::pair("ep", 0.1)}) {
    const std::string train = fmt::format("bayeslogit train --json --prior 'normal(0,10)' --method {} ", method);
    const Outcome whole = shell.run(train + "$DATA/pima.csv");
    const Outcome before = shell.run(halves + train + "a.csv >/dev/null; bayeslogit evaluate b.csv --json");
    const Outcome updated = shell.run("bayeslogit update b.csv --json");
    CHECK(updated.number("/batch/log_loss") == before.number("/log_loss"));
    CHECK(updated.number("/batch/expected_events") == before.number("/expected_events"));
    CHECK(updated.number("/rows/used") == 532);
    CHECK(updated.number("/events") == whole.number("/events"));
    CHECK(updated.text("/method") == method);
    CHECK(largest_gap(updated, whole, 8) < gap);
    CHECK(std::abs(updated.number("/log_bf") - whole.number("/log_bf")) < 0.5);
    CHECK(shell.run("bayeslogit evidence --json").number("/log_evidence") ==
          doctest::Approx(whole.number("/log_evidence")));
  }
}

TEST_CASE("new levels enter at the distribution that predict gives them") {
  const Shell shell;
  shell.run(penguins + "sed 's/,1$/,1e-14/' b.csv >weightless.csv");
  for (const std::string prior :
       {"", " --prior 'normal(0.2,1)'", " --prior 'island=normal(0.5,1)' --prior species=learn"}) {
    shell.run("bayeslogit train a.csv --weights w --allow-fractions -f 'sex ~ species*island + island*bill_depth_mm'" +
              prior);
    const Outcome before = shell.run("bayeslogit predict b.csv");
    check_phrases(shell.run("bayeslogit update weightless.csv").err,
                  {"new levels joined", "2 in 'species'", "'Anvers'"});
    const Outcome after = shell.run("bayeslogit predict b.csv");
    for (const char* column : {"p", "p_lower", "p_upper"})
      check_near(after.numbers(column), before.numbers(column), 1e-5);
    CHECK(after.out.find("new_level") == std::string::npos);
    CHECK(after.out.find("out_of_range") == std::string::npos);
  }
}

TEST_CASE("forgetting a share is weighing the old rows by the rest") {
  const Shell shell;
  const std::string train = "bayeslogit train --json --prior 'normal(0.1,3)' ";
  shell.run(halves + train + "a.csv -o first.json");
  const Outcome afresh = shell.run("bayeslogit update b.csv -m first.json -o m.json --forget 1 --json");
  CHECK(largest_gap(afresh, shell.run(train + "b.csv"), 8) < 1e-6);
  const Outcome weighed = shell.run("(sed '1s/$/,w/; 2,$s/$/,0.3/' a.csv; sed '1d; s/$/,1/' b.csv) | " + train +
                                    "- -t type --weights w --allow-fractions");
  const Outcome faded = shell.run("bayeslogit update b.csv -m first.json -o m.json --forget 0.7 --json");
  CHECK(largest_gap(faded, weighed, 8) < 0.15);
  CHECK(faded.number("/coefficients/2/sd") ==
        doctest::Approx(weighed.number("/coefficients/2/sd")).scale(0).epsilon(0.03));
  check_phrases(shell.run("bayeslogit update b.csv -m first.json --forget 0.1").out, {"predictive log probability"});
  shell.refuses(1, "bayeslogit evidence m.json", {"--forget", "Train a model"});
}

TEST_CASE("nearly collinear columns keep their digits through new levels and forgetting") {
  const Shell shell;
  shell.run(
      "awk '{ print $0 \",\" (NR == 1 ? \"g\" : NR % 2 ? \"a\" : \"b\") }' "
      "$TESTS/inference/laplace/traps/collinear_money.csv "
      ">a.csv; sed '2,20s/.$/c/' a.csv >b.csv");
  const std::string train = "bayeslogit train --json --prior 'normal(0,10)' ";
  const Outcome direct = shell.run(train + "b.csv");
  CHECK(largest_gap(shell.run(train + "a.csv >/dev/null; bayeslogit update b.csv --forget 1 --json"), direct, 4) <
        1e-4);
}

TEST_CASE("rows are not learned twice, and what cannot be updated says why") {
  const Shell shell;
  shell.run(halves + "bayeslogit train a.csv");
  shell.refuses(1, "(head -1 a.csv; sed 1d a.csv | tac) | bayeslogit update -", {"already learned", "--allow-repeat"});
  shell.refuses(1, "bayeslogit update b.csv a.csv", {"rows of a.csv", "--allow-repeat"});
  shell.refuses(1, "bayeslogit update b.csv b.csv", {"twice"});
  shell.refuses(1, "bayeslogit update $DATA/pima.csv", {"first 266 rows"});
  CHECK(shell.run("bayeslogit update a.csv --allow-repeat --json").number("/rows/used") == 532);
  shell.refuses(1, "sed '3s/Yes\\|No/1/' b.csv | bayeslogit update -", {"line 3", "'Yes'"});
  shell.refuses(1,
                "bayeslogit train a.csv -f 'type ~ glu' && bayeslogit evidence --search -o m.json && bayeslogit update "
                "b.csv -m m.json",
                {"average", "the model that was searched"});
  shell.refuses(
      1, "bayeslogit train a.csv -f 'type ~ log(glu)' && printf 'type,glu\\nNo,5\\nNo,0\\n' | bayeslogit update -",
      {"line 3", "log(glu)"});
  shell.refuses(1,
                "bayeslogit train $DATA/birthwt.csv -f 'low ~ factor(race)' --prior flat && printf 'low,race\\n1,4\\n' "
                "| bayeslogit update -",
                {"flat", "'4'"});
  check_phrases(shell
                    .run("sed '1s/$/,site/; 2,$s/$/,7/' a.csv | bayeslogit train - && sed '1s/$/,site/; 2,$s/$/,8/' "
                         "b.csv | bayeslogit update -")
                    .err,
                {"'site' (was '7', now '8')"});
}

TEST_CASE("a drift between batches is no evidence for a term") {
  const Shell shell;
  shell.write("a.csv", "ad,n,y\na,1000,10\nb,1000,10\n");
  shell.write("b.csv", "ad,n,y\na,5000,900\nb,5000,900\n");
  const double at_once = shell.run("bayeslogit train a.csv b.csv --trials n --json").number("/log_bf");
  check_near({shell.run("bayeslogit train a.csv --trials n -q && bayeslogit update b.csv --json").number("/log_bf")},
             {at_once}, 0.5);
  check_phrases(shell.run("bayeslogit train a.csv --trials n --prior learn && bayeslogit update b.csv").err,
                {"switched off 'ad'"});
}

TEST_CASE("an update notes what could mislead it, and keeps rows with missing values in unused columns") {
  const Shell shell;
  shell.run(
      "printf 'x,c,y\\n1,7,click\\n2,7,skip\\n3,7,hide\\n4,7,click\\n' >a.csv; bayeslogit train a.csv -t y --positive "
      "click");
  shell.write("b.csv", "x,c,y\n2,,clicked\n9999,7,skip\n");
  const Outcome updated = shell.run("bayeslogit update b.csv --json");
  check_phrases(updated.err, {"no row has", "'clicked'", "'x' reaches 9999"});
  CHECK(updated.number("/rows/used") == 6);
  shell.run("printf 'x,y\\n3,click\\n' >c.csv; bayeslogit update c.csv && bayeslogit evidence");
}

TEST_CASE("updates at the same time all count") {
  const Shell shell;
  shell.run(
      "head -101 $DATA/pima.csv | bayeslogit train - -q; for i in 1 2 3 4; do "
      "(sleep 0.1; sed -n \"1p; ${i}02,$((i + 1))01p\" $DATA/pima.csv) | bayeslogit update - -q & done; wait");
  CHECK(shell.run("sed 2,501d $DATA/pima.csv | bayeslogit update - --json").number("/rows/used") == 532);
  // Opening a pipe to write waits until the update, which has its lock by then, opens it to read.
  shell.refuses(1,
                halves + "mkfifo pipe; (exec >pipe; bayeslogit train a.csv -q; sed 3d b.csv) & bayeslogit update pipe",
                {"replaced during"});
}

TEST_CASE("a kill or a full disk leaves the old model whole, and the next update free to go") {
  const Shell shell;
  shell.run(halves +
            "bayeslogit train a.csv -q -o old.json; cp old.json new.json; bayeslogit update b.csv -q -m new.json");
  shell.refuses(1, "cp old.json m.json; ulimit -f 1; bayeslogit update b.csv -m m.json", {"cannot write m.json"});
  CHECK(shell.read("m.json") == shell.read("old.json"));
  shell.run(
      "mkfifo pipe; bayeslogit update pipe -m m.json & exec 3>pipe; head -9 b.csv >&3; kill -9 $!; wait; cmp m.json "
      "old.json");
  shell.run(
      "for delay in $(seq 0.001 0.001 0.02); do cp old.json m.json; timeout -s KILL $delay bayeslogit update b.csv -q "
      "-m m.json; "
      "cmp -s m.json old.json || cmp m.json new.json || exit 1; done");
  shell.run("cp old.json m.json; bayeslogit update b.csv -q -m m.json; cmp m.json new.json");
}

// The log-odds of each row under each draw.
std::vector<std::vector<double>> drawn_log_odds(const Outcome& outcome) {
  std::vector<std::vector<double>> rows;
  for (std::size_t line = outcome.out.find('\n') + 1; line < outcome.out.size();
       line = outcome.out.find('\n', line) + 1) {
    std::vector<double>& row = rows.emplace_back();
    for (std::size_t at = line, cell = 0; outcome.out[at] != '\n'; ++at) {
      if (outcome.out[at] != ',' || ++cell < 4) continue;
      const double p = std::strtod(&outcome.out[at + 1], nullptr);
      row.push_back(std::log(p / (1 - p)));
    }
  }
  return rows;
}

double covariance(const std::vector<double>& a, const std::vector<double>& b) {
  double sum_a = 0;
  double sum_b = 0;
  double products = 0;
  for (std::size_t s = 0; s < a.size(); ++s) {
    sum_a += a[s];
    sum_b += b[s];
    products += a[s] * b[s];
  }
  return (products - sum_a * sum_b / a.size()) / a.size();
}

TEST_CASE("joint draws have the covariance of the posterior that has taken in the new levels") {
  const Shell shell;
  shell.run(penguins +
            "bayeslogit train a.csv --weights w --allow-fractions -f 'sex ~ species*island + bill_depth_mm' "
            "--prior-scale 0.7; sed "
            "'s/,1$/,1e-14/' b.csv >weightless.csv");
  shell.write("rows.csv",
              "species,island,bill_depth_mm\nAdelie,Dream,18\nKing,Dream,18\nKing,Anvers,19\nGentoo,Anvers,17\nKing,"
              "Dream,18\n");
  const std::string draw = "bayeslogit predict rows.csv --draws 10000 --seed 3";
  const Outcome unseen = shell.run(draw);
  CHECK(unseen.out == shell.run(draw + " --threads 1").out);
  const auto found = drawn_log_odds(unseen);
  const auto wanted = drawn_log_odds(shell.run("bayeslogit update weightless.csv -q && " + draw));
  CHECK(found[1] == found[4]);
  for (std::size_t i = 0; i < 4; ++i) {
    double mean = 0;
    for (const double a : found[i]) mean += 1e-4 / (1 + std::exp(-a));
    CHECK(std::abs(mean - unseen.numbers("p")[i]) < 0.007);
    for (std::size_t j = 0; j <= i; ++j) {
      const double scale = std::sqrt(covariance(wanted[i], wanted[i]) * covariance(wanted[j], wanted[j]));
      CHECK(std::abs(covariance(found[i], found[j]) - covariance(wanted[i], wanted[j])) < 0.06 * scale);
    }
  }
}

TEST_CASE("draws take a fresh seed, and give it") {
  const Shell shell;
  const std::string draw = "bayeslogit predict $DATA/pima.csv --draws 2";
  const Outcome first = shell.run("bayeslogit train $DATA/pima.csv --method sample -q && " + draw);
  CHECK(first.column("draw_2") != shell.run(draw).column("draw_2"));
  CHECK(first.column("draw_2") != first.column("draw_1"));
  CHECK(
      shell.run(fmt::format("{} --seed {}", draw, std::stoull(first.err.substr(first.err.find("--seed ") + 7)))).out ==
      first.out);
}

TEST_CASE("an earlier batch's poor check is told until later rows outweigh it, and the report has the update's flags") {
  const Shell shell;
  shell.run("head -25 $DATA/pima.csv >a.csv; sed '2,25d;28q' $DATA/pima.csv >b.csv; sed 2,28d $DATA/pima.csv >c.csv");
  REQUIRE(shell.run("bayeslogit train a.csv --json --method laplace").text("/check/verdict") != "good");
  const Outcome second = shell.run("bayeslogit update b.csv --method ep --allow-repeat");
  CHECK(second.err.find("for batch 1") != std::string::npos);
  CHECK(second.out.find("then expectation propagation, for the new rows") != std::string::npos);
  const std::string page = shell.run("bayeslogit report -o -").out;
  CHECK(page.find("do not have these errors") == std::string::npos);
  CHECK(page.find("--allow-repeat --method ep") != std::string::npos);
  CHECK(shell.run("bayeslogit update c.csv").err.find("for batch 1") == std::string::npos);
}

TEST_CASE("new rows do not take a trained decimal comma for a thousands separator") {
  const Shell shell;
  shell.run(R"(printf 'x,y\n"6,290",0\n"7,125",1\n"5,500",0\n"6,750",1\n"6,900",0\n' >quoted.csv)");
  shell.run(R"(sed 's/",/\t/; s/"//; s/x,y/x\ty/' quoted.csv >tabs.csv; sed 's/5,500/5,5/' quoted.csv >evident.csv)");
  const double loss =
      shell.run("bayeslogit train quoted.csv --decimal , -q; bayeslogit evaluate quoted.csv --decimal , --json")
          .number("/log_loss");
  shell.refuses(1, "bayeslogit evaluate quoted.csv", {"line 2", "--decimal"});
  shell.refuses(1, "bayeslogit update quoted.csv --allow-repeat", {"line 2", "--decimal"});
  for (const std::string name : {"tabs", "evident"})
    CHECK(shell.run("bayeslogit evaluate --json " + name + ".csv").number("/log_loss") == loss);
  CHECK(shell.run("tr , . <tabs.csv | sed s/5.500/5.5/ | bayeslogit evaluate - --json").number("/log_loss") == loss);
  CHECK(shell.run("bayeslogit evaluate quoted.csv --decimal .").err.find("'x' reaches 7125") != std::string::npos);
}

}  // namespace
}  // namespace bayeslogit::testing
