#include "bayeslogit/analysis/evidence/prior_conflict.hpp"

#include <cmath>
#include <numbers>

#include "bayeslogit/data/design/coordinates.hpp"
#include "bayeslogit/inference/laplace/quasi_newton.hpp"
#include "bayeslogit/inference/prior/prior.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/math/random.hpp"

namespace bayeslogit {
namespace {

constexpr double decisive_gain = 2.995732273553991;  // ln 20

// The Newton step that the mode would take if the prior let go, in sds. It understates the whole move.
double largest_prior_pull(const Prior& prior, const Gaussian& q, const LinearMap& quantities, const Context& context) {
  Quadratic pull{0, Vector::Zero(q.size())};
  prior.add_to(pull, q.mean);
  return (quantities * q.covariance->solve(pull.gradient))
      .cwiseQuotient(q.covariance->sds(quantities, context))
      .cwiseAbs()
      .maxCoeff();
}

// A generous guess at the gain, without a refit. In units of the prior, let the k weights u have the posterior
// covariance C, and let ρ = ‖u‖² / (k − tr C). The evidence rises with the scale if ρ > 1, and if all directions were
// alike it would rise by ½ k (ρ − 1 − ln ρ). A few draws give the trace.
double guessed_gain(const Prior& prior, const Gaussian& q, const Context& context) {
  constexpr Index draws = 16;
  Random random(Stream{0} / 0x9C);
  Matrix columns(q.size(), draws + 1);
  columns.leftCols(draws) = q.covariance->colour_each(random.normals(q.size(), draws).cwiseSign(), context);
  columns.col(draws) = q.mean;
  columns = prior.coordinates() * columns;
  double count = 0;
  double squares = 0;
  double trace = 0;
  for (const SharedPriorTerm& term : std::span(prior.terms()).subspan(1)) {
    const TermScale& scale = term->scale();
    auto u = columns.middleRows(scale.start, scale.size);
    u.col(draws).array() -= scale.mean;
    scale.whiten(u);
    count += static_cast<double>(scale.size);
    squares += u.col(draws).squaredNorm();
    trace += u.leftCols(draws).squaredNorm() / draws;
  }
  const double ratio = squares / std::max(count - trace, 1e-3 * count);
  return ratio > 1 ? count * (ratio - 1 - std::log(ratio)) / 2 : 0;
}

}  // namespace

std::optional<PriorConflict> find_prior_conflict(const Dataset& data, const PriorSettings& settings,
                                                 const Approximation& laplace, const Context& context) {
  if (settings.terms.size() == 1) return std::nullopt;
  const EncodedRows rows(data, data.encoding);
  const Prior prior = make_prior(settings, data.encoding, rows.layout());
  const Gaussian& q = laplace.gaussian;
  const bool is_costly = is_large(rows);
  if (is_costly && guessed_gain(prior, q, context) < decisive_gain / 2) return std::nullopt;
  if (largest_prior_pull(prior, q, checked_quantities(data.encoding, rows.layout()), context) < 0.25)
    return std::nullopt;

  PriorConflict best;
  Vector mode = q.mean;
  for (const double factor : {std::numbers::sqrt2, 2.0, 4.0, 8.0, 16.0, 64.0}) {
    context.report("trying wider priors", 0);
    Fit wider;
    try {
      wider = refit(data, data.encoding, settings.widened(factor), mode, {}, RefitChecks::none, context);
    } catch (const Failure& error) {
      if (error.fault() != Fault::fit) throw;
      break;  // the user's own fit stands
    }
    const double gain = wider.log_evidence - laplace.log_normaliser;
    // The evidence seldom rises again once it has fallen, so only cheap refits look further.
    if (gain <= best.gain && (is_costly || gain < best.gain - 2 * decisive_gain)) break;
    if (gain > best.gain) best = {factor, gain};
    mode = std::move(wider.laplace.gaussian.mean);
  }
  return best.gain > decisive_gain ? std::optional(best) : std::nullopt;
}

}  // namespace bayeslogit
