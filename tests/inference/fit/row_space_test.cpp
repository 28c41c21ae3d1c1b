#include <doctest/doctest.h>

#include "bayeslogit/inference/fit/ladder.hpp"
#include "bayeslogit/inference/fit/row_space.hpp"
#include "bayeslogit/support/linalg/products.hpp"
#include "harness/simulated_data.hpp"

namespace bayeslogit::simulated {
namespace {

constexpr Index wide_features = 140;

// The first row comes twice, so the rows are not independent.
Data wide_data(Index rows, std::uint64_t seed) {
  Random random({seed});
  Data data = draw_data(rows, 0.3 * random.normals(wide_features, 1), random, 3);
  data.features.row(1) = data.features.row(0);
  data.offset.assign(rows, 0.4);
  return data;
}

// An intercept that is stated about other centres, a categorical term, and terms of one feature each.
Prior wide_prior(double scale, Index classes = 1) {
  const std::vector<Index> of_classes(classes > 1 ? 1 : 0, classes);
  std::vector<Index> with_levels = of_classes;
  with_levels.push_back(4);
  std::vector terms{normal_term({0, classes, -0.5, 5, of_classes}),
                    normal_term({classes, 4 * classes, 0, scale, with_levels})};
  LinearMap centred = identity_map(wide_features * classes);
  for (Index j = 5; j < wide_features; ++j) {
    terms.push_back(normal_term({j * classes, classes, 0, scale * static_cast<double>(1 + j % 3), of_classes}));
    for (Index c = 0; c < classes; ++c) centred.coeffRef(c, j * classes + c) = 0.1;
  }
  centred.makeCompressed();
  return {centred, terms};
}

Fit fit_in_row_space(const Problem& problem, const FitSettings& settings) {
  REQUIRE(RowSpace::suits(problem, settings));
  return fit_model(problem, Vector::Zero(problem.rows.shape().size()).eval(), settings, Context::serial());
}

std::unique_ptr<Ladder> dense_ladder(const Problem& problem, const FitSettings& settings) {
  static const Context context = Context::serial();
  return flat_ladder(problem, Vector::Zero(problem.rows.shape().size()).eval(), settings, context);
}

void check_same(const Gaussian& found, const Gaussian& dense, double tolerance) {
  CHECK(found.mean.isApprox(dense.mean, tolerance));
  CHECK(found.covariance->matrix({}).isApprox(dense.covariance->matrix({}), tolerance));
  CHECK(found.log_peak() == doctest::Approx(dense.log_peak()).epsilon(tolerance));
}

TEST_CASE("a fit in the rows' space is the dense fit") {
  const Data data = wide_data(12, 1);
  const MatrixRows rows = data.rows();
  const Prior prior = wide_prior(0.2);
  const Problem problem{rows, logit_likelihood(), prior};
  for (const Method method : {Method::laplace, Method::ep}) {
    const FitSettings settings{.method = method, .checks = CheckSettings{prior.coordinates(), {}, true}};
    const Fit fit = fit_in_row_space(problem, settings);
    const auto ladder = dense_ladder(problem, settings);
    const Fit dense = ladder->fit(method);
    check_same(fit.posterior.gaussian, dense.posterior.gaussian, 1e-4);
    CHECK(fit.laplace.log_normaliser == doctest::Approx(dense.laplace.log_normaliser).epsilon(1e-7));
    CHECK(fit.checks->left_out.log_score() ==
          doctest::Approx(ladder->check(dense, *settings.checks).left_out.log_score()).epsilon(1e-4));
  }
}

TEST_CASE("a covariance of low rank answers as its dense form does") {
  const Data data = wide_data(12, 2);
  const Gaussian q = fit_in_row_space({data.rows(), logit_likelihood(), wide_prior(0.2)}, {}).laplace.gaussian;
  const Covariance& own = *q.covariance;
  const SharedCovariance dense = dense_covariance(own.dense());
  CHECK(own.solve(q.mean).isApprox(dense->solve(q.mean)));
  CHECK(own.colour(own.whiten(q.mean)).isApprox(q.mean));
  CHECK(own.colour_gradient(own.whiten(q.mean)).isApprox(own.dense().matrix() * q.mean));
  const Data others = wide_data(30, 3);
  const LinearMap map = others.features.sparseView();
  const Vector sds = dense->sds(map, {});
  CHECK(own.sds(map, {}).isApprox(sds));
  for (const Index count : {3, 30}) CHECK(own.of(map.topRows(count), {}).isApprox(dense->of(map.topRows(count), {})));
  BlockScratch scratch;
  RowValues variances;
  (*own.row_variances(others.rows().shape(), {}))(others.rows().block(0, scratch), variances);
  CHECK(Vector::Map(variances.data(), sds.size()).isApprox(sds.cwiseAbs2()));
}

TEST_CASE("a scale that is learned in the rows' space is the dense one") {
  const Data data = wide_data(12, 4);
  const MatrixRows rows = data.rows();
  const Prior prior = wide_prior(0.5);
  const Problem problem{rows, logit_likelihood(), prior};
  Hyperparameters hyper{{{{}, 0.5}}, [](const Vector& scales) { return wide_prior(scales[0]); }};
  for (std::size_t t = 1; t < prior.terms().size(); ++t) hyper.scales.front().terms.push_back(t);
  const Fit fit = fit_in_row_space(problem, {.learn = hyper});
  const auto ladder = dense_ladder(problem, {});
  CHECK(fit.learned.scales[0] == doctest::Approx(learn_scales(*ladder, hyper, {}).scales[0]).epsilon(1e-4));
  CHECK(fit.learned.scales[0] < 0.4);
  check_same(fit.posterior.gaussian, ladder->laplace().gaussian, 1e-4);
}

TEST_CASE("classes and later batches are fitted in the rows' space too") {
  const std::vector<double> outcomes{0, 1, 2, 2, 1, 0, 1, 1};
  for (const Index classes : {1, 2}) {
    const Likelihood& likelihood = classes > 1 ? multinomial_likelihood() : binomial_likelihood(logit_likelihood());
    Prior prior = wide_prior(0.2, classes);
    for (const std::uint64_t batch : {5, 6}) {
      Data data = wide_data(std::ssize(outcomes), batch);
      if (classes > 1) data.offset.clear();
      MatrixRows rows = data.rows();
      if (classes > 1) rows.set_classes(outcomes, likelihood.shape_for(rows.shape(), classes + 1));
      const Fit fit = fit_in_row_space({rows, likelihood, prior}, {});
      const Approximation dense = dense_ladder({rows, likelihood, prior}, {})->laplace();
      check_same(fit.posterior.gaussian, dense.gaussian, 1e-5);
      CHECK(fit.log_evidence == doctest::Approx(dense.log_normaliser).epsilon(1e-7));
      prior = Prior(fit.posterior.gaussian);
    }
  }
}

TEST_CASE("draws from the rows' space have the spread of the prior outside it") {
  const Data data = wide_data(5, 7);
  const MatrixRows rows = data.rows();
  const Prior prior = wide_prior(0.1);
  const Problem problem{rows, logit_likelihood(), prior};
  const Matrix draws = fit_in_row_space(problem, {Method::sample}).posterior.draws;
  const Gaussian ep = dense_ladder(problem, {})->fit(Method::ep).posterior.gaussian;
  const Vector mean = draws.rowwise().mean();
  CHECK(worst_error(ep, mean, (draws.colwise() - mean).rowwise().norm() / std::sqrt(draws.cols())) < 0.08);
}

}  // namespace
}  // namespace bayeslogit::simulated
