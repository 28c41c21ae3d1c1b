// Bayesian logistic regression, and the Laplace approximation of any smooth density.
//
//   const bayeslogit::Regression model = bayeslogit::fit(features, outcomes);
//   const bayeslogit::Predictions forecast = model.predict(new_features);
//
// This header and the two that it includes are the public interface; every other header may change.
// Failures are thrown as bayeslogit::Error.
#pragma once

#include <Eigen/Core>
#include <functional>
#include <memory>
#include <optional>

#include "bayeslogit/error.hpp"
#include "bayeslogit/predictive_method.hpp"

namespace bayeslogit {

// q(z) = N(z | mode, precision⁻¹) for a density f, and ln Z, where Z ≈ ∫ f.
struct Laplace {
  Eigen::VectorXd mode;
  Eigen::MatrixXd precision;  // A = −∇∇ ln f at the mode
  Eigen::MatrixXd covariance;
  double log_normaliser = 0;

  double log_density(const Eigen::VectorXd& z) const;  // ln q(z)

  Eigen::MatrixXd factor;  // lower triangular L, with A = LLᵀ; it keeps digits that the two matrices above lose
};

// ln f at a point, with its first and second derivatives. Outside the support, give a value of −∞.
struct LogDensityAt {
  double value = 0;
  Eigen::VectorXd gradient;
  Eigen::MatrixXd hessian;
};

// Climbs from `start`. Throws an Error of Fault::fit if that leads to no maximum.
Laplace laplace(const std::function<LogDensityAt(const Eigen::VectorXd&)>& log_density, const Eigen::VectorXd& start);

// N(mean, covariance) on the weights, the intercept's first if there is one.
struct NormalPrior {
  Eigen::VectorXd mean;
  Eigen::MatrixXd covariance;
};

struct FitOptions {
  bool intercept = true;  // without one, `prior` must be given
  // Without it, the default prior: N(0, prior_scale²) per 2 sd of each column, and N(0, 5²) at the columns' means.
  std::optional<NormalPrior> prior;
  double prior_scale = 1.5;
  Eigen::VectorXd trials;  // if not empty, the outcomes count events in so many trials
  Eigen::VectorXd offset;  // if not empty, added to the log-odds
  int threads = 0;         // 0: one a core
};

struct PredictionOptions {
  Predictive method = Predictive::exact;
  double level = 0.95;
  Eigen::VectorXd offset;  // needed if the fit had one
  int threads = 0;
};

struct Predictions {
  Eigen::VectorXd p;
  Eigen::VectorXd lower;
  Eigen::VectorXd upper;
};

class Regression;

// Finds the MAP weights by IRLS, and the Laplace posterior there. `features` has a row for each outcome, 0 or 1.
Regression fit(const Eigen::Ref<const Eigen::MatrixXd>& features, const Eigen::Ref<const Eigen::VectorXd>& outcomes,
               const FitOptions& options = {});

class Regression {
 public:
  // Of the weights in the columns' own units, the intercept's first.
  const Eigen::VectorXd& mean() const;
  const Eigen::MatrixXd& covariance() const;
  double log_evidence() const;

  Predictions predict(const Eigen::Ref<const Eigen::MatrixXd>& features, const PredictionOptions& options = {}) const;

 private:
  struct State;
  explicit Regression(std::shared_ptr<const State> state) : state_(std::move(state)) {}
  friend Regression fit(const Eigen::Ref<const Eigen::MatrixXd>&, const Eigen::Ref<const Eigen::VectorXd>&,
                        const FitOptions&);

  std::shared_ptr<const State> state_;
};

}  // namespace bayeslogit
