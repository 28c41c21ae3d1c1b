#include "bayeslogit/analysis/evidence/term_refits.hpp"

#include <cmath>

#include <numeric>

#include "bayeslogit/analysis/evidence/group_widths.hpp"
#include "bayeslogit/inference/diagnostics/expansion.hpp"
#include "bayeslogit/inference/diagnostics/leave_one_out.hpp"
#include "bayeslogit/inference/laplace/irls.hpp"
#include "bayeslogit/inference/laplace/mode_search.hpp"
#include "bayeslogit/inference/laplace/warm_start.hpp"
#include "bayeslogit/inference/multilevel/group_posterior.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/linalg/products.hpp"

namespace bayeslogit {
namespace {

// Over 1,085 terms of nine simulated tables, no prediction for Laplace that passed was off by more than 0.004 nats.
constexpr double most_doubt = 0.005;
// With many nearly separated columns the whole model is beyond these, and predictions were off by up to 0.06.
constexpr double most_whole_error = 0.2;
constexpr double most_whole_squared_move = 1;  // in posterior sds

// In sds. EP's evidence would allow a far longer step, but leave-one-out is not stationary in the sites.
constexpr double settled_step = 0.002;

// The shortcuts work on M × M matrices instead of the rows.
bool shortcuts_pay(const RowSource& rows, Method method) {
  const Shape shape = rows.shape();
  return refit_cycles(shape, rows.row_count(), std::min(method, Method::ep)) > 3e7 &&
         static_cast<double>(rows.row_count()) * hessian_cost(shape) >
             std::pow(static_cast<double>(shape.size()), 3) / 4;
}

// Given that all weights are 0 but those at `sources`.
WarmStart conditioned(const Gaussian& whole, Places sources, const Context& context) {
  std::vector<Index> all(whole.size());
  std::iota(all.begin(), all.end(), 0);
  return WarmStart::from(whole, all, sources, context);
}

Approximation laplace_near(const Problem& problem, const Gaussian& whole, Places sources, const Context& context) {
  WarmStart start = conditioned(whole, sources, context);
  const LogPosterior posterior(problem, context);
  if (!start.converge(posterior, 0)) return laplace_posterior(problem, whole.mean(sources), context);
  return laplace_approximation(posterior, std::move(start.point), {.tolerance = 1e-6}, context);
}

// Empty if it fails.
std::optional<EpPosterior> ep_from(const Problem& problem, Gaussian start, const EpOptions& options,
                                   const Context& context) {
  if (!start.covariance) return std::nullopt;
  try {
    return ep_posterior(problem, std::move(start), context, options);
  } catch (const Failure& error) {
    if (error.fault() != Fault::fit) throw;
    return std::nullopt;
  }
}

std::vector<PriorChange> at_other_widths(const EncodedRows& rows, const PriorSettings& prior, const Gaussian& gaussian,
                                         const Vector& mean_shift, const Context& context) {
  std::vector<Prior> priors;
  priors.reserve(prior_widths.size());
  for (const double width : prior_widths)
    priors.push_back(make_prior(prior.widened(width), rows.encoding(), rows.layout()));
  return prior_changes(gaussian, mean_shift, priors.front(), std::span(priors).subspan(1), context);
}

// Of a corrected fit, or one by EP, whose Gaussian is already about the mean.
std::vector<PriorChange> at_other_widths(const EncodedRows& rows, const PriorSettings& prior, const Fit& fit,
                                         const Context& context) {
  const Gaussian& gaussian = fit.method == Method::ep ? fit.posterior.gaussian : fit.laplace.gaussian;
  return at_other_widths(rows, prior, gaussian, fit.posterior.gaussian.mean - gaussian.mean, context);
}

}  // namespace

TermRefits::TermRefits(const Dataset& data, const EncodedRows& rows, const PriorSettings& prior, const RefitMethod& how,
                       bool may_predict)
    : data_(data),
      rows_(rows),
      prior_(prior),
      how_(how),
      may_predict_(may_predict),
      starts_warm_(data.encoding.groups.empty() && !data.response.strata && prior.is_normal() &&
                   shortcuts_pay(rows, how.method)),
      predicts_(may_predict && starts_warm_ && how.method != Method::sample &&
                (how.method != Method::laplace || data.response.likelihood().tilting())),
      without_(prior.terms.size() + prior.groups.size()) {}

const Fit& TermRefits::refit_whole(std::size_t width, const Vector& start, bool needs_posterior,
                                   const Context& context) {
  if (width == 0) return first_ = refit(data_, data_.encoding, prior_, start, how_, RefitChecks::all, context);
  const PriorSettings widened = prior_.widened(prior_widths[width]);
  if (const auto reweighted = may_predict_ && !needs_posterior
                                  ? reweighted_log_evidence(first_, data_.encoding, prior_, widened, context)
                                  : std::nullopt)
    return latest_ = {first_.posterior, *reweighted, 0, first_.laplace};
  const auto* groups = first_.posterior.groups.get();
  return latest_ = refit(data_, data_.encoding, widened, start, how_, RefitChecks::none, context,
                         groups ? std::optional(groups->covariances) : std::nullopt);
}

const Fit& TermRefits::fit_whole(std::size_t width, const Vector& start, bool needs_posterior, const Context& context) {
  const Fit& whole = refit_whole(width, start, needs_posterior, context);
  if (!predicts_) return whole;
  if (width == 0) {
    whole_ = {whole.log_evidence,
              whole.method == Method::laplace
                  ? at_other_widths(rows_, prior_, whole.laplace.gaussian, whole.checks->mean_shift, context)
                  : at_other_widths(rows_, prior_, whole, context)};
  }
  ep_.reset();
  if (whole.method != Method::ep) return whole;
  const Prior prior = make_prior(prior_.widened(prior_widths[width]), data_.encoding, rows_.layout());
  // A Fit does not keep its sites.
  ep_ = ep_from({rows_, data_.response.likelihood(), prior}, whole.laplace.gaussian, {}, context);
  if (ep_ && !(std::abs(whole.log_evidence - ep_->approximation.log_normaliser) < promised_accuracy.evidence_error / 2))
    ep_.reset();
  return whole;
}

std::optional<double> TermRefits::predicted_log_bf(std::size_t term, std::size_t width,
                                                   double whole_log_evidence) const {
  if (width == 0 || without_[term].changes.empty()) return std::nullopt;
  const PriorChange& with = whole_.changes[width - 1];
  const PriorChange& without = without_[term].changes[width - 1];
  const double predicted = whole_.log_evidence + with.log_evidence_gain;
  const double error = whole_log_evidence - predicted;
  if (!(std::abs(error) < most_whole_error && with.squared_move < most_whole_squared_move)) return std::nullopt;
  // What does not cancel grows with the term's own part in the move and the stiffening, and with its share of the
  // error.
  const double move = std::abs(with.squared_move - without.squared_move);
  const double stiffening = std::abs(with.stiffening - without.stiffening);
  const double doubt =
      (move + stiffening) / 10 + std::abs(error) * (move / with.squared_move + stiffening / std::abs(with.stiffening));
  if (!(doubt < most_doubt)) return std::nullopt;
  return predicted - without_[term].log_evidence - without.log_evidence_gain;
}

TermRefits::Result TermRefits::test(std::size_t term, std::size_t width, const Context& context) {
  const Fit& whole = width == 0 ? first_ : latest_;
  if (const std::optional<double>& reweighted = without_[term].reweighted[width])
    return {whole.log_evidence - *reweighted};
  if (const auto log_bf = predicted_log_bf(term, width, whole.log_evidence)) return {*log_bf};
  std::vector<bool> kept(without_.size(), true);
  kept[term] = false;
  const SubModel sub = keep_terms(data_.encoding, prior_.widened(prior_widths[width]), kept);
  const auto result = [&](double log_evidence, const ScoreSums* left_out) -> Result {
    return {whole.log_evidence - log_evidence,
            left_out ? std::optional(whole.checks->left_out.elpd_gain_over(*left_out)) : std::nullopt};
  };

  const bool predicts = predicts_ && width == 0;
  Start start = Vector(whole.laplace.gaussian.mean(sub.sources));
  if (starts_warm_) {
    const EncodedRows rows(data_, sub.encoding);
    const Prior prior = make_prior(sub.prior, sub.encoding, rows.layout());
    const Problem problem{rows, data_.response.likelihood(), prior};
    const Tilting* const likelihood = problem.likelihood.tilting();
    const auto scored = [&](double log_evidence, const Gaussian& gaussian, const RowMarginals& marginals,
                            const Vector& mean_shift, const CavityRule& cavities) {
      without_[term] = {log_evidence, at_other_widths(rows, sub.prior, gaussian, mean_shift, context)};
      const ScoreSums left_out =
          left_out_from_cavities(rows, *likelihood, marginals, cavities, context, ScoreSums::Keep::each);
      return result(log_evidence, &left_out);
    };
    if (ep_) {
      WarmStart near = conditioned(ep_->approximation.gaussian, sub.sources, context);
      const EpOptions options{12, settled_step / std::sqrt(std::ssize(sub.sources)), ep_->sites.get()};
      if (const auto ep = ep_from(problem, {std::move(near.point), std::move(near.covariance)}, options, context)) {
        const Gaussian& q = ep->approximation.gaussian;
        const double log_evidence =
            whole.log_evidence + ep->approximation.log_normaliser - ep_->approximation.log_normaliser;
        return predicts ? scored(log_evidence, q, {rows, q, context}, Vector::Zero(q.size()), ep->cavities)
                        : result(log_evidence, nullptr);
      }
    }
    const Approximation laplace = laplace_near(problem, whole.laplace.gaussian, sub.sources, context);
    if (predicts && how_.method == Method::laplace) {
      // Leave-one-out and the mean shift share the rows' variances.
      const RowMarginals marginals(rows, laplace.gaussian, context, likelihood);
      return scored(laplace.log_normaliser, laplace.gaussian, marginals, marginals.mean_shift(),
                    laplace_cavities(*likelihood));
    }
    start = laplace;
  }
  Covariances covariances;
  for (std::size_t g = 0; g < prior_.groups.size(); ++g) {
    if (kept[prior_.terms.size() + g]) covariances.push_back(whole.posterior.groups->covariances[g]);
  }
  const Fit fit = refit(data_, sub.encoding, sub.prior, std::move(start), how_,
                        width == 0 ? RefitChecks::scores : RefitChecks::none, context, std::move(covariances));
  if (predicts && fit.method == whole.method)
    without_[term] = {fit.log_evidence, at_other_widths({data_, sub.encoding}, sub.prior, fit, context)};
  for (std::size_t other = 1; width == 0 && may_predict_ && other < prior_widths.size(); ++other) {
    without_[term].reweighted[other] =
        reweighted_log_evidence(fit, sub.encoding, sub.prior, sub.prior.widened(prior_widths[other]), context);
  }
  return result(fit.log_evidence, fit.checks ? &fit.checks->left_out : nullptr);
}

}  // namespace bayeslogit
