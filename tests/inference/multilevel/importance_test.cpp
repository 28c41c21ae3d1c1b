#include "bayeslogit/inference/multilevel/integration/importance.hpp"

#include <doctest/doctest.h>

#include "bayeslogit/support/math/normal.hpp"

namespace bayeslogit {
namespace {

// Five log sds, each N(0, 0.3²) by the surrogate. The density itself adds `excess`.
class MisleadingSurrogate : public HyperDensity {
 public:
  static constexpr double sd = 0.3;

  MisleadingSurrogate(std::function<double(const Vector&)> excess, double cycles)
      : excess_(std::move(excess)), cycles_(cycles) {}

  HyperIntegral integrate() {
    const HyperSurrogate surrogate{log_normal, true, Vector::Zero(5), sd * sd * Matrix::Identity(5, 5)};
    return integrate_by_importance(*this, surrogate, false, Context::serial());
  }

  const Hyperprior& hyperprior() const override { return hyperprior_; }
  HyperNode move_to(const Vector& theta, bool /*rough*/) override {
    return {theta, log_normal(theta) + excess_(theta), {}, theta};
  }
  std::vector<HyperNode> at_each(const std::vector<Vector>& thetas, bool /*with_gradients*/) override {
    std::vector<HyperNode> nodes(thetas.size());
    std::ranges::transform(thetas, nodes.begin(), [&](const Vector& theta) { return move_to(theta, false); });
    return nodes;
  }
  Vector information() const override { return Vector::Constant(5, 1 / (sd * sd)); }
  double cycles_per_node() const override { return cycles_; }
  HyperNode surrogate_at(const Vector& theta, bool /*with_moments*/) const override {
    return {theta, log_normal(theta), {}, theta};
  }
  double cycles_per_surrogate() const override { return 1e6; }

 private:
  static double log_normal(const Vector& theta) {
    return -(theta.squaredNorm() / (sd * sd) + 5 * log_two_pi) / 2 - 5 * std::log(sd);
  }

  Hyperprior hyperprior_{std::vector<CovariancePrior>(5, {{SdPrior()}})};
  std::function<double(const Vector&)> excess_;
  double cycles_;
};

}  // namespace

TEST_CASE("a surrogate that is 2 sds off is corrected by the fits") {
  const HyperIntegral integral =
      MisleadingSurrogate([](const Vector& theta) { return theta[0] * 2 / 0.3; }, 1e8).integrate();
  CHECK(std::abs(integral.draws.row(0).mean() - 0.6) < 0.05);
  CHECK(std::abs(integral.log_mass - 2) < 0.15);
  CHECK(integral.errors.is_good());
}

// The excess curves upwards by twice as much as the surrogate curves down, until it levels off at 2.5 sds. A quadratic
// through the fits runs away.
TEST_CASE("a regression that runs away gives way to fits of every draw, or else owns up to a large error") {
  const auto excess = [](const Vector& theta) { return (theta / 0.3).array().square().min(6.25).sum(); };
  double mass = 0;
  double squares = 0;
  for (int i = -800; i <= 800; ++i) {
    const double z = 0.01 * i;
    const double share = 0.01 * std::exp(std::min(z * z, 6.25) - (z * z + log_two_pi) / 2);
    mass += share;
    squares += share * z * z;
  }

  const HyperIntegral costly = MisleadingSurrogate(excess, 1e8).integrate();
  CHECK(costly.errors.shift >= 1);
  CHECK(costly.draws.cwiseAbs().maxCoeff() < 8 * 0.3);

  const HyperIntegral cheap = MisleadingSurrogate(excess, 1e5).integrate();
  CHECK(cheap.nodes.size() > 900);
  CHECK(std::abs(cheap.log_mass - 5 * std::log(mass)) < 3 * cheap.errors.evidence_error);
  CHECK(std::abs(cheap.draws.array().square().mean() / (0.09 * squares / mass) - 1) < cheap.errors.sd_error);
}

}  // namespace bayeslogit
