#include <numbers>

#include "bayeslogit/bayeslogit.hpp"
#include "harness/program.hpp"

namespace bayeslogit::testing {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

// The coordinates of `mixing`·z are independent, with the densities x⁹e⁻ˣ and x³e⁻ˣ.
LogDensityAt gammas(const Eigen::Matrix2d& mixing, const VectorXd& z) {
  const Eigen::Array2d x = mixing * Eigen::Vector2d(z);
  const Eigen::Array2d powers(9, 3);
  return {(powers * x.log() - x).sum(), mixing.transpose() * (powers / x - 1).matrix(),
          -mixing.transpose() * (powers / x.square()).matrix().asDiagonal() * mixing};
}

double stirling(double n) { return n * std::log(n) - n + std::log(2 * std::numbers::pi * n) / 2; }

const Eigen::Matrix2d unmixed = Eigen::Matrix2d::Identity();

TEST_CASE("with or without derivatives the result is Stirling's formula, in any units and at any correlation") {
  struct Case {
    Eigen::Matrix2d mixing;
    VectorXd start;
    double constant;
  };
  for (const Case& given :
       {Case{unmixed, VectorXd{{1e-4, 500}}, 0}, Case{Eigen::Matrix2d{{1e7, 0}, {0, 1e-7}}, VectorXd{{1e-7, 1e7}}, 0},
        Case{Eigen::Matrix2d{{1, 1}, {1, 1.001}}, VectorXd{{1, 1}}, 0}, Case{unmixed, VectorXd{{1, 1}}, -1e6}}) {
    const auto whole = [&](const VectorXd& z) {
      LogDensityAt at = gammas(given.mixing, z);
      at.value += given.constant;
      return at;
    };
    const auto with_gradient = [&](const VectorXd& z) { return LogDensityAt{whole(z).value, whole(z).gradient}; };
    const auto value_only = [&](const VectorXd& z) { return whole(z).value; };
    const double determinant = given.mixing(0, 0) * given.mixing(1, 1) - given.mixing(0, 1) * given.mixing(1, 0);
    for (const Laplace& q :
         {laplace(whole, given.start), laplace(with_gradient, given.start), laplace(value_only, given.start)}) {
      CHECK(std::abs(q.log_normaliser - given.constant - stirling(9) - stirling(3) + std::log(determinant)) < 1e-5);
      CHECK((given.mixing * Eigen::Vector2d(q.mode) - Eigen::Vector2d(9, 3)).norm() < 1e-5);
      CHECK(q.derivatives.agrees());
    }
  }
}

TEST_CASE("wrong derivatives are reported") {
  const auto spoilt = [](const auto& spoil) {
    return laplace(
        [&](const VectorXd& z) {
          LogDensityAt at = gammas(unmixed, z);
          spoil(at);
          return at;
        },
        VectorXd{{5, 5}});
  };
  const DerivativeCheck too_large = spoilt([](LogDensityAt& at) { at.hessian *= 4; }).derivatives;
  CHECK(!too_large.agrees());
  CHECK(!too_large.is_degenerate);
  CHECK(too_large.hessian_error == doctest::Approx(3).epsilon(1e-3));
  CHECK(!spoilt([](LogDensityAt& at) { at.hessian(0, 1) = at.hessian(1, 0) = 0.02; }).derivatives.agrees());
  check_refusal(Fault::fit, {"entry 0 of the gradient is -0.8", "give 0.8"},
                [&] { spoilt([](LogDensityAt& at) { at.gradient *= -1; }); });
  check_refusal(Fault::usage, {"2 entries"}, [&] { spoilt([](LogDensityAt& at) { at.gradient.resize(0); }); });
}

TEST_CASE("one wrong entry of a large Hessian is reported, wherever it is") {
  constexpr int size = 60;
  const auto check = [](const MatrixXd& precision, const MatrixXd& claimed) {
    const auto density = [&](const VectorXd& z) {
      return LogDensityAt{-z.dot(precision * z) / 2, -precision * z, -claimed};
    };
    return laplace(density, VectorXd::Zero(size)).derivatives;
  };
  const MatrixXd unit = MatrixXd::Identity(size, size);
  for (int j = 0; j < size; j += 7) {
    MatrixXd claimed = unit;
    claimed(j, j) = 1.05;
    CHECK(check(unit, claimed).hessian_error == doctest::Approx(0.05));
  }
  MatrixXd coupled = unit;
  coupled(5, 41) = coupled(41, 5) = 0.05;
  CHECK(check(coupled, coupled).agrees());
  CHECK(check(coupled, unit).hessian_error == doctest::Approx(0.05));
}

TEST_CASE("a degenerate mode is an error or is reported, and a skewed one is neither") {
  const auto is_caught = [](const auto& density, const VectorXd& start) {
    try {
      const DerivativeCheck check = laplace(density, start).derivatives;
      return check.is_degenerate && !check.agrees();
    } catch (const Error& error) {
      return error.fault() == Fault::fit;
    }
  };
  for (const double power : {1.0, 1.5, 3.0, 4.0, 6.0}) {
    for (const double start : {0.0, 1.0, 30.0}) {
      INFO(power, " ", start);
      const auto value = [&](double x) { return -std::pow(std::abs(x), power); };
      CHECK(is_caught([&](const VectorXd& z) { return value(z[0]); }, VectorXd{{start}}));
      CHECK(is_caught([&](const VectorXd& z) { return value(z[0] - z[1]) - std::pow(z.sum(), 2); },
                      VectorXd{{start, 0}}));
    }
  }
  const auto skewed = [](const VectorXd& z) { return 0.1 * std::log(z[0]) - z[0]; };
  CHECK(laplace(skewed, VectorXd{{1.0}}).derivatives.agrees());
}

TEST_CASE("importance sampling corrects Stirling's formula, and says when it cannot be trusted") {
  const auto density = [](const VectorXd& z) { return gammas(unmixed, z); };
  const LaplaceCheck check = check_laplace(density, laplace(density, VectorXd{{5, 5}}), 100'000);
  CHECK(check.is_reliable());
  CHECK(check.log_normaliser_se < 0.003);  // Stirling is off by 0.037
  CHECK(std::abs(check.log_normaliser - std::log(362880.0 * 6)) < 4 * check.log_normaliser_se);
  check_near({check.mean[0], check.mean[1], check.sd[0], check.sd[1]}, {10, 4, std::sqrt(10), 2}, 0.05);

  const auto heavy_tailed = [](const VectorXd& z) { return -0.6 * std::log1p(z.squaredNorm()); };
  CHECK(!check_laplace(heavy_tailed, laplace(heavy_tailed, VectorXd{{0.3}})).is_reliable());
}

}  // namespace
}  // namespace bayeslogit::testing
