// Bayesian logistic regression, and the Laplace approximation of any smooth density.
//
//   const bayeslogit::Model model = bayeslogit::train(bayeslogit::Table::read_csv("births.csv"), {.formula = "low ~
//   age"}); const double p = model.predict({{"age", 19.0}}).p;
//
// The headers in v1/ declare those calls. This one adds fit() and laplace(), which work on Eigen's matrices. The public
// interface is what they all declare outside `detail` and `api`. Failures are thrown as bayeslogit::Error.
#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "bayeslogit/boundary.hpp"
#include "bayeslogit/error.hpp"
#include "bayeslogit/predictive_method.hpp"
#include "bayeslogit/v1/model.hpp"

namespace bayeslogit {

using namespace v1;

// q(z) = N(z | mode, precision⁻¹) for a density f, and ln Z, where Z ≈ ∫ f.
struct Laplace {
  Eigen::VectorXd mode;
  Eigen::MatrixXd precision;  // A = −∇∇ ln f at the mode
  Eigen::MatrixXd covariance;
  double log_normaliser = 0;

  double log_density(const Eigen::VectorXd& z) const;  // ln q(z)

  Eigen::MatrixXd factor;  // lower triangular L, with A = LLᵀ; it keeps digits that the two matrices above lose

  DerivativeCheck derivatives{};  // unless derivatives.agrees(), the figures above are wrong
};

// ln f at a point, with its first and second derivatives. Outside the support, give a value of −∞. If the Hessian, or
// both derivatives, are left empty, finite differences supply them.
struct LogDensityAt {
  double value = 0;
  Eigen::VectorXd gradient{};
  Eigen::MatrixXd hessian{};
};

// Climbs from `start`. Throws an Error of Fault::fit if that leads to no maximum.
inline Laplace laplace(const std::function<LogDensityAt(const Eigen::VectorXd&)>& log_density,
                       const Eigen::VectorXd& start);

inline Laplace laplace(const std::function<double(const Eigen::VectorXd&)>& log_density, const Eigen::VectorXd& start);

// What importance sampling finds for the density itself, to compare with its Laplace approximation.
struct LaplaceCheck {
  double log_normaliser = 0;
  double log_normaliser_se = 0;
  Eigen::VectorXd mean;
  Eigen::VectorXd sd;
  double effective_draws = 0;
  double pareto_k = 0;  // how heavy the tail of the weights is

