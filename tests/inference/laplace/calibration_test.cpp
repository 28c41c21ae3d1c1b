// With weights drawn from the prior and data from the model, an exact 95% interval covers the truth 95% of the time.
#include <doctest/doctest.h>

#include "bayeslogit/inference/ep/ep.hpp"
#include "bayeslogit/inference/sampling/sampling.hpp"
#include "bayeslogit/support/math/logistic.hpp"
#include "bayeslogit/support/parallel/loops.hpp"
#include "harness/simulated_data.hpp"

namespace bayeslogit::simulated {
namespace {

constexpr Index size = 5;
constexpr Index simulations = 300;
constexpr double prior_sd = 2;

// For each weight, the posterior probability that it lies below the truth.
struct Ranks {
  Matrix ep = Matrix(size, simulations);
  Matrix sampled = Matrix(size, simulations);
};

void simulate(Index run, Ranks& ranks) {
  Random random(Stream{1} / run);
  const Vector truth = prior_sd * random.normals(size, 1);
  const Data data = draw_data(24, truth, random);
  const MatrixRows rows = data.rows();
  const Prior prior = independent_prior(size, prior_sd);
  const Gaussian q =
      ep_posterior({rows, logit_likelihood(), prior}, laplace_of(rows, prior).gaussian, Context::serial())
          .approximation.gaussian;
  ranks.ep.col(run) = (truth - q.mean).cwiseQuotient(sds_of(q)).unaryExpr(&normal_cdf);
  const Matrix draws = sample_posterior({rows, logit_likelihood(), prior}, q, run, Context::serial()).draws;
  ranks.sampled.col(run) = ((draws.colwise() - truth).array() < 0).cast<double>().rowwise().mean();
}

double coverage(const Matrix& ranks, double level) {
  return ((ranks.array() - 0.5).abs() < level / 2).cast<double>().mean();
}

TEST_CASE("the intervals of EP and of sampling cover as often as they say") {
  Ranks ranks;
  for_each_index(2, simulations, [&](std::size_t run, int) { simulate(static_cast<Index>(run), ranks); });
  for (const Matrix* method : {&ranks.ep, &ranks.sampled}) {
    // About three standard errors.
    CHECK(std::abs(coverage(*method, 0.95) - 0.95) < 0.018);
    CHECK(std::abs(coverage(*method, 0.5) - 0.5) < 0.04);
  }
}

}  // namespace
}  // namespace bayeslogit::simulated
