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

}  // namespace bayeslogit
