#include "bayeslogit/inference/laplace/irls.hpp"

#include <fmt/format.h>

#include <Eigen/Cholesky>

#include "bayeslogit/data/design/coordinates.hpp"
#include "bayeslogit/data/design/priors/settings.hpp"
#include "bayeslogit/inference/laplace/independent_levels.hpp"
#include "bayeslogit/inference/laplace/mode_search.hpp"
#include "bayeslogit/inference/laplace/quasi_newton.hpp"
#include "bayeslogit/inference/rows/matrix_rows.hpp"
#include "bayeslogit/inference/rows/one_hot_rows.hpp"
#include "bayeslogit/support/linalg/dense_row_variances.hpp"
#include "harness/dense_rows.hpp"
#include "harness/random_matrix.hpp"
#include "harness/refusal.hpp"
#include "harness/training_data.hpp"

namespace bayeslogit::testing {
namespace {

Prior prior_of(const TrainingData& read, const std::string& text = "") {
  std::vector<PriorClause> clauses;
  if (!text.empty()) clauses.push_back(parse_prior(text));
  return make_prior(resolve_priors(clauses, default_prior_scale, read.data.encoding), read.data.encoding,
                    read.rows.layout());
}

Approximation fit(const RowSource& rows, const Prior& prior, int threads = 1) {
  return laplace_posterior({rows, logit_likelihood(), prior}, Vector::Zero(rows.shape().size()), {threads});
}

std::string trap(const std::string& name) { return source_file("tests/inference/laplace/traps/" + name + ".csv"); }

// One plain Newton step on the dense matrix measures the distance to the mode, in sds along the worst direction.
void check_at_mode(const RowSource& rows, const Prior& prior, const Approximation& q) {
  Quadratic local = DenseRows(rows).likelihood(q.gaussian.mean);
  prior.add_to(local, q.gaussian.mean);
  const Matrix negative_hessian = negative_hessian_of(local);
  const Eigen::LLT<Matrix> a(negative_hessian);
  CHECK(std::sqrt(local.gradient.dot(a.solve(local.gradient))) < 1e-6);
  CHECK(mismatch(q.gaussian.covariance->dense().matrix(), negative_hessian) < 1e-11);
  const double log_evidence = local.value + a.rows() * log_two_pi / 2 - a.matrixLLT().diagonal().array().log().sum();
  CHECK(q.log_normaliser == doctest::Approx(log_evidence).epsilon(1e-11));
}

// For tables too ill-conditioned for that: the textbook's log posterior is lower a twentieth of an sd away, on both
// sides of each axis of the Gaussian.
void check_is_maximum(const RowSource& rows, const Prior& prior) {
  const Gaussian q = fit(rows, prior).gaussian;
  const DenseRows dense(rows);
  const auto log_posterior = [&](const Vector& w) { return dense.likelihood(w).value + prior.log_density(w); };
  const double peak = log_posterior(q.mean);
  for (Index j = 0; j < q.size(); ++j) {
    const Vector step = q.covariance->colour(Vector::Unit(q.size(), j)) / 20;
    CHECK(std::max(log_posterior(q.mean + step), log_posterior(q.mean - step)) < peak);
  }
}

enum class Order { shuffled, by_outcome, by_level };

// Enough rows for a warm start on a sample, with a level and a column that most samples miss.
std::string large_table(Order order, double intercept) {
  Seeded random(1);
  std::vector<std::string> groups(12);
  for (int n = 0; n < 130'000; ++n) {
    const std::size_t level = n % 20'000 == 7 ? 11 : random.below(5);
    const int x = static_cast<int>(100 * random.normal());
    const int z = x + static_cast<int>(30 * random.normal());
    const int rare = n % 9000 == 0 ? 1 : 0;
    const int y = random.chance(sigmoid(intercept + 0.03 * x - 0.015 * z + 0.3 * level - 2 * rare)) ? 1 : 0;
    groups[order == Order::by_outcome ? y
           : order == Order::by_level ? level
                                      : 0] += fmt::format("{},{},{},g{},{}\n", x, z + 10'000, rare, level, y);
  }
  return "x,z,rare,g,y\n" + joined(groups, "");
}

TEST_CASE("IRLS arrives on the tables that trap it") {
  struct Case {
    std::string name;
    ModelSpec spec;
    double log_evidence;
    std::vector<double> means;
    std::vector<double> sds;
  };
  // Reference values under normal(0,10), which this library had no part in.
  const std::vector<Case> cases{
      {"newton_diverges",
       {},
       -10.6007025660084,
       {-1.0998769079, 1.8319220436, -0.92773435205},
       {1.4753323, 2.3355834, 1.1533222}},
      {"offset_large", {.offset = "off"}, -88.3702431898544, {-40.030647906, 1.8871911394}, {0.39493145, 0.58417206}},
      {"sentinel_outlier", {}, -41.1232381514222, {-0.035458783263, 1.4201309948}, {0.29071167, 0.45875196}},
      {"cancellation_silent",
       {},
       -83.4641244290427,
       {-0.00032097006491, -0.007785404972, 0.0077854029364},
       {10, 0.0013407903, 0.0013407899}},
      {"cancellation_offset",
       {},
       -92.8825454470288,
       {0.00012362323248, -0.12915799304, 0.12915799171},
       {10, 0.024430753, 0.024430753}},
      {"collinear_money",
       {},
       -106.641842184347,
       {-2.9994276153, 1.3915359082e-09, -1.5018655039e-09, -1.1032959567e-10},
       {0.7752935, 5.7735027, 5.7735027, 5.7735027}},
      {"complete_separation",
       {},
       -9.88331980002138,
       {-1.9444692792, 16.749975728, -0.45595033297},
       {0.96471377, 5.8337537, 1.0401227}},
      {"duplicate_column",
       {},
       -41.1743283853598,
       {-0.057532119373, 0.77024890021, 0.77024890021, -1.0008409292},
       {0.30971867, 7.0754331, 7.0754331, 0.42364446}},
      {"weights_huge",
       {.weights = "w"},
       -196795920.106237,
       {0.17016881115, 1.2650884736},
       {0.00012198549, 0.000190208}},
  };
  for (const Case& c : cases) {
    INFO(c.name);
    const TrainingData read(trap(c.name), c.spec);
    const Approximation q = fit(read.rows, prior_of(read, "normal(0,10)"));
    const LinearMap reported = recentring(read.data.encoding, read.rows.layout(), Centre::zero);
    const Vector means = reported * q.gaussian.mean;
    const Vector sds = q.gaussian.covariance->sds(reported, {});
    REQUIRE(means.size() == std::ssize(c.means));
    for (Index j = 0; j < means.size(); ++j) {
      INFO("coefficient ", j);
      CHECK(std::abs(means[j] - c.means[j]) / c.sds[j] < 1e-5);
      CHECK(std::abs(sds[j] / c.sds[j] - 1) < 1e-4);
    }
    CHECK(std::abs(q.log_normaliser - c.log_evidence) < 1e-4);
    for (const char* text : {"", "t(1)"}) check_is_maximum(read.rows, prior_of(read, text));
  }
}

TEST_CASE("a flat prior gives the maximum likelihood, and no fit on separated or collinear data") {
  const TrainingData birthwt(source_file("data/birthwt.csv"), {.formula = "low ~ . - bwt"});
  check_at_mode(birthwt.rows, {}, fit(birthwt.rows, {}));
  for (const char* name : {"complete_separation", "duplicate_column"}) {
    INFO(name);
    check_refusal(Fault::fit, {"maximum"}, [&] { fit(TrainingData(trap(name)).rows, {}); });
  }
}

TEST_CASE("under a normal prior IRLS arrives whatever the scales, outliers, weights and offsets") {
  for (int seed = 0; seed < 300; ++seed) {
    Seeded random(seed);
    const double origin = random.pick({0.0, 1e3, 1.7e9});
    const double unit = origin > 0 ? random.pick({1.0, 1e3}) : random.pick({1e-6, 1.0, 1e6});
    const double strength = random.pick({0.0, 2.0, 1e3});
    const double noise = random.pick({0.0, 1e-6, 1.0});
    const double weight = random.pick({1.0, 1e-3, 1e6});
    const double offset = random.pick({0.0, 0.0, 40.0});
    std::string csv = "a,b,g,w,o,y\n";
    for (int n = random.pick({3, 12, 80}); n > 0; --n) {
      const double x = random.normal() * (random.chance(0.02) ? 1e6 : 1);
      const double twin = x + noise * random.normal();
      const std::size_t level = random.below(3);
      const double o = offset * random.uniform();
      csv += fmt::format("{},{},g{},{},{},{:d}\n", origin + unit * x, unit * twin, level, weight, o,
                         random.chance(sigmoid(strength * x)));
    }
    const TrainingData read(csv, {.formula = "y ~ a + b + g", .weights = "w", .offset = "o", .allows_fractions = true});
    for (const std::string text : {"", "normal(0,10)"}) {
      INFO("seed ", seed, ", prior ", text);
      check_is_maximum(read.rows, prior_of(read, text));
    }
  }
}

TEST_CASE("the mode and its exact Hessian, under normal and Student-t priors") {
  const TrainingData read(source_file("data/birthwt.csv"), {.formula = "low ~ factor(race)*smoke + spline(age) + lwt"});
  for (const char* text : {"", "normal(0,100)", "t(1)", "t(7)"}) {
    const Prior prior = prior_of(read, text);
    check_at_mode(read.rows, prior, fit(read.rows, prior));
  }
}

TEST_CASE("large data reaches the same mode in any row order, with the same bytes on any number of threads") {
  for (const double intercept : {0.0, -7.0}) {
    std::vector<double> evidences;
    for (const Order order : {Order::shuffled, Order::by_outcome, Order::by_level}) {
      INFO("intercept ", intercept, ", order ", static_cast<int>(order));
      const TrainingData read(large_table(order, intercept), {.formula = "y ~ (x + z)*g + x*z + x^2 + rare"}, {2});
      REQUIRE(is_large(read.rows));
      const Prior prior = prior_of(read);
      const Approximation q = fit(read.rows, prior);
      check_at_mode(read.rows, prior, q);
      evidences.push_back(q.log_normaliser);
      CHECK(std::abs(evidences.back() - evidences.front()) < 1e-5);
      if (order != Order::shuffled) continue;
      for (const int threads : {2, 5}) {
        const Approximation again = fit(read.rows, prior, threads);
        CHECK(mismatch(again.gaussian.mean, q.gaussian.mean) == 0);
        CHECK(mismatch(again.gaussian.covariance->dense().lower(), q.gaussian.covariance->dense().lower()) == 0);
        CHECK(again.log_normaliser == q.log_normaliser);
      }
    }
  }
}

TEST_CASE("many levels reach the mode, whether or not their columns depend on each other") {
  for (const double dependence : {0.0, 0.98}) {
    Seeded random(5);
    std::string csv = "x,a,b,y\n";
    for (int n = 0; n < 200'000; ++n) {
      const double x = random.normal();
      const std::size_t a = random.below(1 + random.below(120));
      const std::size_t b = random.chance(dependence) ? a / 2 : random.below(45);
      csv += fmt::format("{:.3f},a{},b{},{:d}\n", x, a, b, random.chance(sigmoid(x + std::sin(a) + std::cos(b) - 2)));
    }
    const TrainingData read(csv, {.formula = "y ~ x + a + b"}, {2});
    const Prior prior = prior_of(read);
    REQUIRE(is_large(read.rows));
    REQUIRE(IndependentLevels::suits({read.rows, logit_likelihood(), prior}));
    const Approximation q = fit(read.rows, prior, 2);
    check_at_mode(read.rows, prior, q);
    CHECK(q.iterations < 25);
    CHECK(q.log_normaliser == fit(read.rows, prior, 1).log_normaliser);
  }
}

TEST_CASE("one-hot rows give the gradient of the rows themselves") {
  Seeded random(6);
  std::string csv = "x,a,b,c,d,e,y\n";
  for (int n = 0; n < 1500; ++n) {
    csv += fmt::format("{:.3f},a{},b{},{},d{},e{},{:d}\n", random.normal(), random.below(30), random.below(2),
                       random.below(4), random.below(3), random.below(5), random.chance(0.4));
  }
  for (const char* formula : {"y ~ a", "y ~ x + a + b", "y ~ e*x + a + factor(c) + b*d"}) {
    const TrainingData read(csv, {.formula = formula});
    const auto one_hot = read.rows.one_hot();
    REQUIRE(one_hot);
    const LinearMap& map = one_hot->from_weights;
    const Vector w = random_matrix(random, map.cols(), 1);
    const Quadratic wanted = logit_likelihood().at(read.rows, w, Derivatives::first, {});
    const Quadratic found = logit_likelihood().at(*one_hot->rows, map * w, Derivatives::first, {});
    CHECK(found.value == doctest::Approx(wanted.value).epsilon(1e-12));
    CHECK((map.transpose() * found.gradient - wanted.gradient).norm() < 1e-9);
  }
}

TEST_CASE("wide data, with and without more rows than columns") {
  Seeded random(2);
  constexpr std::size_t columns = 250;
  for (const std::size_t count : {100, 2100}) {
    const Matrix x = random_matrix(random, count, columns);
    std::vector<double> events(count);
    for (std::size_t n = 0; n < count; ++n) events[n] = random.chance(sigmoid(x.row(n).sum() / 3)) ? 1 : 0;
    const MatrixRows rows({x.data(), count, columns, 1, count}, events);
    const Prior prior(
        Gaussian{Vector::Zero(columns), dense_covariance(Cholesky(Matrix::Identity(columns, columns) / 3))});
    check_at_mode(rows, prior, fit(rows, prior, 2));
  }
}

}  // namespace
}  // namespace bayeslogit::testing
