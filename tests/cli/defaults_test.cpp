// What `train` gives without flags, held against the sampler and against direct searches.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "bayeslogit/inference/diagnostics/accuracy.hpp"
#include "harness/program.hpp"
#include "harness/seeded.hpp"

namespace bayeslogit::testing {
namespace {

struct AwkwardShape {
  int rows = 0;
  int columns = 1;
  double slope = 1;  // of the first column
  double base = 0;
};

// It has an outcome of each kind: `event`, `grade` (1 to 4, with 2 rare), and one `chosen` row in each `set` of three.
std::string awkward_table(const AwkwardShape& shape, Seeded& random) {
  std::string csv = "event,grade,chosen,set";
  for (int j = 0; j < shape.columns; ++j) csv += fmt::format(",x{}", j);
  for (int set = 0; set < shape.rows / 3; ++set) {
    std::array<double, 3> x{};
    std::array<double, 3> latent{};
    for (std::size_t i = 0; i < 3; ++i) latent[i] = shape.slope * (x[i] = random.normal()) + 1.7 * random.normal();
    for (std::size_t i = 0; i < 3; ++i) {
      const int n = 3 * set + static_cast<int>(i);
      const double a = latent[i] + shape.base;
      const int grade = n < 4 ? n + 1 : 1 + (a > -1) + (a > -0.7) + (a > 1);
      csv += fmt::format("\n{:d},{},{:d},{},{:.3f}", n < 2 ? n == 0 : a > 0, grade,
                         latent[i] == std::ranges::max(latent), set, x[i]);
      for (int j = 1; j < shape.columns; ++j) csv += fmt::format(",{:.3f}", random.normal());
    }
  }
  return csv + "\n";
}

const std::array<std::string, 6> every_family{"-t event --ignore grade,chosen,set",
                                              "-t event --ignore grade,chosen,set --link probit",
                                              "-t event --ignore grade,chosen,set --link cloglog",
                                              "-t grade --ignore event,chosen,set --family ordinal",
                                              "-t grade --ignore event,chosen,set --family multinomial",
                                              "-t chosen --ignore event,grade --strata set"};

Accuracy errors_between(const Outcome& fit, const Outcome& exact) {
  const auto found = nlohmann::json::parse(fit.out).at("coefficients");
  const auto wanted = nlohmann::json::parse(exact.out).at("coefficients");
  REQUIRE(found.size() == wanted.size());
  Accuracy errors{.evidence_error = std::abs(fit.number("/log_evidence") - exact.number("/log_evidence"))};
  for (std::size_t j = 0; j < found.size(); ++j) {
    const double sd = wanted[j]["sd"];
    errors.shift =
        std::max(errors.shift, std::abs(found[j]["mean"].get<double>() - wanted[j]["mean"].get<double>()) / sd);
    errors.sd_error = std::max(errors.sd_error, std::abs(found[j]["sd"].get<double>() / sd - 1));
  }
  return errors;
}

std::size_t lines_with(const std::string& text, const std::string& phrase) {
  std::size_t count = 0;
  for (std::size_t at = text.find(phrase); at != std::string::npos; at = text.find(phrase, text.find('\n', at)))
    ++count;
  return count;
}

TEST_CASE_FIXTURE(Shell, "a default fit of every family is Laplace's if that is good, and otherwise accurate") {
  std::map<std::string, int> chosen;
  for (std::uint64_t seed = 0; seed < 48; ++seed) {
    Seeded random(seed);
    write("t.csv", awkward_table({random.pick({15, 45, 120, 300}), random.pick({1, 2, 4}), random.pick({0.5, 2.0, 6.0}),
                                  random.pick({0.0, -2.0})},
                                 random));
    const std::string train = "bayeslogit train t.csv --json --threads 1 " + every_family[seed % every_family.size()];
    const Outcome fit = run(train);
    const Accuracy errors = errors_between(fit, run(train + " --method sample --seed 77 --no-checks"));
    const std::string method = fit.text("/method");
    INFO("seed ", seed, ", ", method, ": ", errors.shift, " sd, ", errors.sd_error, ", ", errors.evidence_error,
         " nats");
    CHECK((method == "laplace") == (fit.text("/check/verdict") == "good"));
    CHECK(errors.relative_to(method == "laplace" ? Accuracy{0.35, 0.2, 0.7} : promised_accuracy) < 1);
    CHECK(fit.err.find("--method") == std::string::npos);
    ++chosen[method];
  }
  for (const char* method : {"laplace", "corrected", "ep", "sample"}) CHECK(chosen[method] >= 2);
}

TEST_CASE_FIXTURE(Shell, "the default scale is the best of a direct search, and never below 1.5") {
  Seeded random(3);
  write("steep.csv", awkward_table({240, 2, 5}, random));
  write("mild.csv", awkward_table({240, 2, 0.3}, random));
  for (const std::string& flags : every_family) {
    INFO(flags);
    const std::string train = "bayeslogit train --json --no-checks " + flags;
    const auto score_at = [&](double scale) {
      return run(fmt::format("{} steep.csv --prior-scale {}", train, scale)).number("/log_evidence") -
             std::log(scale / 1.5);
    };
    const Outcome fit = run(train + " steep.csv");
    const double scale = fit.number("/prior/scale");
    CHECK(scale > 2);
    check_near({fit.number("/log_evidence")}, {score_at(scale)}, 1e-5);
    for (const double other : {1.5, 0.7 * scale, 0.93 * scale, 1.07 * scale, 2 * scale, 100.0})
      CHECK(score_at(other) < fit.number("/log_evidence"));
    check_same_fit(run(train + " mild.csv"), run(train + " mild.csv --prior-scale 1.5"));
  }
}

TEST_CASE_FIXTURE(Shell, "the errors from a series that diverges are not reported") {
  Seeded random(4);
  write("t.csv", awkward_table({30, 300, 3}, random));
  const std::string train = "bayeslogit train t.csv --json " + every_family[0];
  const Outcome laplace = run(train + " --method laplace");
  const Outcome ep = run(train + " --method ep");
  const double found = laplace.number("/check/evidence_error");
  CHECK(laplace.text("/check/verdict") == "poor");
  CHECK((std::isnan(found) || std::abs(found - errors_between(laplace, ep).evidence_error) < 0.5));
  refuses(3, train + " --method corrected", {"does not converge", "--method auto"});
  // Each row has a direction to itself, so EP is all but exact, and its check must not send the fit on to sampling.
  REQUIRE(ep.number("/check/ep/sd_error") < ep_limits.sd_error);
  check_same_fit(run(train), ep);
}

TEST_CASE_FIXTURE(Shell, "every command that uses an inaccurate model says so in one line") {
  run("head -25 $DATA/pima.csv >a.csv; sed '2,25d;28q' $DATA/pima.csv >b.csv");
  const std::array commands{"summary",  "predict b.csv",     "evaluate a.csv",           "effects", "risks", "report",
                            "evidence", "evidence --search", "update b.csv -o next.json"};
  for (const std::string flags : {"--method laplace", "--method ep --prior-scale 50", ""}) {
    run(fmt::format("bayeslogit train a.csv -f 'type ~ glu + bmi + age + ped + npreg + bp + skin' {}", flags));
    for (const std::string command : commands) {
      const Outcome outcome = run(fmt::format("bayeslogit {}", command));
      INFO(flags, ": ", command, "\n", outcome.err);
      CHECK(lines_with(outcome.err, "--method auto") + lines_with(outcome.err, "--method sample") ==
            (flags.empty() ? 0 : 1));
    }
  }
}

TEST_CASE_FIXTURE(Shell, "the JSON of train, summary and update has Laplace's figures, whatever the method") {
  run("head -61 $DATA/pima.csv >a.csv; sed '2,61d;90q' $DATA/pima.csv >b.csv");
  const auto check_laplace = [](const Outcome& fit, const Outcome& plain) {
    check_near({fit.number("/laplace/log_evidence")}, {plain.number("/log_evidence")}, 1e-6);
    for (const std::string at : {"/coefficients/0/", "/coefficients/2/"}) {
      CHECK(fit.text("/laplace" + at + "name") == plain.text(at + "name"));
      check_near({fit.number("/laplace" + at + "mode"), fit.number("/laplace" + at + "sd")},
                 {plain.number(at + "mean"), plain.number(at + "sd")}, 1e-6);
    }
  };
  const Outcome plain = run("bayeslogit train a.csv --json --method laplace");
  for (const std::string flags : {"", " --method laplace", " --method corrected", " --method ep", " --method sample"}) {
    INFO(flags);
    check_laplace(run("bayeslogit train a.csv --json" + flags), plain);
    check_laplace(run("bayeslogit summary --json"), plain);
    const std::string update = "bayeslogit update b.csv -o next.json --json";
    check_laplace(run(update + flags), run(update + " --method laplace"));
  }
}

TEST_CASE_FIXTURE(Shell, "a default fit that widens its prior and goes on is the same out of core") {
  Seeded random(5);
  write("t.csv", awkward_table({1200, 12, 20}, random));
  for (const std::size_t family : {0, 3}) {
    const std::string train = "bayeslogit train t.csv --json " + every_family[family];
    const Outcome fit = run(train);
    CHECK(fit.text("/method") != "laplace");
    CHECK(fit.number("/prior/scale") > 2);
    check_same_fit(run(train + " --memory 8K"), fit);
  }
}

TEST_CASE_FIXTURE(Shell, "a sampled model of every family is updated to near one fit") {
  Seeded random(6);
  write("t.csv", awkward_table({360, 2, 1}, random));
  run("head -181 t.csv >a.csv; sed 2,181d t.csv >b.csv");
  for (const std::string& flags : every_family) {
    INFO(flags);
    const std::string train = "bayeslogit train --json --method sample --prior 'normal(0,2)' " + flags;
    const Outcome whole = run(train + " t.csv");
    run(train + " a.csv");
    CHECK(errors_between(run("bayeslogit update b.csv --json"), whole).relative_to({0.3, 0.2, 0.5}) < 1);
  }
}

TEST_CASE_FIXTURE(Shell, "an ordinal batch that lacks a grade gives about the one fit, however much is forgotten") {
  Seeded random(7);
  write("t.csv", awkward_table({300, 1, 1}, random));
  run("head -151 t.csv >a.csv; sed 2,151d t.csv | awk -F, '$2 != 2' >b.csv");
  const std::string train = "bayeslogit train --json --method sample -f 'grade ~ x0' --family ordinal ";
  run(train + "a.csv -o first.json");
  for (const double forget : {0.0, 0.5, 1.0}) {
    CAPTURE(forget);
    const Outcome updated =
        run(fmt::format("bayeslogit update b.csv -m first.json -o next.json --json --forget {}", forget));
    if (forget < 1) {
      const Outcome whole = run(fmt::format(
          "(sed '1s/$/,w/; 2,$s/$/,{}/' a.csv; sed '1d; s/$/,1/' b.csv) | {}- --weights w --allow-fractions",
          1 - forget, train));
      CHECK(errors_between(updated, whole).relative_to({0.3, 0.15, HUGE_VAL}) < 1);
    } else {
      // The batch alone has a threshold fewer.
      const Outcome alone = run(train + "b.csv");
      check_near({updated.number("/coefficients/3/mean"), updated.number("/coefficients/3/sd")},
                 {alone.number("/coefficients/2/mean"), alone.number("/coefficients/2/sd")},
                 0.1 * alone.number("/coefficients/2/sd"));
    }
    const Outcome predicted = run("head -2 t.csv | bayeslogit predict -m next.json");
    CHECK(predicted.numbers("p_lower[2]")[0] > 1e-5);
    CHECK(predicted.numbers("p_upper[2]")[0] < 0.1);
  }
}

TEST_CASE_FIXTURE(Shell, "under a Gaussian, a grade with one case gets about the sampler's intervals") {
  // Few rows take the Sobol points, and many the points on the axes.
  for (const auto& [each, grades] : {std::pair{10, 4}, {3000, 4}, {3000, 12}}) {
    std::string csv = "y,x,w\n2,0,1\n";
    for (int grade = 1; grade <= grades; ++grade)
      csv += grade == 2 ? "" : fmt::format("{0},0,{1}\n{0},1,{1}\n", grade, each);
    INFO(csv);
    write("t.csv", csv);
    const std::string train = "bayeslogit train t.csv -f 'y ~ x' --family ordinal --weights w -q --method ";
    run(train + "sample -o exact.json && " + train + "laplace");
    const auto check_ratio = [](double found, double wanted) {
      CHECK(std::abs(std::log(found / wanted)) < std::log(3));
    };
    for (const char* column : {"p[2]", "p_lower[2]", "p_upper[2]"}) {
      check_ratio(run("bayeslogit predict t.csv").numbers(column)[0],
                  run("bayeslogit predict t.csv -m exact.json").numbers(column)[0]);
    }
    for (const char* end : {"/risks/1/lower", "/risks/1/upper"})
      check_ratio(run("bayeslogit risks --json").number(end), run("bayeslogit risks --json -m exact.json").number(end));
    const Outcome draws = run("bayeslogit summary --draws 500");
    const std::vector<double> below = draws.numbers("1|2");
    const std::vector<double> above = draws.numbers("2|3");
    REQUIRE(below.size() == 500);
    CHECK(std::ranges::equal(below, above, std::less()));
  }
}

}  // namespace
}  // namespace bayeslogit::testing
