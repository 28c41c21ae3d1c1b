// The next terms of the expansion of a binomial posterior about a Gaussian. They cost a few passes over the rows, and
// see the likelihood's departure from a Gaussian but not the prior's.
//
// Row n has the log likelihood ln(a), the weight Wn = −ln″ and the variance hn. In coordinates where the Gaussian is
// standard, T = Σ ln‴ φn⊗φn⊗φn is the posterior's skew. About the mode, with W̄n the mean of Wn under the Gaussian:
//
//   the mean moves by             δ = ½ A⁻¹ Σ ln‴ hn φn
//   the precision gains           B = Σ (W̄n − Wn − ln‴ δᵀφn) φn φnᵀ
//   a unit vector q has variance  1 − qᵀBq + ½‖Tq‖²
//   the log evidence gains        −¼ Σ (W̄n − Wn) hn + ½ δᵀAδ + ‖T‖²/12
//
// The terms of the next order say whether that is enough. With mn = δᵀφn, and l̄n‴ the mean of ln‴, those that come
// without further work are ¼‖B‖² and
//
//   Σ ln‴ mn³/6 − (W̄n − Wn) mn²/2 + (l̄n‴ − ln‴) mn hn/4
//
// EP has absorbed all but the terms in T, and of those the part that pairs a site with itself (Opper, Paquet and
// Winther, 2013). T and B are never formed, but measured as probes.hpp says.
#pragma once

#include "bayeslogit/inference/diagnostics/posterior_moments.hpp"
#include "bayeslogit/inference/diagnostics/row_marginals.hpp"
#include "bayeslogit/inference/ep/ep.hpp"
#include "bayeslogit/inference/laplace/problem.hpp"

namespace bayeslogit {

// The factor on an sd whose variance gains this share, to first order. It stays positive however large the share is.
inline double sd_factor(double gain) { return gain > 0 ? std::sqrt(1 + gain) : 1 / std::sqrt(1 - gain); }

// `own` are the approximation's moments. About the mode, the marginals must have their mean shift.
Expansion expand_about_mode(const Problem& problem, const Gaussian& laplace, const RowMarginals& marginals,
                            const LinearMap& quantities, const PosteriorMoments& own, const Context& context);
Expansion expand_about_ep(const Problem& problem, const EpPosterior& ep, const RowMarginals& marginals,
                          const LinearMap& quantities, const PosteriorMoments& own, const Context& context);

}  // namespace bayeslogit
