#include "bayeslogit/analysis/evidence/term_evidence.hpp"

#include <algorithm>

#include "bayeslogit/analysis/evidence/group_widths.hpp"
#include "bayeslogit/analysis/evidence/term_refits.hpp"
#include "bayeslogit/analysis/evidence/term_tests.hpp"
#include "bayeslogit/data/design/groups/names.hpp"
#include "bayeslogit/inference/fit/cost.hpp"
#include "bayeslogit/inference/laplace/quasi_newton.hpp"
#include "bayeslogit/inference/multilevel/group_posterior.hpp"
#include "bayeslogit/support/linalg/low_rank_covariance.hpp"

namespace bayeslogit {
namespace {

constexpr double affordable_cycles = 4e11;

// Fits run side by side if they are small, or many and brief. Others run one at a time on all threads.
void for_each_fit(const EncodedRows& rows, std::size_t count, std::string_view stage, const Context& context,
                  const std::function<void(std::size_t, const Context&)>& job) {
  const bool many_and_brief = count >= 4 * static_cast<std::size_t>(context.workers()) &&
                              rows.encoding().groups.empty() && !rows.encoding().outcome.is_matched() &&
                              refit_cycles(rows.shape(), rows.row_count(), Method::laplace) < 2e8;
  run_fits(is_large(rows) && !many_and_brief, count, stage, context, job);
}

// With more columns than rows the classes are separated, so a sample may need tempering, which only a fit reveals.
// Each refit would then take about these cycles. Other tables have fewer terms, and are worth the wait, since
// Savage–Dickey is at its worst on a posterior that needs tempering.
double row_space_tempering_cycles(const Fit& whole, const EncodedRows& rows) {
  const LowRankCovariance* const covariance = LowRankCovariance::from(*whole.posterior.gaussian.covariance);
  if (!covariance || !whole.sampling || !whole.sampling->tempered) return 0;
  const Index predictors = rows.shape().predictors;
  return sampling_cycles({0, covariance->basis().rows() / predictors, 0, predictors}, rows.row_count(),
                         whole.checks->laplace.evidence_error);
}

}  // namespace

std::string_view bayes_factor_label(double log_bf) {
  const double factor = std::exp(std::abs(log_bf));
  if (factor < 3) return "inconclusive";
  if (factor < 20) return log_bf > 0 ? "positive" : "positive against";
  if (factor < 150) return log_bf > 0 ? "strong" : "strong against";
  return log_bf > 0 ? "very strong" : "very strong against";
}

bool TermEvidence::Factors::label_changes() const {
  return bayes_factor_label(half) != bayes_factor_label(log_bf) ||
         bayes_factor_label(twice) != bayes_factor_label(log_bf);
}

TermsEvidence test_terms(const Dataset& data, const PriorSettings& prior, const Vector& start,
                         const TermTestOptions& options, const Context& context) {
  const Encoding& encoding = data.encoding;
  const EncodedRows rows(data, encoding);
  TermsEvidence result;
  std::vector<std::size_t> free;
  for (std::size_t t = 1; t < encoding.terms.size(); ++t) {
    result.terms.push_back({encoding.terms[t].name});
    if (!encoding.is_in_interaction(t) && !encoding.terms[t].is_absorbed) free.push_back(t);
  }
  const std::size_t free_fixed = free.size();
  for (const std::string& text : group_term_texts(encoding)) {
    free.push_back(result.terms.size() + 1);
    result.terms.push_back({text});
  }
  // Integrating over the groups' sds takes many fits.
  const double fits = 3.0 * static_cast<double>(free_fixed) * (encoding.groups.empty() ? 1 : 100);
  result.refitted = options.refit.value_or(fits * refit_cycles(rows.shape(), rows.row_count(), options.how.method) <
                                           affordable_cycles);
  std::size_t unfitted = result.refitted ? 0 : free_fixed;

  std::vector<std::array<double, 3>> log_bfs(free.size());
  TermRefits refits(data, rows, prior, options.how, options.refit != true && free.size() > unfitted);
  for (std::size_t k = 0; k < prior_widths.size(); ++k) {
    const PriorSettings widened = prior.widened(prior_widths[k]);
    const Fit& whole = refits.fit_whole(k, start, unfitted > 0, context);
    if (k == 0 && !options.refit && fits * row_space_tempering_cycles(whole, rows) > affordable_cycles) {
      result.refitted = false;
      unfitted = free_fixed;
    }
    constexpr std::array stages{"refitting without each term", "the same at half the scale",
                                "the same at double the scale"};
    for_each_fit(rows, free.size() - unfitted, stages[k], context, [&](std::size_t job, const Context& inner) {
      const std::size_t i = unfitted + job;
      const auto [log_bf, loo_gain] = refits.test(free[i], k, inner);
      log_bfs[i][k] = log_bf;
      if (k == 0) result.terms[free[i] - 1].loo_gain = loo_gain;
    });
    const Prior density = make_prior(widened, encoding, rows.layout());
    for (std::size_t i = 0; i < unfitted; ++i)
      log_bfs[i][k] =
          savage_dickey(*density.terms()[free[i]], density.coordinates(), whole.posterior.gaussian, context);
  }
  result.whole = refits.take_first();
  for (std::size_t i = 0; i < free.size(); ++i)
    result.terms[free[i] - 1].factors = {log_bfs[i][0], log_bfs[i][1], log_bfs[i][2]};
  for (std::size_t t = encoding.terms.size(); t-- > 1;) {
    if (encoding.terms[t].is_absorbed) result.terms.erase(result.terms.begin() + static_cast<std::ptrdiff_t>(t) - 1);
  }
  return result;
}

std::vector<double> evidence_curve(const Dataset& data, const PriorSettings& prior, const Fit& fit, bool is_comparable,
                                   std::span<const double> factors, const RefitMethod& how, const Context& context) {
  std::vector<double> curve(factors.size());
  std::vector<std::size_t> far;
  for (std::size_t i = 0; i < factors.size(); ++i) {
    const std::optional<double> reweighted =
        is_comparable ? reweighted_log_evidence(fit, data.encoding, prior, prior.widened(factors[i]), context)
                      : std::nullopt;
    if (reweighted) curve[i] = *reweighted;
    if (!reweighted) far.push_back(i);
  }
  const auto* groups = fit.posterior.groups.get();
  for_each_fit(EncodedRows(data, data.encoding), far.size(), "varying the prior", context,
               [&](std::size_t job, const Context& inner) {
                 curve[far[job]] =
                     refit(data, data.encoding, prior.widened(factors[far[job]]), fit.posterior.gaussian.mean, how,
                           RefitChecks::none, inner, groups ? std::optional(groups->covariances) : std::nullopt)
                         .log_evidence;
               });
  return curve;
}

}  // namespace bayeslogit
