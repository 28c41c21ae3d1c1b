// What a statistician would want to be told about the data before trusting the fit.
#pragma once

#include "bayeslogit/data/design/dataset.hpp"
#include "bayeslogit/support/base/message.hpp"
#include "bayeslogit/support/linalg/gaussian.hpp"

namespace bayeslogit {

// Notes on separation, collinearity, and spreads that come from one cell.
void diagnose(const Dataset& data, const EncodedRows& rows, const Gaussian& posterior, Notes& notes,
              const Context& context);

// Without a prior these faults leave no fit. Both fail, naming the columns, if they find one.
void require_maximum_likelihood(const Dataset& data, const EncodedRows& rows, const Context& context);
void refuse_joint_separation(const EncodedRows& rows, const Vector& start, const Context& context);

// Separation: some direction of the weights fits some rows ever better and none worse, so the likelihood has no
// maximum and only the prior bounds the weights. Each search returns a clause that names the columns, or nothing.

// By one numeric column, or by one level. This and the last are for a binomial outcome.
// With `spares_rare_levels`, it passes over a level of under 1% of the trials if chance could have given them one
// outcome.
std::optional<std::string> separation_by_one_column(const Dataset& data, bool spares_rare_levels = false);

// By several columns together. Fits twice under very wide priors, and sees whether the weights run off.
std::optional<std::string> joint_separation(const EncodedRows& rows, const Vector& start, const Context& context);

// By the fitted weights themselves, which costs one pass at most, and finds only complete separation.
std::optional<std::string> separation_along(const EncodedRows& rows, const Vector& w);

// Names the terms of which one is a linear function of the others: it has under `tolerance` of its variance left.
std::optional<std::string> collinear_terms(const EncodedRows& rows, double tolerance, const Context& context);

}  // namespace bayeslogit
