#pragma once

#include "bayeslogit/assess/coefficients.hpp"
#include "bayeslogit/assess/scores.hpp"
#include "bayeslogit/design/dataset.hpp"
#include "bayeslogit/inference/sampling.hpp"
#include "bayeslogit/store/model.hpp"

namespace bayeslogit {

struct TrainOptions {
  DataSource data;
  ModelSpec spec;
  std::vector<std::string> priors;  // [TERM=]SPEC
  double prior_scale = default_prior_scale;
  bool learn_prior_scale = false;
  Method method = Method::laplace;
  bool checks = true;
  double level = 0.95;
  std::uint64_t seed = 1;
  std::vector<std::string> command;  // kept in the model
};

struct Training {
  Model model;
  int iterations = 0;
  double level = 0.95;
  std::vector<Estimate> coefficients;
  double log_likelihood = 0;
  std::optional<double> log_bayes_factor;  // over the intercept alone
  std::optional<double> shift;             // of the Laplace approximation, whatever the method
  std::optional<Scores> left_out;
  std::optional<SamplingSummary> sampling;

  struct Seconds {
    double read = 0;
    double fit = 0;
    double checks = 0;
  } seconds;
};

// Adds to `notes` as it goes, so they are there to show even if it throws.
Training train(const TrainOptions& options, std::vector<std::string>& notes, const Context& context);

}  // namespace bayeslogit
