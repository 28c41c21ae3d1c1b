#include "harness/program.hpp"

namespace bayeslogit::testing {
namespace {

// birthwt's columns: low, age, lwt, race, smoke, ptl, ht, ui, ftv, bwt.
std::string edited(const std::string& action) {
  return "awk -F, -v OFS=, -v CONVFMT=%.17g -v OFMT=%.17g 'NR > 1 { " + action + " } { print }' $DATA/birthwt.csv";
}

struct Result {
  double evidence;
  std::vector<double> p;
};

Result fit_and_predict(const std::string& data, const std::string& flags) {
  const Shell shell;
  const double evidence = shell.run(data + " >d.csv && bayeslogit train d.csv --json " + flags).number("/log_evidence");
  return {evidence, shell.run("bayeslogit predict d.csv").numbers("p")};
}

TEST_CASE("evidence and predictions do not depend on units, origins or the reference level") {
  for (const char* formula : {"low ~ . - bwt - race + factor(race)", "low ~ factor(race)*lwt*smoke + age:lwt",
                              "low ~ spline(lwt)*factor(race) + spline(age)"}) {
    INFO(formula);
    const std::string flags = std::string("-f '") + formula + "'";
    const Result plain = fit_and_predict(edited(""), flags);
    for (const Result& other : {fit_and_predict(edited("$3 *= 453.59237; $2 /= 1e6"), flags),
                                fit_and_predict(edited("$2 += 1.7e9; $3 -= 1000; $5 = 7 + 3 * $5"), flags),
                                fit_and_predict(edited(""), flags + " --ref race=3")}) {
      check_near({other.evidence}, {plain.evidence}, 1e-7);
      check_near(other.p, plain.p, 3e-7);
    }
  }
}

TEST_CASE("swapping the labels mirrors the fit") {
  const std::string flags = "-t low --ignore bwt --categorical race";
  const Result plain = fit_and_predict(edited(""), flags);
  for (Result mirrored :
       {fit_and_predict(edited("$1 = 1 - $1"), flags), fit_and_predict(edited(""), flags + " --positive 0")}) {
    for (double& p : mirrored.p) p = 1 - p;
    check_near({mirrored.evidence}, {plain.evidence}, 1e-8);
    check_near(mirrored.p, plain.p, 2e-7);
  }
}

TEST_CASE("row order, pipes and shards change nothing") {
  const Shell shell;
  const Outcome plain = shell.run("bayeslogit train $DATA/penguins.csv --json");
  check_same_fit(
      plain,
      shell.run("(sed 1q $DATA/penguins.csv; sed 1d $DATA/penguins.csv | sort -t, -k4) | bayeslogit train - --json"));
  check_same_fit(
      plain,
      shell.run("bayeslogit train <(sed 100q $DATA/penguins.csv) <(sed 2,100d $DATA/penguins.csv | gzip) --json"));
}

TEST_CASE("any number of threads gives the same bytes") {
  const Shell shell;
  shell.run(R"(awk 'BEGIN { print "a,b,g,h,y"; for (i = 1; i <= 90000; i++) { a = sin(i); g = i * i % 151
    print a "," cos(3.1 * i) ",g" g ",h" i % 7 "," (sin(i * i) < a / 2 + g % 3 / 4 - 0.5) } }' >d.csv)");
  const auto everything = [&](const std::string& threads, const std::string& method) {
    return shell
        .run("bayeslogit train d.csv -f 'y ~ . + a:h' --json --method " + method + " --threads " + threads +
             " && cat bayeslogit-model.json && bayeslogit predict d.csv --threads " + threads + " | cksum")
        .out;
  };
  CHECK((everything("1", "laplace") == everything("5", "laplace")));
  CHECK((everything("1", "ep") == everything("3", "ep")));
}

TEST_CASE("counts, weights and repeated rows give the same output") {
  const Shell shell;
  shell.write("counts.csv", "dose,g,n,y\n1,a,6,1\n2,a,5,2\n4,a,7,6\n1,b,4,0\n2,b,0,0\n4,b,9,5\n9,c,0,0\n");
  shell.run(
      R"(awk -F, 'NR == 1 { print "dose,g,w,y"; next } { print $1 "," $2 "," $4 ",1\n" $1 "," $2 "," $3 - $4 ",0" }' counts.csv >weights.csv
    awk -F, 'NR == 1 { print "dose,g,y"; next } { for (i = 0; i < $3; i++) print $1 "," $2 "," (i < $4) }' counts.csv >rows.csv)");
  for (const std::string method : {"laplace", "ep"}) {
    const std::string train = "bayeslogit train --json --method " + method;
    const Outcome rows = shell.run(train + " rows.csv");
    for (const Outcome& other :
         {shell.run(train + " counts.csv --trials n"), shell.run(train + " weights.csv --weights w")}) {
      check_same_fit(rows, other, 1e-4);
      for (const char* field : {"/log_bf", "/log_likelihood", "/check/shift", "/loo/elpd", "/loo/elpd_se", "/loo/auc",
                                "/loo/brier", "/loo/calibration_slope"}) {
        INFO(method, field);
        check_near({other.number(field)}, {rows.number(field)}, method == "ep" ? 1e-3 : 1e-7);
      }
    }
  }
}

TEST_CASE("many yes/no columns, which take the dense route, fit as their 0/1 twins do") {
  const Shell shell;
  shell.run(
      R"(awk 'BEGIN { print "a,b,c,d,e,f,g,x,y"; for (i = 1; i <= 700; i++) { for (j = 1; j <= 7; j++) printf "%d,", (sin(i * i * j) > 0.2)
    print sin(i) "," (sin(i * i * i) < sin(i * i) / 2) } }' >d.csv)");
  const Outcome numbers = shell.run("bayeslogit train d.csv --json");
  const Outcome from_numbers = shell.run("bayeslogit predict d.csv");
  const Outcome levels = shell.run("bayeslogit train d.csv --json --categorical a,b,c,d,e,f,g");
  check_same_fit(numbers, levels);
  check_near({levels.number("/loo/elpd")}, {numbers.number("/loo/elpd")}, 1e-7);
  check_near(shell.run("bayeslogit predict d.csv").numbers("p_upper"), from_numbers.numbers("p_upper"), 2e-7);
}

