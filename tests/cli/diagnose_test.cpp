// diagnose, estimate and predict --residuals. The reference values are R's, from glm and survival::clogit.
#include <doctest/doctest.h>

#include <cmath>

#include "harness/program.hpp"

namespace bayeslogit::testing {
namespace {

const std::string train_on_births = "bayeslogit train $DATA/birthwt.csv -q ";

TEST_CASE("a check that raises no suspicion is Rao's score test") {
  const Shell shell;
  const Outcome plain = shell.run(train_on_births + "--prior flat -f 'low ~ smoke + ui' && bayeslogit diagnose --json");
  CHECK(plain.text("/tests/0/name") == "interaction(smoke:ui)");
  CHECK(plain.number("/tests/0/statistic") == doctest::Approx(0.3219069505));
  const Outcome matched = shell.run(
      "bayeslogit train $DATA/infert.csv -q --prior flat -f 'case ~ spontaneous + induced' --strata stratum && "
      "bayeslogit diagnose --json");
  CHECK(matched.number("/tests/2/statistic") == doctest::Approx(0.05802409463));
  CHECK(matched.text("/untested/0/name") == "link");
  shell.refuses(2, "bayeslogit diagnose --plot f.svg", {"--plot", "matched set"});
  shell.refuses(2, "bayeslogit predict $DATA/infert.csv --residuals", {"--residuals", "matched sets"});
}

TEST_CASE("the influential rows are those without which a refit moves furthest") {
  const Outcome found =
      Shell().run(train_on_births + "--prior flat -f 'low ~ age + lwt' && bayeslogit diagnose --json");
  CHECK(found.number("/influential/0/line") == 134);
  CHECK(found.number("/influential/1/line") == 148);
  CHECK(found.number("/influential/0/distance") == doctest::Approx(0.4896).epsilon(0.03));
}

TEST_CASE("a weight of m is diagnosed as m rows are, on any number of threads") {
  const Shell shell;
  const std::string flags = " -q -f 'Sat ~ Infl + Type + Cont' --family ordinal --order Low,Medium,High";
  const Outcome weighted =
      shell.run("bayeslogit train $DATA/housing.csv --weights Freq" + flags + " && bayeslogit diagnose --json");
  const Outcome repeated = shell.run(
      "awk -F, '{ for (i = 0; i < (NR > 1 ? $5 : 1); ++i) print }' $DATA/housing.csv "
      "> long.csv && bayeslogit train long.csv" +
      flags + " && bayeslogit diagnose --json --threads 1");
  for (const std::string at : {"/tests/0/statistic", "/tests/3/statistic", "/tests/4/p", "/influential/0/distance",
                               "/bins/0/expected", "/bins/0/upper"})
    CHECK(weighted.number(at) == doctest::Approx(repeated.number(at)));
  CHECK(repeated.out == shell.run("bayeslogit diagnose --json --threads 3").out);
}

TEST_CASE("train notes a gross misfit, diagnose draws it, and mending it ends the note") {
  const Shell shell;
  std::string csv = "y,n,x<b>\n";
  for (int x = -10; x <= 10; ++x) {
    const double p = 1 / (1 + std::exp(1.5 - 0.03 * x * x));
    csv += std::to_string(std::lround(50 * p)) + ",50," + std::to_string(x) + "\n";
  }
  shell.write("u.csv", csv);
  const std::string train = "bayeslogit train u.csv -q --trials n ";
  CHECK(shell.run(train + "-t y").err.starts_with("note: the model does not fit: the effect of 'x<b>'"));
  check_phrases(shell.run(train + "-t y -o 'my model.json'").err, {"Run `bayeslogit diagnose 'my model.json'` to see"});
  CHECK(shell.run("bayeslogit report -o -").out.find("x&lt;b&gt;&apos; has another") != std::string::npos);
  CHECK(shell.run("bayeslogit diagnose --json --plot f.svg").text("/tests/0/advice") ==
        "write s(`x<b>`) in the formula");
  CHECK(shell.read("f.svg").find("x&lt;b&gt;") != std::string::npos);
  CHECK(shell.run(train + "-f 'y ~ `x<b>` + I(`x<b>`^2)'").err.empty());
}

TEST_CASE("a column that is cut into steps has its shape checked, once") {
  const Shell shell;
  const auto diagnosis = [&](const std::string& terms) {
    return shell.run("bayeslogit train $DATA/pima.csv -q -f 'type ~ " + terms + "' && bayeslogit diagnose --json");
  };
  for (const std::string steps : {"I(glu > 180)", "bins(glu, 70, 180)", "I(glu > 70) + I(glu > 180)"}) {
    const Outcome found = diagnosis(steps);
    CHECK(found.text("/tests/0/name") == "shape(glu)");
    CHECK(found.text("/tests/0/advice") == "write s(glu) in the formula");
    CHECK(found.out.find("shape(") == found.out.rfind("shape("));
    CHECK(found.err.find("does not fit") == std::string::npos);
  }
  const Outcome with_line = diagnosis("glu + I(glu > 180)");
  CHECK(with_line.out.find("shape(") == with_line.out.rfind("shape("));
}

TEST_CASE("the advice is something that the model can take") {
  const Shell shell;
  const std::string survey = "bayeslogit train w.csv -q --sampling-weights w -f 'type ~ glu + ";
  shell.run("awk '{ print $0 \",\" (NR > 1 ? 1 + NR % 2 : \"w\") }' $DATA/pima.csv > w.csv");
  CHECK(shell.run(survey + "age' && bayeslogit diagnose --json").text("/tests/1/advice") ==
        "write spline(age, 5) in the formula");
  check_phrases(shell.run(survey + "spline(age, 5)' && bayeslogit diagnose").out, {"No misfit"});
  check_phrases(shell.run("bayeslogit train w.csv -q -f 'type ~ 0 + glu + age' && bayeslogit diagnose --json").out,
                {"give the model an intercept"});
}

TEST_CASE("estimate does not pass a smooth's line for a slope, or a ratio's sign for an effect") {
  const Shell shell;
  shell.run("bayeslogit train $DATA/pima.csv -q -f 'type ~ glu + s(age)'");
  check_phrases(shell.run("bayeslogit estimate 'half = -`(Intercept)` / age'").err, {"'half'", "bends of s(age)"});
  const Outcome ratio = shell.run("bayeslogit estimate 'exp(glu)' 'normal() - 0.02'");
  CHECK(ratio.err.empty());
  CHECK(ratio.out.find(">0.99") == std::string::npos);
  CHECK(ratio.out.find("-0.0 ") == std::string::npos);
}

TEST_CASE("a residual is the outcome less the prediction, and is empty without an outcome") {
  const Shell shell;
  shell.write("new.csv", "low,bwt,lwt\n1,2000,100\n0,3000,150\n,,120\n");
  for (const std::string outcome : {"low", "I(bwt < 2500)"}) {
    const Outcome scored =
        shell.run(train_on_births + "-f '" + outcome + " ~ lwt' && bayeslogit predict new.csv --residuals");
    const std::vector<double> p = scored.numbers("p");
    CHECK(std::stod(scored.column("residual")[0]) == doctest::Approx(1 - p[0]));
    CHECK(std::stod(scored.column("pearson")[1]) == doctest::Approx(-std::sqrt(p[1] / (1 - p[1]))));
    CHECK(scored.out.ends_with(",,,\n"));
  }
  const Outcome graded = shell.run(
      "bayeslogit train $DATA/housing.csv -q -t Sat --weights Freq --family ordinal --order Low,Medium,High && "
      "bayeslogit predict $DATA/housing.csv --residuals");
  CHECK(graded.numbers("residual[Low]")[0] == doctest::Approx(1 - graded.numbers("p[Low]")[0]));
  CHECK(graded.numbers("residual[Low]")[1] == doctest::Approx(-graded.numbers("p[Low]")[1]));
  shell.refuses(1, "printf 'Sat,Infl,Type,Cont\\nTop,Low,Tower,Low\\n' | bayeslogit predict --residuals",
                {"line 2", "'Top'"});
}

TEST_CASE("estimate, effects and risks take the model as an operand") {
  const Shell shell;
  shell.run("bayeslogit train $DATA/pima.csv -f 'type ~ glu' -o m.json");
  for (const std::string command :
       {"bayeslogit estimate 'exp(glu)'", "bayeslogit effects glu=10", "bayeslogit risks"}) {
    CHECK(shell.run(command + " m.json").out == shell.run(command + " -m m.json").out);
    shell.refuses(1, command + " lost.json", {"no model at lost.json"});
    shell.refuses(2, command + " m.json -m m.json", {"takes one model", "`bayeslogit evidence`"});
  }
  shell.refuses(2, "bayeslogit risks m.json glu", {"'glu'", "--at"});
}

TEST_CASE("estimate agrees with the summary on a coefficient, and with Fieller on a ratio") {
  const Shell shell;
  const Outcome fit = shell.run("bayeslogit train $DATA/pima.csv -f 'type ~ glu' --method laplace --json");
  const Outcome found = shell.run(
      "bayeslogit estimate --json 'glu' 'half = -`(Intercept)` / glu' 'half > 140' 'two = normal() - normal()'");
  const double a = fit.number("/coefficients/0/mean");
  const double b = fit.number("/coefficients/1/mean");
  CHECK(found.number("/estimates/0/median") == doctest::Approx(b));
  CHECK(std::abs(found.number("/estimates/0/upper") - fit.number("/coefficients/1/upper")) <
        0.05 * fit.number("/coefficients/1/sd"));
  // The ratio exceeds x where a + bx is negative.
  const Outcome covariance = shell.run("bayeslogit summary --covariance");
  const auto z_at = [&](double x) {
    const std::vector<double> of_slope = covariance.numbers("glu");
    return (a + b * x) / std::sqrt(covariance.numbers("(Intercept)")[0] + x * (2 * of_slope[0] + x * of_slope[1]));
  };
  CHECK(std::abs(z_at(found.number("/estimates/1/upper")) - 1.96) < 0.05);
  CHECK(std::abs(found.number("/estimates/2/mean") - std::erfc(z_at(140) / std::sqrt(2.0)) / 2) < 0.01);
  CHECK(std::abs(found.number("/estimates/3/sd") - std::sqrt(2.0)) < 0.02);

  shell.refuses(2, "bayeslogit estimate 'x = 2 * gluc'", {"no parameter 'gluc'", "'glu'?", "\n          ^"});
  shell.refuses(2, "bayeslogit estimate 'glu = 2 * glu'", {"is taken"});
  shell.refuses(1, "bayeslogit estimate 'log(-glu)'", {"no value in 100%"});
}

TEST_CASE("a learned prior scale goes with group terms, whose sds are drawn with the coefficients") {
  const Shell shell;
  const std::string train = "bayeslogit train $DATA/birthwt.csv --json -f 'low ~ lwt + smoke + ht + ui + (1|age)' ";
  const Outcome fit = shell.run(train + "--prior-scale learn");
  const double scale = fit.number("/prior/scale");
  for (const double other : {scale / 2, scale * 2})
    CHECK(shell.run(train + "-o other.json --prior-scale " + std::to_string(other)).number("/log_evidence") <
          fit.number("/log_evidence"));
  const Outcome found = shell.run("bayeslogit estimate --json '`sd(age)`' smoke");
  CHECK(std::abs(found.number("/estimates/0/mean") / fit.number("/groups/0/mean") - 1) < 0.02);
  CHECK(std::abs(found.number("/estimates/1/sd") / fit.number("/coefficients/2/sd") - 1) < 0.05);
  CHECK(shell.run("bayeslogit summary --draws 3").numbers("sd(age)").size() == 3);
}

}  // namespace
}  // namespace bayeslogit::testing
