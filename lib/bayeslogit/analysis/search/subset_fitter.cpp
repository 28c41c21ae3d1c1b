#include "bayeslogit/analysis/search/subset_fitter.hpp"

#include <algorithm>
#include <utility>

#include "bayeslogit/inference/fit/cost.hpp"
#include "bayeslogit/inference/laplace/irls.hpp"
#include "bayeslogit/inference/likelihood/binomial.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {

SubsetFitter::SubsetFitter(const Dataset& data, const PriorSettings& settings, const Context& context)
    : data_(data),
      settings_(settings),
      rows_(data, data.encoding),
      prior_(make_prior(settings, data.encoding, rows_.layout())),
      problem_{rows_, data.response.likelihood(), prior_},
      term_of_weight_(rows_.shape().size()) {
  const std::vector<Layout::Slot>& slots = rows_.layout().slots;
  for (std::size_t t = 0; t < slots.size(); ++t) std::fill_n(&term_of_weight_[slots[t].start], slots[t].size, t);
  if (DenseSubsets::suits(rows_)) dense_subsets_.emplace(rows_, problem_.likelihood, prior_.as_normal());
  whole_.terms.assign(slots.size(), true);
  whole_.sources = sources(whole_.terms);
  whole_.laplace = fit_model(problem_, starting_point(data, rows_.layout()), {}, context).laplace;
}

std::vector<Index> SubsetFitter::sources(const TermSet& terms) const {
  std::vector<Index> weights;
  weights.reserve(term_of_weight_.size());
  for (Index j = 0; j < std::ssize(term_of_weight_); ++j) {
    if (terms[term_of_weight_[j]]) weights.push_back(j);
  }
  return weights;
}

void SubsetFitter::blame(const TermSet& terms, const Failure& error) const {
  if (error.fault() != Fault::fit) throw error;
  const std::vector<std::string> names = keep_terms(data_.encoding, settings_, terms).encoding.term_names();
  fail(Fault::fit, "in the model with the terms {}: {}", quoted_list(names, 12), error.message());
}

Approximation SubsetFitter::laplace_of(const TermSet& terms, WarmStart start, const Context& context) const {
  const SubModel sub = keep_terms(data_.encoding, settings_, terms);
  const EncodedRows rows(data_, sub.encoding);
  const Prior prior = make_prior(sub.prior, sub.encoding, rows.layout());
  const Problem problem{rows, problem_.likelihood, prior};
  try {
    const LogPosterior posterior(problem, context);
    return prior.is_normal() && start.converge(posterior, 0)
               ? laplace_approximation(posterior, std::move(start.point), {search_tolerance}, context)
               : fit_model(problem, std::move(start.point), {}, context).laplace;
  } catch (const Failure& error) {
    if (error.fault() != Fault::fit) throw;
  }
  // With a huge cell, another model's mode can be a hopeless start.
  try {
    return fit_model(problem, starting_point(data_, rows.layout()), {}, context).laplace;
  } catch (const Failure& error) {
    blame(terms, error);
  }
}

SubsetFit SubsetFitter::fit(const TermSet& terms, const SubsetFit& near, const Context& context) const {
  if (terms == whole_.terms) return whole_;
  SubsetFit fit{terms, sources(terms)};
  WarmStart start = WarmStart::from(near.laplace.gaussian, near.sources, fit.sources, context);
  std::optional<Approximation> quick = dense_subsets_ ? dense_subsets_->laplace(fit.sources, start) : std::nullopt;
  // The way to a Student-t's mode leads through the normal's.
  if (quick && !prior_.is_normal()) start.point = std::exchange(quick, std::nullopt)->gaussian.mean;
  fit.laplace = quick ? std::move(*quick) : laplace_of(terms, std::move(start), context);
  return fit;
}

Fit SubsetFitter::posterior(const TermSet& terms, Method method, std::uint64_t seed, const Context& context) const {
  Approximation laplace = fit(terms, whole_, context).laplace;

  const SubModel sub = keep_terms(data_.encoding, settings_, terms);
  try {
    // The correction may not converge for every subset.
    return refit(data_, sub.encoding, sub.prior, std::move(laplace), {method, method == Method::corrected, seed},
                 RefitChecks::none, context);
  } catch (const Failure& error) {
    blame(terms, error);
  }
}

double SubsetFitter::cost(Method method, double share) const {
  const Shape whole = dense_subsets_ ? Shape{0, rows_.shape().size(), 0} : rows_.shape();
  const auto part = [&](double count) { return static_cast<Index>(std::ceil(share * count)); };
  const Shape shape{part(whole.coded_size), part(whole.dense_size),
                    static_cast<std::size_t>(part(whole.coded_features))};
  return subset_cycles(shape, rows_.row_count(), prior_.is_normal(), method);
}

void SubsetFitter::for_each(std::size_t count, std::string_view stage, const Context& context,
                            const std::function<void(std::size_t, const Context&)>& job, double from, double to) const {
  const bool one_at_a_time = is_wide() || 2 * count <= static_cast<std::size_t>(context.workers());
  run_fits(one_at_a_time, count, stage, context, job, from, to);
}

TermHints::TermHints(const SubsetFitter& fitter, const Context& context) {
  constexpr std::size_t most_partners = 3;
  constexpr double least_correlation = 0.3;
  const Gaussian& gaussian = fitter.whole().laplace.gaussian;
  const Matrix covariance = gaussian.covariance->matrix(context);
  const Vector sds = covariance.diagonal().cwiseSqrt();
  const Vector z = gaussian.mean.cwiseQuotient(sds);
  const std::vector<Layout::Slot>& slots = fitter.rows().layout().slots;
  for (const Layout::Slot& slot : slots) strength.push_back(z.segment(slot.start, slot.size).squaredNorm());

  for (std::size_t a = 2; a < slots.size(); ++a) {
    std::vector<CorrelatedPair> found;
    for (std::size_t b = 1; b < a; ++b) {
      double largest = 0;
      for (Index j = slots[a].start; j < slots[a].start + slots[a].size; ++j) {
        for (Index i = slots[b].start; i < slots[b].start + slots[b].size; ++i) {
          largest = std::max(largest, std::abs(covariance(i, j)) / (sds[i] * sds[j]));
        }
      }
      if (largest > least_correlation) found.push_back({b, a, largest});
    }
    std::ranges::stable_sort(found, std::greater<>(), &CorrelatedPair::correlation);
    correlated_pairs.insert(correlated_pairs.end(), found.begin(),
                            found.begin() + std::min(found.size(), most_partners));
  }
}

}  // namespace bayeslogit
