#include "bayeslogit/inference/sampling/sampling.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <thread>

#include "bayeslogit/error.hpp"
#include "bayeslogit/inference/ep/ep.hpp"
#include "bayeslogit/inference/sampling/importance.hpp"
#include "bayeslogit/inference/sampling/pareto.hpp"
#include "bayeslogit/inference/sampling/smc.hpp"
#include "harness/simulated_data.hpp"

namespace bayeslogit::simulated {
namespace {

constexpr std::array routes{SamplingRoute::automatic, SamplingRoute::tempered};

Gaussian best_gaussian(const RowSource& rows, const Prior& prior) {
  const Approximation laplace = laplace_of(rows, prior);
  if (!prior.is_normal()) return laplace.gaussian;
  return ep_posterior({rows, logit_likelihood(), prior}, laplace.gaussian, Context::serial()).approximation.gaussian;
}

SampledPosterior sample(const RowSource& rows, const Prior& prior, SamplingRoute route, int threads = 2) {
  return sample_posterior({rows, logit_likelihood(), prior}, best_gaussian(rows, prior), 1, Context{threads}, route);
}

void check_targets(const SamplingSummary& summary) {
  CHECK(summary.reached_target);
  CHECK(summary.ess >= target_ess);
  CHECK(summary.log_evidence_se <= target_log_evidence_se);
}

void check_exact(const SampledPosterior& sampled, const Exact& exact) {
  check_targets(sampled.summary);
  CHECK(std::abs(sampled.log_evidence - exact.log_evidence) < 4 * sampled.summary.log_evidence_se);
  CHECK(worst_error(sampled.moments, exact.mean, exact.sds) < 0.06);
  REQUIRE(sampled.draws.cols() == kept_draws);
  // Any part of the draws serves, since their order is random.
  const Vector mean = sampled.draws.leftCols(1000).rowwise().mean();
  CHECK((mean - exact.mean).cwiseQuotient(exact.sds).cwiseAbs().maxCoeff() < 0.15);
}

void check_both_routes(const Data& data, const Prior& prior) {
  const Exact exact = by_quadrature(data, prior, best_gaussian(data.rows(), prior));
  for (const SamplingRoute route : routes) {
    CAPTURE(route);
    const SampledPosterior sampled = sample(data.rows(), prior, route);
    CHECK(sampled.summary.tempered == (route == SamplingRoute::tempered));
    check_exact(sampled, exact);
  }
}

TEST_CASE("sampling matches quadrature, with counts and offsets") {
  Random random({1});
  Data data = draw_data(10, Vector{{0.5, 1.5}}, random, 3).weighted(0.7);
  for (Index n = 0; n < 10; ++n) data.offset.push_back(1 + random.normal());
  check_both_routes(data, independent_prior(2, 3));
  check_both_routes(data, independent_prior(2, 1, 1));
  check_both_routes(data,
                    Prior(Gaussian{Vector{{1.0, -1.0}}, dense_covariance(Cholesky(Matrix{{0.5, 0.0}, {0.4, 0.8}}))}));
}

TEST_CASE("sampling matches quadrature on separated data under a wide prior") {
  Random random({2});
  check_both_routes(separated_data(12, Vector{{0.2, 1.0}}, random), independent_prior(2, 50));
}

TEST_CASE("sampling finds a Cauchy tail that the data leave alone") {
  // σ(w) + σ(−w) = 1, so one event has evidence ½, and the posterior's upper tail is twice the prior's.
  const Data data{Matrix::Ones(1, 1), {1}, {1}, {}};
  for (const SamplingRoute route : routes) {
    CAPTURE(route);
    const SampledPosterior sampled = sample(data.rows(), independent_prior(1, 2.5, 1), route);
    check_targets(sampled.summary);
    CHECK(std::abs(sampled.log_evidence - std::log(0.5)) < 4 * sampled.summary.log_evidence_se);
    const double beyond = static_cast<double>((sampled.draws.array() > 50).count()) / kept_draws;
    CHECK(std::abs(beyond - 2 * std::atan(2.5 / 50) / std::numbers::pi) < 0.012);
  }
}

TEST_CASE("tempering is exact with more columns than rows") {
  // Orthogonal rows have independent log-odds, so the posterior is a product of one-dimensional ones.
  constexpr Index count = 4;
  const Data data{Matrix::Identity(count, count).replicate(1, 3), {1, 0, 1, 1}, {1, 1, 1, 1}, {}};
  const Data one{Matrix::Constant(1, 1, 1), {1}, {1}, {}};
  const Prior sum_prior = independent_prior(1, 10 * std::sqrt(3.0));
  const double mean = by_quadrature(one, sum_prior, laplace_of(one.rows(), sum_prior).gaussian).mean[0] / 3;
  const Exact exact{mean * Vector{{1.0, -1.0, 1.0, 1.0}}.replicate(3, 1),
                    Vector::Constant(3 * count, std::sqrt(100 - mean * mean)), count * std::log(0.5)};
  const Prior prior = independent_prior(3 * count, 10);
  const Gaussian laplace = laplace_of(data.rows(), prior).gaussian;
  check_exact(
      sample_posterior({data.rows(), logit_likelihood(), prior}, laplace, 1, Context{2}, SamplingRoute::tempered),
      exact);
}

TEST_CASE("sampling escalates by itself from a poor start, and admits it when work runs out") {
  Random random({3});
  const Data data = draw_data(16, Vector{{0.5, 1.0}}, random);
  const Prior prior = independent_prior(2, 3);
  const Gaussian good = best_gaussian(data.rows(), prior);
  const Gaussian poor{good.mean + 3 * sds_of(good), dense_covariance(Cholesky(100 * good.covariance->dense().lower()))};
  const SampledPosterior sampled = sample_posterior({data.rows(), logit_likelihood(), prior}, poor, 1, Context{2});
  CHECK(sampled.summary.tempered);
  check_exact(sampled, by_quadrature(data, prior, good));

  const SampledPosterior starved =
      sample_by_tempering({data.rows(), logit_likelihood(), prior}, poor, {1}, {1e4, 1e4}, Context{2});
  CHECK_FALSE(starved.summary.reached_target);
  CHECK(starved.draws.allFinite());
}

TEST_CASE("the standard error of the log evidence matches its spread over seeds") {
  const Data data{Matrix{{1.0, -1.0}, {1.0, -0.3}, {1.0, 0.5}, {1.0, 1.2}}, {0, 0, 1, 1}, {1, 1, 1, 1}, {}};
  const Prior prior = independent_prior(2, 5);
  const Gaussian start = best_gaussian(data.rows(), prior);
  const double exact = by_quadrature(data, prior, start).log_evidence;
  for (const SamplingRoute route : routes) {
    CAPTURE(route);
    Eigen::ArrayXd scores(50);
    for (Index seed = 0; seed < scores.size(); ++seed) {
      const SampledPosterior sampled =
          sample_posterior({data.rows(), logit_likelihood(), prior}, start, seed, Context{2}, route);
      scores[seed] = (sampled.log_evidence - exact) / sampled.summary.log_evidence_se;
    }
    CHECK(std::abs(scores.mean()) < 0.45);
    CHECK(std::abs(std::sqrt(scores.square().mean()) - 1) < 0.3);
  }
}

TEST_CASE("sampling gives the same bytes on any number of threads, and reports on the caller's") {
  Random random({4});
  const Data data = draw_data(16, Vector{{0.5, 1.0, -1.0}}, random);
  const Prior prior = independent_prior(3, 2, 4);
  const Gaussian start = best_gaussian(data.rows(), prior);
  for (const SamplingRoute route : routes) {
    std::vector<std::thread::id> reporters;
    const Context context{3, [&](const Progress&) { reporters.push_back(std::this_thread::get_id()); }};
    const SampledPosterior one = sample(data.rows(), prior, route, 1);
    const SampledPosterior three = sample_posterior({data.rows(), logit_likelihood(), prior}, start, 1, context, route);
    CHECK(one.log_evidence == three.log_evidence);
    CHECK((one.draws == three.draws));
    CHECK((one.moments.covariance->dense().lower() == three.moments.covariance->dense().lower()));
    CHECK(std::ranges::count(reporters, std::this_thread::get_id()) == std::ssize(reporters));
  }
}

TEST_CASE("the batched posterior has the right gradient, with coded features and grouped priors") {
  Random random({5});
  const Data data = data_with_levels(600, random);
  const Prior prior(identity_map(5), {student_term({0, 3, 0, 1.5, {3}}, 3), normal_term({3, 2, 0.5, 2})});
  const CodedRows coded(data, 3);
  const MatrixRows dense = data.rows();
  const Approximation laplace = laplace_of(dense, prior);
  const Problem problem{coded, logit_likelihood(), prior};
  const WhitenedPosterior posterior(problem, laplace.gaussian, Context::serial());
  const double at_mode = posterior.at(Matrix::Zero(5, 1), Gradients::without).values[0];
  CHECK(at_mode + 2.5 * log_two_pi == doctest::Approx(laplace.log_normaliser).epsilon(1e-10));

  const Matrix z = random.normals(5, 3);
  const Matrix step = 1e-5 * random.normals(5, 3);
  const auto check_gradient = [&](const auto& density) {
    const Vector rise =
        density.at(z + step, Gradients::without).values - density.at(z - step, Gradients::without).values;
    const Vector promised = 2 * density.at(z, Gradients::with).gradients.cwiseProduct(step).colwise().sum();
    CHECK((rise - promised).norm() < 1e-6 * rise.norm());
  };
  check_gradient(posterior);
  check_gradient(posterior.proposal());
}

TEST_CASE("sampling keeps its digits on collinear columns") {
  Random random({6});
  Data data = draw_data(40, Vector{{0.3, 1.0}}, random);
  data.features.col(1) *= 5e9;
  data.features = data.features(Eigen::seqN(0, data.features.rows()), {0, 1, 1}).eval();
  const Prior prior = independent_prior(3, 10);
  const SampledPosterior sampled = sample(data.rows(), prior, SamplingRoute::automatic);
  const Gaussian ep = best_gaussian(data.rows(), prior);
  check_targets(sampled.summary);
  CHECK(worst_error(sampled.moments, ep.mean, sds_of(ep)) < 0.06);
  CHECK(std::abs(sampled.moments.covariance->log_det_precision() - ep.covariance->log_det_precision()) < 0.2);
}

TEST_CASE("Pareto k recovers the shape of a tail") {
  Random random({8});
  for (const double k : {-0.5, 0.3, 0.9}) {
    Vector weights(40'000);
    for (double& weight : weights) weight = (std::pow(1 - random.uniform(), -k) - 1) / k;
    CHECK(std::abs(pareto_k(weights) - k) < 0.2);
  }
  CHECK(pareto_k(Vector::Ones(1000)) == 0);
  CHECK(pareto_k(Vector::Unit(1000, 3)) > worst_pareto_k);
}

TEST_CASE("resampling takes each draw as often as its weight says") {
  Random random({9});
  const std::vector<Index> chosen = resample(Vector{{0.0, 3.0, 0.0, 1.0, 0.0}}, 100, random);
  CHECK(std::ranges::count(chosen, 1) == 75);
  CHECK(std::ranges::count(chosen, 3) == 25);
  CHECK_FALSE(std::ranges::is_sorted(chosen));
}

}  // namespace
}  // namespace bayeslogit::simulated
