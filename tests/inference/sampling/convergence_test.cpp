#include "bayeslogit/inference/sampling/convergence.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <functional>
#include <numbers>

namespace bayeslogit::testing {
namespace {

// Four chains of 200 draws, each a function of a scrambled number between 0 and 1, and of its chain.
Matrix scrambled_chains(const std::function<double(double u, double chain)>& draw) {
  Matrix chains(200, 4);
  for (Index c = 0; c < chains.cols(); ++c) {
    for (Index i = 0; i < chains.rows(); ++i) {
      const Index place = (i * i * 7919 + i * 104729 * (c + 1) + c * 1299709) % 10007;
      chains(i, c) = draw((static_cast<double>(place) + 0.5) / 10007, static_cast<double>(c));
    }
  }
  return chains;
}

// The values are those of rhat() and ess_bulk() in R's package posterior, version 1.4.0, which ends its sum of
// autocorrelations a little differently. Without ranks, R-hat would be 0.999 in each of the first three.
TEST_CASE("R-hat and the bulk effective size are those of Vehtari et al.") {
  const auto check = [](const Matrix& chains, double r_hat, double ess) {
    const ChainConvergence found = convergence_of(chains);
    CHECK(found.r_hat == doctest::Approx(r_hat).epsilon(1e-6));
    CHECK(found.ess == doctest::Approx(ess).epsilon(0.05));
  };
  const auto agreeing = [](double u, double) { return u; };
  const auto shifted_cauchy = [](double u, double c) {
    return std::tan(std::numbers::pi * (u - 0.5)) + (c == 0 ? 3 : 0);
  };
  const auto one_narrow = [](double u, double c) { return (u - 0.5) * (c == 0 ? 0.2 : 1); };
  const auto tied = [](double u, double c) { return std::floor(4 * u + c / 4); };
  check(scrambled_chains(agreeing), 0.9991409383, 819.81);
  check(scrambled_chains(shifted_cauchy), 1.0790253050, 41.21);
  check(scrambled_chains(one_narrow), 1.2488607987, 821.87);
  check(scrambled_chains(tied), 1.0267686836, 630.91);
}

TEST_CASE("chains that are stuck or not finite have not converged") {
  CHECK(convergence_of(scrambled_chains([](double, double c) { return c; })).r_hat == HUGE_VAL);
  CHECK(convergence_of(scrambled_chains([](double u, double) { return std::log(u - 0.1); })).ess == 0);
}

}  // namespace
}  // namespace bayeslogit::testing
