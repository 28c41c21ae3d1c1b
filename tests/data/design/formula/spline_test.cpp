#include "bayeslogit/data/design/formula/spline.hpp"

#include <doctest/doctest.h>

#include "bayeslogit/support/math/random.hpp"
#include "bayeslogit/support/parallel/block_store.hpp"
#include "harness/vector_targets.hpp"

namespace bayeslogit {

TEST_CASE("a smooth's functions are orthogonal over skewed rows, and their weights' squares are its roughness") {
  Random random({3});
  std::vector<std::pair<double, double>> rows(3000);
  for (auto& row : rows) row = {1e6 + std::exp(1.5 * random.normal()), 0.5 + random.uniform()};
  const Spline smooth = fit_smooth([&](const auto& visit) { visit(rows); }, 16).value();
  REQUIRE(smooth.parts() == 14);
  const auto functions = [&](double x) {
    Vector values(smooth.parts());
    for (int part = 0; part < smooth.parts(); ++part) values[part] = smooth(x, part);
    return values;
  };
  const auto off_diagonal = [](const Matrix& gram) {
    const Vector scales = gram.diagonal().cwiseSqrt().cwiseInverse();
    return (scales.asDiagonal() * gram * scales.asDiagonal() - Matrix::Identity(gram.rows(), gram.rows()))
        .cwiseAbs()
        .maxCoeff();
  };

  Matrix gram = Matrix::Zero(16, 16);
  for (const auto& [x, weight] : rows) {
    Vector all(16);
    all << 1, x - 1e6, functions(x);
    gram += weight * all.lazyProduct(all.transpose());
  }
  CHECK(gram.diagonal().tail(14).mean() / gram(0, 0) == doctest::Approx(smooth_sd * smooth_sd));
  gram(0, 1) = gram(1, 0) = 0;
  CHECK(off_diagonal(gram) < 1e-3);

  // Between two knots f″ is a line, so two Gauss points integrate its square, and second differences are exact.
  Matrix penalty = Matrix::Zero(14, 14);
  for (std::size_t k = 1; k < smooth.knots().size(); ++k) {
    const double gap = smooth.knots()[k] - smooth.knots()[k - 1];
    for (const double side : {-1.0, 1.0}) {
      const double x = smooth.knots()[k] - gap * (1 + side / std::sqrt(3.0)) / 2;
      const Vector bend = (functions(x - gap / 5) - 2 * functions(x) + functions(x + gap / 5)) * 25 / (gap * gap);
      penalty += gap / 2 * bend.lazyProduct(bend.transpose());
    }
  }
  CHECK(off_diagonal(penalty) < 1e-3);
  CHECK(penalty.diagonal().maxCoeff() < 1.001 * penalty.diagonal().minCoeff());
}

TEST_CASE("a block of a spline's values is the same as each value alone, and passes through those at the knots") {
  Random random({4});
  for (const int count : {3, 10, 11, 40}) {
    std::vector<double> knots{-3};
    while (std::ssize(knots) < count) knots.push_back(knots.back() + 0.2 + random.uniform());
    const Matrix at_knots = random.normals(count, count - 2);
    const Spline spline(knots, {at_knots.data(), at_knots.data() + at_knots.size()}, true);
    std::vector<double> x = knots;
    while (x.size() < 101) x.push_back(-5 + (knots.back() + 7) * random.uniform());
    const std::size_t rows = x.size();
    x.resize(padded(rows));
    testing::on_each_target([&] {
      Matrix values = Matrix::Zero(std::ssize(x), spline.parts() + 1);
      spline.evaluate({x.data(), rows}, values.data(), x.size());
      double worst = 0;
      for (int part = 0; part < spline.parts(); ++part) {
        for (std::size_t n = 0; n < rows; ++n)
          worst = std::max(worst, std::abs(values(static_cast<Index>(n), part) - spline(x[n], part)));
      }
      CHECK(worst < 1e-12);
      CHECK(values.topLeftCorner(count, spline.parts()) == at_knots);
      CHECK(values.rightCols(1).isZero(0));
    });
  }
}

}  // namespace bayeslogit
