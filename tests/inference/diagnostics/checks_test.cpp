#include <cmath>
#include <map>

#include "bayeslogit/analysis/evidence/term_evidence.hpp"
#include "harness/program.hpp"
#include "harness/seeded.hpp"
#include "harness/training_data.hpp"

namespace bayeslogit::testing {
namespace {

TEST_CASE("leave-one-out from draws agrees with EP's where the Student-t is all but normal") {
  const Shell shell;
  const std::string train = "bayeslogit train $DATA/birthwt.csv -t low --ignore bwt --json ";
  const Outcome draws = shell.run(train + "--method sample --prior 't(1e6)'");
  const Outcome ep = shell.run(train + "--method ep");
  check_near({draws.number("/loo/elpd")}, {ep.number("/loo/elpd")}, 0.4);
  check_near({draws.number("/loo/auc"), 3 * draws.number("/loo/brier")},
             {ep.number("/loo/auc"), 3 * ep.number("/loo/brier")}, 0.005);
}

TEST_CASE("Savage-Dickey ratios are near the Bayes factors from refits") {
  const TrainingData pima(source_file("data/pima.csv"), {.formula = "type ~ bp + skin*age + ped + spline(glu)"});
  PriorSettings prior = resolve_priors({}, 1.5, pima.data.encoding);
  prior.terms[1] = {find_prior_family("normal"), 0.01, 0.02};
  const Vector start = starting_point(pima.data, pima.rows.layout());
  const TermsEvidence refits = test_terms(pima.data, prior, start, {.refit = true}, {});
  const TermsEvidence ratios = test_terms(pima.data, prior, start, {.refit = false}, {});
  for (const std::size_t t : {0, 3, 5, 6}) {
    const TermEvidence::Factors& wanted = refits.terms[t].factors.value();
    const TermEvidence::Factors& found = ratios.terms[t].factors.value();
    check_near({found.log_bf, found.half, found.twice}, {wanted.log_bf, wanted.half, wanted.twice},
               0.2 + 0.1 * std::abs(wanted.log_bf));
  }
}

TEST_CASE("the scores' standard errors match their spread over fresh samples") {
  Seeded random(11);
  constexpr int samples = 300;
  Eigen::ArrayXXd values(samples, 4);
  Eigen::ArrayXXd errors(samples, 4);
  for (int s = 0; s < samples; ++s) {
    ScoreSums score_sums;
    for (int n = 0; n < 300; ++n) {
      const double p = 1 / (1 + std::exp(0.7 - random.normal()));
      const bool event = random.chance(p);
      score_sums.add({std::log(p), std::log1p(-p), event ? 1 - p : p, 1, event});
    }
    const Scores scores = score_sums.scores();
    const ValueWithError intercept = score_sums.calibration_intercept().value();
    values.row(s) << scores.brier, *scores.auc, *scores.calibration_slope, intercept.value;
    errors.row(s) << scores.brier_se, scores.auc_se, scores.calibration_slope_se, intercept.se;
  }
  for (int j = 0; j < 4; ++j) {
    CHECK(errors.col(j).mean() / std::sqrt((values.col(j) - values.col(j).mean()).square().mean()) ==
          doctest::Approx(1).scale(0).epsilon(0.13));
  }
}

TEST_CASE("the shift is the distance from the mode to the mean") {
  // Under a wide prior, k events in m trials give log-odds of mean ψ(k) − ψ(m − k) and mode ln(k / (m − k)).
  const Outcome fit =
      Shell().run("printf 'n,y\\n40,10\\n' | bayeslogit train - --trials n --prior 'normal(0,1000)' --json");
  double mean = 0;
  for (int i = 10; i < 30; ++i) mean -= 1.0 / i;
  check_near({fit.number("/check/shift")}, {std::abs(mean + std::log(3.0)) / fit.number("/coefficients/0/sd")}, 0.003);
  CHECK(std::isnan(fit.number("/loo/auc")));
}

TEST_CASE("the checks of a large table, in single precision and on a sample, agree with those of its counts") {
  const Shell shell;
  // 64 patterns of six yes/no numbers. In the second table, three rows alone decide a seventh weight.
  for (const int rare_rows : {0, 3}) {
    Seeded random(3);
    std::string rows = "y,a,b,c,d,e,f,g\n";
    std::map<std::string, int> counts;
    for (int n = 0; n < 300'000; ++n) {
      std::string cells;
      double log_odds = -4;
      for (int j = 0; j < 6; ++j) {
        const bool is_set = random.chance(0.5);
        log_odds += is_set ? 0.3 : 0;
        cells += is_set ? ",1" : ",0";
      }
      const bool is_rare = rare_rows > 0 ? n < rare_rows : n % 2 == 0;
      cells = (random.chance(1 / (1 + std::exp(-log_odds))) ? "1" : "0") + cells + (is_rare ? ",1" : ",0");
      rows += cells + "\n";
      ++counts[cells];
    }
    std::string counted = "y,a,b,c,d,e,f,g,n\n";
    for (const auto& [cells, count] : counts) counted += cells + "," + std::to_string(count) + "\n";
    shell.write("rows.csv", rows);
    shell.write("counts.csv", counted);
    const Outcome large = shell.run("bayeslogit train rows.csv -t y --method laplace --json");
    const Outcome small = shell.run("bayeslogit train counts.csv -t y --weights n --method laplace --json");
    check_near({large.number("/check/shift"), large.number("/loo/elpd")},
               {small.number("/check/shift"), small.number("/loo/elpd")}, 1e-4);
    // A large table gets only four random probes. To miss the three rows would be an error of a hundred times.
    for (const char* error : {"/check/sd_error", "/check/evidence_error"})
      CHECK(large.number(error) == doctest::Approx(small.number(error)).scale(0).epsilon(0.5));
  }
}

TEST_CASE("a verdict other than good names the flag that corrects it") {
  const Shell shell;
  const Outcome poor = shell.run("bayeslogit train $DATA/birthwt.csv -t low --prior-scale 10 --method laplace --json");
  CHECK(poor.text("/check/verdict") == "poor");
  check_phrases(poor.err, {"--method auto"});
  check_phrases(shell.run("bayeslogit train $DATA/birthwt.csv -t low --prior 't(1)' --method laplace").err,
                {"--method auto"});
  CHECK(std::isnan(shell.run("bayeslogit train $DATA/pima.csv --no-checks --json").number("/check")));
}

TEST_CASE("scores match their definitions, exactly for few rows and closely once binned") {
  Seeded random(5);
  for (const std::size_t count : {std::size_t{400}, 3 * ScoreSums::most_exact}) {
    ScoreSums part;
    std::vector<double> events(41);  // at each of 41 predictions, so that there are ties
    std::vector<double> others(41);
    for (std::size_t n = 0; n < count; ++n) {
      const std::size_t step = random.below(41);
      const double log_odds = 0.1 * static_cast<double>(step) - 2;
      const double p = 1 / (1 + std::exp(-log_odds));
      const bool event = random.chance(1 / (1 + std::exp(-0.5 * log_odds)));
      part.add({std::log(p), std::log(1 - p), event ? 1 - p : p, 2, event});
      (event ? events : others)[step] += 2;
    }
    double ordered = 0;
    double pairs = 0;
    for (std::size_t i = 0; i < 41; ++i) {
      for (std::size_t j = 0; j < 41; ++j) {
        pairs += events[i] * others[j];
        ordered += events[i] * others[j] * (i > j ? 1 : i == j ? 0.5 : 0);
      }
    }
    ScoreSums total;
    total += part;
    const Scores scores = total.scores();
    check_near({scores.auc.value_or(0), scores.calibration_slope.value_or(0)}, {ordered / pairs, 0.5},
               7 / std::sqrt(count));
    check_near({scores.auc.value_or(0)}, {ordered / pairs}, 1e-12);
  }
}

TEST_CASE("notes name the columns at fault, and clean data gets none") {
  const Shell shell;
  CHECK(shell.run("bayeslogit train $DATA/pima.csv").err.empty());
  CHECK(shell.run("bayeslogit train $DATA/birthwt.csv -t low --ignore bwt --categorical race").err.empty());
  check_phrases(shell.run("bayeslogit train $DATA/birthwt.csv -t low").err,
                {"separated by 'bwt' (below 2523 is always an event)"});
  // The only mother with 6 visits must have one outcome or the other.
  CHECK(shell.run("bayeslogit train $DATA/birthwt.csv -f 'low ~ factor(ftv)'").err.empty());
  shell.refuses(3, "bayeslogit train $DATA/birthwt.csv -f 'low ~ factor(ftv)' --prior flat",
                {"separated by 'ftv'", "'6'"});
  shell.write("ordered.csv", "children,x,y\n0,1,0\n1,2,0\n2,3,0\n3+,4,1\n0,5,1\n1,,1\n3+,6,1\n3+,0,0\n");
  const std::string notes = shell.run("bayeslogit train ordered.csv").err;
  CHECK(notes.starts_with("note: the outcome is separated"));
  check_phrases(notes, {"\nnote: dropped 1 of 8 rows"});
  CHECK(notes.find("mostly numbers") == std::string::npos);
  shell.write("levels.csv", "g,k,n\na,5000,10000\nb,0,20\nc,0,3\n");
  check_phrases(shell.run("bayeslogit train levels.csv -t k --trials n").err, {"(only one outcome at 'b')"});
  shell.run(
      R"(awk 'BEGIN { print "a,b,c,total,odd,joint,y"; for (i = 1; i <= 200; i++) { a = int(50 * sin(i)); b = int(50 * cos(i * i))
    print a "," b "," sin(7 * i) "," a + 2 * b "," (i == 77 ? 999999 : i % 9) "," (a + b > 0.5) "," (sin(i * i * i) > 0) } }' >d.csv)");
  check_phrases(shell.run("bayeslogit train d.csv -f 'y ~ a + b + c + total'").err,
                {"collinear: 'a', 'b' and 'total'."});
  check_phrases(shell.run("bayeslogit train d.csv -f 'y ~ a + odd'").err, {"'odd' (999999 at d.csv, line 78)"});
  check_phrases(shell.run("bayeslogit train d.csv -f 'joint ~ a + b'").err, {"separated by", "'a'", "'b'", "together"});
  shell.refuses(3, "bayeslogit train d.csv -f 'joint ~ a + b + c' --prior flat", {"separated", "'a'", "'b'"});
  shell.refuses(3, "bayeslogit train d.csv -f 'y ~ a + b + total' --prior flat", {"collinear", "'total'"});
  shell.refuses(3, "bayeslogit train $DATA/birthwt.csv -t low --prior flat", {"separated", "'bwt'"});
  // Only the rows on the boundary have both outcomes.
  shell.run(R"(awk 'BEGIN { print "a,b,y"; for (a = 0; a < 8; a++) for (b = 0; b < 8; b++) for (t = 0; t < 2; t++)
    print a "," b "," (a == b ? t : a > b) }' >quasi.csv)");
  shell.refuses(3, "bayeslogit train quasi.csv --prior flat", {"separated", "together"});
}

TEST_CASE("a Student-t prior on twin columns leaves the saddle between its two modes") {
  const Outcome fit = Shell().run(R"(awk 'BEGIN { print "a,b,y"; for (i = 1; i <= 500; i++) { a = sin(i)
    print a "," a "," (sin(i * i) / 3 < a) } }' | bayeslogit train - --prior 't(1)' --method laplace --json)");
  CHECK(std::abs(fit.number("/coefficients/1/mean") - fit.number("/coefficients/2/mean")) > 1);
}

}  // namespace
}  // namespace bayeslogit::testing
