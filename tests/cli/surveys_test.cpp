#include <cmath>

#include "harness/program.hpp"

namespace bayeslogit::testing {
namespace {

const std::string nhanes = "bayeslogit train $DATA/nhanes.csv ";
const std::string whole_design = " --sampling-weights weight --cluster psu --design-strata stratum ";

// Each pair is a coefficient and its standard error.
void check_estimates(const Outcome& fit, const std::vector<std::pair<double, double>>& wanted, double digits = 1e-6) {
  for (std::size_t j = 0; j < wanted.size(); ++j) {
    const std::string own = "/coefficients/" + std::to_string(j);
    INFO(fit.text(own + "/name"));
    CHECK(std::abs(fit.number(own + "/mean") - wanted[j].first) < digits * wanted[j].second);
    CHECK(std::abs(fit.number(own + "/sd") / wanted[j].second - 1) < digits);
  }
}

// The figures are those of svyglm and svyolr, in version 4.1 of R's package survey.
TEST_CASE("under a flat prior a survey design gives the estimates of R's survey") {
  const Shell shell;
  const std::string flat = " --prior flat --json";
  const Outcome full = shell.run(nhanes + "-f 'chol ~ age + sex + race'" + whole_design + flat);
  check_estimates(full, {{-4.9584407480, 0.35868604017},
                         {2.2797333800, 0.32702304632},
                         {3.2123597714, 0.35586754976},
                         {3.0299691485, 0.35056872873},
                         {-0.2127613567, 0.08461281424},
                         {0.4332198189, 0.15119178452}});
  CHECK(full.number("/design/df") == 16);
  CHECK(full.number("/coefficients/4/upper") == doctest::Approx(-0.2127613567 + 2.119905 * 0.08461281424));
  CHECK(full.number("/events") == 787);
  CHECK(std::isnan(full.number("/log_evidence")));
  CHECK(shell.run("bayeslogit summary --json").number("/coefficients/4/design_effect") ==
        full.number("/coefficients/4/design_effect"));
  CHECK(shell.run("bayeslogit risks --json").number("/risks/0/mean") == doctest::Approx(0.11214).epsilon(0.002));

  const std::string black = nhanes + "-f 'chol ~ sex' --subset 'race == \"black\"' --sampling-weights weight" + flat;
  check_estimates(shell.run(black), {{-2.45165987487, 0.1496442395}, {-0.02061155385, 0.2129343613}});
  check_estimates(shell.run(black + " --design-strata stratum"),
                  {{-2.45165987487, 0.1495339310}, {-0.02061155385, 0.2128846143}});
  check_estimates(
      shell.run(nhanes + "-f 'chol ~ sex' --subset 'race == \"black\" & age == \"60+\"'" + whole_design + flat),
      {{-1.6955238160, 0.3619331733}, {-0.5826041686, 0.3627817101}});

  const Outcome lonely =
      shell.run("grep -v ',1,75$' $DATA/nhanes.csv | bayeslogit train - -f 'chol ~ sex'" + whole_design + flat);
  check_estimates(lonely, {{-1.963843295, 0.06113325734}, {-0.223534657, 0.07871269231}});
  check_phrases(lonely.err, {"the stratum '75' of 'stratum' has only one cluster"});

  check_estimates(
      shell.run(nhanes + "-f 'age ~ sex + race' --family ordinal --order 0-19,20-39,40-59,60+" + whole_design + flat),
      {{-1.18145140006, 0.08088667834},
       {0.19093214169, 0.07225321084},
       {1.63311389203, 0.08006144550},
       {-0.14505313089, 0.03772807560}},
      1e-4);
}

TEST_CASE("a saturated multinomial model has the design-based estimates of each pair of classes") {
  const Shell shell;
  const std::string model = nhanes + "-f 'race ~ sex' --prior flat --json" + whole_design;
  const Outcome pair = shell.run(model + "--subset 'race %in% c(\"black\", \"hispanic\")'");
  const auto own = [&](const std::string& j) {
    return std::pair(pair.number("/coefficients/" + j + "/mean"), pair.number("/coefficients/" + j + "/sd"));
  };
  check_estimates(shell.run(model + "--family multinomial"), {own("0"), own("1")});
}

TEST_CASE("a design-based fit does not depend on the weights' scale, the order of rows, threads or memory") {
  const Shell shell;
  const std::string flags = " -f 'chol ~ age + sex' --json" + whole_design;
  const Outcome fit = shell.run(nhanes + flags + "--threads 1");
  CHECK(shell.run(nhanes + flags + "--threads 3 --memory 1K").out == fit.out);
  const Outcome other = shell.run(
      "(head -n 1 $DATA/nhanes.csv; tail -n +2 $DATA/nhanes.csv | sort | awk -F, -v OFS=, '{$5 = $5 \"e-9\"} 1') | "
      "bayeslogit train -" +
      flags);
  check_estimates(other, {{fit.number("/coefficients/0/mean"), fit.number("/coefficients/0/sd")},
                          {fit.number("/coefficients/1/mean"), fit.number("/coefficients/1/sd")}});
}

TEST_CASE("the note on dropped rows counts real events, and not weighted ones") {
  const std::string train = " $DATA/pima-gaps.csv -f 'type ~ skin' --sampling-weights age";
  check_phrases(Shell().run("bayeslogit train" + train).err, {"98 of 300 rows", "38 of the 106 events"});
}

TEST_CASE("copies of a row in one cluster add nothing, and the design effect says so") {
  const Shell shell;
  shell.run(
      "awk 'NR == 1 {print $0 \",id\"; next} {for (i = 0; i < 4; ++i) print $0 \",\" NR}' $DATA/birthwt.csv >4.csv");
  const std::string flags = " -f 'low ~ smoke' --prior flat --json ";
  const Outcome copied = shell.run("bayeslogit train 4.csv --cluster id" + flags);
  const Outcome plain = shell.run("bayeslogit train $DATA/birthwt.csv" + flags);
  CHECK(copied.number("/coefficients/1/sd") ==
        doctest::Approx(plain.number("/coefficients/1/sd") * std::sqrt(189.0 / 188)));
  CHECK(copied.number("/coefficients/1/design_effect") == doctest::Approx(4 * 189.0 / 188));
}

TEST_CASE("predictions, effects, tests and the report follow the t of a survey design") {
  const Shell shell;
  const Outcome fit = shell.run(nhanes + "-f 'chol ~ sex' --prior flat --json --subset 'stratum < 78'" + whole_design);
  const auto expit = [](double a) { return 1 / (1 + std::exp(-a)); };
  const double upper = expit(fit.number("/coefficients/0/upper"));
  CHECK(shell.run("printf 'sex\\nfemale\\n' | bayeslogit predict").numbers("p_upper")[0] ==
        doctest::Approx(upper).epsilon(1e-5));
  CHECK(std::abs(shell.run("bayeslogit risks --at sex=female --json").number("/risks/0/upper") - upper) < 0.003);
  const double p = fit.number("/coefficients/1/p_positive");
  CHECK(shell.run("bayeslogit evidence --json").number("/terms/0/tail_probability") ==
        doctest::Approx(2 * std::min(p, 1 - p)));
  check_phrases(shell.run("bayeslogit report -o r.html && cat r.html").out,
                {"31 clusters", "16 degrees of freedom", "Tail probability"});
}

// The outcome is nearly a function of x, which varies by cluster, so the coefficients explain little of the error.
// The error of a mean is the reference: that of the model without predictors, whose only coefficient is its logit.
TEST_CASE("an average risk allows for the sampling of the predictors") {
  const Shell shell;
  shell.run(
      "awk 'BEGIN {print \"y,x,psu,h\"; for (i = 0; i < 1500; ++i) {c = int(i / 30); x = c * 7 % 11 - 5 + i % 5 / 5; "
      "print (x + i * 37 % 101 / 25 > 2) \",\" x \",\" c \",\" c % 2}}' >t.csv");
  const auto expit = [](double a) { return 1 / (1 + std::exp(-a)); };
  for (const std::string design : {"--cluster psu --design-strata h", "--design-strata h",
                                   "--cluster psu --design-strata h --subset 'psu < 30'"}) {
    INFO(design);
    const std::string train = "bayeslogit train t.csv --prior flat --json " + design;
    const Outcome mean = shell.run(train + " -f 'y ~ 1'");
    const double width = expit(mean.number("/coefficients/0/upper")) - expit(mean.number("/coefficients/0/lower"));
    shell.run(train + " -f 'y ~ x'");
    const Outcome risk = shell.run("bayeslogit risks --json");
    CHECK(std::abs((risk.number("/risks/0/upper") - risk.number("/risks/0/lower")) / width - 1) < 0.12);
    if (design.find("subset") == std::string::npos)
      CHECK(shell.run("bayeslogit risks --over t.csv --json").number("/risks/0/upper") ==
            risk.number("/risks/0/upper"));
  }
  CHECK(shell.run("bayeslogit risks --by psu --json").number("/risks/29/rows") == 30);
}

TEST_CASE("the base rate of a weighted model is weighted") {
  const Shell shell;
  shell.run(nhanes + "-f 'chol ~ sex'" + whole_design);
  check_phrases(shell.run("bayeslogit evaluate $DATA/nhanes.csv").out, {"base rate predicts 0.112 "});
}

TEST_CASE("an outcome may be a condition, which new rows are held to as well") {
  const Shell shell;
  const Outcome named = shell.run("bayeslogit train $DATA/birthwt.csv -t low --ignore bwt --json");
  check_same_fit(shell.run("bayeslogit train $DATA/birthwt.csv -f 'I(bwt < 2500) ~ .' --ignore low --json"), named);
  CHECK(shell.run("bayeslogit evaluate $DATA/birthwt.csv --json").number("/events") == 59);
  shell.run("bayeslogit effects smoke");
  shell.refuses(2, "bayeslogit train $DATA/birthwt.csv -f 'log(bwt) ~ age'", {"a condition such as"});
  shell.refuses(2, "bayeslogit train $DATA/birthwt.csv -f 'bwt < 2500 ~ age'", {"inside I()"});
}

TEST_CASE("a faulty design is refused with its place, and leaves no model") {
  const Shell shell;
  const auto edited = [&](const std::string& change) {
    return "awk -F, -v OFS=, 'NR == 9 {" + change + "} 1' $DATA/nhanes.csv >t.csv; bayeslogit train t.csv -t chol" +
           whole_design;
  };
  shell.refuses(1, edited("$5 = -2"), {"line 9", "'weight'", "negative"});
  shell.refuses(1, edited("$5 = \"\""), {"line 9", "'weight'", "missing"});
  shell.refuses(1, edited("$6 = \"NA\""), {"line 9", "'psu'", "missing"});
  shell.refuses(3, nhanes + "-f 'chol ~ age' --cluster sex --prior flat", {"2 clusters", "too few"});
  shell.refuses(1, "bayeslogit train $DATA/pima.csv -f 'type ~ glu' --weights ped", {"line 2", "--sampling-weights"});
  const std::string plain = nhanes + "-f 'chol ~ sex'" + whole_design;
  shell.refuses(2, plain + "--method ep", {"--method ep", "--sampling-weights"});
  shell.refuses(2, nhanes + "-f 'chol ~ (1|race)' --cluster psu", {"group terms", "--cluster"});
  CHECK(shell.run("ls").out == "t.csv\n");
  shell.run(plain);
  shell.refuses(2, "bayeslogit update $DATA/nhanes.csv", {"--sampling-weights", "all the rows"});
  shell.refuses(1, "bayeslogit evidence --search", {"no evidence"});
}

}  // namespace
}  // namespace bayeslogit::testing
