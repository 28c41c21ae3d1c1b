#include <doctest/doctest.h>

#include <cmath>

#include "bayeslogit/inference/fit/fit.hpp"
#include "bayeslogit/inference/fit/support.hpp"
#include "bayeslogit/inference/likelihood/binomial.hpp"
#include "bayeslogit/inference/likelihood/links.hpp"
#include "harness/refusal.hpp"
#include "harness/simulated_data.hpp"

namespace bayeslogit::simulated {
namespace {

using testing::check_refusal;

// Counts with a log link. Nothing in the library knows of it.
class PoissonLikelihood : public Likelihood {
 public:
  void add(const RowBlock& block, const Vector& w, RowSum& sum) const override {
    RowValues a;
    RowValues scores{};
    RowValues rates{};
    linear_predictors(block, w.data(), a);
    double value = 0;
    for (std::size_t n = 0; n < block.rows; ++n) {
      rates[n] = std::exp(a[n]);
      scores[n] = block.events[n] - rates[n];
      value += block.events[n] * a[n] - rates[n];
    }
    sum.add(block, value, scores, rates);
  }

  void add_each(const RowBlock& block, const Matrix& weights, LogDensities& sums) const override {
    for (Index j = 0; j < weights.cols(); ++j) {
      RowSum sum(block.shape(), Derivatives::first);
      add(block, weights.col(j), sum);
      const Quadratic local = std::move(sum).result();
      sums.values[j] += local.value;
      if (sums.gradients.size() > 0) sums.gradients.col(j) += local.gradient;
    }
  }
};

Fit fit_by(Method method, const Data& data, const Likelihood& likelihood, const Prior& prior) {
  return fit_model({data.rows(), likelihood, prior}, Vector::Zero(data.features.cols()).eval(), {method}, Context{2});
}

TEST_CASE("a new likelihood gets Newton's method, the Laplace approximation and sampling") {
  // Under a wide prior, the rate after 6 events in 3 rows is Gamma(6, 3).
  const Data counts{Matrix::Ones(3, 1), {1, 0, 5}, {1, 1, 1}, {}};
  const Prior wide = independent_prior(1, 1000);
  const Fit laplace = fit_by(Method::laplace, counts, PoissonLikelihood(), wide);
  CHECK(laplace.posterior.gaussian.mean[0] == doctest::Approx(std::log(2.0)));
  CHECK(sds_of(laplace.posterior.gaussian)[0] == doctest::Approx(1 / std::sqrt(6.0)));

  const Fit sampled = fit_by(Method::sample, counts, PoissonLikelihood(), wide);
  const double log_evidence = std::lgamma(6.0) - 6 * std::log(3.0) + wide.log_density(Vector::Zero(1));
  CHECK(std::abs(sampled.log_evidence - log_evidence) < 4 * sampled.sampling->log_evidence_se);
  CHECK(std::abs(sampled.posterior.draws.array().exp().mean() - 2) < 0.05);
  check_refusal(Fault::usage, {"--method ep", "binary"},
                [&] { fit_by(Method::ep, counts, PoissonLikelihood(), wide); });
}

TEST_CASE("a method that the prior does not allow is refused, with one that it does") {
  Random random({10});
  const Data data = draw_data(30, Vector{{0.3, 1.0}}, random);
  check_refusal(Fault::usage, {"normal prior", "--method sample"},
                [&] { fit_by(Method::ep, data, logit_likelihood(), independent_prior(2, 1, 3)); });
  for (const Method method : {Method::ep, Method::sample}) {
    check_refusal(Fault::usage, {"--prior flat", "--method laplace"},
                  [&] { fit_by(method, data, logit_likelihood(), Prior()); });
  }
}

TEST_CASE("an update has a Gaussian prior, whatever the first batch had") {
  CHECK(!why_unsupported({.normal_prior = false, .is_update = true}, Method::ep));
  CHECK(!why_unsupported({.is_update = true}, Method::sample));
  CHECK(why_unsupported({.normal_prior = false, .is_update = true, .forget = 0.1}, Method::laplace));
}

}  // namespace
}  // namespace bayeslogit::simulated
