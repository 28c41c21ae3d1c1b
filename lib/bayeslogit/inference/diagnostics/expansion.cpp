#include "bayeslogit/inference/diagnostics/expansion.hpp"

#include <algorithm>
#include <cmath>

#include "bayeslogit/inference/diagnostics/probes.hpp"
#include "bayeslogit/inference/likelihood/tilting.hpp"
#include "bayeslogit/support/linalg/products.hpp"

namespace bayeslogit {
namespace {

// W̄ is the fall of the score across a ± √(3h), over that width. To second order this is the mean of W, and unlike a
// Taylor series it sees a steep likelihood that begins an sd from the mode.
RowTerms laplace_terms(const Tilting& likelihood, const RowBlock& block, const Marginals& at, const Vector& shift) {
  const std::size_t count = padded(block.rows);
  RowValues reach;
  RowValues above;
  RowValues below;
  for (std::size_t n = 0; n < count; ++n) {
    reach[n] = std::sqrt(std::max(3 * at.variance[n], 1e-8));
    above[n] = at.mean[n] + reach[n];
    below[n] = at.mean[n] - reach[n];
  }
  RowValues weight_above;
  RowValues weight_below;
  likelihood.log_likelihood(above.data(), block.outcomes(), above.data(), weight_above.data());
  likelihood.log_likelihood(below.data(), block.outcomes(), below.data(), weight_below.data());
  TrialDerivatives event;
  TrialDerivatives non_event;
  likelihood.trial_derivatives(at.mean.data(), block.rows, event, non_event);
  RowValues moved;
  multiply(block, shift.data(), moved);

  RowTerms terms;
  for (std::size_t n = 0; n < block.rows; ++n) {
    const double others = block.trials[n] - block.events[n];
    const double per_width = 1 / (2 * reach[n]);
    const double gain =
        (below[n] - above[n]) * per_width - block.events[n] * event.weight[n] - others * non_event.weight[n];
    const double third = terms.third[n] = -(block.events[n] * event.third[n] + others * non_event.third[n]);
    const double third_gain = (weight_below[n] - weight_above[n]) * per_width - third;
    const double m = moved[n];
    terms.second[n] = gain - third * m;
    terms.log_evidence -= gain * at.variance[n] / 4;
    terms.next_order += m * (m * (third * m / 6 - gain / 2) + third_gain * at.variance[n] / 4);
  }
  return terms;
}

// A site's third and fourth cumulants are v³ and v⁴ times those derivatives of ln Z in the cavity's mean. Over h³ and
// h⁴ they take the place of l‴ and l⁗.
void add_cumulants(const Tilting& likelihood, const RowBlock& block, const Marginals& whole, const Marginals& cavity,
                   bool events, RowTerms& terms) {
  std::vector<OutcomeSide> sides;
  for (std::size_t n = 0; n < block.rows; ++n) {
    const double weight = events ? block.events[n] : block.trials[n] - block.events[n];
    if (weight > 0 && whole.variance[n] > 0) sides.push_back({n, events ? 1.0 : -1.0, weight});
  }
  const auto step_for = [&](const OutcomeSide& side) { return 0.2 * std::sqrt(1 + cavity.variance[side.row]); };
  const auto tilted_at = [&](double steps) {
    Marginals moved{};
    for (std::size_t i = 0; i < sides.size(); ++i) {
      moved.mean[i] = sides[i].sign * cavity.mean[sides[i].row] + steps * step_for(sides[i]);
      moved.variance[i] = cavity.variance[sides[i].row];
    }
    std::vector<TiltedMoments> moments(sides.size());
    likelihood.tilt(sides, moved.mean.data(), moved.variance.data(), moments.data());
    return moments;
  };
  const std::vector<TiltedMoments> above = tilted_at(1);
  const std::vector<TiltedMoments> below = tilted_at(-1);
  for (std::size_t i = 0; i < sides.size(); ++i) {
    const OutcomeSide& side = sides[i];
    const double step = step_for(side);
    const double h = whole.variance[side.row];
    const double ratio = cavity.variance[side.row] / h;
    const double cube = ratio * ratio * ratio;
    const double mean_curvature = (below[i].gradient - above[i].gradient) / (2 * step);
    const double third = cube * (below[i].negative_hessian - above[i].negative_hessian) / (2 * step);
    const double fourth = cube * ratio * 3 *
                          (mean_curvature - (above[i].negative_hessian + below[i].negative_hessian) / 2) /
                          (step * step);
    terms.third[side.row] += side.copies() * side.sign * third;
    terms.fourth[side.row] += side.copies() * fourth;
    terms.log_evidence -= side.copies() * h * h * h * third * third / 12;
    terms.next_order -= side.copies() * h * h * h * h * fourth * fourth / 48;
  }
}

// Every term is at most about M times the largest variance. Where that is tiny, no row can matter much, and a sample of
// the rows measures them well enough.
std::size_t stride_for_probes(const RowSource& rows, const RowMarginals& marginals) {
  constexpr std::size_t fewest_blocks = 64;
  const double harmless = 1 / (static_cast<double>(rows.shape().size()) * marginals.largest_variance());
  const std::size_t most = rows.global_blocks().total / fewest_blocks;
  return static_cast<std::size_t>(std::max(std::min(static_cast<double>(most), harmless), 1.0));
}

}  // namespace

Expansion expand_about_mode(const Problem& problem, const Gaussian& laplace, const RowMarginals& marginals,
                            const LinearMap& quantities, const PosteriorMoments& own, const Context& context) {
  const Vector& shift = marginals.mean_shift();
  const std::size_t stride = stride_for_probes(problem.rows, marginals);
  const ThinnedRows sample(problem.rows, stride);
  const auto rule = [&](const RowBlock& block, std::size_t index) {
    RowTerms terms =
        laplace_terms(*problem.likelihood.tilting(), block, marginals.of_block(sample.index_in_all(index)), shift);
    terms *= static_cast<double>(stride);
    return terms;
  };
  const Probed found = probe(sample, laplace, rule, 4, quantities, own.sds, context);
  // ‖Bq‖ stands for |qᵀBq|. It is no smaller, and a few probes measure it far better.
  const Eigen::ArrayXd stiffening =
      (found.even * found.probes).rowwise().sum().sign() * found.even.square().rowwise().mean().sqrt();
  const double by_moving = laplace.covariance->whiten(shift).squaredNorm() / 2;
  const double by_skew = found.skew_squares / 12;
  PosteriorMoments exact = own;
  exact.means += quantities * shift;
  exact.sds.array() *= (found.skew.square().rowwise().mean() / 2 - stiffening).unaryExpr(&sd_factor);
  exact.log_evidence += found.log_evidence + by_moving + by_skew;
  return {own, std::move(exact), shift, std::abs(found.log_evidence) + by_moving + by_skew,
          std::abs(found.next_order) + found.even_squares / 4 + found.skew_doubt / 12};
}

Expansion expand_about_ep(const Problem& problem, const EpPosterior& ep, const RowMarginals& marginals,
                          const LinearMap& quantities, const PosteriorMoments& own, const Context& context) {
  const auto rule = [&](const RowBlock& block, std::size_t index) {
    const Marginals whole = marginals.of_block(index);
    Cavities cavities;
    ep.cavities(block, index, whole, cavities);
    RowTerms terms;
    add_cumulants(*problem.likelihood.tilting(), block, whole, cavities.without_event, true, terms);
    add_cumulants(*problem.likelihood.tilting(), block, whole, cavities.without_non_event, false, terms);
    return terms;
  };
  const Probed found = probe(problem.rows, ep.approximation.gaussian, rule, 16, quantities, own.sds, context);
  const double by_skew = found.skew_squares / 12;
  const double gain = by_skew + found.log_evidence;  // the part that pairs different sites
  // The variances are taken to owe the same share to those pairs. It is small where each row has a direction to itself.
  // Were there no such pairs, the probes would still find a gain of about `by_chance`.
  const double by_chance = by_skew > 0 ? std::abs(found.log_evidence) * found.skew_noise / found.skew_squares : 0;
  const double share = by_skew > 0 ? std::clamp((std::abs(gain) - 2 * by_chance) / by_skew, 0.0, 1.0) : 1;
  const Eigen::ArrayXd by_pairs = share * (found.skew.square() / 2 + found.even.square() / 6).rowwise().mean();
  PosteriorMoments exact = own;
  exact.sds.array() *= by_pairs.unaryExpr(&sd_factor);
  exact.log_evidence += gain;
  return {own, std::move(exact), Vector::Zero(ep.approximation.gaussian.size()), std::abs(gain),
          std::abs(found.even_squares / 48 + found.next_order) + share * found.skew_doubt / 12};
}

}  // namespace bayeslogit
