#include "bayeslogit/inference/laplace/laplace.hpp"

#include "bayeslogit/support/math/logistic.hpp"
#include "harness/random_matrix.hpp"
#include "harness/refusal.hpp"

namespace bayeslogit::testing {
namespace {

using doctest::Approx;

class Density : public LogDensity {
 public:
  explicit Density(std::function<Quadratic(const Vector&)> expand) : expand_(std::move(expand)) {}
  Quadratic at(const Vector& z, Derivatives) const override { return expand_(z); }

 private:
  std::function<Quadratic(const Vector&)> expand_;
};

// `f` gives ln f, its derivative, and minus its second derivative.
Approximation in_one_dimension(const std::function<std::array<double, 3>(double)>& f, double start) {
  const Density density([&](const Vector& z) {
    const auto [value, gradient, negative_hessian] = f(z[0]);
    return Quadratic{value, Vector::Constant(1, gradient), dense_precision(Matrix::Constant(1, 1, negative_hessian))};
  });
  return laplace_approximation(density, Vector::Constant(1, start));
}

TEST_CASE("the approximation to a Gaussian is exact") {
  const Matrix a{{4, 1, -1}, {1, 3, 0}, {-1, 0, 2}};  // of determinant 19
  const Vector mean{{1, -200, 0.03}};
  const Density gaussian([&](const Vector& z) {
    const Vector pull = a * (mean - z);
    return Quadratic{7 - pull.dot(mean - z) / 2, pull, dense_precision(a)};
  });
  const Approximation q = laplace_approximation(gaussian, Vector::Zero(3));
  CHECK(mismatch(q.gaussian.mean, mean) < 1e-13);
  CHECK(mismatch(q.gaussian.covariance->dense().matrix(), a) < 1e-14);
  CHECK(q.log_normaliser == Approx(7 + 1.5 * log_two_pi - std::log(19.0) / 2).epsilon(1e-13));
  CHECK(q.iterations == 1);
  const Vector elsewhere = mean + Vector::Ones(3);
  CHECK(q.gaussian.log_density(elsewhere) + q.log_normaliser == Approx(7 - a.sum() / 2).epsilon(1e-11));
}

TEST_CASE("a Gamma density gives Stirling's formula, also from where a full step leaves the support") {
  for (const double n : {1.0, 10.0, 1e6}) {
    for (const double start : {1e-3, 50 * n}) {
      INFO("n ", n, ", from ", start);
      const Approximation q = in_one_dimension(
          [&](double z) {
            return std::array{n * std::log(z) - z, n / z - 1, n / (z * z)};
          },
          start);
      CHECK(std::abs(q.gaussian.mean[0] - n) < 1e-6 * std::sqrt(n));
      CHECK(q.gaussian.covariance->dense().diagonal()[0] * n == Approx(1).epsilon(1e-7));
      CHECK(q.log_normaliser == Approx(n * std::log(n) - n + (log_two_pi + std::log(n)) / 2).epsilon(1e-9));
      CHECK(std::abs(std::lgamma(n + 1) - q.log_normaliser - 1 / (12 * n)) < 1 / (360 * n * n * n) + 1e-7);
    }
  }
}

TEST_CASE("Bishop's figure 4.14, exp(-z^2/2) sigmoid(20z + 4), against a grid") {
  const auto f = [](double z) {
    const double a = 20 * z + 4;
    return std::array{log_sigmoid(a) - z * z / 2, 20 * sigmoid(-a) - z, 1 + 400 * sigmoid(a) * sigmoid(-a)};
  };
  constexpr double step = 1e-4;
  double mode = -3;
  double mass = 0;
  for (int i = -30'000; i < 80'000; ++i) {
    mass += step * std::exp(f(i * step)[0]);
    if (f(i * step)[0] > f(mode)[0]) mode = i * step;
  }
  const double curvature = (2 * f(mode)[0] - f(mode - step)[0] - f(mode + step)[0]) / (step * step);
  for (const double start : {-30.0, 0.0, 5.0}) {
    const Approximation q = in_one_dimension(f, start);
    CHECK(std::abs(q.gaussian.mean[0] - mode) < step);
    CHECK(q.gaussian.covariance->dense().diagonal()[0] == Approx(curvature).epsilon(1e-3));
    // The density is so skewed that the method overestimates its mass by 8%.
    CHECK(std::exp(q.log_normaliser) / mass == Approx(1.08).epsilon(0.005));
  }
}

TEST_CASE("the mode is reached from where the density is not concave") {
  const auto cauchy = [](double z) {
    return std::array{-std::log1p(z * z), -2 * z / (1 + z * z), 2 * (1 - z * z) / std::pow(1 + z * z, 2)};
  };
  for (const double start : {1.0, 3.0, -1e4}) CHECK(std::abs(in_one_dimension(cauchy, start).gaussian.mean[0]) < 1e-8);

  const Density rosenbrock([](const Vector& z) {
    const double x = z[0];
    const double gap = z[1] - x * x;
    return Quadratic{-100 * gap * gap - (1 - x) * (1 - x), Vector{{400 * x * gap + 2 * (1 - x), -200 * gap}},
                     dense_precision(Matrix{{800 * x * x - 400 * gap + 2, -400 * x}, {-400 * x, 200}})};
  });
  CHECK(mismatch(laplace_approximation(rosenbrock, Vector{{-1.2, 3}}).gaussian.mean, Vector::Ones(2)) < 1e-8);
}

TEST_CASE("a point that is no maximum is an error") {
  const auto check_none = [](const std::function<std::array<double, 3>(double)>& f, double start, Phrases phrases) {
    check_refusal(Fault::fit, phrases, [&] { in_one_dimension(f, start); });
  };
  check_none([](double z) { return std::array{z * z, 2 * z, -2.0}; }, 0, {"no maximum"});
  check_none([](double z) { return std::array{z * z * z, 3 * z * z, -6 * z}; }, 0, {"no maximum"});
  check_none([](double) { return std::array{0.0, 0.0, 0.0}; }, 1, {"no maximum"});
  check_none([](double z) { return std::array{z, 1.0, 0.0}; }, 0, {"no maximum"});
  check_none(
      [](double z) {
        return std::array{log_sigmoid(z), sigmoid(-z), sigmoid(z) * sigmoid(-z)};
      },
      0, {"no maximum"});
  check_none([](double z) { return std::array{std::log(z), 1 / z, 1 / (z * z)}; }, -1, {"not finite"});

  const Density saddle([](const Vector& z) {
    return Quadratic{z[1] * z[1] - z[0] * z[0], Vector{{-2 * z[0], 2 * z[1]}},
                     dense_precision(Matrix{{2, 0}, {0, -2}})};
  });
  check_refusal(Fault::fit, {"no maximum"}, [&] { laplace_approximation(saddle, Vector{{1, 0}}); });
}

TEST_CASE("a maximum without curvature has no Gaussian") {
  check_refusal(Fault::fit, {"maximum"}, [] {
    in_one_dimension([](double z) { return std::array{-std::pow(z, 4), -4 * std::pow(z, 3), 12 * z * z}; }, 1);
  });
}

}  // namespace
}  // namespace bayeslogit::testing
