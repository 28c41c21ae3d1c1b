// The prior of the group terms' covariance matrices, on unconstrained hyperparameters θ.
//
// Term by term, θ holds the logarithm of each sd that is not fixed, and then the atanh of each canonical partial
// correlation. Under the LKJ prior those are independent (Lewandowski, Kurowicka and Joe 2009).
#pragma once

#include <functional>
#include <vector>

#include "bayeslogit/inference/prior/sd_prior.hpp"
#include "bayeslogit/support/math/matrix.hpp"

namespace bayeslogit {

// Of one level's effects, for each group term.
using Covariances = std::vector<Matrix>;

struct CovariancePrior {
  std::vector<SdPrior> sds;  // for each effect
  bool correlated = true;
};

class Hyperprior {
 public:
  explicit Hyperprior(std::vector<CovariancePrior> terms);

  struct Coordinate {
    std::size_t term;
    Index effect;
    Index partner;  // in a correlation, an earlier effect; for an sd, the same one

    bool is_sd() const { return effect == partner; }
  };

  const std::vector<Coordinate>& coordinates() const { return coordinates_; }
  Index size() const { return std::ssize(coordinates_); }

  Vector start() const;
  Covariances covariances(const Vector& theta) const;
  Vector theta_of(const Covariances& covariances) const;
  double log_density(const Vector& theta) const;

  // In an update, this takes the place of the log density.
  void replace_density(std::function<double(const Vector& theta)> log_density) { replaced_ = std::move(log_density); }

 private:
  std::vector<CovariancePrior> terms_;
  std::vector<Coordinate> coordinates_;
  std::function<double(const Vector& theta)> replaced_;
};

// The "spreads" are the figures that are reported: term by term, the sds and then the correlations, by rows.
inline Index spread_count(Index effects) { return effects * (effects + 1) / 2; }
Vector spreads_of(const Covariances& covariances);
// `like` gives the sizes.
Covariances covariances_of(const Vector& spreads, const Covariances& like);

}  // namespace bayeslogit
