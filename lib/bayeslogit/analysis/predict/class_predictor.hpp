#pragma once

#include <optional>
#include "bayeslogit/analysis/predict/row_noise.hpp"
#include "bayeslogit/inference/laplace/posterior.hpp"
#include "bayeslogit/inference/likelihood/classes.hpp"
#include "bayeslogit/predictive_method.hpp"

namespace bayeslogit {

// The probabilities of an outcome's classes, averaged over the posterior, with their intervals.

// A row for each row of a block, and a column for each class. A row without a prediction is NaN in `p`.
struct ClassPredictions {
  Matrix p;
  Matrix lower;
  Matrix upper;
  PredictorMoments moments;
};

class SkewedLevels;

class ClassPredictor {
 public:
  // With an `extension`, it serves rows whose weights are that map of the posterior's. `spread` has a column for each
  // independent direction in which those rows' weights vary beyond the posterior's Gaussian.
  ClassPredictor(const Posterior& posterior, const ClassLikelihood& likelihood, const Shape& shape,
                 const Context& context, const LinearMap* extension, Matrix spread = {},
                 const SkewedLevels* skewed = nullptr);

  // Without a level there are no intervals.
  void predict(const RowBlock& block, const RowNoise& noise, Predictive method, std::optional<double> level,
               ClassPredictions& out) const;

 private:
  void add_noise(const RowNoise& noise, PredictorMoments& moments) const;
  // Returns how far each direction moves the predictors. The mixed rows' covariances are left without that.
  std::vector<Matrix> add_spread(const RowBlock& block, const MixedRows& mixed, PredictorMoments& moments) const;
  void add_levels(const RowBlock& block, const RowNoise& noise, std::span<const Matrix> changes,
                  std::optional<double> level, ClassPredictions& out) const;
  void predict_from_draws(const RowBlock& block, const RowNoise& noise, std::optional<double> level,
                          ClassPredictions& out) const;

  const ClassLikelihood& likelihood_;
  bool has_thresholds_;
  Vector mean_;
  PredictorCovariances covariances_;
  Matrix draws_;  // one a row
  Matrix spread_;
  const SkewedLevels* skewed_;
};

}  // namespace bayeslogit
