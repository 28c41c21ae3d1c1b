#include <cmath>
#include "harness/program.hpp"

namespace bayeslogit::testing {
namespace {

// The columns of birthwt.csv are low, age, lwt, race, smoke, ptl, ht, ui, ftv and bwt. Here awk does the deriving.
const std::string derive_by_awk = R"(awk -F, 'NR == 1 {print "low,a,b,c,g"; next}
  {printf "%d,%.17g,%.17g,%d,%s\n", $1, log($9 + 1), $3 / $2^2, ($2 > 25), ($3 < 110 ? "p" : $3 < 140 ? "q" : "r")}' $DATA/birthwt.csv >derived.csv; )";
const std::string derived_formula = " -f 'low ~ log(ftv + 1) + I(lwt / age^2) + I(age > 25) * bins(lwt, 110, 140)'";

void check_same_evidence(const Outcome& a, const Outcome& b) {
  CHECK(a.number("/log_evidence") == doctest::Approx(b.number("/log_evidence")).epsilon(1e-9));
}

TEST_CASE("derived variables fit, predict and update as columns computed beforehand do") {
  const Shell shell;
  shell.run(derive_by_awk +
            "cp $DATA/birthwt.csv raw.csv; for f in raw derived; do awk 'NR == 1 || NR % 2' $f.csv >$f-1.csv; awk 'NR "
            "== 1 || NR % 2 == 0' $f.csv >$f-2.csv; done");
  check_same_evidence(shell.run("bayeslogit train raw-1.csv --json --memory 1K -o raw.json" + derived_formula),
                      shell.run("bayeslogit train derived-1.csv --json -o derived.json -f 'low ~ a + b + c*g'"));
  check_same_evidence(shell.run("bayeslogit update raw-2.csv -m raw.json --json"),
                      shell.run("bayeslogit update derived-2.csv -m derived.json --json"));
  check_near(shell.run("bayeslogit predict raw.csv -m raw.json").numbers("p"),
             shell.run("bayeslogit predict derived.csv -m derived.json").numbers("p"), 1e-6);
  check_same_evidence(shell.run("bayeslogit evidence raw.json --json"),
                      shell.run("bayeslogit evidence derived.json --json"));
  shell.refuses(1, "printf 'ftv,lwt,age\\n1,120,20\\n1,120,0\\n' | bayeslogit predict -m raw.json",
                {"line 3", "I(lwt/age^2)", "'age' is 0"});
  CHECK(shell.run("printf 'ftv,lwt,age\\n,120,20\\n' | bayeslogit predict -m raw.json").column("note") ==
        Strings{"missing:ftv"});
}

TEST_CASE("an effect moves the underlying column through every derived variable") {
  const Shell shell;
  shell.run("bayeslogit train $DATA/birthwt.csv -q" + derived_formula);
  const auto mean_risk = [&](int step) {
    double sum = 0;
    for (const double p : shell
                              .run("awk -F, -v OFS=, 'NR > 1 {$3 += " + std::to_string(step) +
                                   "} 1' $DATA/birthwt.csv | bayeslogit predict")
                              .numbers("p"))
      sum += p;
    return sum / 189;
  };
  const double wanted = mean_risk(20) - mean_risk(0);
  CHECK(std::abs(wanted) > 0.01);
  CHECK(std::abs(shell.run("bayeslogit effects lwt=20 --json").number("/effects/0/mean") - wanted) < 2e-3);
}

TEST_CASE("a subset is the file without the other rows, for every command but predict") {
  const Shell shell;
  // The pilot rows would add a level and a third outcome, and make a column text.
  shell.run(
      R"(awk -F, 'NR == 1 {print "low,age,lwt,site"; next} {print (NR % 9 ? $1 "," $2 "," $3 ",s" $4 : "7," $2 ",heavy,pilot")}' $DATA/birthwt.csv >all.csv
    for part in 0 1; do awk "NR == 1 || NR % 2 == $part" all.csv >all-$part.csv; awk -F, 'NR == 1 || ($2 >= 18 && $4 != "pilot")' all-$part.csv >few-$part.csv; done)");
  const Outcome chosen = shell.run(
      "bayeslogit train all-0.csv -t low --json --memory 1K -o all.json --subset 'age >= 18 & site != \"pilot\"'");
  check_phrases(chosen.err, {"of 95 rows"});
  check_same_fit(chosen, shell.run("bayeslogit train few-0.csv -t low --json -o few.json"));
  check_same_fit(shell.run("bayeslogit update all-1.csv -m all.json --json"),
                 shell.run("bayeslogit update few-1.csv -m few.json --json"));
  check_same_evidence(shell.run("bayeslogit evidence all.json --json"),
                      shell.run("bayeslogit evidence few.json --json"));
  CHECK(shell.run("bayeslogit effects -m all.json").out == shell.run("bayeslogit effects -m few.json").out);
  check_phrases(shell.run("bayeslogit report -m all.json -o r.html >/dev/null; cat r.html").out,
                {"age &gt;= 18 &amp; site"});
  CHECK(shell.run("printf 'age,lwt,site\\n15,100,s1\\n' | bayeslogit predict -m all.json").numbers("p").at(0) > 0);
  shell.refuses(1, "bayeslogit train all.csv -t low --subset 'age > 99'", {"true in none"});
  check_phrases(shell.attempt("bayeslogit train all.csv -t low --subset 'site != \"Pilot\"'").err,
                {"'Pilot'", "no cell is spelt so"});
}

TEST_CASE("a model keeps the rules by which it read its cells") {
  const Shell shell;
  shell.run(R"(awk -F, 'NR == 1 {print "day,ftv,age,grade"; print "when,visits,years,0 to 2"; next}
    {printf "%02d/03/2023,%d,%d,%d\n", 1 + NR % 28, (NR % 11 ? $9 : 99), $2, $1 * (1 + NR % 2)}' $DATA/birthwt.csv >raw.csv
    awk -F, 'NR == 1 {print "day,ftv,age,grade"; next} {printf "%d,%s,%d,%d\n", 19417 + NR % 28, (NR % 11 ? $9 : ""), $2, $1}' $DATA/birthwt.csv >clean.csv)");
  check_same_fit(shell.run("bayeslogit train raw.csv -t grade --positive 1,2 --skip-rows 1 --numeric day --na ftv=99 "
                           "--json -o raw.json"),
                 shell.run("bayeslogit train clean.csv -t grade --json -o clean.json"));
  const Outcome scored =
      shell.run("printf 'day,ftv,age\\n04/03/2023,1,99\\n04/03/2023,99,20\\n' | bayeslogit predict -m raw.json");
  CHECK(scored.out ==
        shell.run("printf 'day,ftv,age\\n19420,1,99\\n19420,,20\\n' | bayeslogit predict -m clean.json").out);
  check_same_evidence(shell.run("bayeslogit evidence raw.json --json"),
                      shell.run("bayeslogit evidence clean.json --json"));
  check_same_fit(shell.run("(head -1 raw.csv; tail -40 raw.csv) | bayeslogit update - -m raw.json --json"),
                 shell.run("(head -1 clean.csv; tail -40 clean.csv) | bayeslogit update - -m clean.json --json"));
  shell.refuses(1, "bayeslogit predict raw.csv -m raw.json", {"--skip-rows 1"});
  shell.refuses(1, "printf 'day,ftv,age\\n03/25/2023,1,20\\n' | bayeslogit predict -m raw.json",
                {"line 2", "another order"});
}

TEST_CASE("totals and proportions are read alike in training, in an update and when the data is read again") {
  const Shell shell;
  shell.write("p-1.csv", "dose,p,n\n1,0.1,10\n2,0.333,9\n4,0.75,12\nTotal,0.419,31\n");
  shell.write("p-2.csv", "dose,p,n\n1,0.2,5\n8,1,6\nTotal,0.636,11\n");
  shell.write("k-1.csv", "dose,p,n\n1,1,10\n2,3,9\n4,9,12\n");
  shell.write("k-2.csv", "dose,p,n\n1,1,5\n8,6,6\n");
  const auto both = [&](const std::string& command) {
    check_same_evidence(shell.run("f=p; bayeslogit " + command + " --json"),
                        shell.run("f=k; bayeslogit " + command + " --json"));
  };
  both("train $f-1.csv -t p --trials n -o $f.json");
  both("update $f-2.csv -m $f.json");
  both("evidence $f.json");
  shell.refuses(1, "bayeslogit evaluate k-1.csv -m p.json", {"line 3", "no proportion"});
  // The sums are those of the file, whichever rows a subset keeps.
  CHECK(shell.run("bayeslogit train p-1.csv -t p --trials n --subset 'n > 9' --json").number("/rows/used") == 2);
}

TEST_CASE("new rows may spell a level otherwise, but not a percentage") {
  const Shell shell;
  shell.run(
      R"(awk -F, 'NR == 1 {print "member,use,y"; next} {print ($5 ? "True" : "False") "," $2 * 3 "%," $1}' $DATA/birthwt.csv | bayeslogit train - -q)");
  const std::vector<double> p =
      shell
          .run(
              "printf 'member,use\\nTrue,60%%\\nTRUE,0.6\\n1,60%%\\nFalse,60%%\\n0,60%%\\nTrue,900%%\\n' | bayeslogit "
              "predict --new-levels error")
          .numbers("p");
  CHECK((p[0] == p[1] && p[0] == p[2] && p[0] != p[3] && p[3] == p[4]));
  for (const std::string command : {"predict", "evaluate -", "update -"})
    shell.refuses(1, "printf 'member,use,y\\nTrue,60,1\\n' | bayeslogit " + command,
                  {"line 2", "'use'", "percentages"});
  for (const std::string command : {"predict", "evaluate -"})
    shell.refuses(1, "printf 'member,use,y\\nMaybe,60%%,1\\n' | bayeslogit " + command + " --new-levels error",
                  {"line 2", "'Maybe'"});
}

TEST_CASE("after an update, the data is found unchanged although a constant column had blanks") {
  const Shell shell;
  shell.run(
      R"(for part in 0 1; do awk -F, -v part=$part 'NR == 1 {print "age,site,y"} NR > 1 && NR % 2 == part {print $2 "," (NR % 7 ? "a" : "") "," $1}' $DATA/birthwt.csv >$part.csv; done
    bayeslogit train 0.csv -q && bayeslogit update 1.csv -q)");
  check_same_evidence(shell.run("bayeslogit evidence --json"),
                      shell.run("bayeslogit evidence --data 1.csv --data 0.csv --json"));
  shell.refuses(1, "sed -i '2s/^../55/' 1.csv; bayeslogit evidence", {"not the data"});
}

TEST_CASE("a column that had two values and gains a third is no longer shown as a contrast") {
  const Shell shell;
  shell.run(
      R"(awk -F, 'NR == 1 || $4 < 3' $DATA/birthwt.csv >two.csv; awk -F, 'NR == 1 || $4 == 3' $DATA/birthwt.csv >third.csv)");
  check_phrases(shell.run("bayeslogit train two.csv -f 'low ~ race'").out, {"2 vs 1"});
  for (const char* command :
       {"bayeslogit update third.csv", "bayeslogit effects", "bayeslogit report -o r.html; cat r.html"}) {
    const std::string out = shell.run(command).out;
    check_phrases(out, {"race"});
    CHECK(out.find(" vs 1") == std::string::npos);
  }
}

TEST_CASE("evaluate takes any number of unseen levels, and still knows the trained ones after them") {
  const Shell shell;
  shell.run(
      R"(awk 'BEGIN {print "g,y"; for (n = 0; n < 60; ++n) print (n % 2 ? "a" : "b") "," (n % 2 || n % 10 == 0)}' | bayeslogit train - -q
    rows() { awk -v kinds=$1 'BEGIN {print "g,y"; for (n = 0; n < 41000; ++n) print "u" n % kinds "," n % 2; for (n = 0; n < 5000; ++n) print "a,1"}'; }
    rows 41000 >many.csv; rows 3 >few.csv)");
  CHECK(shell.run("bayeslogit evaluate many.csv --json").number("/brier") ==
        doctest::Approx(shell.run("bayeslogit evaluate few.csv --json").number("/brier")).epsilon(1e-9));
}

}  // namespace
}  // namespace bayeslogit::testing
