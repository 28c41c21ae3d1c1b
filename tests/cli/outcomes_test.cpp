// Links, and ordinal, multinomial and matched outcomes, through the program.

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "harness/program.hpp"
#include "harness/seeded.hpp"

namespace bayeslogit::testing {
namespace {

const std::string on_housing = "bayeslogit train $DATA/housing.csv -t Sat --weights Freq ";
const std::string as_grades = "--family ordinal --order Low,Medium,High ";
const std::string on_infert = "bayeslogit train $DATA/infert.csv --strata stratum ";

void check_figure(const Outcome& fit, const std::string& pointer, double wanted, double tolerance) {
  INFO(pointer, " is ", fit.number(pointer), ", not ", wanted);
  CHECK(std::abs(fit.number(pointer) - wanted) <= tolerance);
}

// Four grades, or in `chosen` one event in each set of four rows.
std::string graded_table(int rows, std::uint64_t seed = 31) {
  Seeded random(seed);
  std::string csv = "y,chosen,x,arm,set,rater\n";
  std::size_t event = 0;
  for (int n = 0; n < rows; ++n) {
    if (n % 4 == 0) event = random.below(4);
    const bool is_chosen = static_cast<std::size_t>(n % 4) == event;
    const double x = random.normal() + (is_chosen ? 0.8 : 0);
    const auto arm = random.below(3);
    const double latent = x + 0.5 * static_cast<double>(arm) + 0.9 * std::sin(2.0 * (n % 9)) + 1.7 * random.normal();
    csv += fmt::format("{},{:d},{:.3f},{},s{}-{},{}\n", 1 + (latent > -0.7) + (latent > 0.7) + (latent > 2), is_chosen,
                       x, "abc"[arm], seed, n / 4, n % 9);
  }
  return csv;
}

const std::array<std::string, 4> family_flags{
    "-f 'y ~ x + arm' --family ordinal", "-f 'y ~ x + arm' --family ordinal --link cloglog",
    "-f 'y ~ x + arm' --family multinomial", "-f 'chosen ~ x + arm' --strata set"};

// The figures are those of R 4.2.2, with MASS 7.3-58.2, nnet 7.3-18 and survival 3.5-3.
TEST_CASE_FIXTURE(Shell, "a flat prior gives the fits of polr, multinom, clogit and glm") {
  const std::string as_in_r = "--prior flat --ref Infl=Low,Type=Tower,Cont=Low --json ";
  struct Polr {
    const char* link;
    double log_likelihood, contact, contact_se, threshold, threshold_se;
  };
  for (const Polr& r : {Polr{"logit", -1739.57465, 0.360284, 0.095536, 0.690708, 0.125472},
                        Polr{"probit", -1739.84442, 0.222386, 0.058123, 0.426721, 0.076404},
                        Polr{"cloglog", -1742.02659, 0.209225, 0.065106, 0.055376, 0.085597}}) {
    const Outcome fit = run(fmt::format("{}{}{}--link {}", on_housing, as_grades, as_in_r, r.link));
    CHECK(fit.text("/coefficients/1/name") == "Medium|High");
    CHECK(fit.text("/coefficients/7/name") == "Cont[High]");
    check_near({fit.number("/log_likelihood"), fit.number("/coefficients/7/mean"), fit.number("/coefficients/7/sd"),
                fit.number("/coefficients/1/mean"), fit.number("/coefficients/1/sd")},
               {r.log_likelihood, r.contact, r.contact_se, r.threshold, r.threshold_se}, 1e-5);
  }
  const Outcome classes = run(on_housing + as_in_r + "--family multinomial --ref Sat=Low");
  CHECK(classes.text("/coefficients/6/name") == "High~Cont[High]");
  check_near({classes.number("/log_likelihood"), classes.number("/coefficients/6/mean"),
              classes.number("/coefficients/6/sd"), classes.number("/coefficients/13/mean")},
             {-1735.04193, 0.481827, 0.124137, 0.360852}, 1e-5);

  const Outcome sets =
      run("bayeslogit train $DATA/infert.csv -f 'case ~ spontaneous*age + induced' --strata pooled.stratum --prior "
          "flat --json");
  check_phrases(sets.err, {"left out 'age'", "The interactions stay"});
  check_near({sets.number("/log_likelihood"), sets.number("/coefficients/0/mean"), sets.number("/coefficients/0/sd"),
              sets.number("/coefficients/2/mean")},
             {-73.269245, -0.267548, 1.788866, 0.075249}, 1e-5);

  check_figure(run("bayeslogit train $DATA/pima.csv --link probit --prior flat --json"), "/log_likelihood", -233.278424,
               1e-5);
  check_figure(run("bayeslogit train $DATA/pima.csv --link cloglog --prior flat --json"), "/coefficients/6/mean",
               0.366140, 1e-5);
}

TEST_CASE_FIXTURE(Shell, "the evidence weighs families and links against each other, whatever the reference class") {
  run(on_housing + as_grades + "-o grades.json");
  const Outcome first = run(on_housing + "--family multinomial -o classes.json --json");
  check_figure(run(on_housing + "--family multinomial --ref Sat=Medium --json"), "/log_evidence",
               first.number("/log_evidence"), 1e-8);
  run(on_housing + as_grades + "--link probit -o probit.json");
  const Outcome ranked = run("bayeslogit evidence classes.json grades.json probit.json --json");
  CHECK(ranked.text("/models/2/model") == "classes.json");

  const Outcome binary = run("bayeslogit train $DATA/pima.csv --json -o binary.json");
  const Outcome two = run("bayeslogit train $DATA/pima.csv -t type --family multinomial --json -o two.json");
  for (const char* figure : {"/log_evidence", "/log_bf", "/coefficients/2/mean", "/loo/elpd"})
    check_figure(two, figure, binary.number(figure), 1e-6);
  check_figure(run("bayeslogit evidence binary.json two.json --json"), "/models/1/elpd_diff_se", 0, 1e-5);

  run(on_infert +
      "-f 'case ~ induced' -o matched.json && bayeslogit train $DATA/infert.csv -f 'case ~ induced' -o plain.json");
  refuses(1, "bayeslogit evidence matched.json plain.json", {"same strata"});
  // Without its only term, each set of three has the probability 1/3, and the one pair 1/2.
  const Outcome terms = run("bayeslogit evidence matched.json --json");
  check_figure(terms, "/terms/0/log_bf", terms.number("/log_evidence") + 82 * std::log(3) + std::log(2), 1e-8);
}

TEST_CASE_FIXTURE(Shell, "leave-one-out is near that of refits") {
  write("t.csv", graded_table(48));
  for (const std::string& family : family_flags) {
    const std::string flags = "--prior-scale 1.5 " + family;
    INFO(flags);
    const int each = flags.ends_with("set") ? 4 : 1;
    const std::vector<double> losses = run(fmt::format("echo loss; for ((i = 2; i < 50; i += {})); do sed \"$i,$((i + "
                                                       "{}))d\" t.csv | bayeslogit train - {} --no-checks -q && "
                                                       "sed -n \"1p;$i,$((i + {}))p\" t.csv | bayeslogit evaluate - "
                                                       "--json | sed -n 's/.*\"log_loss\": \\(.*\\),/\\1/p'; done",
                                                       each, each - 1, flags, each - 1))
                                           .numbers("loss");
    REQUIRE(std::ssize(losses) == 48 / each);
    const double refits = -std::accumulate(losses.begin(), losses.end(), 0.0);
    check_figure(run("bayeslogit train t.csv --json --method laplace " + flags), "/loo/elpd", refits, 0.5);
    check_figure(run("bayeslogit train t.csv --json --method corrected " + flags), "/loo/elpd", refits, 0.8);
    check_figure(run("bayeslogit train t.csv --json --method sample " + flags), "/loo/elpd", refits, 0.8);
  }
}

TEST_CASE_FIXTURE(Shell, "the accuracy check finds the errors that sampling shows") {
  for (const int rows : {20, 240}) {
    write("t.csv", graded_table(rows));
    for (const std::string& flags : family_flags) {
      INFO(flags, " ", rows);
      const Outcome laplace = run("bayeslogit train t.csv --json --method laplace " + flags);
      const Outcome exact = run("bayeslogit train t.csv --json --method sample --no-checks " + flags);
      double shift = 0;
      for (const char* index : {"0", "1", "2"}) {
        const std::string at = fmt::format("/coefficients/{}/", index);
        shift = std::max(shift,
                         std::abs(laplace.number(at + "mean") - exact.number(at + "mean")) / exact.number(at + "sd"));
      }
      CHECK(shift < laplace.number("/check/shift") + 0.06);
      check_figure(laplace, "/check/evidence_error",
                   std::abs(laplace.number("/log_evidence") - exact.number("/log_evidence")), 0.08);
      if (rows > 100) CHECK(laplace.text("/check/verdict") == "good");
    }
  }
}

TEST_CASE_FIXTURE(Shell, "predictions sum to 1, agree with those from draws, and do not depend on other rows") {
  write("t.csv", graded_table(600));
  write("new.csv", "x,arm,set\n0.5,b,1\n-2,a,1\n0.5,unseen,1\n,a,2\n1,a,2\n");
  for (const std::string& flags : family_flags) {
    INFO(flags);
    run(fmt::format("bayeslogit train t.csv {0} -q && bayeslogit train t.csv {0} -q --method sample -o draws.json",
                    flags));
    const Outcome found = run("head -4 new.csv | bayeslogit predict");
    const Outcome drawn = run("head -4 new.csv | bayeslogit predict -m draws.json");
    const Outcome all = run("bayeslogit predict new.csv");
    CHECK(all.out.starts_with(found.out));
    CHECK(all.column("note")[2] == "new_level:arm");
    const std::string label = flags.ends_with("set") ? "" : "[2]";
    check_near(found.numbers("p" + label), drawn.numbers("p" + label), 0.006);
    for (const char* end : {"p_lower", "p_upper"})
      check_near(found.numbers(end + label), drawn.numbers(end + label), 0.03);
    CHECK(all.column("p" + label)[3].empty());
    if (label.empty()) {
      check_near({found.numbers("p")[0] + found.numbers("p")[1] + found.numbers("p")[2]}, {1}, 1e-6);
      CHECK(all.column("note")[4] == "incomplete:set");
      refuses(1, "(cat new.csv; echo 1,a,1) | bayeslogit predict", {"line 7", "adjacent"});
      continue;
    }
    double sum = 0;
    for (const char* name : {"p[1]", "p[2]", "p[3]", "p[4]"}) sum += found.numbers(name)[2];
    check_near({sum}, {1}, 1e-6);
    CHECK(found.column("class")[1] == "1");
    const auto width = [&](std::size_t n) { return found.numbers("p_upper[4]")[n] - found.numbers("p_lower[4]")[n]; };
    CHECK(width(2) > 2 * width(0));
  }
}

TEST_CASE_FIXTURE(Shell, "evaluate scores what predict gives") {
  write("t.csv", graded_table(200));
  write("new.csv", graded_table(40, 32));
  run("bayeslogit train t.csv -q " + family_flags[2]);
  const Outcome rows = run("bayeslogit predict new.csv --keep y");
  double loss = 0;
  double brier = 0;
  double hits = 0;
  for (std::size_t n = 0; n < 40; ++n) {
    const std::string own = rows.column("y")[n];
    loss -= std::log(rows.numbers("p[" + own + "]")[n]) / 40;
    for (const std::string label : {"1", "2", "3", "4"})
      brier += std::pow(rows.numbers("p[" + label + "]")[n] - (label == own ? 1 : 0), 2) / 40;
    hits += rows.column("class")[n] == own ? 1 : 0;
  }
  const Outcome scores = run("bayeslogit evaluate new.csv --json");
  check_near({scores.number("/log_loss"), scores.number("/brier"), scores.number("/accuracy")},
             {loss, brier, hits / 40}, 1e-5);
  check_phrases(run("bayeslogit evaluate new.csv").out, {"observed \\ predicted", "accuracy"});
}

TEST_CASE_FIXTURE(Shell, "updates, threads, weights and spilled rows give the fit of all the rows") {
  write("a.csv", graded_table(3000));
  write("b.csv", graded_table(3000, 32));
  for (const std::string& flags : family_flags) {
    INFO(flags);
    const std::string train = "bayeslogit train a.csv b.csv --json " + flags;
    const Outcome whole = run(train + " --threads 1");
    CHECK(run(train + " --threads 3").out == whole.out);
    if (!flags.ends_with("set")) check_same_fit(run(train + " --memory 64K"), whole);
    const Outcome updated = run(fmt::format("bayeslogit train a.csv -q {} && bayeslogit update b.csv --json", flags));
    check_figure(updated, "/coefficients/1/mean", whole.number("/coefficients/1/mean"),
                 0.1 * whole.number("/coefficients/1/sd"));
    check_figure(updated, "/log_evidence", whole.number("/log_evidence"), 0.5);
    check_same_fit(run("head -201 a.csv | sed '1s/$/,w/;2,$s/$/,2/' | bayeslogit train - --weights w --json " + flags),
                   run("head -201 a.csv | sed '2,${p;s/,s31-/,t31-/}' | bayeslogit train - --json " + flags));
  }
}

TEST_CASE_FIXTURE(Shell,
                  "an ordinal model with group terms agrees with its own sampler, and with a fixed sd of nearly 0") {
  write("t.csv", graded_table(360));
  const std::string train = "bayeslogit train t.csv -f 'y ~ x + arm + (1|rater)' --family ordinal --json ";
  const Outcome plain = run("bayeslogit train t.csv --json -o plain.json " + family_flags[0]);
  const Outcome tied = run(train + "--prior 'sd(rater)=fixed(0.0001)' --method laplace -o tied.json");
  for (const char* figure : {"/log_evidence", "/loo/elpd", "/coefficients/2/mean", "/coefficients/2/sd"})
    check_figure(tied, figure, plain.number(figure), 1e-4);
  check_figure(run("bayeslogit evidence plain.json tied.json --json"), "/models/1/elpd_diff_se", 0, 1e-3);
  check_near(run("bayeslogit predict t.csv -m tied.json").numbers("p[2]"),
             run("bayeslogit predict t.csv -m plain.json").numbers("p[2]"), 1e-5);

  const Outcome exact = run(train + "--method sample --no-checks -o draws.json");
  const Outcome laplace = run(train + "--method laplace");
  CHECK(laplace.text("/check/verdict") == "good");
  check_figure(laplace, "/log_evidence", exact.number("/log_evidence"), 0.25);
  for (const std::string at : {"/coefficients/0/", "/coefficients/2/", "/coefficients/3/", "/groups/0/"})
    check_figure(laplace, at + "mean", exact.number(at + "mean"), 0.25 * exact.number(at + "sd"));
  write("new.csv", "x,arm,rater\n0,a,1\n1,b,5\n0,a,unseen\n");
  check_near(run("bayeslogit predict new.csv").numbers("p[4]"),
             run("bayeslogit predict new.csv -m draws.json").numbers("p[4]"), 0.015);
  write("more.csv", graded_table(360, 32));
  CHECK(run("bayeslogit update more.csv --json").number("/coefficients/3/sd") <
        0.8 * laplace.number("/coefficients/3/sd"));
}

TEST_CASE_FIXTURE(Shell, "summaries speak of grades, classes, sets and hazards") {
  check_phrases(run(on_housing + as_grades).out,
                {"Low (567) < Medium (446) < High (668)", "Low|Medium", "higher grades"});
  check_phrases(run(on_housing + "--family multinomial").out, {"High (668, the reference)", "Medium vs High"});
  CHECK(run("bayeslogit summary").out.find("--all") == std::string::npos);  // no row is cut
  check_phrases(run(on_infert + "-f 'case ~ induced'").out, {"83 matched sets", "a set at a time"});
  check_phrases(run("bayeslogit train $DATA/pima.csv --link cloglog").out, {"hazard ratio"});
  CHECK(run("bayeslogit train $DATA/pima.csv --link probit").out.find("ratio") == std::string::npos);
}

TEST_CASE_FIXTURE(Shell, "matched sets of two batches are not merged because their names recur") {
  write("a.csv", graded_table(200));
  run("awk -F, -v OFS=, 'NR > 1 { $3 *= 2 } 1' a.csv >b.csv");
  run("bayeslogit train a.csv -f 'chosen ~ x' --strata set -q && bayeslogit update b.csv");
  refuses(2, "bayeslogit evidence", {"100 matched sets", "have 50", "'set'"});
}

TEST_CASE_FIXTURE(Shell, "subgroups by a column that the model lacks get a warning") {
  run("bayeslogit train $DATA/birthwt.csv -f 'low ~ smoke + lwt' -q");
  check_phrases(run("bayeslogit effects smoke --by race").err, {"does not use 'race'"});
}

TEST_CASE_FIXTURE(Shell, "rare, empty and separated classes fit with a note") {
  write("t.csv", graded_table(60) + "9,0,0.1,a,z,1\n");
  check_phrases(run("bayeslogit train t.csv " + family_flags[2]).err, {"only one row has 'y' = '9'"});
  check_phrases(run("bayeslogit train t.csv " + family_flags[3]).err, {"dropped 1 stratum"});
  check_phrases(run("bayeslogit train t.csv --order 1,2,2.5,3,4,9 " + family_flags[0]).err,
                {"no row used has 'y' = '2.5'"});
  CHECK(run("bayeslogit predict t.csv").numbers("p_upper[2.5]")[0] == 0);
  const std::string before = read("bayeslogit-model.json");
  refuses(1, "printf 'y,x,arm\\n1,0,a\\n2.5,1,b\\n' | bayeslogit update -", {"line 3", "'2.5'", "no training row had"});
  CHECK(read("bayeslogit-model.json") == before);

  write("split.csv", "y,x\n\"a, b\",1\n\"a, b\",2\n=c,3\n=c,3\n=c,4\n=c,4\nd,5\nd,6\n");
  for (const std::string family : {"multinomial", "ordinal --order 'a, b,=c,d'"}) {
    refuses(3, "bayeslogit train split.csv --prior flat --family " + family, {"separated by 'x'"});
    check_phrases(run("bayeslogit train split.csv --family " + family).err, {"separated by 'x'"});
    check_phrases(run("bayeslogit predict split.csv").out, {"\"p[a, b]\"", ",'=c,"});
  }
}

TEST_CASE_FIXTURE(Shell, "what does not fit the outcome is refused, and no model is written") {
  const std::string classes = on_housing + "--family multinomial ";
  const std::string sets = on_infert + "-f 'case ~ induced' ";
  refuses(1, on_housing, {"--family ordinal", "--family multinomial"});
  refuses(2, on_housing + "--family ordinal", {"--order", "'High', 'Low' and 'Medium'"});
  refuses(1, on_housing + "--family ordinal --order Low,Middle,High", {"line 3", "'Medium'", "not in --order"});
  refuses(2, on_housing + "--family ordinal --order Low,High,low", {"twice"});
  refuses(1, classes + "--subset 'Sat == \"Low\"'", {"only the value 'Low'"});
  refuses(1, "bayeslogit train $DATA/pima.csv -t glu --family ordinal", {"more than 50", "measurement"});
  refuses(1, "head -20 $DATA/pima.csv | bayeslogit train - -t ped --family multinomial", {"identifier"});
  refuses(2, "bayeslogit train $DATA/housing.csv -t Sat --trials Freq --family multinomial", {"--trials", "--weights"});
  refuses(2, classes + "--link probit", {"--link", "logit"});
  refuses(2, classes + "--method ep", {"--method ep"});
  refuses(2, classes + "--ref Sat=Hihg", {"'Hihg'"});
  refuses(2, classes + "-f 'Sat ~ Infl + (1|Type)'", {"group terms", "multinomial"});
  refuses(2, sets + "--memory 1G", {"--memory", "--strata"});
  refuses(2, sets + "--method ep", {"--method ep", "--strata"});
  refuses(2, on_infert + "-f 'case ~ induced + (1|education)'", {"group terms", "--strata"});
  refuses(1, on_infert + "-f 'case ~ age'", {"no predictor varies", "'age'"});
  refuses(1, "seq 9 | sed '1s/.*/y,x,s/;2,$s/.*/0,&,&/;9s/^0/1/' | bayeslogit train - -t y --strata s", {"no stratum"});
  CHECK(attempt("test -e bayeslogit-model.json").status == 1);
  run(sets);
  refuses(2, "bayeslogit effects", {"matched"});
  refuses(2, "bayeslogit evidence --search", {"--search"});
  refuses(2, "bayeslogit predict $DATA/infert.csv --threshold 0.5", {"--threshold"});
}

}  // namespace
}  // namespace bayeslogit::testing
