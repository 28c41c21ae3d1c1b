// The calls that the shared library exports. Use bayeslogit.hpp, which wraps them.
//
// How Eigen allocates depends on -march and on macros, so memory that one side's Eigen allocated cannot be freed by
// the other's. Hence no Eigen type appears here, and the library's own Eigen code is hidden from the linker.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "bayeslogit/predictive_method.hpp"

namespace bayeslogit {

// How far a density's derivatives at its mode are from finite differences of its values.
struct DerivativeCheck {
  double gradient_error = 0;  // the slope that remains, which is the distance to the true mode in sds
  double hessian_error = 0;   // the relative error of the curvature: 3 if the Hessian is four times too large
  // Within a tenth of an sd the density is far from Gaussian, as at a flat top, a cusp or the edge of its support.
  bool is_degenerate = false;

  bool agrees() const { return !is_degenerate && gradient_error < 0.01 && hessian_error < 0.01; }
};

}  // namespace bayeslogit

namespace bayeslogit::detail {

using Values = std::span<const double>;

struct MatrixView {
  const double* data = nullptr;
  std::ptrdiff_t rows = 0;
  std::ptrdiff_t columns = 0;
  std::ptrdiff_t row_step = 0;
  std::ptrdiff_t column_step = 0;
};

// The Hessian, or both derivatives, may be empty.
struct DensityView {
  double value;
  Values gradient;
  MatrixView hessian;
};

// Matrices are returned column by column.
struct LaplaceResult {
  std::vector<double> mode;
  std::vector<double> precision;
  std::vector<double> covariance;
  std::vector<double> factor;
  double log_normaliser;
};

// What `log_density` returns must stay valid until it is next called.
[[gnu::visibility("default")]] LaplaceResult laplace(const std::function<DensityView(Values)>& log_density,
                                                     Values start);
[[gnu::visibility("default")]] double gaussian_log_density(Values mean, const MatrixView& factor, Values z);

[[gnu::visibility("default")]] DerivativeCheck check_derivatives(const std::function<DensityView(Values)>& log_density,
                                                                 Values mode, const MatrixView& factor);

struct ImportanceResult {
  double log_normaliser;
  double log_normaliser_se;
  double effective_draws;
  double pareto_k;
  std::vector<double> mean;
  std::vector<double> sd;
};

[[gnu::visibility("default")]] ImportanceResult check_laplace(const std::function<DensityView(Values)>& log_density,
                                                              Values mode, const MatrixView& factor, int draws,
                                                              std::uint64_t seed);

struct FitRequest {
  MatrixView features;
  Values outcomes;
  Values trials;
  Values offset;
  bool intercept;
  bool has_prior;
  Values prior_mean;
  MatrixView prior_covariance;
  double prior_scale;
  int threads;
};

struct Fitted;

struct FitResult {
  std::shared_ptr<const Fitted> fitted;
  std::vector<double> mean;
  std::vector<double> covariance;
  double log_evidence;
};

[[gnu::visibility("default")]] FitResult fit(const FitRequest& request);

struct PredictionRequest {
  MatrixView features;
  Values offset;
  Predictive method;
  double level;
  int threads;
};

// Each output has room for a number a row.
[[gnu::visibility("default")]] void predict(const Fitted& fitted, const PredictionRequest& request, double* p,
                                            double* lower, double* upper);

}  // namespace bayeslogit::detail
