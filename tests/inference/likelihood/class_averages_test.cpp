// The means and intervals of many classes' probabilities, against a long random simulation.

#include "bayeslogit/inference/likelihood/class_averages.hpp"

#include <doctest/doctest.h>

#include "bayeslogit/inference/likelihood/links.hpp"
#include "bayeslogit/support/math/normal.hpp"
#include "bayeslogit/support/math/random.hpp"

namespace bayeslogit::many_classes {
namespace {

TEST_CASE("many classes have means within 0.002, and intervals with two decimals") {
  const ClassLikelihood& likelihood = *multinomial_likelihood().by_row();
  struct Case {
    Index predictors;
    double sd;
    double lead;  // of the first class after the reference
  };
  // The last two are far from normal, and so are left to plain points.
  for (const auto& [count, sd, lead] : {Case{24, 0.5, 0}, {12, 0.3, 2.5}, {6, 0.25, 0}, {6, 1.2, 1}, {6, 3, 0}}) {
    Random random({1});
    Vector mean = 0.5 * random.normals(count, 1);
    mean[0] += lead;
    Matrix root = sd * (Matrix::Identity(count + 1, count) + 0.05 * random.normals(count + 1, count));
    root.row(count).array() += sd;  // the reference's own error
    const Matrix covariance = product(root.transpose(), root);
    PredictorMoments moments{mean.transpose().replicate(8, 1), Matrix(8, count * (count + 1) / 2)};
    for (Index i = 0; i < count; ++i) {
      for (Index j = 0; j <= i; ++j) moments.between(i, j) = covariance(i, j);
    }
    Matrix drawn;
    likelihood.probabilities(product(random.normals(120'000, count + 1), root).rowwise() + mean.transpose(), drawn);

    Matrix p;
    likelihood.expected_probabilities(moments, 1, Averaging::precise, p);
    const std::string name = std::to_string(count) + " predictors, sd " + std::to_string(sd);
    INFO(name);
    CHECK((p.row(0) - drawn.colwise().mean()).cwiseAbs().maxCoeff() < 0.002);
    for (const double level : {0.95, 0.99}) {
      Matrix lower;
      Matrix upper;
      class_intervals(likelihood, moments, false, 1, level, lower, upper);
      for (Index k = 0; k <= count; ++k) {
        const std::span<double> values(drawn.col(k).data(), drawn.rows());
        for (const auto& [found, share] : {std::pair(lower(0, k), 1 - level), std::pair(upper(0, k), 1 + level)}) {
          const double wanted = quantile(values, share / 2);
          CHECK(std::abs(found - wanted) < (sd < 1 ? 0.004 : 0.02));
          CHECK(std::abs(std::log(found / wanted)) < 0.12 * sd);
        }
      }
    }
  }
}

}  // namespace
}  // namespace bayeslogit::many_classes
