// Passes each kind of Eigen object to the library and back, then resizes and frees it with this program's Eigen.
#include <bayeslogit/bayeslogit.hpp>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <numbers>

namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

void expect(bool holds, const char* claim) {
  if (holds) return;
  std::printf("wrong: %s\n", claim);
  std::exit(1);
}

void try_regression(int rows, int columns) {
  const MatrixXd x = MatrixXd::Random(rows, columns);
  const VectorXd t = (VectorXd::Random(rows).array() > 0).cast<double>();
  const bayeslogit::NormalPrior prior{VectorXd::Zero(columns), MatrixXd::Identity(columns, columns)};
  const bayeslogit::Regression model = bayeslogit::fit(x, t, {.intercept = false, .prior = prior});
  bayeslogit::Predictions at = model.predict(x, {.method = bayeslogit::Predictive::map});
  expect((x.transpose() * (t - at.p) - model.mean()).norm() < 1e-6, "the gradient vanishes at the mode");
  at.p.resize(1);
}

// The Laplace approximation of a Gaussian is exact.
void try_laplace() {
  const MatrixXd factor{{2, 0}, {1, 3}};
  const MatrixXd precision{{4, 2}, {2, 10}};
  bayeslogit::Laplace q = bayeslogit::laplace(
      [&](const VectorXd& z) -> bayeslogit::LogDensityAt {
        const VectorXd pull = precision * z;
        return {-z.dot(pull) / 2, -pull, -precision};
      },
      VectorXd::Ones(2));
  expect((q.factor - factor).norm() < 1e-9, "the factor is the lower one");
  expect(std::abs(q.log_density(VectorXd::Ones(2)) - (std::log(3 / std::numbers::pi) - 9)) < 1e-9, "q is the density");
  q.covariance.resize(9, 9);
}

}  // namespace

int main() {
  for (int columns = 1; columns < 20; ++columns) try_regression(37 * columns, columns);
  try_laplace();
  try {
    bayeslogit::fit(MatrixXd::Ones(3, 1), VectorXd::Ones(2));
    expect(false, "rows that disagree are refused");
  } catch (const bayeslogit::Error& error) {
    expect(error.fault() == bayeslogit::Fault::usage, "the fault is one of usage");
  }
}
