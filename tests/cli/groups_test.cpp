#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "harness/program.hpp"
#include "harness/seeded.hpp"

namespace bayeslogit::testing {
namespace {

const std::string train_toenail =
    "bayeslogit train $DATA/toenail.csv --positive 'moderate or severe' -f 'outcome ~ treatment*time + (1|patientID)' ";

// Twelve schools of three rooms, whose numbers restart in each school. Schools differ in their slope of x.
std::string school_table() {
  Seeded random(21);
  std::string csv = "y,x,arm,school,room,unique_room,rater\n";
  for (int school = 1; school <= 12; ++school) {
    const double intercept = random.normal();
    const double slope = 0.08 + 0.06 * random.normal();
    for (int room = 1; room <= 3; ++room) {
      const double own = 0.6 * random.normal();
      for (int pupil = 0; pupil < 14; ++pupil) {
        const double x = std::round(10 * random.normal());
        const auto arm = random.below(3);
        const bool event =
            random.chance(1 / (1 + std::exp(-intercept - own - slope * x - 0.3 * static_cast<double>(arm))));
        csv += fmt::format("{:d},{},{},{},{},r{},{}\n", event, x + 50, "abc"[arm], school, room, 10 * school + room,
                           random.below(6));
      }
    }
  }
  return csv;
}

struct Schools : Shell {
  Schools() { write("s.csv", school_table()); }
  Outcome train(const std::string& formula, const std::string& flags = "") const {
    return run(fmt::format("bayeslogit train s.csv -f '{}' --json {}", formula, flags));
  }
};

double mean_of(const std::vector<double>& values) {
  double sum = 0;
  for (const double value : values) sum += value / static_cast<double>(values.size());
  return sum;
}

TEST_CASE("toenail: the default agrees with sampling, Laplace says that it is poor, and new patients are harder") {
  const Shell shell;
  const Outcome fit = shell.run(train_toenail + "--json");
  const Outcome exact = shell.run(train_toenail + "--json --method sample -o exact.json");
  for (const std::string at : {"/groups/0/", "/coefficients/0/", "/coefficients/2/", "/coefficients/3/"}) {
    CHECK(std::abs(fit.number(at + "mean") - exact.number(at + "mean")) < 0.25 * exact.number(at + "sd"));
    CHECK(std::abs(fit.number(at + "sd") / exact.number(at + "sd") - 1) < 0.2);
  }
  CHECK(exact.number("/sampling/r_hat") < 1.01);
  CHECK(fit.number("/loo/auc") > 0.9);
  CHECK(fit.number("/loo_groups/auc") < 0.72);
  check_phrases(shell.run(train_toenail + "--method laplace -o laplace.json").err, {"Laplace approximation is poor"});
  const Outcome text = shell.run(train_toenail);
  check_phrases(text.out, {"sd(patientID)", "294", "ICC", "within a group", "for a new patientID"});
  CHECK(text.out.starts_with(shell.run("bayeslogit summary").out));
}

// The exact figures are from quadrature over each pair's effect, and a grid over the three parameters.
TEST_CASE("pairs that nearly always agree have a huge sd, and the default still finds the effect within a pair") {
  const Shell shell;
  std::string csv = "y,x,g\n";
  for (int g = 0; g < 200; ++g)
    csv += fmt::format("{1:d},0,{0}\n{2:d},1,{0}\n", g, g >= 102, (g >= 92 && g < 102) || g >= 104);
  shell.write("pairs.csv", csv);
  const std::string train = "bayeslogit train pairs.csv -f 'y ~ x + (1|g)' --json ";
  const Outcome fit = shell.run(train);
  CHECK(std::abs(fit.number("/coefficients/1/mean") - 0.95) < 0.25 * 0.51);
  CHECK(std::abs(fit.number("/coefficients/1/sd") / 0.51 - 1) < 0.2);
}

TEST_CASE("ways of writing the same groups give the same fit, on any number of threads") {
  const Schools shell;
  check_same_fit(shell.train("y ~ x + (1|school/room)"), shell.train("y ~ x + (1|school) + (1|unique_room)"), 0.01);
  check_same_fit(shell.train("y ~ x + (x||school)"), shell.train("y ~ x + (1|school) + (0 + x|school)"), 0.03);
  const Outcome dotted = shell.train("y ~ . - room - unique_room - rater + (1|school)");
  check_same_fit(dotted, shell.train("y ~ x + arm + (1|factor(school))"));
  shell.run("awk -F, -v OFS=, 'NR > 1 && NR % 2 { $4 = $4 \".0\" } 1' s.csv >t.csv");
  check_same_fit(dotted, shell.run("bayeslogit train t.csv -f 'y ~ x + arm + (1|school)' --json"));
  for (const char* method : {"auto", "sample"}) {
    shell.run(
        fmt::format("for t in 1 3; do bayeslogit train s.csv -f 'y ~ x + (x|school) + (1|rater)' --method {} --threads "
                    "$t -q -o $t.json; done; cmp 1.json 3.json",
                    method));
  }
}

TEST_CASE("a slope's sd and its prior are per original unit") {
  const Schools shell;
  const Outcome fit = shell.train("y ~ x + (1 + x|school)");
  CHECK(fit.text("/groups/2/name") == "cor(x|school)");
  const Outcome tenths = shell.train("y ~ I(x/10) + (1 + I(x/10)|school)");
  CHECK(tenths.number("/groups/1/mean") == doctest::Approx(10 * fit.number("/groups/1/mean")).epsilon(1e-4));
  CHECK(shell.train("y ~ x + (x|school)", "--prior 'sd(x|school)=fixed(0.05)'").number("/groups/1/mean") ==
        doctest::Approx(0.05));
  const Outcome arms = shell.train("y ~ arm + (arm|school)", "--method laplace --no-checks");
  CHECK(arms.text("/groups/2/name") == "sd(arm[c]|school)");
  CHECK(arms.text("/groups/5/name") == "cor(arm[b],arm[c]|school)");
}

TEST_CASE("with a known sd, a group term is a factor under the matching prior") {
  const Schools shell;
  // A factor's levels differ with the sd s, so each has the sd s/√2. The mean of the 12 goes into the intercept.
  const std::string vague = "--method laplace --prior 'x=normal(0,1)' --prior '(Intercept)=normal(0,1000)' ";
  const Outcome grouped = shell.train("y ~ x + (1|school)", vague + "--prior 'sd(school)=fixed(0.8)' -o g.json");
  const Outcome flat =
      shell.train("y ~ x + factor(school)", vague + fmt::format("--prior-scale {} -o f.json", 0.8 * std::sqrt(2)));
  CHECK(grouped.number("/log_evidence") == doctest::Approx(flat.number("/log_evidence")).epsilon(1e-7));
  CHECK(grouped.number("/loo/elpd") == doctest::Approx(flat.number("/loo/elpd")).epsilon(1e-6));
  CHECK(grouped.number("/loo/auc") == doctest::Approx(flat.number("/loo/auc")).epsilon(1e-4));
  shell.write("new.csv", "x,school\n40,3\n70,12\n55,99\n");
  for (const char* column : {"p", "p_upper"})
    check_near(shell.run("bayeslogit predict new.csv -m g.json").numbers(column),
               shell.run("bayeslogit predict new.csv -m f.json").numbers(column), 1e-5);
  const std::string change = "/effects/0/mean";
  CHECK(std::abs(shell.run("bayeslogit effects x=5 -m g.json --json").number(change) -
                 shell.run("bayeslogit effects x=5 -m f.json --json").number(change)) < 5e-4);
}

TEST_CASE("leaving out a group agrees with refits without it") {
  const Schools shell;
  const std::string model =
      "-f 'y ~ x + arm + (1|school) + (1|rater)' --prior 'sd(school)=fixed(1)' --prior 'sd(rater)=fixed(0.3)'";
  const Outcome whole = shell.run("bayeslogit train s.csv --json " + model);
  double elpd = 0;
  for (int school = 1; school <= 12; ++school) {
    const Outcome scored =
        shell.run(fmt::format("bayeslogit train s.csv -q --no-checks --subset 'school != {0}' {1} && bayeslogit "
                              "evaluate s.csv --subset 'school == {0}' --json",
                              school, model));
    elpd -= 42 * scored.number("/log_loss");
  }
  CHECK(std::abs(whole.number("/loo_groups/elpd") - elpd) < 0.3);
  // Nothing but the group is known, so a new group's rows cannot be ranked.
  CHECK(shell.train("y ~ (1|school)").number("/loo_groups/auc") == doctest::Approx(0.5));
}

TEST_CASE("predictions of known and new levels are the means of their draws, which a level's rows share") {
  const Schools shell;
  shell.write("new.csv", "x,school,room\n70,3,1\n70,3,4\n70,77,1\n70,77.0,1\n70,78,1\n70,,1\n");
  for (const char* method : {"corrected", "sample"}) {
    shell.train("y ~ x + (x|school) + (1|school:room)", fmt::format("--method {}", method));
    const Outcome rows = shell.run("bayeslogit predict new.csv --draws 1 --seed 1");
    CHECK(rows.column("note") ==
          Strings{"", "new_level:room", "new_level:school", "new_level:school", "new_level:school", "missing:school"});
    CHECK(rows.column("draw_1")[2] == rows.column("draw_1")[3]);
    CHECK(rows.column("draw_1")[2] != rows.column("draw_1")[4]);
    CHECK(shell.run("printf 'x\\n70\\n' | bayeslogit predict --population").column("p")[0] == rows.column("p")[2]);
    const Outcome means = shell.run(
        "head -4 new.csv | bayeslogit predict --draws 4000 --seed 2 | "
        "awk -F, 'NR == 1 { print \"p,mean\"; next } { s = 0; for (i = 5; i <= NF; ++i) s += $i; print $1 \",\" s / "
        "4000 }'");
    check_near(means.numbers("mean"), means.numbers("p"), 0.02);
  }
  shell.refuses(1, "bayeslogit predict new.csv --new-levels error", {"line 3", "room"});
}

TEST_CASE("an effect moves the slopes too, and is the change in the mean prediction") {
  const Schools shell;
  shell.train("y ~ x + arm + (x|school)");
  shell.run("awk -F, -v OFS=, 'NR > 1 { $2 += 15 } 1' s.csv >moved.csv");
  for (const std::string flag : {"", " --population"}) {
    const double change = mean_of(shell.run("bayeslogit predict moved.csv" + flag).numbers("p")) -
                          mean_of(shell.run("bayeslogit predict s.csv" + flag).numbers("p"));
    CHECK(std::abs(shell.run("bayeslogit effects x=15 --json" + flag).number("/effects/0/mean") - change) < 0.003);
  }
}

TEST_CASE("with known sds, updates with new levels come near one fit to all the rows") {
  const Schools shell;
  shell.run(
      R"(awk -F, 'NR == 1 { print >"a.csv" } { print >($4 < 10 && NR > 1 && NR % 4 && $3 != "c" ? "a.csv" : "b.csv") }' s.csv)");
  const std::string model =
      "-f 'y ~ x + arm + (1|school/room) + (1|rater)' --prior 'normal(0,2)' --prior 'sd(school)=fixed(1)' --prior "
      "'sd(school:room)=fixed(0.5)' --prior 'sd(rater)=fixed(0.2)' ";
  const Outcome whole = shell.run("bayeslogit train a.csv b.csv --json -o whole.json " + model);
  const Outcome updated = shell.run("bayeslogit train a.csv -q " + model + "&& bayeslogit update b.csv --json");
  check_phrases(updated.err, {"new levels joined"});
  CHECK(updated.number("/groups/1/levels") == 36);
  CHECK(std::abs(updated.number("/log_evidence") - whole.number("/log_evidence")) < 0.3);
  check_near(shell.run("bayeslogit predict s.csv").numbers("p"),
             shell.run("bayeslogit predict s.csv -m whole.json").numbers("p"), 0.02);
  const Outcome levels = shell.run("bayeslogit summary --levels school:room");
  CHECK(levels.numbers("rows") == std::vector<double>(36, 14));
  check_phrases(shell.run("bayeslogit evidence").out, {"(1|school:room)"});
}

TEST_CASE("a group term's Bayes factor compares the models with and without it, and the report draws its levels") {
  const Schools shell;
  const double with = shell.train("y ~ x + (1|school)").number("/log_evidence");
  const double without = shell.train("y ~ x", "--method ep -o flat.json").number("/log_evidence");
  const Outcome terms = shell.run("bayeslogit evidence --json");
  CHECK(terms.text("/terms/1/term") == "(1|school)");
  CHECK(terms.number("/terms/1/log_bf") == doctest::Approx(with - without).epsilon(1e-3));
  const Outcome both = shell.run("bayeslogit evidence bayeslogit-model.json flat.json --json");
  CHECK(both.number("/models/1/elpd_diff_se") == doctest::Approx(terms.number("/terms/1/loo_gain_se")).epsilon(1e-3));
  shell.run(
      "sed -E '2,$s/,r([0-9]+),/,<b>\\1,/' s.csv >t.csv; bayeslogit train t.csv -q --subset 'school < 7' -f 'y ~ x + "
      "(1|unique_room)'; bayeslogit report -o r.html");
  check_phrases(shell.read("r.html"), {"id=\"groups\"", "sd(unique_room)", "&lt;b&gt;11", "For a new"});
}

TEST_CASE("awkward groups get a fit and a plain note") {
  const Schools shell;
  shell.run("awk -F, -v OFS=, '{ print $0, NR == 1 ? \"id,half\" : NR \",\" $4 % 2 }' s.csv >t.csv; mv t.csv s.csv");
  const auto notes = [&](const std::string& formula) { return shell.train(formula).err; };
  check_phrases(notes("y ~ (x|school)"), {"0 on average"});
  check_phrases(notes("y ~ x + (1|id)"), {"has one row"});
  check_phrases(notes("half ~ x + (1|school)"), {"only one outcome"});
  check_phrases(notes("y ~ factor(school) + (1|school)"), {"both a fixed effect and a group"});
  check_phrases(notes("y ~ (1|unique_room) + (1|school:room)"), {"the same groups"});
  check_phrases(notes("y ~ (1|room)"), {"only 3 levels", "prior"});
  CHECK(shell.train("y ~ school + (1|school)").text("/coefficients/1/name") == "school");
  check_phrases(shell.train("y ~ factor(school)", "--prior school=learn").err, {"(1|school)"});
}

TEST_CASE("what cannot be done with groups is refused by name") {
  const Schools shell;
  const auto refuses = [&](int status, const std::string& rest, Phrases phrases) {
    shell.refuses(status, "bayeslogit train s.csv -f " + rest, phrases);
  };
  refuses(1, "'y ~ x + (1|school)' --subset 'school == 2'", {"only one level"});
  refuses(2, "'y ~ (1|school)' --prior flat", {"--prior flat", "group terms"});
  refuses(2, "'y ~ (1|school)' --prior 'sd(room)=fixed(1)'", {"'sd(school)'"});
  refuses(2, "'y ~ (1|school)' --prior 'sd(school)=normal(0,1)'", {"halfnormal"});
  refuses(2, "'y ~ (1|school)' --prior 'sd(school)=fixed(0)'", {"from 1e-6"});
  refuses(2, "'y ~ (arm + x + rater|school)'", {"5 effects"});
  refuses(2, "'y ~ (1|school) + (x|school)'", {"sd(school)"});
  refuses(2, "'y ~ x*(1|school)'", {"on its own"});
  refuses(2, "'y ~ x + 1|school'", {"in parentheses"});
  refuses(2, "'y ~ (1|school + room)'", {"(1|a) + (1|b)"});
  refuses(2, "'y ~ (0|school)'", {"no effect"});
  refuses(2, "'y ~ (1|y)'", {"outcome"});
  shell.refuses(1, "(cat s.csv; echo 1,50,a,,1,r11,0) | bayeslogit train - -f 'y ~ (1|school)' --missing impute",
                {"'school'", "cannot be imputed"});
  shell.train("y ~ x + (1|school)");
  shell.refuses(2, "mv s.csv t.csv; bayeslogit evidence --search", {"--search", "group terms"});
  shell.refuses(2, "bayeslogit summary --levels scool", {"'school'"});
  shell.refuses(2, "bayeslogit train t.csv -f 'y ~ x' -q; bayeslogit predict t.csv --population",
                {"--population", "has none"});
}

TEST_CASE("summary repeats what train printed, and writes coefficients and draws") {
  const Shell shell;
  const Outcome trained = shell.run("bayeslogit train $DATA/pima.csv --json");
  CHECK(shell.run("bayeslogit summary --json").out == trained.out);
  const Outcome table = shell.run("bayeslogit summary --csv");
  CHECK(table.numbers("odds_ratio")[2] == doctest::Approx(std::exp(trained.number("/coefficients/2/mean"))));
  const double drawn = mean_of(shell.run("bayeslogit summary --draws 2000").numbers("glu"));
  CHECK(std::abs(drawn - table.numbers("mean")[2]) < 0.1 * table.numbers("sd")[2]);
  shell.refuses(2, "bayeslogit summary --csv --json", {"only one"});
}

}  // namespace
}  // namespace bayeslogit::testing