  // If not, the approximation is too far off for these figures to correct it.
  bool is_reliable() const { return pareto_k < 0.7 && effective_draws >= 100; }
};

// `log_density` is a function of either kind that laplace() takes.
template <class Function>
LaplaceCheck check_laplace(Function&& log_density, const Laplace& q, int draws = 10'000, std::uint64_t seed = 1);

// N(mean, covariance) on the weights, the intercept's first if there is one.
struct NormalPrior {
  Eigen::VectorXd mean;
  Eigen::MatrixXd covariance;
};

struct FitOptions {
  bool intercept = true;  // without one, `prior` must be given
  // Without it, the default prior: N(0, prior_scale²) per 2 sd of each column, and N(0, 5²) at the columns' means.
  std::optional<NormalPrior> prior{};
  double prior_scale = 1.5;
  Eigen::VectorXd trials{};  // if not empty, the outcomes count events in so many trials
  Eigen::VectorXd offset{};  // if not empty, added to the log-odds
  int threads = 0;           // 0: one a core
};

struct PredictionOptions {
  Predictive method = Predictive::exact;
  double level = 0.95;
  Eigen::VectorXd offset{};  // needed if the fit had one
  int threads = 0;
};

struct Predictions {
  Eigen::VectorXd p;
  Eigen::VectorXd lower;
  Eigen::VectorXd upper;
};

class Regression;

// Finds the MAP weights by IRLS, and the Laplace posterior there. `features` has a row for each outcome, 0 or 1.
inline Regression fit(const Eigen::Ref<const Eigen::MatrixXd>& features,
                      const Eigen::Ref<const Eigen::VectorXd>& outcomes, const FitOptions& options = {});

class Regression {
 public:
  // Of the weights in the columns' own units, the intercept's first.
  const Eigen::VectorXd& mean() const { return mean_; }
  const Eigen::MatrixXd& covariance() const { return covariance_; }
  double log_evidence() const { return log_evidence_; }

  Predictions predict(const Eigen::Ref<const Eigen::MatrixXd>& features, const PredictionOptions& options = {}) const;

 private:
  explicit Regression(const detail::FitResult& result);
  friend Regression fit(const Eigen::Ref<const Eigen::MatrixXd>&, const Eigen::Ref<const Eigen::VectorXd>&,
                        const FitOptions&);

  std::shared_ptr<const detail::Fitted> fitted_;
  Eigen::VectorXd mean_;
  Eigen::MatrixXd covariance_;
  double log_evidence_;
};

// The rest is compiled with the caller's flags, and so with the caller's Eigen.

namespace detail {

template <class Vector>
Values values_of(const Vector& vector) {
  return {vector.data(), static_cast<std::size_t>(vector.size())};
}

template <class Matrix>
MatrixView view_of(const Matrix& matrix) {
  return {matrix.data(), matrix.rows(), matrix.cols(), matrix.rowStride(), matrix.colStride()};
}

inline Eigen::VectorXd vector_of(Values values) {
  return Eigen::VectorXd::Map(values.data(), static_cast<Eigen::Index>(values.size()));
}

inline Eigen::MatrixXd square_of(Values values, std::size_t size) {
  using ByColumns = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::ColMajor>;
  return ByColumns::Map(values.data(), static_cast<Eigen::Index>(size), static_cast<Eigen::Index>(size));
}

// A function of the caller's as the library sees it.
template <class Function>
auto viewed(Function& log_density) {
  return [&log_density, last = LogDensityAt()](Values z) mutable -> DensityView {
    last = LogDensityAt{log_density(vector_of(z))};
    return {last.value, values_of(last.gradient), view_of(last.hessian)};
  };
}

}  // namespace detail

inline double Laplace::log_density(const Eigen::VectorXd& z) const {
  return detail::gaussian_log_density(detail::values_of(mode), detail::view_of(factor), detail::values_of(z));
}

inline Laplace laplace(const std::function<LogDensityAt(const Eigen::VectorXd&)>& log_density,
                       const Eigen::VectorXd& start) {
  const std::function<detail::DensityView(detail::Values)> at = detail::viewed(log_density);
  const detail::LaplaceResult q = detail::laplace(at, detail::values_of(start));
  const std::size_t size = q.mode.size();
  const Eigen::MatrixXd factor = detail::square_of(q.factor, size);
  return {detail::vector_of(q.mode),
          detail::square_of(q.precision, size),
          detail::square_of(q.covariance, size),
          q.log_normaliser,
          factor,
          detail::check_derivatives(at, q.mode, detail::view_of(factor))};
}

inline Laplace laplace(const std::function<double(const Eigen::VectorXd&)>& log_density, const Eigen::VectorXd& start) {
  return laplace([&](const Eigen::VectorXd& z) { return LogDensityAt{log_density(z)}; }, start);
}

template <class Function>
LaplaceCheck check_laplace(Function&& log_density, const Laplace& q, int draws, std::uint64_t seed) {
  const detail::ImportanceResult found = detail::check_laplace(detail::viewed(log_density), detail::values_of(q.mode),
                                                               detail::view_of(q.factor), draws, seed);
  return {found.log_normaliser,        found.log_normaliser_se, detail::vector_of(found.mean),
          detail::vector_of(found.sd), found.effective_draws,   found.pareto_k};
}

inline Regression fit(const Eigen::Ref<const Eigen::MatrixXd>& features,
                      const Eigen::Ref<const Eigen::VectorXd>& outcomes, const FitOptions& options) {
  const NormalPrior none;
  const NormalPrior& prior = options.prior ? *options.prior : none;
  return Regression(detail::fit({.features = detail::view_of(features),
                                 .outcomes = detail::values_of(outcomes),
                                 .trials = detail::values_of(options.trials),
                                 .offset = detail::values_of(options.offset),
                                 .intercept = options.intercept,
                                 .has_prior = options.prior.has_value(),
                                 .prior_mean = detail::values_of(prior.mean),
                                 .prior_covariance = detail::view_of(prior.covariance),
                                 .prior_scale = options.prior_scale,
                                 .threads = options.threads}));
}

inline Regression::Regression(const detail::FitResult& result)
    : fitted_(result.fitted),
      mean_(detail::vector_of(result.mean)),
      covariance_(detail::square_of(result.covariance, result.mean.size())),
      log_evidence_(result.log_evidence) {}

inline Predictions Regression::predict(const Eigen::Ref<const Eigen::MatrixXd>& features,
                                       const PredictionOptions& options) const {
  const Eigen::Index rows = features.rows();
  Predictions all{Eigen::VectorXd(rows), Eigen::VectorXd(rows), Eigen::VectorXd(rows)};
  detail::predict(
      *fitted_,
      {detail::view_of(features), detail::values_of(options.offset), options.method, options.level, options.threads},
      all.p.data(), all.lower.data(), all.upper.data());
  return all;
}

}  // namespace bayeslogit
