#include <doctest/doctest.h>

#include "bayeslogit/inference/likelihood/binomial.hpp"
#include "bayeslogit/inference/likelihood/links.hpp"
#include "bayeslogit/inference/multilevel/problem.hpp"
#include "bayeslogit/support/linalg/blocked/selected_inverse.hpp"
#include "harness/dense_rows.hpp"
#include "harness/random_matrix.hpp"
#include "harness/simulated_groups.hpp"

namespace bayeslogit::simulated {

using namespace testing;

TEST_CASE("the blocked posterior is the dense one, for nested and crossed terms with slopes") {
  Random random({11});
  SimulatedGroups study(700, Vector::Constant(3, 0.3), random);
  study.add_term(
      60, [](Index n) { return n % 240 / 4; }, Vector::Ones(1), random);
  study.add_term(
      240, [](Index n) { return n % 240; }, Vector::Ones(2), random);
  study.add_term(
      5, [&](Index) { return random.below(5); }, Vector::Ones(3), random);
  study.draw_outcomes(random);
  const std::vector<GroupColumn>& columns = study.terms.columns;
  const GroupedRows rows(study.data.rows(), columns, lay_out_levels(columns, order_for_elimination(columns)));
  const Prior prior = independent_prior(3, 2);
  const MultilevelProblem problem{rows, pattern_for(rows, rows.places()), logit_likelihood(), prior};
  CHECK(problem.pattern->is_sound());
  CHECK(problem.pattern->core_start() >= 480);

  const Hyperprior hyperprior(study.terms.priors);
  const Covariances covariances = hyperprior.covariances(random.normals(hyperprior.size(), 1) / 2);
  const Index size = problem.pattern->size;
  const Vector w = random.normals(size, 1) / 3;
  const DenseRows dense(rows);
  Matrix prior_precision = Matrix::Identity(size, size) / 4;
  for (std::size_t t = 0; t < covariances.size(); ++t) {
    const LevelRange& range = rows.ranges()[t];
    for (Index first = range.start; first < range.end(); first += range.effects)
      prior_precision.block(first, first, range.effects, range.effects) =
          dense_covariance(Cholesky::of(covariances[t]))->matrix(Context::serial());
  }
  const Quadratic textbook = dense.likelihood(w);
  const Matrix precision = negative_hessian_of(textbook) + prior_precision;
  const SharedCovariance expected = dense_covariance(Cholesky::of(precision));
  const Matrix inverse = expected->matrix(Context::serial());

  const Quadratic found = ConditionalPosterior(problem, covariances).at(w, Derivatives::second);
  CHECK(mismatch(found.gradient, textbook.gradient - prior_precision * w) < 1e-12);
  const auto factor =
      std::move(dynamic_cast<BlockedPrecision&>(*found.negative_hessian)).blocked_factor(Context::serial());
  CHECK(factor->log_det_precision() == doctest::Approx(expected->log_det_precision()).epsilon(1e-12));
  CHECK(mismatch(factor->solve(w), inverse * w) < 1e-11);
  CHECK(mismatch(factor->colour(factor->whiten(w)), w) < 1e-11);
  CHECK(mismatch(symmetric(factor->precision().dense()), precision) < 1e-12);

  const SelectedInverse selected(factor, Context::serial());
  for (int i = 0; i < 300; ++i) {
    const Index row = random.below(size);
    const Index column = i % 2 == 0 ? random.below(size) : std::min(row + i % 3, size - 1);
    CHECK(std::abs(selected.at(row, column) - inverse(row, column)) < 1e-11);
  }
  const Matrix features = dense.features.topRows(block_rows);
  const Matrix of_rows = product(product(features, inverse), features.transpose());
  RowValues variances;
  selected(rows.blocks().front(), variances);
  CHECK(mismatch(Vector::Map(variances.data(), block_rows), of_rows.diagonal()) < 1e-11);
  CHECK(mismatch(factor->of(features.topRows(9).sparseView(), Context::serial()), of_rows.topLeftCorner(9, 9)) < 1e-11);
}

TEST_CASE("the hyperprior is a density, with exponential sds and the LKJ(2) law of a correlation") {
  // Importance sampling from a wide normal. Under LKJ(2) in three dimensions, each correlation has the variance 1/6.
  const Hyperprior hyperprior({{{{SdPrior::Kind::fixed, 2}, {SdPrior::Kind::fixed, 1}, {SdPrior::Kind::fixed, 1}}}});
  Random random({12});
  constexpr int count = 40'000;
  double mass = 0;
  Vector squares = Vector::Zero(3);
  for (int i = 0; i < count; ++i) {
    const Vector z = random.normals(3, 1);
    const double weight =
        std::exp(hyperprior.log_density(0.65 * z) + (z.squaredNorm() + 3 * log_two_pi) / 2) * std::pow(0.65, 3) / count;
    mass += weight;
    squares += weight * spreads_of(hyperprior.covariances(0.65 * z)).tail(3).cwiseAbs2();
  }
  CHECK(std::abs(mass - 1) < 0.01);
  CHECK((squares.array() - 1.0 / 6).abs().maxCoeff() < 0.005);

  for (const auto& [prior, mean] : {std::pair(SdPrior{SdPrior::Kind::exponential, 3}, 3.0),
                                    {SdPrior{SdPrior::Kind::half_normal, 2}, 2 * std::sqrt(2 / std::numbers::pi)}}) {
    double first_moment = 0;
    for (int i = -2000; i < 600; ++i) first_moment += std::exp(i / 100.0 + prior.log_density(i / 100.0)) / 100;
    CHECK(first_moment == doctest::Approx(mean).epsilon(1e-8));
  }
}

}  // namespace bayeslogit::simulated
