// A normal prior as a mean and a covariance, for work that has no use for its density.
#pragma once

#include "bayeslogit/inference/prior/prior.hpp"
#include "bayeslogit/support/linalg/low_rank_covariance.hpp"

namespace bayeslogit {

// The Gaussian that the prior was made from. Null if it is stated term by term.
const Gaussian* gaussian_of(const Prior& prior);

// Whether it is stated as normal terms, of which none is so large that U·G would be far from sparse.
bool has_sparse_root(const Prior& prior);

// These two are for such a prior. Its G must be a recentring.
std::shared_ptr<const SparseRoot> sparse_root(const Prior& prior);
Vector whitened_mean(const Prior& prior);  // U·G·m0

// Each column x ← U⁻¹x.
void colour_term(const TermScale& scale, Eigen::Ref<Matrix> columns);

}  // namespace bayeslogit
