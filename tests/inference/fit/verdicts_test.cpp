// The accuracy check and the automatic method, held against the sampler on small and awkward tables.
// tests/bench/verdicts.py does the same through the program, on as many tables as one likes.
#include <doctest/doctest.h>

#include "bayeslogit/inference/diagnostics/posterior_moments.hpp"
#include "bayeslogit/inference/fit/fit.hpp"
#include "bayeslogit/inference/likelihood/links.hpp"
#include "bayeslogit/support/math/logistic.hpp"
#include "harness/refusal.hpp"
#include "harness/simulated_data.hpp"

namespace bayeslogit::simulated {
namespace {

template <class Item>
Item one_of(std::initializer_list<Item> items, Random& random) {
  return items.begin()[random.below(std::ssize(items))];
}

Data small_table(Random& random) {
  Vector w = 0.5 * random.normals(one_of<Index>({2, 3, 6, 9}, random), 1);
  w[0] = one_of({0.0, -1.0, -3.0}, random);
  return draw_data(one_of<Index>({8, 20, 60, 150, 400}, random), w, random);
}

Data separated_table(Random& random) {
  const Vector w = random.normals(one_of<Index>({2, 3, 5}, random), 1);
  return separated_data(one_of<Index>({8, 20, 60}, random), w, random);
}

Data weighted_table(Random& random) {
  Data data = small_table(random);
  const double most = one_of({0.5, 3.0, 30.0}, random);
  for (std::size_t n = 0; n < data.trials.size(); ++n) {
    data.trials[n] = most * (0.1 + random.uniform());
    data.events[n] *= data.trials[n];
  }
  return data;
}

Data offset_table(Random& random) {
  Data data = small_table(random);
  const double spread = one_of({1.0, 4.0, 10.0}, random);
  for (double& event : data.events)
    event = random.uniform() < sigmoid(data.offset.emplace_back(spread * random.normal())) ? 1 : 0;
  return data;
}

// Each level has as many events as non-events, so the posterior has no skew. Offsets that agree with the outcomes make
// the likelihood a plateau.
Data symmetric_table(Random& random) {
  const auto levels = one_of<Index>({1, 3, 6, 12}, random);
  const double gap = one_of({0.0, 0.0, 2.0, 4.5, 9.0}, random);
  const double trials = one_of({1.0, 2.0, 10.0}, random);
  Data data{Matrix::Identity(levels, levels).replicate(2, 1)};
  for (Index n = 0; n < 2 * levels; ++n) {
    data.events.push_back(n < levels ? trials : 0);
    data.trials.push_back(trials);
    data.offset.push_back(n < levels ? gap : -gap);
  }
  return data;
}

Data many_levelled_table(Random& random) {
  const auto levels = one_of<Index>({5, 12, 30}, random);
  const int trials = one_of({2, 5, 10, 40, 200}, random);
  Data data{Matrix::Identity(levels, levels), std::vector<double>(levels), std::vector<double>(levels, trials)};
  for (double& events : data.events) {
    const double p = sigmoid(0.7 * random.normal() - 0.5);
    for (int trial = 0; trial < trials; ++trial) events += random.uniform() < p ? 1 : 0;
  }
  return data;
}

PosteriorMoments moments_of(const Fit& fit) {
  return {fit.posterior.gaussian.mean, sds_of(fit.posterior.gaussian), fit.log_evidence};
}

Fit checked_fit(const Data& data, const Prior& prior, Method method, const MethodLimits& limits = {}) {
  const Index size = data.features.cols();
  const FitSettings settings{.method = method, .checks = CheckSettings{identity_map(size)}, .limits = limits};
  return fit_model({data.rows(), logit_likelihood(), prior}, Vector::Zero(size).eval(), settings, Context::serial());
}

// By quadrature where each row has a weight to itself, since a sample of many skewed weights leaves some sd well off.
// Otherwise by sampling with a seed of its own, so that it does not share its noise with a fit that samples.
PosteriorMoments exact_moments(const Data& data, double prior_sd) {
  const Index size = data.features.cols();
  if (data.features.rows() == size && data.features.isIdentity()) {
    const Prior prior = independent_prior(1, prior_sd);
    PosteriorMoments exact{Vector(size), Vector(size)};
    for (Index j = 0; j < size; ++j) {
      const Data row{Matrix::Ones(1, 1), {data.events[j]}, {data.trials[j]}};
      const Exact own = by_quadrature(row, prior, laplace_of(row.rows(), prior).gaussian);
      exact.means[j] = own.mean[0];
      exact.sds[j] = own.sds[0];
      exact.log_evidence += own.log_evidence;
    }
    return exact;
  }
  const Fit sampled = fit_model({data.rows(), logit_likelihood(), independent_prior(size, prior_sd)},
                                Vector::Zero(size).eval(), {Method::sample, 77}, Context::serial());
  REQUIRE(sampled.sampling->ess > 2000);
  return moments_of(sampled);
}

TEST_CASE("a good fit is never far off, a close fit is mostly good, and the automatic method is accurate") {
  constexpr std::array tables{small_table,  separated_table, weighted_table,
                              offset_table, symmetric_table, many_levelled_table};
  int far = 0;
  int far_without_skew = 0;
  int close = 0;
  int close_and_good = 0;
  std::array<int, 4> chosen{};
  for (std::uint64_t seed = 0; seed < 120; ++seed) {
    CAPTURE(seed);
    Random random({seed});
    const Data data = tables[seed % tables.size()](random);
    const double prior_sd = one_of({0.5, 1.5, 1.5, 5.0}, random);
    const Prior prior = independent_prior(data.features.cols(), prior_sd);
    const PosteriorMoments exact = exact_moments(data, prior_sd);

    const Fit laplace = checked_fit(data, prior, Method::laplace);
    const Accuracy& check = laplace.checks->laplace;
    const Accuracy errors = moments_of(laplace).errors_against(exact);
    if (errors.relative_to({0.35, 0.2, 0.7}) > 1) {
      CHECK(!check.is_good());
      ++far;
      far_without_skew += check.shift < good_limits.shift ? 1 : 0;
    }
    if (errors.relative_to({0.15, 0.07, 0.25}) < 1) {
      ++close;
      close_and_good += check.is_good() ? 1 : 0;
    }

    const Fit automatic = checked_fit(data, prior, Method::automatic);
    const Accuracy left = moments_of(automatic).errors_against(exact);
    INFO(name_of(automatic.method), ": ", left.shift, " sd, ", left.sd_error, ", ", left.evidence_error, " nats");
    CHECK(!automatic.shortfall);
    CHECK(left.relative_to({0.1, 0.08, 0.1}) < 1);
    ++chosen.at(static_cast<std::size_t>(automatic.method));
  }
  CHECK(5 * close_and_good >= 4 * close);

  // The tables reach every case.
  CHECK(far >= 15);
  CHECK(far_without_skew >= 2);
  CHECK(close >= 15);
  CHECK(std::ranges::min(chosen) >= 3);
}

TEST_CASE("the error of the evidence grows with the levels, as quadrature says") {
  const Data one{Matrix::Ones(1, 1), {3}, {10}};
  const Approximation level = laplace_of(one.rows(), independent_prior(1, 1.5));
  const double error =
      by_quadrature(one, independent_prior(1, 1.5), level.gaussian).log_evidence - level.log_normaliser;
  for (const Index levels : {20, 400}) {
    const Data all{Matrix::Identity(levels, levels), std::vector<double>(levels, 3), std::vector<double>(levels, 10)};
    const Accuracy check = checked_fit(all, independent_prior(levels, 1.5), Method::laplace).checks->laplace;
    CHECK(check.evidence_error / (static_cast<double>(levels) * error) == doctest::Approx(1).scale(0).epsilon(0.25));
    CHECK(check.is_good() == (levels == 20));
  }
}

TEST_CASE("EP's check finds the error of its sd, as quadrature says") {
  // The likelihood is nearly a step, so the posterior is half of the prior.
  for (const double weight : {1.0, 30.0, 1000.0}) {
    CAPTURE(weight);
    const Data data = Data{Matrix::Ones(1, 1), {1}, {1}}.weighted(weight);
    const Prior prior = independent_prior(1, 10);
    const Fit ep = checked_fit(data, prior, Method::ep);
    const double error =
        std::abs(sds_of(ep.posterior.gaussian)[0] / by_quadrature(data, prior, ep.posterior.gaussian).sds[0] - 1);
    CHECK(std::abs(ep.checks->refined->sd_error - error) < 0.03 + 0.2 * error);
  }
}

TEST_CASE("the automatic method stops at its limits, and says what is left") {
  Random random({3});
  const Data data = separated_data(40, Vector{{0.0, 1.0}}, random);
  const Prior prior = independent_prior(2, 20);
  CHECK(checked_fit(data, prior, Method::automatic).method == Method::sample);
  for (const MethodLimits& limits : {MethodLimits{.cycles = 1e5}, MethodLimits{.furthest = Method::ep}}) {
    const Fit fit = checked_fit(data, prior, Method::automatic, limits);
    CHECK(fit.method == Method::ep);
    REQUIRE(fit.shortfall);
    CHECK(fit.shortfall->next == Method::sample);
    const Exact exact = by_quadrature(data, prior, fit.posterior.gaussian);
    const Accuracy errors = moments_of(fit).errors_against({exact.mean, exact.sds, exact.log_evidence});
    CHECK(std::abs(fit.shortfall->errors.sd_error - errors.sd_error) < 0.05);
  }
}

}  // namespace
}  // namespace bayeslogit::simulated
