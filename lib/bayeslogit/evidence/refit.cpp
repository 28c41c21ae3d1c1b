#include "bayeslogit/evidence/refit.hpp"

#include <numeric>

#include "bayeslogit/base/fail.hpp"
#include "bayeslogit/diagnostics/checks.hpp"
#include "bayeslogit/diagnostics/leave_one_out.hpp"
#include "bayeslogit/inference/irls.hpp"
#include "bayeslogit/model/coefficients.hpp"

namespace bayeslogit {

SubModel keep_terms(const Encoding& encoding, const PriorSettings& prior, const std::vector<bool>& kept) {
  SubModel sub{encoding, prior};
  sub.encoding.terms.clear();
  sub.prior.terms.clear();
  for (std::size_t t = 0; t < kept.size(); ++t) {
    if (!kept[t]) continue;
    sub.encoding.terms.push_back(encoding.terms[t]);
    sub.prior.terms.push_back(prior.terms[t]);
  }
  const Layout whole(encoding);
  const Layout part(sub.encoding);
  sub.sources.resize(part.shape.size());
  auto slot = part.slots.begin();
  for (std::size_t t = 0; t < kept.size(); ++t) {
    if (!kept[t]) continue;
    std::iota(sub.sources.begin() + slot->start, sub.sources.begin() + slot->start + slot->size, whole.slots[t].start);
    ++slot;
  }
  return sub;
}

Vector starting_point(const Dataset& data, const Layout& layout) {
  Vector start = Vector::Zero(layout.shape.size());
  const double events = data.totals.events;
  start[layout.intercept()] =
      std::log((events + 0.5) / (data.totals.trials - events + 0.5)) - data.encoding.mean_offset;
  return start;
}

FitChecks check_fit(const EncodedRows& rows, const Gaussian& laplace, const Matrix& inverse_lower,
                    const std::optional<Fit>& refined, ScoreSums::Keep keep, const Context& context) {
  Checks checks = run_checks(rows, laplace, inverse_lower, laplace_cavities, context, keep);
  const double shift = largest_shift(rows.encoding(), checks.mean_shift, inverse_lower);
  if (!refined) return {shift, std::move(checks.left_out)};
  if (!refined->ep_gaussian) return {shift, left_out_from_draws(rows, refined->posterior.draws, context, keep)};
  const Gaussian& ep = *refined->ep_gaussian;
  return {shift,
          run_checks(rows, ep, ep.precision.inverse_lower(context), refined->ep_cavities, context, keep).left_out};
}

Refit refit(const Dataset& data, const Encoding& encoding, const PriorSettings& prior, Vector start,
            const RefitOptions& options, const Context& context) {
  const EncodedRows rows(data, encoding);
  const Prior density = make_prior(prior, encoding, rows.layout());
  Refit fit{laplace_posterior(rows, density, std::move(start), context)};
  if (options.method != Method::laplace)
    fit.refined = refine(rows, density, fit.laplace, options.method, options.seed, context);
  if (options.checks) {
    const Gaussian& laplace = fit.laplace.gaussian;
    fit.checks =
        check_fit(rows, laplace, laplace.precision.inverse_lower(context), fit.refined, ScoreSums::Keep::each, context);
  }
  return fit;
}

void require_suited(Method method, const TermPrior& prior) {
  if (prior.kind == TermPrior::Kind::flat && method != Method::laplace) {
    fail(Fault::usage, "{} is maximum likelihood, and goes with {} only.", option::prior("flat"),
         option::method("laplace"));
  }
  if (prior.kind == TermPrior::Kind::student && method == Method::ep) {
    fail(Fault::usage, "{} needs a normal prior. Under a Student-t, use {}.", option::method("ep"),
         option::method("sample"));
  }
}

}  // namespace bayeslogit
