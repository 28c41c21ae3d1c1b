#include <fmt/format.h>

#include "harness/program.hpp"
#include "harness/seeded.hpp"

namespace bayeslogit::testing {
namespace {

const std::string birthwt = "bayeslogit train $DATA/birthwt.csv --json ";

TEST_CASE("a term's Bayes factor and gain are those of two models trained apart") {
  const Shell shell;
  for (const std::string flags : {"", " --method ep", " --weights age --offset ptl"}) {
    const auto train = [&](const char* formula, const char* scale) {
      return shell.run(fmt::format("{} -f 'low ~ lwt*smoke{}' --prior-scale {}{}", birthwt, formula, scale, flags));
    };
    const auto log_bf = [&](const char* scale) {
      return train("+ factor(race)", scale).number("/log_evidence") - train("", scale).number("/log_evidence");
    };
    const double half = log_bf("0.75");
    const double twice = log_bf("3");
    const Outcome without = train("", "1.5");
    const Outcome with = train("+ factor(race)", "1.5");
    const Outcome found = shell.run("bayeslogit evidence --json");
    REQUIRE(found.text("/terms/2/term") == "race");
    check_near(
        {found.number("/terms/2/log_bf"), found.number("/terms/2/log_bf_half"), found.number("/terms/2/log_bf_double"),
         found.number("/terms/2/loo_gain"), found.number("/log_likelihood")},
        {with.number("/log_evidence") - without.number("/log_evidence"), half, twice,
         with.number("/loo/elpd") - without.number("/loo/elpd"), with.number("/log_likelihood")},
        2e-3);
    CHECK(std::isnan(found.number("/terms/0/log_bf")));
    CHECK(found.number("/bic") ==
          doctest::Approx(-2 * with.number("/log_likelihood") + 6 * std::log(with.number("/trials"))));
    CHECK(found.out == shell.run("bayeslogit evidence --json --threads 1").out);
  }
}

TEST_CASE("with many terms, the shortcuts still give the Bayes factors of models trained apart") {
  const Shell shell;
  // x1 is strong, x2 is rare and x3 is noise, so only for x3 can the other widths be predicted.
  shell.run(
      "awk 'BEGIN { srand(1); for (j = 1; j <= 50; j++) printf \"x%d,\", j; print \"y\"; for (n = 0; n < 32000; n++) { "
      "for (j = 1; j <= 50; j++) { x[j] = j == 2 ? rand() < 0.001 : rand(); printf \"%.2f,\", x[j] } "
      "print (rand() < 1 / (1 + exp(8 - 7 * x[1] - x[2]))) } }' > d.csv");
  const auto train = [&](const std::string& scale, const std::string& flags) {
    return shell.run("bayeslogit train d.csv --json --prior-scale " + scale + flags).number("/log_evidence");
  };
  const double loo = shell.run("bayeslogit train d.csv --json --method laplace --prior-scale 1.5").number("/loo/elpd");
  const Outcome found = shell.run("bayeslogit evidence --json");
  for (const auto& [scale, field] : {std::pair{"1.5", ""}, {"0.75", "_half"}, {"3", "_double"}}) {
    const double whole = train(scale, " --no-checks");
    for (int t = 0; t < 3; ++t) {
      const double log_bf = whole - train(scale, fmt::format(" --no-checks --ignore x{}", t + 1));
      CHECK(std::abs(found.number(fmt::format("/terms/{}/log_bf{}", t, field)) - log_bf) < (*field == 0 ? 1e-5 : 4e-3));
    }
  }
  check_near(
      {found.number("/terms/1/loo_gain")},
      {loo -
       shell.run("bayeslogit train d.csv --json --method laplace --prior-scale 1.5 --ignore x2").number("/loo/elpd")},
      1e-4);
}

// 100 columns and 2,500 rows, which are too few for Laplace's method.
const char* const many_columns =
    "awk 'BEGIN { srand(1); for (j = 1; j <= 100; j++) printf \"x%d,\", j; print \"y\"; for (n = 0; n < 2500; n++) { "
    "a = 0; for (j = 1; j <= 100; j++) { x = rand() - 0.5; a += x * (j == 1 ? 4 : j % 2 * 0.6); printf \"%.2f,\", x } "
    "print (rand() < 1 / (1 + exp(-a))) } }' > d.csv";

TEST_CASE("the shortcuts of EP give the Bayes factors and gains of models trained apart") {
  const Shell shell;
  shell.run(many_columns);
  const auto train = [&](const std::string& scale, const std::string& flags) {
    return shell.run("bayeslogit train d.csv --json --method ep --prior-scale " + scale + flags);
  };
  train("1.5", "");
  const Outcome found = shell.run("bayeslogit evidence --json");
  for (const auto& [scale, field] : {std::pair{"1.5", ""}, {"0.75", "_half"}, {"3", "_double"}}) {
    const Outcome whole = train(scale, "");
    for (int t = 0; t < 3; ++t) {
      const Outcome without = train(scale, fmt::format(" --ignore x{}", t + 1));
      const auto gain = [&](const char* path) { return whole.number(path) - without.number(path); };
      check_near({found.number(fmt::format("/terms/{}/log_bf{}", t, field))}, {gain("/log_evidence")}, 0.015);
      if (*field == 0) check_near({found.number(fmt::format("/terms/{}/loo_gain", t))}, {gain("/loo/elpd")}, 0.1);
    }
  }
}

TEST_CASE("the corrected method's leave-one-out is near EP's, where Laplace's is too good") {
  const Shell shell;
  shell.run(many_columns);
  const auto elpd = [&](const std::string& method) {
    return shell.run("bayeslogit train d.csv --json --method " + method).number("/loo/elpd");
  };
  const double by_ep = elpd("ep");
  CHECK(elpd("laplace") > by_ep + 3);
  check_near({elpd("corrected")}, {by_ep}, 0.7);
}

TEST_CASE("with many nearly separated columns, the Bayes factors at other prior scales are those of refits") {
  const Shell shell;
  // Each of the last 30 columns is 1 in a few rows, all of them events.
  shell.run(
      "awk 'BEGIN { srand(1); for (j = 1; j <= 50; j++) printf \"x%d,\", j; print \"y\"; for (n = 0; n < 32000; n++) { "
      "hit = 0; for (j = 1; j <= 50; j++) { x = j > 20 ? rand() < 0.0004 : rand(); if (j > 20 && x) hit = 1; "
      "printf \"%.2f,\", x } print (hit || rand() < 0.01) } }' > d.csv; bayeslogit train d.csv --no-checks");
  const Outcome found = shell.run("bayeslogit evidence --json");
  const Outcome refitted = shell.run("bayeslogit evidence --json --refit");
  for (const auto* field : {"log_bf_half", "log_bf_double"}) {
    for (int t = 0; t < 50; ++t) {
      const std::string path = fmt::format("/terms/{}/{}", t, field);
      CHECK(std::abs(found.number(path) - refitted.number(path)) < 1e-4);
    }
  }
}

TEST_CASE("the training data is found again, in any order or dialect, and other data is refused") {
  const Shell shell;
  shell.run(
      "mkdir sub; awk -F, -v OFS=, '{ print $0, NR == 1 ? \"site\" : NR == 5 ? \"\" : \"a\" }' $DATA/penguins.csv "
      ">d.csv; bayeslogit train d.csv -t sex -o sub/m.json");
  const double log_bf = shell.run("cd sub; bayeslogit evidence m.json --json").number("/terms/0/log_bf");
  const std::string weigh = "bayeslogit evidence sub/m.json --json";
  shell.run("(head -1 d.csv; sed 1d d.csv | tac) | sed 's/,/;/g; s/$/\\r/' | gzip >moved.gz");
  CHECK(shell.run(weigh + " --data moved.gz").number("/terms/0/log_bf") == doctest::Approx(log_bf));
  shell.refuses(1, "sed '2s/39.1/39.2/' d.csv | " + weigh + " --data -", {"not the data", "values have changed"});
  shell.refuses(1, "sed '2s/39.1/39.5/; 3s/39.5/39.1/' d.csv | " + weigh + " --data -", {"values have changed"});
  shell.refuses(1, "sed '2s/Adelie/Gentoo/' d.csv | " + weigh + " --data -", {"values have changed"});
  shell.refuses(1, "sed 2d d.csv | " + weigh + " --data -", {"332 rows", "333"});
  shell.refuses(1, weigh + " --data $DATA/pima.csv", {"lacks the column", "--data"});
  shell.refuses(1, "rm d.csv; " + weigh, {"d.csv", "no longer there", "--data"});
  shell.refuses(1, "cat $DATA/pima.csv | bayeslogit train - -q && bayeslogit evidence", {"read again", "--data"});
  shell.refuses(1, "bayeslogit train $DATA/pima.csv --prior flat && bayeslogit evidence",
                {"flat prior", "Train it again"});
  shell.refuses(1, "bayeslogit evidence $DATA/pima.csv", {"not a bayeslogit model", "bayeslogit train"});
}

TEST_CASE("a comparison ranks models of the same rows, and says when it is unsafe") {
  const Shell shell;
  const Outcome small = shell.run(birthwt + "-f 'low ~ lwt + ht' -o small.json");
  const Outcome large = shell.run(birthwt + "-t low --ignore bwt --categorical race -o large.json");
  const Outcome both = shell.run("bayeslogit evidence large.json small.json --json");
  const double log_bf = large.number("/log_evidence") - small.number("/log_evidence");
  CHECK(both.text("/models/0/model") == "small.json");
  check_near(
      {both.number("/models/1/log_bf"), both.number("/models/1/probability"), both.number("/models/1/elpd_diff")},
      {log_bf, 1 / (1 + std::exp(-log_bf)), large.number("/loo/elpd") - small.number("/loo/elpd")}, 1e-6);
  CHECK(both.number("/models/1/elpd_diff_se") < large.number("/loo/elpd_se") * 0.7);
  check_phrases(both.text("/conclusion"), {"do not decide", "disagree: large.json predicts better"});
  CHECK(shell.run("bayeslogit evidence small.json small.json --json").number("/models/1/elpd_diff_se") == 0);

  shell.run(
      "train='bayeslogit train --method laplace --prior-scale 1.5'; $train $DATA/penguins.csv -o a.json; $train "
      "$DATA/penguins.csv --ignore year -o b.json");
  check_phrases(shell.run("bayeslogit evidence a.json b.json --json").text("/conclusion"), {"unsafe", "--method auto"});
  CHECK(shell.run("bayeslogit evidence a.json b.json --method ep").out.find("unsafe") == std::string::npos);
  shell.refuses(1, "bayeslogit evidence a.json small.json", {"333 rows", "189 rows"});
  shell.refuses(1,
                "(head -1 $DATA/birthwt.csv; sed 1d $DATA/birthwt.csv | tac) >r.csv; bayeslogit train r.csv -f 'low ~ "
                "ht' -o r.json; bayeslogit evidence r.json small.json",
                {"same order"});
}

TEST_CASE("a learned scale maximises the evidence") {
  const Shell shell;
  const std::string train = birthwt + "-f 'low ~ lwt*smoke + factor(race) + ht' --prior-scale ";
  const Outcome best = shell.run(train + "learn");
  for (const double factor : {0.98, 1.02}) {
    CHECK(shell.run(train + std::to_string(factor * best.number("/prior/scale"))).number("/log_evidence") <
          best.number("/log_evidence"));
  }
  check_phrases(shell.run(train + "learn >/dev/null; bayeslogit evidence").out, {"maximised"});
  shell.refuses(2, train + "learn --prior 't(4)'", {"Student-t"});
}

TEST_CASE("learned priors switch off noise, and recover the sd of 300 level effects") {
  Seeded random(5);
  std::vector<double> effects(300);
  double squares = 0;
  for (double& effect : effects) squares += std::pow(effect = 0.6 * random.normal(), 2);
  std::string table = "y,n,g,x,z1,z2,z3,z4,z5,z6,z7,z8\n";
  for (int row = 0; row < 1200; ++row) {
    const double x = random.normal();
    int events = 0;
    for (int trial = 0; trial < 15; ++trial)
      events += random.chance(1 / (1 + std::exp(0.5 - 0.4 * x - effects[row % 300]))) ? 1 : 0;
    table += fmt::format("{},15,g{},{}", events, row % 300, x);
    for (int noise = 0; noise < 8; ++noise) table += fmt::format(",{}", random.normal());
    table += '\n';
  }
  const Shell shell;
  shell.write("t.csv", table);
  const Outcome fit = shell.run("bayeslogit train t.csv --trials n --prior learn --json --no-checks");
  CHECK(fit.number("/prior/terms/0/scale") / std::sqrt(2) == doctest::Approx(std::sqrt(squares / 300)).epsilon(0.04));
  CHECK(fit.number("/prior/terms/1/scale") == doctest::Approx(0.8).epsilon(0.05));
  int off = 0;
  for (int noise = 0; noise < 8; ++noise) {
    const double scale = fit.number(fmt::format("/prior/terms/{}/scale", noise + 2));
    CHECK(scale < 0.1);
    off += scale < 1e-4 ? 1 : 0;
  }
  CHECK(off >= 4);  // each has a chance of 68%, that of |z| < 1
}

TEST_CASE("evaluate scores the probabilities that predict gives") {
  const Shell shell;
  shell.run(
      "grep -v Dream $DATA/penguins.csv >a.csv; grep -v Biscoe $DATA/penguins.csv | grep male >rows; head -1 a.csv | "
      "cat - rows >b.csv");
  for (const std::string flags : {"", " --method sample"}) {
    shell.run("bayeslogit train a.csv -f 'sex ~ island*body_mass_g'" + flags);
    const Outcome rows = shell.run("bayeslogit predict b.csv --keep sex");
    const std::vector<double> p = rows.numbers("p");
    const Strings sex = rows.column("sex");
    double loss = 0;
    double brier = 0;
    double pairs = 0;
    double ordered = 0;
    for (std::size_t i = 0; i < p.size(); ++i) {
      const double hit = sex[i] == "male" ? p[i] : 1 - p[i];
      loss -= std::log(hit) / p.size();
      brier += (1 - hit) * (1 - hit) / p.size();
      for (std::size_t j = 0; j < p.size(); ++j) {
        if (sex[i] != "male" || sex[j] == "male") continue;
        pairs += 1;
        ordered += p[i] == p[j] ? 0.5 : p[i] > p[j] ? 1 : 0;
      }
    }
    const Outcome found = shell.run("bayeslogit evaluate b.csv --json");
    check_near({found.number("/log_loss"), found.number("/brier"), found.number("/auc")},
               {loss, brier, ordered / pairs}, 1e-6);
    check_phrases(found.err, {"'Dream'"});
  }
  shell.refuses(1, "sed '4s/,[a-z]*male,/,M,/' b.csv | bayeslogit evaluate -", {"line 4", "'M'", "'female'"});
}

TEST_CASE("maximum likelihood is perfectly calibrated on its own rows, and a sure miss has a finite loss") {
  const Shell shell;
  const Outcome own = shell.run(
      "bayeslogit train $DATA/pima.csv --prior flat -q && bayeslogit evaluate $DATA/pima.csv --predictive map --json");
  check_near({own.number("/calibration_slope"), own.number("/calibration_intercept")}, {1, 0}, 1e-6);
  check_phrases(own.err, {"flatter"});
  const double slope =
      shell.run("bayeslogit train $DATA/pima.csv -f 'type ~ glu' --json").number("/coefficients/1/mean");
  CHECK(
      shell.run("printf 'type,glu\\nNo,1e7\\n' | bayeslogit evaluate - --predictive map --json").number("/log_loss") ==
      doctest::Approx(1e7 * slope).epsilon(1e-4));
}

TEST_CASE("a wide table whose sample needs tempering is not sampled again without each term") {
  const Shell shell;
  shell.run(R"sh(awk 'BEGIN {
    printf "y,n"; for (j = 1; j <= 400; ++j) printf ",x%d", j
    for (i = 1; i <= 10; ++i) {
      printf "\n%d,20", i % 2; for (j = 1; j <= 400; ++j) printf ",%.2f", sin(i * j * (j + 1))
    } }' >wide.csv)sh");
  shell.run("bayeslogit train wide.csv -q -t y --weights n --method sample");
  check_phrases(shell.run("timeout 300 bayeslogit evidence").err, {"Savage-Dickey"});
  check_phrases(shell.run("bayeslogit diagnose").out, {"On these rows"});
}

}  // namespace
}  // namespace bayeslogit::testing
