// The probabilities of a block's rows, with their intervals. A row's linear predictors are Gaussian, and that of a
// binary outcome is N(μ, v), with μ = wᵀφ + o and v = φᵀA⁻¹φ. Under the logit link its probability is
//
//   exact    ∫ σ(a) N(a | μ, v) da
//   probit   σ(μ / √(1 + πv/8))
//   map      σ(μ)
//
// and its interval σ(μ ± z√v). For classes, see class_averages.hpp. A posterior held as draws averages over them and
// takes their quantiles. A skewed group level adds its own shape to the Gaussian, and a new one makes it a mixture.
#pragma once

#include <mutex>

#include "bayeslogit/analysis/predict/group_scoring.hpp"
#include "bayeslogit/inference/likelihood/binomial.hpp"
#include "bayeslogit/predictive_method.hpp"

namespace bayeslogit {

// A row for each row of a block, which is NaN if it has no prediction. A column for each class, or one for the event.
struct Predictions {
  Matrix p;
  Matrix lower;
  Matrix upper;
  Vector complement;  // of an event: 1 − p, with all its digits
  PredictorMoments moments;
};

class Predictor {
 public:
  // With an `extension`, it serves rows whose weights are that map of the posterior's. `groups` must outlive it.
  Predictor(const Posterior& posterior, const ClassLikelihood& likelihood, const Shape& shape, const Context& context,
            const LinearMap* extension = nullptr, const GroupScoring* groups = nullptr);

  // Without a level there are no intervals. `rows_so_far` is how many rows the request has had, with these.
  void predict(const RowBlock& block, const RowNoise& noise, Predictive method, std::optional<double> level,
               Predictions& out, std::size_t rows_so_far = SIZE_MAX) const;

 private:
  struct Request {
    const RowBlock& block;
    const RowNoise& noise;
    Predictive method;
    std::optional<double> level;
    Predictions& out;
  };

  // How the levels of a row's groups take its predictors away from their Gaussian. Each moves all the predictors alike.
  struct Departure {
    std::optional<SkewedShift> shift;
    double third_cumulant = 0;
    // A new level is a mixture of equally weighted normals. Without one, there is one component, and it is 0.
    bool is_mixed = false;
    Vector variances;
    Matrix means;  // a row for each component

    double shift_variance() const { return shift ? shift->variance() : 0; }
  };

  const PredictorCovariances& covariances() const;
  void find_means(const RowBlock& block, const Vector& weights, Matrix& means) const;
  void find_moments(const RowBlock& block, std::size_t rows_so_far, PredictorMoments& moments) const;
  void add_noise(const RowNoise& noise, PredictorMoments& moments) const;
  std::vector<Matrix> add_spread(const Request& request) const;
  std::optional<Departure> departure_of(const Request& request, std::span<const Matrix> changes, Index row) const;

  // In event_probabilities.cpp.
  double plug_in(Predictive method, double mean, double variance) const;
  void event_from_gaussian(const Request& request) const;
  void event_with_levels(const Request& request, Index row, const Departure& departure) const;
  void event_from_draws(const Request& request) const;
  // In class_probabilities.cpp.
  void classes_from_gaussian(const Request& request) const;
  void classes_with_levels(const Request& request, const PredictorMoments& roots, Index row,
                           const Departure& departure) const;
  void classes_from_draws(const Request& request) const;

  const ClassLikelihood& likelihood_;
  const Tilting* link_;  // of a binary outcome
  Shape shape_;
  int threads_;
  Vector mean_;
  SharedCovariance covariance_;
  const SkewedLevels* skewed_;
  std::optional<LinearMap> extension_;  // for the covariances
  std::vector<Vector> spread_;          // independent directions in which the weights vary beyond their Gaussian
  Matrix draws_;                        // one a row
  Vector normal_scores_;                // one for each of them
  std::size_t solved_rows_;             // the first so many rows are scored without covariances_
  std::unique_ptr<std::once_flag> inverted_ = std::make_unique<std::once_flag>();
  mutable PredictorCovariances covariances_;
};

}  // namespace bayeslogit
