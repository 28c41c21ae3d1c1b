// The posterior in the user's own units.
#pragma once

#include "bayeslogit/data/design/encoding.hpp"
#include "bayeslogit/inference/laplace/posterior.hpp"

namespace bayeslogit {

struct Estimate {
  std::string name;
  std::size_t term = 0;
  double mean = 0;
  double sd = 0;
  double lower = 0;
  double upper = 0;
  double p_positive = 0;
  std::size_t class_index = 0;  // as in a Coefficient
  double degrees_of_freedom = HUGE_VAL;
  std::optional<double> missing_information;  // after pooling
};

// Of each row of `map` times the weights. They have no names.
std::vector<Estimate> estimate_contrasts(const LinearMap& map, const Posterior& posterior, double level,
                                         const Context& context);

std::vector<Estimate> estimate_coefficients(const Encoding& encoding, const Posterior& posterior, double level,
                                            const Context& context);

// Of the reported coefficients, in their order.
Matrix coefficient_covariance(const Encoding& encoding, const Gaussian& gaussian, const Context& context);

}  // namespace bayeslogit
