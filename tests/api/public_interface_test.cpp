#include <Eigen/LU>
#include <numbers>

#include "bayeslogit/bayeslogit.hpp"
#include "harness/program.hpp"

namespace bayeslogit::testing {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

const MatrixXd features{{1, 30}, {2, 31}, {3, 29}, {4, 35}, {5, 28}, {6, 33}, {7, 30}, {8, 36}};
const VectorXd outcomes{{0, 0, 1, 0, 1, 0, 1, 1}};

TEST_CASE("fit gives what the program gives") {
  const Shell shell;
  shell.write("d.csv", "a,b,y\n1,30,0\n2,31,0\n3,29,1\n4,35,0\n5,28,1\n6,33,0\n7,30,1\n8,36,1\n");
  const Outcome program = shell.run("bayeslogit train d.csv --json");
  const Regression model = fit(features, outcomes);
  check_near({model.mean()[0], model.mean()[2], std::sqrt(model.covariance()(1, 1)), model.log_evidence()},
             {program.number("/coefficients/0/mean"), program.number("/coefficients/2/mean"),
              program.number("/coefficients/1/sd"), program.number("/log_evidence")},
             1e-8);
  const Predictions predictions = model.predict(features, {.method = Predictive::probit, .level = 0.5});
  const Outcome printed = shell.run("bayeslogit predict d.csv --predictive probit --level 0.5");
  check_near({predictions.p.begin(), predictions.p.end()}, printed.numbers("p"), 1e-7);
  check_near({predictions.upper.begin(), predictions.upper.end()}, printed.numbers("p_upper"), 1e-7);
}

TEST_CASE("under any m0 and S0 the fit is the general Laplace approximation of the textbook density") {
  const NormalPrior prior{VectorXd{{0.5, 0.1, -0.02}}, MatrixXd{{4, 0.3, -0.1}, {0.3, 1, 0.02}, {-0.1, 0.02, 0.05}}};
  const MatrixXd precision = prior.covariance.inverse();
  MatrixXd phi(8, 3);
  phi << VectorXd::Ones(8), features;
  const Laplace q = laplace(
      [&](const VectorXd& w) -> LogDensityAt {
        const Eigen::ArrayXd y = 1 / (1 + (-phi * w).array().exp());
        const VectorXd pull = precision * (w - prior.mean);
        const double log_prior =
            -(pull.dot(w - prior.mean) + std::log((2 * std::numbers::pi * prior.covariance).determinant())) / 2;
        return {(outcomes.array() * y + (1 - outcomes.array()) * (1 - y)).log().sum() + log_prior,
                phi.transpose() * (outcomes - y.matrix()) - pull,
                -precision - phi.transpose() * (y * (1 - y)).matrix().asDiagonal() * phi};
      },
      VectorXd::Zero(3));
  for (const Regression& model :
       {fit(features, outcomes, {.prior = prior}), fit(phi, outcomes, {.intercept = false, .prior = prior})}) {
    CHECK(model.mean().isApprox(q.mode, 1e-8));
    CHECK(model.covariance().isApprox(q.covariance, 1e-8));
    check_near({model.log_evidence()}, {q.log_normaliser}, 1e-8);
  }
  CHECK((q.precision * q.covariance).isIdentity(1e-9));
  check_near({q.log_density(q.mode)}, {-std::log((2 * std::numbers::pi * q.covariance).determinant()) / 2}, 1e-9);
}

TEST_CASE("blocks, rows and row-major matrices are read as the numbers that they show") {
  const Regression model = fit(features, outcomes);
  MatrixXd framed = MatrixXd::Constant(11, 4, NAN);
  framed.block(2, 1, 8, 2) = features;
  const Eigen::Matrix<double, 8, 2, Eigen::RowMajor> by_rows = features;
  CHECK((fit(framed.block(2, 1, 8, 2), outcomes).mean() == model.mean()));
  CHECK((fit(by_rows, outcomes).mean() == model.mean()));
  CHECK(model.predict(features.row(3)).p[0] == model.predict(features).p[3]);
  CHECK(model.predict(features.topRows(0)).p.size() == 0);
}

TEST_CASE("every column of a matrix gets a weight, whatever a table's checks would say of it") {
  MatrixXd odd(8, 5);
  odd << features.col(0), features.col(0), outcomes, 1 - outcomes.array(), VectorXd{{1, 2, 3, 1, 2, 3, 99, -999}};
  const VectorXd mean = fit(odd, outcomes).mean();
  REQUIRE(mean.size() == 6);
  check_near({mean[1], mean[3]}, {mean[2], -mean[4]}, 1e-8);
  CHECK(fit(odd, 3 * outcomes, {.trials = VectorXd::Constant(8, 3)}).mean().size() == 6);
  CHECK(fit(features, VectorXd::Zero(8)).predict(features).p.maxCoeff() < 0.2);
  check_near({fit(MatrixXd(8, 0), outcomes).mean()[0]}, {0}, 1e-8);
  // The offset shifts the intercept, and leaves the rest.
  const VectorXd shifted = fit(features, outcomes, {.offset = VectorXd::Constant(8, 2)}).mean();
  CHECK(shifted.isApprox(fit(features, outcomes).mean() - 2 * VectorXd::Unit(3, 0), 1e-7));
}

TEST_CASE("bad arguments are refused by name") {
  MatrixXd holed = features;
  holed(3, 1) = NAN;
  check_refusal(Fault::data, {"features(3, 1)"}, [&] { fit(holed, outcomes); });
  check_refusal(Fault::data, {"row 2", "2 events", ".trials"}, [] { fit(features, 2 * outcomes); });
  check_refusal(Fault::data, {"fractions"},
                [] { fit(features, 0.5 * outcomes, {.trials = VectorXd::Constant(8, 2)}); });
  check_refusal(Fault::data, {"column 0", "constant"}, [] { fit(MatrixXd::Ones(8, 1), outcomes); });
  check_refusal(Fault::data, {"20,000"}, [] { fit(MatrixXd::Zero(8, 20'000), outcomes); });
  check_refusal(Fault::usage, {"8 rows", "5 entries"}, [] { fit(features, outcomes.head(5)); });
  check_refusal(Fault::usage, {"positive definite"}, [] {
    fit(features, outcomes, {.prior = NormalPrior{VectorXd::Zero(3), MatrixXd::Ones(3, 3)}});
  });
  check_refusal(Fault::usage, {"2 columns, not 1"}, [] { fit(features, outcomes).predict(features.leftCols(1)); });
  check_refusal(Fault::usage, {"offset"}, [] { fit(features, outcomes, {.offset = outcomes}).predict(features); });
  check_refusal(Fault::fit, {"no maximum"}, [] {
    laplace(
        [](const VectorXd& z) {
          return LogDensityAt{z.squaredNorm(), 2 * z, 2 * MatrixXd::Identity(1, 1)};
        },
        VectorXd::Zero(1));
  });
}

TEST_CASE("leave-one-out agrees with 189 real refits") {
  const Shell shell;
  const Outcome table = shell.run("tr -d '\"' <$DATA/birthwt.csv");
  const Strings names{"age", "lwt", "smoke", "ht", "ui"};
  Eigen::MatrixXd births(189, 5);
  for (int j = 0; j < 5; ++j) births.col(j) = Eigen::VectorXd::Map(table.numbers(names[j]).data(), 189);
  const Eigen::VectorXd low = Eigen::VectorXd::Map(table.numbers("low").data(), 189);

  double elpd = 0;
  double brier = 0;
  for (int n = 0; n < 189; ++n) {
    FitOptions options{.prior = NormalPrior{Eigen::VectorXd::Zero(6), 4 * Eigen::MatrixXd::Identity(6, 6)},
                       .trials = Eigen::VectorXd::Ones(189)};
    options.trials[n] = 0;
    const double p = fit(births, low.cwiseProduct(options.trials), options).predict(births.row(n)).p[0];
    elpd += std::log(low[n] == 1 ? p : 1 - p);
    brier += std::pow(low[n] - p, 2) / 189;
  }
  const Outcome one_fit = shell.run(
      "bayeslogit train $DATA/birthwt.csv -f 'low ~ age + lwt + smoke + ht + ui' --prior 'normal(0,2)' --json");
  check_near({one_fit.number("/loo/elpd")}, {elpd}, 0.1);
  check_near({one_fit.number("/loo/brier")}, {brier}, 3e-4);
  CHECK(one_fit.number("/log_likelihood") > elpd + 3);  // so the test can tell the two apart
}

}  // namespace
}  // namespace bayeslogit::testing
