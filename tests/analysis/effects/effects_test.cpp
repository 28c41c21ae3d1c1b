#include "bayeslogit/analysis/effects/effects.hpp"

#include <fmt/format.h>

#include <numeric>
#include <random>

#include "bayeslogit/analysis/effects/risk_curves.hpp"
#include "bayeslogit/analysis/evidence/refit.hpp"
#include "bayeslogit/analysis/model/coefficients.hpp"
#include "bayeslogit/analysis/model/posterior_slice.hpp"
#include "bayeslogit/data/design/coordinates.hpp"
#include "bayeslogit/inference/diagnostics/accuracy.hpp"
#include "bayeslogit/inference/diagnostics/leave_one_out.hpp"
#include "bayeslogit/inference/fit/fit.hpp"
#include "bayeslogit/support/math/logistic.hpp"
#include "harness/program.hpp"
#include "harness/training_data.hpp"

namespace bayeslogit::testing {
namespace {

struct Fitted : TrainingData {
  explicit Fitted(std::string_view csv, const ModelSpec& spec = {})
      : TrainingData(csv, spec),
        prior(resolve_priors({}, default_prior_scale, data.encoding)),
        posterior{refit(data, data.encoding, prior, starting_point(data, rows.layout()), {}, RefitChecks::none,
                        Context::serial())
                      .laplace.gaussian} {}

  Risk effect(const Move& move, const RiskOptions& options = {}) const {
    return average_effects(data, Subgroups(data), posterior, {&move, 1}, {}, options, {}).effects.front().change;
  }

