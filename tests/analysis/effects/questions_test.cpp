#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "harness/program.hpp"

namespace bayeslogit::testing {
namespace {

double mean_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

// The mean of one of predict's columns over d.csv, after an awk program has chosen and edited its rows.
double predicted(const Shell& shell, const std::string& awk, const std::string& column = "p",
                 const std::string& flags = "") {
  return mean_of(shell.run("awk -F, -v OFS=, 'NR == 1 { print; next } " + awk + "' d.csv | bayeslogit predict " + flags)
                     .numbers(column));
}

TEST_CASE("a risk is the mean of predict on the subgroup's rows, with the columns set") {
  const Shell shell;
  // Both sides average over the same saved draws. Some weights are missing, and setting the column fills them in.
  shell.run(
      "awk -F, -v OFS=, 'NR > 1 && NR % 9 == 0 { $3 = \"\" } NR % 3 != 2' $DATA/birthwt.csv > d.csv && bayeslogit "
      "train d.csv --missing impute "
      "--no-checks --method sample --prior-scale 0.5 -f 'low ~ lwt*smoke + I(age*smoke) + factor(race)'");
  const Outcome found = shell.run("bayeslogit risks --at lwt=100,150 --at smoke=1 --by 'bins(age, 22),ui' --json");
  CHECK(found.text("/risks/6/name") == "lwt=150, smoke=1, age=>=22, ui=0");
  CHECK(found.text("/risks/6/ui") == "0");
  check_near({found.number("/risks/6/mean"), found.number("/risks/1/mean")},
             {predicted(shell, "$2 >= 22 && $8 == 0 { $3 = 150; $5 = 1; print }"),
              predicted(shell, "$2 < 22 && $8 == 1 { $3 = 100; $5 = 1; print }")},
             1e-6);
  const Outcome effect = shell.run("bayeslogit effects race=3..2 --by smoke --json");
  const auto change = [&](const std::string& rows) {
    return predicted(shell, rows + " { $4 = 2; print }") - predicted(shell, rows + " { $4 = 3; print }");
  };
  CHECK(effect.text("/differences/0/name") == "race[2] | smoke=1 vs 0");
  check_near({effect.number("/differences/0/mean")}, {change("$5 == 1") - change("$5 == 0")}, 1e-6);

  // The census has no outcome, nor the columns that are set, and the training data is gone.
  const double wanted = (3 * predicted(shell, "NR == 2 { $2 = 20; $3 = 120; $4 = 1; $5 = 1; print }") +
                         predicted(shell, "NR == 2 { $2 = 30; $3 = 140; $4 = 1; $5 = 1; print }")) /
                        4;
  shell.write("census.csv", "people,lwt,age\n0.75,120,20\n0.25,140,30\n");
  const Outcome census =
      shell.run("rm d.csv; bayeslogit risks --over census.csv --weights people --at race=1 --at smoke=1 --json");
  check_near({census.number("/risks/0/mean")}, {wanted}, 1e-6);
  CHECK(census.err.empty());
}

TEST_CASE("a step leaves a derived variable alone in the rows that lack its column, and says so") {
  const Shell shell;
  shell.run(
      "awk -F, -v OFS=, 'NR > 1 && NR % 3 == 0 { $3 = \"\" } 1' $DATA/birthwt.csv > d.csv && bayeslogit train d.csv "
      "--missing impute --no-checks --method sample -f 'low ~ I(lwt/age)'");
  const Outcome stepped = shell.run("bayeslogit effects lwt=10 --json");
  check_near({stepped.number("/effects/0/mean")},
             {predicted(shell, "{ if ($3 != \"\") $3 += 10; print }") - predicted(shell, "{ print }")}, 1e-6);
  CHECK(stepped.err.find("rows that lack a value of 'lwt'") != std::string::npos);
  CHECK(shell.run("bayeslogit effects lwt=100..110 age").err.find("rows that lack") == std::string::npos);
}

TEST_CASE("with one predictor, the odds ratio of two risks is the coefficient's lognormal") {
  const Shell shell;
  const Outcome fit = shell.run("bayeslogit train $DATA/birthwt.csv -f 'low ~ smoke' --json");
  const double mean = fit.number("/coefficients/1/mean");
  const double sd = fit.number("/coefficients/1/sd");
  const Outcome ratio =
      shell.run(fmt::format("bayeslogit effects --scale odds-ratio --above {} --csv", std::exp(mean + sd)));
  check_near({std::log(ratio.numbers("mean")[0]), std::log(ratio.numbers("upper")[0]), ratio.numbers("p_above")[0]},
             {mean + sd * sd / 2, mean + 1.96 * sd, 0.1587}, 0.03);
}

TEST_CASE("samples of a long table give each subgroup the interval of its counts") {
  const Shell shell;
  // 50,000 rows at each of three doses, and 12 at a fourth. The same table as counts needs no sample.
  shell.run(
      "awk 'BEGIN { print \"x,g,y\"; for (n = 0; n < 150012; ++n) print n % 7 \",\" (n < 12 ? 3 : n % 3) \",\" (n % "
      "1009 < 1 + n % 7) }' > long.csv && "
      "(echo w,x,g,y; sed 1d long.csv | sort | uniq -c | awk '{ print $1 \",\" $2 }') > short.csv && bayeslogit train "
      "long.csv -q --no-checks -f 'y ~ x + g'");
  const std::string ask = "bayeslogit effects x=2 --by g --scale ratio --csv";
  const Outcome sampled = shell.run(ask);
  const Outcome exact = shell.run(ask + " --over short.csv --weights w");
  check_phrases(sampled.err, {"random sample"});
  for (const char* field : {"mean", "lower", "upper"}) check_near(sampled.numbers(field), exact.numbers(field), 1e-3);
  CHECK(shell.run(ask + " --threads 3").out == sampled.out);
}

TEST_CASE("risks are those of predict for each class, link and kind of group") {
  const Shell shell;
  for (const std::string flags :
       {"-f 'race ~ age + smoke' --family multinomial", "-f 'race ~ age + smoke' --family ordinal --link probit"}) {
    CAPTURE(flags);
    shell.run("cp $DATA/birthwt.csv d.csv && bayeslogit train d.csv -q --no-checks " + flags);
    const Outcome found = shell.run("bayeslogit risks --at smoke=1 --by ui --json");
    CHECK(found.text("/risks/5/name") == "3~smoke=1, ui=1");
    for (const int k : {1, 2, 3})
      check_near({found.number(fmt::format("/risks/{}/mean", 2 + k))},
                 {predicted(shell, "$8 == 1 { $5 = 1; print }", fmt::format("p[{}]", k))}, 3e-3);
  }
  shell.run("bayeslogit train d.csv -q --no-checks --method laplace -f 'low ~ smoke + (1 + smoke|age)'");
  for (const std::string flags : {"", "--population"})
    check_near({shell.run("bayeslogit risks --at smoke=1 --json " + flags).number("/risks/0/mean")},
               {predicted(shell, "{ $5 = 1; print }", "p", flags)}, 6e-3);
  // One new group is as probable on average as all new groups are, but is less certain.
  shell.write("new.csv", "smoke,age\n1,99\n");
  const Outcome one = shell.run("bayeslogit risks --over new.csv --csv");
  const Outcome all = shell.run("bayeslogit risks --over new.csv --population --csv");
  check_near(one.numbers("mean"), all.numbers("mean"), 0.01);
  CHECK(one.numbers("upper")[0] > all.numbers("upper")[0] + 0.02);
  shell.refuses(2, "bayeslogit train d.csv -q -f 'low ~ smoke' --strata race && bayeslogit risks", {"matched sets"});
}

TEST_CASE("a question that makes no sense is refused with the reason") {
  const Shell shell;
  shell.run("bayeslogit train $DATA/penguins.csv -q -f 'sex ~ species + log(body_mass_g)'");
  shell.refuses(2, "bayeslogit effects species=Adelie..Gento", {"Did you mean 'Gentoo'"});
  shell.refuses(2, "bayeslogit effects species=Adelie..Adelie", {"same value"});
  shell.refuses(2, "bayeslogit risks --by species,island", {"'Chinstrap'", "is empty"});
  shell.refuses(2, "bayeslogit risks --by 'bins(body_mass_g, 9000)'", {"'>=9000' is empty"});
  shell.refuses(2, "bayeslogit risks --by body_mass_g", {"bins(body_mass_g, "});
  shell.refuses(2, "bayeslogit risks --by iland", {"Did you mean 'island'"});
  shell.refuses(2, "bayeslogit risks --by species --at species=Adelie", {"both --by and --at"});
  shell.refuses(2, "bayeslogit effects species --at species=Adelie", {"cannot both move"});
  shell.refuses(2, "bayeslogit risks --at body_mass_g=0", {"log(body_mass_g) is undefined"});
  shell.refuses(2, "bayeslogit risks --above 20", {"0.2 for 20%"});
  shell.refuses(2, "bayeslogit risks --weights year", {"--over"});
  shell.refuses(1, "printf 'species\\nAdelie\\n' > o.csv; bayeslogit risks --over o.csv", {"body_mass_g"});
  shell.refuses(1, "printf 'species,body_mass_g\\nEmperor,4000\\n' > o.csv; bayeslogit risks --over o.csv",
                {"'Emperor'", "did not see"});
  check_phrases(shell.run("bayeslogit risks --at body_mass_g=9000").err, {"outside the range", "6300"});
  shell.write("d.csv", "g,y\n1,0\n2,1\n1..2,1\n1,1\n2,0\n1..2,0\n");
  CHECK(shell.run("bayeslogit train d.csv -q --categorical g && bayeslogit effects g=1..2 --json")
            .text("/effects/0/to") == "1..2");
}

TEST_CASE("a table's odds ratios are those of predict between the values that it states") {
  const Shell shell;
  const std::string table = shell.run("bayeslogit train $DATA/birthwt.csv -f 'low ~ age*smoke + spline(lwt)*ui'").out;
  const auto ratio = [&](const std::string& from, const std::string& to) {
    const std::vector<double> p =
        shell.run("printf 'age,smoke,lwt,ui\\n" + from + "\\n" + to + "\\n' | bayeslogit predict --predictive map")
            .numbers("p");
    return p[1] / (1 - p[1]) * (1 - p[0]) / p[0];
  };
  const auto shown = [&](const std::string& label) {
    REQUIRE_MESSAGE(table.find(label) != std::string::npos, table);
    return std::stod(table.substr(table.find(label) + label.size()));
  };
  // The mean age is 23.238.
  check_near({shown("1 vs 0, at age = 23") / ratio("23.238,0,120,0", "23.238,1,120,0"),
              shown("190 vs 120, at ui = 0") / ratio("20,0,120,0", "20,0,190,0"),
              shown("1 vs 0, at lwt = 130") / ratio("20,0,129.815,0", "20,0,129.815,1")},
             {1, 1, 1}, 5e-3);
  check_phrases(shell.run("bayeslogit train $DATA/birthwt.csv -f 'low ~ factor(lwt) + ftv + ui'").out,
                {"ftv ", "ui ", "--all"});
}

TEST_CASE("a threshold's rates count the rows that predict puts at or above it") {
  const Shell shell;
  shell.run("printf 'x,k,n\\n0,10,100\\n1,30,50\\n' > d.csv && bayeslogit train d.csv -q -t k --trials n");
  const Outcome found = shell.run("bayeslogit evaluate d.csv --threshold 0.25 --json");
  const auto rate = [&](const std::string& name) { return found.number("/threshold/" + name); };
  check_near({rate("sensitivity"), rate("specificity"), rate("ppv"), rate("npv"), rate("net_benefit")},
             {30.0 / 40, 90.0 / 110, 30.0 / 50, 90.0 / 100, (30 - 20.0 / 3) / 150}, 1e-12);
  // Wilson's interval for 30 of 40, from the roots of its quadratic.
  check_phrases(shell.run("bayeslogit evaluate d.csv --threshold 0.25").out, {"0.598 to 0.858"});
  CHECK(std::isnan(shell.run("bayeslogit evaluate d.csv --threshold 0.99 --json").number("/threshold/ppv")));
}

}  // namespace
}  // namespace bayeslogit::testing