TEST_CASE("a constant offset moves the intercept and nothing else") {
  const Shell shell;
  const Outcome plain = shell.run("bayeslogit train $DATA/birthwt.csv -f 'low ~ age + lwt' --json");
  const Outcome moved =
      shell.run(edited("$10 = 30") + " | bayeslogit train - -f 'low ~ age + lwt' --offset bwt --json");
  check_near({moved.number("/coefficients/0/mean") + 30, moved.number("/log_evidence"), moved.number("/log_bf")},
             {plain.number("/coefficients/0/mean"), plain.number("/log_evidence"), plain.number("/log_bf")}, 1e-7);
}

// Where a new level weighs almost nothing, training knows it only from its prior, as predict must.
TEST_CASE("an unseen level is predicted as a level without data") {
  const Shell shell;
  shell.run(
      R"(awk -F, 'NR == 1 { print "low,age,race,ui,w"; next } { print $1 "," $2 ",r" $4 ",u" $8 ",1" }' $DATA/birthwt.csv >seen.csv
    (cat seen.csv; echo 0,25,r9,u0,1e-13; echo 0,25,r1,u9,1e-13) >all.csv)");
  shell.write("new.csv", "age,race,ui\n19,r9,u0\n40,r9,u1\n30,r2,u9\n33,r9,u9\n21,r2,u1\n");
  for (const char* prior :
       {"", "--prior 'normal(0.01,0.1)'", "--prior 'race=or(0.8,3)' --prior 'race:ui=normal(0.3,0.5)'"}) {
    INFO(prior);
    const auto predicted = [&](const std::string& data) {
      return shell.run("bayeslogit train -q -f 'low ~ race*age + race*ui' --weights w --allow-fractions " + data + " " +
                       prior + " && bayeslogit predict new.csv");
    };
    const Outcome unseen = predicted("seen.csv");
    const Outcome weightless = predicted("all.csv");
    for (const char* column : {"p", "p_lower", "p_upper"})
      check_near(unseen.numbers(column), weightless.numbers(column), 1e-6);
    CHECK(unseen.column("note")[3] == "new_level:race;new_level:ui");
  }
}

}  // namespace
}  // namespace bayeslogit::testing