  PriorSettings prior;
  Posterior posterior;
};

TEST_CASE("an effect is the difference of predict's averages on edited copies of the rows") {
  const Shell shell;
  // Both sides average over the same saved draws, so they agree to predict's seven digits.
  shell.run(
      "awk -F, -v OFS=, 'NR == 1 { print $0, \"w\", \"o\" } NR > 1 && NR % 3 == 0 { if (NR % 27 == 0) $3 = \"\"; "
      "print $0, 1 + NR % 4, NR % 5 / 5 }' $DATA/birthwt.csv > d.csv && bayeslogit train d.csv --weights w --offset o "
      "--missing impute --no-checks --method sample --prior-scale 0.5 "
      "-f 'low ~ spline(age) + age:log(lwt) + factor(race)*smoke + factor(race):age + factor(ui)'");
  const auto average = [&](const std::string& edit) {
    const Outcome scored =
        shell.run("awk -F, -v OFS=, 'NR > 1 { " + edit + " } 1' d.csv | bayeslogit predict --keep w");
    const std::vector<double> p = scored.numbers("p");
    const std::vector<double> w = scored.numbers("w");
    return std::inner_product(p.begin(), p.end(), w.begin(), 0.0) / std::accumulate(w.begin(), w.end(), 0.0);
  };
  const Outcome found = shell.run("bayeslogit effects age=-3 race=3 smoke ui --json");
  check_near(
      {found.number("/effects/0/mean"), found.number("/effects/1/mean"), found.number("/effects/2/mean")},
      {average("$2 -= 3") - average(""), average("$4 = 3") - average("$4 = 1"), average("$5 = 1") - average("$5 = 0")},
      1e-6);
  check_near({found.number("/effects/3/mean")}, {average("$8 = 1") - average("$8 = 0")}, 1e-6);
  CHECK(found.text("/effects/1/name") == "race[3]");
}

TEST_CASE("the interval of an effect is that of quadrature over the Gaussian") {
  const Fitted fit("x,k,n\n0,3,20\n1,9,15\n", {.target = "k", .trials = "n"});
  const Gaussian& gaussian = fit.posterior.gaussian;
  const double origin = fit.data.encoding.variables[0].spread.origin;
  const Risk risk = fit.effect({0}, {.level = 0.8});
  double mass = 0;
  double mean = 0;
  double below = 0;
  double above = 0;
  for (int i = -60; i <= 60; ++i) {
    for (int j = -60; j <= 60; ++j) {
      const Vector w = gaussian.mean + gaussian.covariance->colour(Eigen::Vector2d(i / 12.0, j / 12.0));
      const double density = std::exp(-(i * i + j * j) / 288.0);
      const double change = sigmoid(w[0] + w[1] * (1 - origin)) - sigmoid(w[0] - w[1] * origin);
      mass += density;
      mean += density * change;
      below += change < risk.lower ? density : 0;
      above += change > risk.upper ? density : 0;
    }
  }
  check_near({risk.mean}, {mean / mass}, 1e-3);
  check_near({below / mass, above / mass}, {0.1, 0.1}, 0.015);
}

TEST_CASE("a missing value moves from its imputed mean, and its indicator stays") {
  Fitted fit("x,y\n1,0\n2,1\n6,1\n,0\n", {.missing = MissingPolicy::impute});
  fit.posterior.draws = fit.posterior.gaussian.mean.replicate(1, 8);
  const std::vector<Estimate> w = estimate_coefficients(fit.data.encoding, fit.posterior, 0.95, Context::serial());
  const auto p = [&](double x, double gap) { return sigmoid(w[0].mean + w[1].mean * x + w[2].mean * gap); };
  const double wanted = p(11, 0) + p(12, 0) + p(16, 0) + p(13, 1) - p(1, 0) - p(2, 0) - p(6, 0) - p(3, 1);
  check_near({fit.effect({0, 10}).mean}, {wanted / 4}, 1e-9);
}

TEST_CASE("a sample of the rows leaves the mean and the width of an interval as all rows give them") {
  // Each of many levels has a slope of its own, so a small sample's noise is a large part of the spread.
  std::mt19937_64 engine(1);
  const auto uniform = [&] { return static_cast<double>(engine() >> 11) * 0x1p-53; };
  std::string csv = "x,g,y\n";
  for (int n = 0; n < 2'400; ++n) {
    const double x = 4 * uniform() - 2;
    csv += fmt::format("{},g{},{:d}\n", x, n % 130, uniform() < sigmoid(x - 1));
  }
  const Fitted fit(csv, {.formula = "y ~ x*g"});
  const Risk all = fit.effect({0, 1});
  const double width = all.upper - all.lower;
  Risk sampled;
  double widths = 0;
  for (std::uint64_t seed = 6; seed > 0; --seed) {
    sampled = fit.effect({0, 1}, {.seed = seed, .work = 0});
    check_near({sampled.mean / width, (sampled.upper - sampled.lower) / width}, {all.mean / width, 1}, 0.15);
    widths += sampled.upper - sampled.lower;
  }
  check_near({widths / 6 / width}, {1}, 0.06);

  const Move move{0, 1};
  const Effects threaded =
      average_effects(fit.data, Subgroups(fit.data), fit.posterior, {&move, 1}, {}, {.work = 0}, {3});
  CHECK(threaded.effects[0].change.lower == sampled.lower);
  CHECK(threaded.effort.rows_sampled == 512);
}

TEST_CASE("with one predictor, a risk curve is the row's own predictive distribution") {
  const Fitted fit("x,k,n\n1,1,10\n2,4,10\n3,5,10\n4,9,10\n", {.target = "k", .trials = "n"});
  const std::size_t column = 0;
  const RiskCurve curve = risk_curves(fit.data, fit.posterior, {&column, 1}, {}, {}, {}).curves[0];
  check_near({curve.values.front(), curve.values.back(), curve.histogram.first_edge}, {1, 4, 0.5}, 1e-12);
  check_near(curve.histogram.shares, {0.25, 0.25, 0.25, 0.25}, 1e-12);
  for (std::size_t i = 0; i < curve.values.size(); ++i) {
    const Vector row = Eigen::Vector2d(1, curve.values[i] - fit.data.encoding.variables[0].spread.origin);
    const double mean = row.dot(fit.posterior.gaussian.mean);
    const double sd = fit.posterior.gaussian.covariance->whiten_gradient(row).norm();
    check_near({curve.series().risks[i].mean}, {std::exp(logistic_normal(mean, sd * sd).log_mass)}, 4e-3);
    check_near({(logit(curve.series().risks[i].upper) - mean) / sd}, {1.96}, 0.25);
  }
}

TEST_CASE("the slice is the log posterior, for the coefficient that the accuracy check names") {
  const auto slice_of = [](const Fitted& fit) {
    const Prior prior = make_prior(fit.prior, fit.data.encoding, fit.rows.layout());
    const Problem problem{fit.rows, logit_likelihood(), prior};
    const Fit checked =
        fit_model(problem, fit.posterior.gaussian.mean,
                  {.checks = CheckSettings{checked_quantities(fit.data.encoding, fit.rows.layout())}}, {});
    PosteriorSlice slice =
        worst_slice(problem, fit.data.encoding, checked.laplace.gaussian, checked.checks->mean_shift, {});
    check_near({std::abs(slice.shift)}, {checked.checks->laplace.shift}, 1e-12);
    return slice;
  };
  const PosteriorSlice bare = slice_of(Fitted("k,n\n1,12\n", {.target = "k", .trials = "n"}));
  const auto exact = [](double a) { return log_sigmoid(a) + 11 * log_sigmoid(-a) - a * a / 50; };
  for (std::size_t i = 0; i < bare.z.size(); ++i)
    check_near({bare.log_density[i]}, {exact(bare.mode + bare.z[i] * bare.sd) - exact(bare.mode)}, 1e-10);

  // Near the mode it has the Gaussian's Hessian, however the coefficients are correlated.
  const PosteriorSlice slice = slice_of(Fitted(source_file("data/birthwt.csv"), {.formula = "low ~ age*lwt + ht"}));
  const std::size_t mode = slice.z.size() / 2;
  check_near({(slice.log_density[mode - 1] + slice.log_density[mode + 1]) / std::pow(slice.z[mode + 1], 2)}, {-1},
             2e-3);
}

TEST_CASE("the manual shows what effects prints") {
  const Outcome shown = Shell().run(
      "bayeslogit train $DATA/birthwt.csv -q -f 'low ~ log(lwt) + age*smoke + factor(race)' && "
      "bayeslogit effects lwt=10 smoke race");
  check_phrases(source_file("docs/questions.md"), {shown.out});
}

TEST_CASE("effects picks round steps, and says what is wrong with a request") {
  const Shell shell;
  shell.run("bayeslogit train $DATA/birthwt.csv -f 'low ~ age + log(lwt) + factor(race) + smoke + ptl'");
  const Outcome all = shell.run("bayeslogit effects");
  check_phrases(all.out, {"+5 ", "+20 ", "1 to 3", "0 to 1", "+1 "});
  CHECK(shell.run("bayeslogit effects --threads 3").out == all.out);
  CHECK(shell.run("bayeslogit effects age --json --seed 2").out != shell.run("bayeslogit effects age --json").out);
  check_phrases(shell.run("bayeslogit effects smoke=1 age=100").err, {"only ever 0 or 1", "outside the range"});
  shell.refuses(2, "bayeslogit effects lwt=-80", {"log(lwt) is undefined", "above -80"});
  shell.refuses(2, "bayeslogit effects age=1e300", {"too large"});
  shell.refuses(2, "bayeslogit effects age=old", {"must be a number"});
  shell.refuses(2, "bayeslogit effects smok", {"Did you mean 'smoke'"});
  shell.refuses(2, "bayeslogit effects 'log(lwt)'", {"is a term", "'lwt'"});
  shell.refuses(2, "bayeslogit effects race=7", {"categorical"});
  shell.refuses(2, "bayeslogit effects race=1", {"reference"});
}

}  // namespace
}  // namespace bayeslogit::testing
