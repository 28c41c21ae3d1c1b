#include "bayeslogit/inference/ep/ep.hpp"
#include "bayeslogit/support/math/logistic.hpp"

#include <doctest/doctest.h>

#include "bayeslogit/error.hpp"
#include "bayeslogit/inference/likelihood/tail_link.hpp"
#include "harness/simulated_data.hpp"

namespace bayeslogit::simulated {
namespace {

EpPosterior propagate(const RowSource& rows, const Prior& prior, int threads = 1) {
  return ep_posterior({rows, logit_likelihood(), prior}, laplace_of(rows, prior).gaussian, Context{threads});
}

Approximation ep_of(const Data& data, const Prior& prior) { return propagate(data.rows(), prior).approximation; }

void check_against_quadrature(const Data& data, const Prior& prior, double within) {
  const Approximation ep = ep_of(data, prior);
  const Exact exact = by_quadrature(data, prior, ep.gaussian);
  CHECK(worst_error(ep.gaussian, exact.mean, exact.sds) < within);
  CHECK(std::abs(ep.log_normaliser - exact.log_evidence) < within);
}

void check_same(const Approximation& a, const Approximation& b, double within) {
  CHECK(worst_error(a.gaussian, b.gaussian.mean, sds_of(b.gaussian)) < within);
  CHECK(std::abs(a.log_normaliser - b.log_normaliser) < within);
}

TiltedMoments tilted_logistic(double mean, double variance, double power) {
  const auto tail = [](double b) { return LogTerm{log_sigmoid(b), sigmoid(-b), sigmoid(b) * sigmoid(-b)}; };
  return tilted_by_quadrature(tail, mean, variance, power);
}

TEST_CASE("the tilt of a whole trial is the logistic-normal integral") {
  for (const double variance : {0.0, 1e-12, 0.009, 0.011, 1.0, 50.0, 1e4, 1e12}) {
    for (const double z : {-5.0, -1.0, 0.0, 0.3, 4.0}) {
      CAPTURE(variance);
      CAPTURE(z);
      const double scale = std::sqrt(1 + variance);
      const TiltedMoments ours = tilted_logistic(z * scale, variance, 1);
      const LogisticNormal theirs = logistic_normal(z * scale, variance);
      CHECK(std::abs(ours.log_mass - theirs.log_mass) < 1e-6);
      CHECK(std::abs(ours.gradient - theirs.gradient) * scale < 1e-6);
      CHECK(std::abs(ours.negative_hessian - theirs.negative_hessian) * scale * scale < 1e-5);
    }
  }
}

TEST_CASE("the tilted variance keeps its digits under a vast, distant cavity") {
  // The cavity is then exp(−a/2) near 0, and σ(a)·exp(−a/2) = ½ sech(a/2) has variance π².
  const double variance = 1e12;
  CHECK(tilted_logistic(-variance / 2, variance, 1).shrinkage * variance ==
        doctest::Approx(std::numbers::pi * std::numbers::pi));
}

TEST_CASE("EP is exact for one site, whole or fractional") {
  for (const double weight : {1.0, 0.6, 0.01}) {
    for (const double sd : {0.05, 1.0, 10.0}) {
      CAPTURE(weight);
      CAPTURE(sd);
      check_against_quadrature({Matrix::Ones(1, 1), {0}, {weight}, {0.7}}, independent_prior(1, sd), 1e-4);
    }
  }
}

TEST_CASE("EP is close to quadrature where Laplace is not") {
  Random random({1});
  Data data = draw_data(25, Vector{{0.5, 1.5}}, random);
  const Prior prior = independent_prior(2, 2);
  const Approximation laplace = laplace_of(data.rows(), prior);
  const Exact exact = by_quadrature(data, prior, laplace.gaussian);
  CHECK(worst_error(laplace.gaussian, exact.mean, exact.sds) > 0.1);
  check_against_quadrature(data, prior, 0.03);
  check_against_quadrature(data.weighted(0.4), prior, 0.03);
  check_against_quadrature(data.weighted(2.5), prior, 0.03);
  for (Index n = 0; n < 25; ++n) data.offset.push_back(3 + random.normal());
  check_against_quadrature(data, prior, 0.03);
}

TEST_CASE("EP does not depend on aggregation, or on rows of no weight") {
  Random random({2});
  Data counts = draw_data(600, Vector{{-1.0, 2.0, 0.5}}, random, 3);
  counts.events[5] = counts.trials[5] = 0;
  const Prior prior = independent_prior(3, 3);
  check_same(ep_of(counts, prior), ep_of(counts.one_row_per_trial(), prior), 1e-8);
}

TEST_CASE("EP treats a coded feature as its indicators") {
  Random random({3});
  const Data data = data_with_levels(70, random);
  const Prior prior = independent_prior(5, 2);
  check_same(propagate(CodedRows(data, 3), prior).approximation, ep_of(data, prior), 1e-8);
}

TEST_CASE("EP gives the same bytes on any number of threads") {
  Random random({4});
  const Data data = draw_data(30'000, Vector::Constant(20, 0.2), random);
  const Prior prior = independent_prior(20, 1);
  const Approximation one = ep_of(data, prior);
  const Approximation three = propagate(data.rows(), prior, 3).approximation;
  CHECK(one.iterations <= 4);
  CHECK(one.log_normaliser == three.log_normaliser);
  CHECK((one.gaussian.mean == three.gaussian.mean));
  CHECK((one.gaussian.covariance->dense().lower() == three.gaussian.covariance->dense().lower()));
}

TEST_CASE("a cavity is the posterior of the other trials") {
  Random random({5});
  Data data = draw_data(30, Vector{{0.5, 1.0}}, random, 2);
  data.events[0] = 1;
  const Prior prior = independent_prior(2, 2);
  const auto marginals = [&](const Gaussian& q) {
    Marginals all{};
    Vector::Map(all.mean.data(), 30) = data.features * q.mean;
    Vector::Map(all.variance.data(), 30) =
        (q.covariance->dense().inverse_lower() * data.features.transpose()).colwise().squaredNorm();
    return all;
  };
  const EpPosterior ep = propagate(data.rows(), prior);
  BlockScratch scratch;
  Cavities cavities;
  ep.cavities(data.rows().block(0, scratch), 0, marginals(ep.approximation.gaussian), cavities);
  for (const double event : {0.0, 1.0}) {
    Data fewer = data;
    fewer.trials[0] -= 1;
    fewer.events[0] -= event;
    const Marginals refit = marginals(ep_of(fewer, prior).gaussian);
    const Marginals& cavity = event == 1 ? cavities.without_event : cavities.without_non_event;
    CHECK(std::abs(cavity.mean[0] - refit.mean[0]) < 0.03 * std::sqrt(refit.variance[0]));
    CHECK(std::abs(cavity.variance[0] / refit.variance[0] - 1) < 0.1);
  }
}

TEST_CASE("EP converges on separated data of any weight") {
  Random random({6});
  const Data data = separated_data(20, Vector{{0.2, 1.0}}, random);
  check_against_quadrature(data, independent_prior(2, 10), 0.2);
  for (const double weight : {1e-3, 1e3, 5e9}) {
    CAPTURE(weight);
    CHECK(ep_of(data.weighted(weight), independent_prior(2, 300)).gaussian.mean[1] > 0);
  }
}

TEST_CASE("EP agrees with Laplace on billions of trials") {
  Random random({7});
  const Data data = draw_data(40, Vector{{0.2, 1.0}}, random).weighted(5e9);
  const Prior prior = independent_prior(2, 10);
  check_same(ep_of(data, prior), laplace_of(data.rows(), prior), 1e-3);
}

TEST_CASE("EP sees past an outlier that holds Laplace's mode at 0") {
  Random random({8});
  Data data = draw_data(40, Vector{{0.0, -1.0}}, random);
  data.features(0, 1) = 1e9;
  data.events[0] = 1;
  check_against_quadrature(data, independent_prior(2, 10), 0.05);
}

TEST_CASE("EP keeps its digits on collinear columns") {
  // Under N(0, s²I), two copies of a column are one column times √2, and their difference keeps its prior.
  Random random({9});
  Data single = draw_data(50, Vector{{0.3, 1.0}}, random);
  single.features.col(1) *= 5e9;
  Data twice = single;
  twice.features = single.features(Eigen::seqN(0, single.features.rows()), {0, 1, 1});
  single.features.col(1) *= std::numbers::sqrt2;
  const Approximation ep = ep_of(twice, independent_prior(3, 10));
  CHECK(std::abs(ep.log_normaliser - ep_of(single, independent_prior(2, 10)).log_normaliser) < 1e-4);
  CHECK(sds_of(ep.gaussian)[2] == doctest::Approx(10 / std::numbers::sqrt2).epsilon(1e-4));
}

}  // namespace
}  // namespace bayeslogit::simulated
