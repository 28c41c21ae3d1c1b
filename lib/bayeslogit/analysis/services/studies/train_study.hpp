// Training under a survey design, on a stack of imputations, or with imputations of its own.
#pragma once

#include "bayeslogit/analysis/services/train.hpp"

namespace bayeslogit {

// Fails, as bad usage, at a method or a prior that the design rules out.
void require_supported_study(const TrainOptions& options, bool learns_scales);

// Trains on one complete table as if its rows were independent. That settles the prior's scale and the method.
using PlainTraining = std::function<void(const Dataset& table)>;

// Replaces that fit by the design-based posterior, and pools it with those of the other completed tables.
void train_study(Dataset& data, const PlainTraining& train_plainly, std::uint64_t seed, Training& training,
                 Notes& notes, const Context& context);

}  // namespace bayeslogit
