#pragma once

#include <functional>
#include <span>
#include <vector>
#include "bayeslogit/inference/likelihood/likelihood.hpp"
#include "bayeslogit/support/linalg/covariance.hpp"

namespace bayeslogit {

// A row of an outcome with K classes depends on the weights through K − 1 linear predictors η. A binary outcome has the
// classes non-event and event. The matrices here have one padded row for each row of a block.

// A Gaussian over each row's η.
struct PredictorMoments {
  Matrix mean;
  Matrix covariance;  // a column for each pair of predictors

  Index size() const { return mean.cols(); }
  auto between(Index i, Index j) {
    return covariance.col(std::max(i, j) * (std::max(i, j) + 1) / 2 + std::min(i, j)).array();
  }
  auto between(Index i, Index j) const {
    return covariance.col(std::max(i, j) * (std::max(i, j) + 1) / 2 + std::min(i, j)).array();
  }
  // Each row's covariance times its row of x.
  void apply_covariance(const Matrix& x, Eigen::ArrayXXd& out) const {
    out.setZero(mean.rows(), size());
    for (Index i = 0; i < size(); ++i) {
      for (Index j = 0; j < size(); ++j) out.col(i) += between(i, j) * x.col(j).array();
    }
  }
};

// Each row's log likelihood about its η: the value, the gradient, and vectors r whose Σ rrᵀ is the negative Hessian.
struct PredictorTerms {
  Vector log_p;
  Matrix score;
  std::vector<Matrix> roots;
};

// How much of row n's weight lies in class c.
inline double count_in_class(const RowBlock& block, std::size_t n, Index c) {
  if (block.classes) return block.classes[n] == static_cast<double>(c) ? block.trials[n] : 0;
  return c == 1 ? block.events[n] : block.trials[n] - block.events[n];
}

// Sets the covariance of moments whose mean is set. Threads may call it at once.
using PredictorCovariances = std::function<void(const FeatureBlock& block, PredictorMoments& moments)>;

// A prediction is within 0.002 of its integral. A score that is summed over many rows needs less.
enum class Averaging { rough, precise };

class ClassLikelihood : public Likelihood {
 public:
  const ClassLikelihood* by_row() const final { return this; }
  UnitTerms pointwise(const RowBlock& block, const Vector& w, UnitTerms::Upto upto) const final;

  // These three say how η depends on the weights. Unless they are overridden, ηc = wcᵀφ + o.
  virtual void predictors(const RowBlock& block, const Vector& w, Matrix& eta) const;
  // For one row of the block, under the weights in each row of `draws`.
  virtual void drawn_predictors(const RowBlock& block, std::size_t row, const Matrix& draws, Matrix& eta) const;
  // The chain rule: from each row's derivatives in η to those in the weights of these features.
  virtual Matrix in_weights(const Matrix& features, const Matrix& in_eta) const;

  virtual void terms(const RowBlock& block, const Vector& w, PredictorTerms& out) const = 0;
  // About the best weights of a model with an intercept alone, given the total weight of each class.
  virtual Vector bare_weights(std::span<const double> counts) const = 0;

  // With a column for each class. `eta` may have any multiple of 8 rows.
  virtual void probabilities(const Matrix& eta, Matrix& p) const = 0;
  virtual void expected_probabilities(const PredictorMoments& moments, std::size_t rows, Averaging averaging,
                                      Matrix& p) const = 0;
  // ln p of each row's own class, even if that is too small for a double.
  virtual double log_probability(const Vector& eta, Index own_class) const = 0;

  // For weights of this shape or, given an `extension`, for rows whose weights are that map of them.
  virtual PredictorCovariances covariances(const Covariance& covariance, const Shape& shape, const Context& context,
                                           const LinearMap* extension = nullptr) const = 0;
  // The correlation between two of a row's predictors of an effect that comes from the default prior, or from a normal
  // prior on each coefficient.
  virtual double effect_correlation(bool /*default_prior*/) const { return 1; }
};

}  // namespace bayeslogit
