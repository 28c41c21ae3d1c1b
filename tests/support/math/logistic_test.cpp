#include "bayeslogit/support/math/logistic.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <vector>

#include "bayeslogit/support/math/normal.hpp"
#include "bayeslogit/support/parallel/block_store.hpp"

namespace bayeslogit::testing {
namespace {

// Simpson's rule on σ(a)·N(a | μ, v), with steps that are fine near the bend of σ and near the integrand's peak.
// (ln Z)′ is the mean of 1 − σ under the integrand, and −(ln Z)″ the mean of σ(1 − σ) less the variance of σ.
LogisticNormal by_quadrature(double mean, double variance) {
  if (variance == 0) return {log_sigmoid(mean), sigmoid(-mean), sigmoid(mean) * sigmoid(-mean)};
  const double sd = std::sqrt(variance);
  const double guess = std::clamp(0.0, mean, mean + variance);  // the peak of min(1, eᵃ)·N
  // In t = a − guess, and relative to the integrand there.
  const auto log_integrand = [&](double t) {
    return log_sigmoid(guess + t) - log_sigmoid(guess) - t * (t + 2 * (guess - mean)) / (2 * variance);
  };
  double mass = 0;
  double first = 0;
  double second = 0;
  const double reach = 12 * sd;
  for (double t = -reach; t < reach;) {
    const double step = std::min(sd / 24, 0.03 + std::abs(guess + t) / 150);
    for (const int node : {0, 1, 2}) {
      const double at = t + node * step / 2;
      const double weight = (node == 1 ? 4 : 1) * step / 6 * std::exp(log_integrand(at));
      const double complement = sigmoid(-guess - at);
      mass += weight;
      first += weight * complement;
      second += weight * complement * (2 * complement - 1);
    }
    t += step;
  }
  const double log_at_guess =
      log_sigmoid(guess) - std::pow(guess - mean, 2) / (2 * variance) - std::log(2 * std::numbers::pi * variance) / 2;
  return {log_at_guess + std::log(mass), first / mass, std::pow(first / mass, 2) - second / mass};
}

void check_close(const LogisticNormal& found, const LogisticNormal& expected, double variance) {
  CHECK(std::abs(found.log_mass - expected.log_mass) < 1e-7 + 1e-14 * std::abs(expected.log_mass));
  CHECK(std::abs(found.gradient - expected.gradient) < 2e-7 / std::sqrt(1 + variance) + 1e-7 * expected.gradient);
  CHECK(std::abs(found.negative_hessian - expected.negative_hessian) <
        2e-6 / (1 + variance) + 1e-8 * expected.gradient);
}

TEST_CASE("the integral of a sigmoid under a normal, for any mean and variance") {
  for (const double variance :
       {0.0, 1e-12, 1e-4, 0.02, 0.08, 0.081, 0.5, 1.0, 4.0, 20.0, 36.0, 37.0, 400.0, 1e4, 1e8, 1e12}) {
    std::vector<double> means{0};
    const double sd = std::sqrt(variance);
    for (const double size : {0.3, 1.0, 2.5, 8.0, 14.9, 15.1, 39.0, 45.0, 300.0, 5000.0, sd, 6 * sd, 30 * sd}) {
      means.insert(means.end(), {size, -size});
    }
    for (const double share : {0.49, 0.51, 0.99, 1.01, 1.6, 3.0}) {
      if (variance <= 1e4) means.insert(means.end(), {share * variance, -share * variance});
    }
    const std::size_t rows = means.size();
    means.resize(padded(rows));
    const std::vector<double> variances(means.size(), variance);
    std::vector<LogisticNormal> batched(means.size());
    std::vector<double> p(means.size());
    std::vector<double> complement(means.size());
    logistic_normal(means.data(), variances.data(), rows, batched.data());
    expected_sigmoids(means.data(), variances.data(), rows, p.data(), complement.data());

    for (std::size_t n = 0; n < rows; ++n) {
      INFO("mean ", means[n], ", variance ", variance);
      const LogisticNormal expected = by_quadrature(means[n], variance);
      check_close(logistic_normal(means[n], variance), expected, variance);
      check_close(batched[n], expected, variance);
      CHECK(batched[n].negative_hessian >= 0);
      const double mass = std::exp(expected.log_mass);
      const double rest = std::exp(by_quadrature(-means[n], variance).log_mass);
      CHECK(std::abs(p[n] - mass) <= 1e-6 * mass + 1e-300);
      CHECK(std::abs(complement[n] - rest) <= 1e-6 * rest + 1e-300);
    }
  }
}

TEST_CASE("a tiny second derivative keeps its digits") {
  for (const double variance : {0.0, 0.01, 1.0, 4.0}) {
    for (const double size : {30.0, 39.0, 60.0, 400.0}) {
      INFO("mean ±", size, ", variance ", variance);
      CHECK(logistic_normal(size, variance).negative_hessian / std::exp(variance / 2 - size) ==
            doctest::Approx(1).epsilon(1e-5));
      CHECK(logistic_normal(-size, variance).negative_hessian / std::exp(1.5 * variance - size) ==
            doctest::Approx(1).epsilon(1e-5));
    }
  }
}

TEST_CASE("the scalar functions hold in the tails") {
  CHECK(sigmoid(1000) == 1);
  CHECK(sigmoid(-700) == std::exp(-700.0));
  CHECK(log_sigmoid(-1e6) == -1e6);
  CHECK(logit(sigmoid(-30)) == doctest::Approx(-30).epsilon(1e-14));
  CHECK(central_z(0.95) == doctest::Approx(1.959963984540054).epsilon(1e-14));
  CHECK(normal_quantile(normal_cdf(-20)) == doctest::Approx(-20).epsilon(1e-13));
  CHECK(std::isnan(logistic_normal(0, INFINITY).log_mass));
}

}  // namespace
}  // namespace bayeslogit::testing
