// A formula that is valid in R or lme4 means the same here, or is refused, or the run says how it differs.
#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <numbers>

#include "bayeslogit/support/base/text.hpp"
#include "harness/program.hpp"

namespace bayeslogit::testing {
namespace {

struct Sites : Shell {
  Sites() { run("cp $TESTS/cli/tables/slopes.csv s.csv"); }
  Outcome train(const std::string& right, const std::string& flags = "--method laplace --no-checks") const {
    return run(fmt::format("bayeslogit train s.csv -f 'y ~ {}' --json {}", right, flags));
  }
};

TEST_CASE("a group term has the effects that lme4 gives it") {
  const Sites shell;
  // The right sides are the columns of model.matrix() for each of lme4's findbars().
  const std::vector<std::pair<std::string, std::string>> cases{
      {"0 + arm|", "arm[ctl] arm[high] arm[low]"},
      {"arm - 1|", "arm[ctl] arm[high] arm[low]"},
      {"-1 + x + sex|", "x sex[F] sex[M]"},
      {"arm|", "1 arm[high] arm[low]"},
      {"x*sex|", "1 x sex[M] x:sex[M]"},
      {"x:sex|", "1 x:sex[F] x:sex[M]"},
      {"x + x:sex|", "1 x x:sex[M]"},
      {"0 + x + x:sex|", "x x:sex[F] x:sex[M]"},
      {"0 + sex + arm|", "sex[F] sex[M] arm[high] arm[low]"},
      {"x + sex||", "1 x sex[F] sex[M]"},
      {"0 + I(x^2)|", "x^2"},
  };
  for (const auto& [effects, wanted] : cases) {
    const nlohmann::json fit = nlohmann::json::parse(shell.train("x + (" + effects + "site)").out);
    Strings found;
    for (const nlohmann::json& spread : fit.at("groups")) {
      const std::string name = spread.at("name");
      if (name.starts_with("sd(")) found.push_back(name == "sd(site)" ? "1" : name.substr(3, name.find('|') - 3));
    }
    CHECK(joined(found, " ") == wanted);
  }
  shell.refuses(2, "bayeslogit train s.csv -f 'y ~ (0 + I(x > 50)|site)'", {"lme4", "bins(I(x>50), 1)"});
  shell.refuses(2, "bayeslogit train s.csv -f 'y ~ (.|site)'", {"one by one"});
}

TEST_CASE("a slope that lme4 leaves uncentred predicts as lme4 does") {
  const Sites shell;
  shell.write("new.csv", "site,arm,x\ns07,ctl,40\ns07,low,50\ns07,high,65\n");
  // From glmer of lme4 1.1-31, with the sds held at its estimates.
  shell.train("x + arm + (0 + x|site)", "--method laplace --prior-scale 20 --prior 'sd(x|site)=fixed(0.022096)'");
  const std::string predict = "bayeslogit predict new.csv --predictive map";
  check_near(shell.run(predict).numbers("p"), {0.5731, 0.8030, 0.9684}, 0.01);
  shell.train(
      "x + arm + (x||site)",
      "--method laplace --prior-scale 20 --prior 'sd(site)=fixed(0.748454)' --prior 'sd(x|site)=fixed(0.017507)'");
  check_near(shell.run(predict).numbers("p"), {0.6006, 0.8083, 0.9641}, 0.01);
  shell.train("x + arm + (0 + arm|site)");
  check_near({shell.run(predict).numbers("p")[1]}, {0.905}, 0.04);
}

TEST_CASE("the ICC counts the slopes") {
  const Sites shell;
  const double squares =
      std::stod(shell.run("awk -F, 'NR > 1 { s += $3 * $3 } END { printf \"%.10f\", s / (NR - 1) }' s.csv").out);
  const double variance = 0.5 * 0.5 + 0.02 * 0.02 * squares;
  const std::string known = "--method laplace --prior 'sd(site)=fixed(0.5)' --prior 'sd(x|site)=fixed(0.02)'";
  for (const char* terms : {"x + (x||site)", "x + (1|site) + (0 + x|site)"}) {
    check_near({shell.train(terms, known).number("/groups/0/icc")},
               {variance / (variance + std::numbers::pi * std::numbers::pi / 3)}, 1e-8);
  }
  // One model, written in two ways.
  CHECK(std::abs(shell.train("arm + (arm|site)").number("/groups/0/icc") -
                 shell.train("arm + (0 + arm|site)").number("/groups/0/icc")) < 0.06);
}

TEST_CASE("where a formula differs from R's, a note says how") {
  const Sites shell;
  check_phrases(shell.train("x + arm + sex + x:arm:sex").err, {"added 'x:arm', 'x:sex' and 'arm:sex' to the model"});
  check_phrases(shell.train("I(x^3)").err, {"added 'x' and 'x^2'"});
  check_phrases(shell.train("x:log(x)").err, {"I(x*log(x))"});
  check_phrases(shell.train("x^2").err, {"R would read it as plain 'x'"});
  check_phrases(shell.train(". + (1|site)").err, {"'.' leaves out 'site'"});
  for (const char* same : {"x*arm", "x + I(x^2)", "spline(x)*sex", "(x + arm + sex)**2", ". - site + (1|site)"})
    CHECK(shell.train(same).err.find("in R") == std::string::npos);
  shell.refuses(2, "bayeslogit train s.csv -f 'y ~ 1*x'", {"cannot be part of an interaction"});
}

TEST_CASE("x, I(x) and factor(x) are different terms while a formula is expanded, as in R") {
  const Sites shell;
  shell.run("cut -d, -f1,3,5 s.csv | sed '2,$s/^s0*//' >t.csv; mv t.csv s.csv");
  check_same_fit(shell.train(". + factor(site) - site"), shell.train("x + factor(site)"));
  check_same_fit(shell.train(". - factor(site) - I(x)"), shell.train("site + x"));
  check_same_fit(shell.train("x*I(x)"), shell.train("x + I(x^2)"));
  check_phrases(shell.train(".^2 + factor(site)").err, {"'site' categorical inside '.'"});
  CHECK(shell.train(". + factor(site)").err.find("in R") == std::string::npos);
  check_phrases(shell.train("x + site - x^2").err, {"R would read it as plain 'x'"});
  shell.refuses(2, "bayeslogit train s.csv -f 'y ~ (1)*x'", {"cannot be part of an interaction"});
}

TEST_CASE("R's other spellings work, or get a hint that fits") {
  const Sites shell;
  check_same_fit(shell.train("x + I(x**2) + I((x/50)**-1.5)"), shell.train("x + I(x^2) + I((x/50)^-1.5)"));
  for (const char* left : {"y | trials(x)", "y/x"})
    shell.refuses(2, fmt::format("bayeslogit train s.csv -f '{} ~ arm'", left), {"cbind(y, n - y)", "--trials"});
}

TEST_CASE("a column can be both a predictor and the offset") {
  const Sites shell;
  const double slope = shell.train("x", "--prior flat").number("/coefficients/1/mean");
  const std::vector<double> p = shell.run("bayeslogit predict s.csv").numbers("p");
  shell.run("awk -F, -v OFS=, 'NR > 1 { $3 /= 50 } 1' s.csv >t.csv; mv t.csv s.csv");
  check_near({shell.train("x + offset(x)", "--prior flat").number("/coefficients/1/mean")}, {50 * slope - 1}, 1e-6);
  check_near(shell.run("bayeslogit predict s.csv").numbers("p"), p, 1e-6);
  shell.refuses(2, "bayeslogit train s.csv -f 'y ~ factor(x) + offset(x)'", {"is the offset"});

  shell.train("arm + offset(x)", "--link cloglog");
  const Outcome rows = shell.run("printf 'arm,x\\nlow,1e308\\nlow,-5\\nlow,\\n' | bayeslogit predict");
  CHECK(rows.column("note")[0] == "out_of_range:x");
  CHECK(rows.column("note")[1].empty());
  CHECK(rows.column("note")[2] == "missing:x");
}

// The names, estimates and standard errors are those of R's glm.
TEST_CASE("0 +, - 1, a/b and poly() report R's coefficients") {
  struct Wanted {
    std::string formula;
    int place;
    std::string name;
    double mean;
    double sd;
  };
  const std::vector<Wanted> cases{{"0 + factor(race) + lwt", 0, "race[1]", 0.8057535, 0.8451667},
                                  {"0 + factor(race) + lwt", 2, "race[3]", 1.2863567, 0.7965731},
                                  {"poly(lwt, 2) + age - 1", 0, "lwt", 8.67617e-3, 0.0110762},
                                  {"poly(lwt, 2) + age - 1", 1, "lwt^2", -6.87822e-5, 4.973e-5},
                                  {"factor(race)/lwt", 3, "race[1]:lwt", -0.0151178, 0.0097891},
                                  {"factor(race)/lwt", 5, "race[3]:lwt", -0.0274977, 0.0143823},
                                  {"0 + factor(race)/factor(smoke)", 4, "race[2]:smoke[1]", 1.193922, 0.841175},
                                  {"factor(smoke)/factor(ui)/age", 7, "smoke[1]:ui[1]:age", 0.063035, 0.1917245}};
  const Shell shell;
  for (const Wanted& wanted : cases) {
    INFO(wanted.formula);
    const Outcome fit = shell.run("bayeslogit train $DATA/birthwt.csv --prior flat -q -f 'low ~ " + wanted.formula +
                                  "' && bayeslogit summary --json");
    const std::string at = "/coefficients/" + std::to_string(wanted.place);
    CHECK(fit.text(at + "/name") == wanted.name);
    CHECK(std::abs(fit.number(at + "/mean") - wanted.mean) < 1e-4 * wanted.sd);
    CHECK(std::abs(fit.number(at + "/sd") / wanted.sd - 1) < 1e-4);
    CHECK(fit.err.find("added") == std::string::npos);
  }
  shell.refuses(2, "bayeslogit train $DATA/birthwt.csv -f 'low ~ lwt/age'", {"numeric", "I(lwt/age)"});
  shell.refuses(2, "bayeslogit train $DATA/birthwt.csv -f 'low ~ 0'", {"needs a predictor"});
}

TEST_CASE("a line through the origin has a probability of one half there, and is tested against that") {
  const Shell shell;
  const Outcome fit = shell.run("bayeslogit train $DATA/birthwt.csv -f 'low ~ 0 + lwt' --json");
  const double log_bf = fit.number("/log_evidence") + 189 * std::log(2.0);
  CHECK(fit.number("/log_bf") == doctest::Approx(log_bf));
  CHECK(std::abs(shell.run("bayeslogit evidence --json").number("/terms/0/log_bf") - log_bf) < 0.01);
  CHECK(shell.run("printf 'lwt\\n0\\n' | bayeslogit predict").numbers("p")[0] == 0.5);
}

}  // namespace
}  // namespace bayeslogit::testing
