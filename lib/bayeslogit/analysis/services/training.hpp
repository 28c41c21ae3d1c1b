// Training, and the steps that an update shares with it.
#pragma once

#include "bayeslogit/analysis/model/coefficients.hpp"
#include "bayeslogit/analysis/model/group_estimates.hpp"
#include "bayeslogit/analysis/model/model.hpp"
#include "bayeslogit/analysis/services/advice.hpp"
#include "bayeslogit/data/design/dataset.hpp"
#include "bayeslogit/inference/diagnostics/scores.hpp"
#include "bayeslogit/inference/laplace/laplace.hpp"
#include "bayeslogit/inference/multilevel/group_terms.hpp"
#include "bayeslogit/inference/sampling/sampling.hpp"
#include "bayeslogit/support/base/message.hpp"

namespace bayeslogit {

struct Training : FitRecord {
  Model model;
  double level = 0.95;
  std::vector<Estimate> coefficients;
  std::vector<SpreadEstimate> spreads;

  struct Seconds {
    double read = 0;
    double fit = 0;
    double checks = 0;
  } seconds;
};

// `spec` is of the command train. It adds to `notes` as it goes, so they are there to show even if it throws.
// `keeps_every_column` is as in ModelSpec.
Training train(const Spec& spec, DataSource source, Notes& notes, const Context& context,
               bool keeps_every_column = false);

// Trains on one complete table as if its rows were independent. That settles the prior's scale and the method.
using PlainTraining = std::function<void(const Dataset& table)>;
// Replaces that fit by the design-based posterior, and pools it with those of the other completed tables.
void train_study(Dataset& data, const PlainTraining& train_plainly, std::uint64_t seed, Training& training,
                 Notes& notes, const Context& context);

struct FinishOptions {
  std::optional<Method> method;  // empty: the default
  bool checks = true;
  std::uint64_t seed = 1;
  CommandLine retraining;  // for notes to quote
  const GroupTerms* groups = nullptr;
};

// Carries a Laplace fit of the newest batch on: to the best prior scales if this is the first batch, and to the method.
// It checks the fit, and fills in the rest of `training`. The batch must already be in the model's provenance. Its
// evidence is added to any that the model has. Returns the Laplace approximation under the final prior.
Approximation finish_training(const Dataset& data, const Prior& prior, Approximation laplace,
                              const FinishOptions& options, Training& training, Notes& notes, const Context& context);

// What training showed, as far as the model keeps it.
Training recall_training(Model model, double level, const Context& context);

Batch describe_batch(const DataSource& source, const Dataset& data);

}  // namespace bayeslogit
