#include <doctest/doctest.h>

#include <cmath>

#include "bayeslogit/inference/fit/fit.hpp"
#include "bayeslogit/inference/fit/support.hpp"
#include "bayeslogit/inference/likelihood/binomial.hpp"
#include "bayeslogit/inference/likelihood/links.hpp"
#include "bayeslogit/support/linalg/products.hpp"
#include "harness/refusal.hpp"
#include "harness/simulated_data.hpp"

namespace bayeslogit::simulated {
namespace {

using testing::check_refusal;

// Counts with a log link. Nothing in the library knows of it.
class PoissonLikelihood : public Likelihood {
 public:
  UnitTerms pointwise(const RowBlock& block, const Vector& w, UnitTerms::Upto /*upto*/) const override {
    const Matrix features = design_matrix(block);
    const Eigen::ArrayXd a = features.lazyProduct(w);
    const auto counts = Eigen::ArrayXd::Map(block.events, a.size());
    UnitTerms terms{counts * a - a.exp(), features.array().colwise() * (counts - a.exp()),
                    features.array().colwise() * (a / 2).exp()};
    for (Index n = 1; n <= a.size(); ++n) terms.first_roots.push_back(n);
    return terms;
  }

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

TEST_CASE("a new likelihood gets leave-one-out, from its Gaussian and from its draws") {
  const Data counts{Matrix::Ones(8, 1), {11, 9, 15, 8, 12, 10, 14, 13}, std::vector<double>(8, 1), {}};
  // Without a count y, the rate is Gamma(92 − y, 7), and the mean of rateʸ·exp(−rate) under that is known.
  double exact = 0;
  for (const double y : counts.events)
    exact += std::lgamma(92.0) - std::lgamma(92 - y) + (92 - y) * std::log(7.0) - 92 * std::log(8.0);
  for (const Method method : {Method::laplace, Method::sample}) {
    const Fit fit = fit_model({counts.rows(), PoissonLikelihood(), independent_prior(1, 1000)}, Vector::Zero(1).eval(),
                              {method, 1, CheckSettings{identity_map(1)}}, Context{2});
    CHECK(std::abs(fit.checks->left_out.log_score() - exact) < 0.05);
  }
}

TEST_CASE("a grade of almost no weight is sampled directly, and has its Dirichlet share") {
  const double one = 1;
  const std::array<double, 3> weights{40, 1e-6, 60};
  const std::array<double, 3> grades{0, 1, 2};
  MatrixRows rows({&one, 3, 1, 0}, {}, weights);
  rows.set_classes(grades, {.dense_size = 1, .thresholds = 1});
  LinearMap to_thresholds = Matrix{{-1, 0}, {-1, 1}}.sparseView();
  const Prior uniform_shares(std::move(to_thresholds), {threshold_term(0, 2, 0, logit_likelihood())});
  const Fit fit = fit_model({rows, ordinal_likelihood(logit_likelihood()), uniform_shares}, Vector{{0.0, 0.1}},
                            {Method::sample}, Context{2});
  CHECK(!fit.sampling->tempered);
  const auto below = [](const Eigen::ArrayXd& threshold) { return (1 + (-threshold).exp()).inverse().mean(); };
  const Matrix& draws = fit.posterior.draws;
  CHECK(std::abs((below(draws.row(1) - draws.row(0)) - below(-draws.row(0))) * 103 - 1) < 0.08);
  CHECK(std::abs(fit.log_evidence - (std::log(2.0) + std::lgamma(41.0) + std::lgamma(61.0) - std::lgamma(103.0))) <
        0.05);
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
