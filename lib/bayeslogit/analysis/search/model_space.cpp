#include "bayeslogit/analysis/search/model_space.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

namespace bayeslogit {

bool includes(const TermSet& outer, const TermSet& inner) {
  return std::equal(outer.begin(), outer.end(), inner.begin(), std::greater_equal<>());
}

SearchSpace::SearchSpace(const Encoding& encoding, std::span<const std::size_t> always, ModelPrior prior)
    : margins_(encoding.terms.size()), interactions_of_(encoding.terms.size()), required_(encoding.terms.size()) {
  const std::size_t count = encoding.terms.size();
  for (std::size_t outer = 1; outer < count; ++outer) {
    for (std::size_t inner = 1; encoding.terms[outer].variables.size() > 1 && inner < count; ++inner) {
      if (!encoding.holds(outer, inner)) continue;
      margins_[outer].push_back(inner);
      interactions_of_[inner].push_back(outer);
    }
  }
  require(0);
  for (const std::size_t term : always) require(term);

  const std::size_t p = open_terms().size();
  const bool uniform = prior == ModelPrior::uniform;
  log_prior_.assign(count + 1, uniform ? -std::numbers::ln2 * p : -std::log(p + 1.0));
  // B(2 + k, p − k) / B(1 + k, 1 + p − k) = (1 + k) / (p − k)
  for (std::size_t k = 0; !uniform && k < p; ++k) {
    log_prior_[count - p + k + 1] = log_prior_[count - p + k] + std::log((1.0 + k) / static_cast<double>(p - k));
  }
}

std::vector<std::size_t> SearchSpace::open_terms() const {
  std::vector<std::size_t> open;
  for (std::size_t t = 0; t < required_.size(); ++t) {
    if (!required_[t]) open.push_back(t);
  }
  return open;
}

bool SearchSpace::admits(const TermSet& terms) const {
  const auto has = [&](std::size_t term) { return terms[term]; };
  for (std::size_t t = 0; t < terms.size(); ++t) {
    if (terms[t] ? !std::ranges::all_of(margins_[t], has) : required_[t]) return false;
  }
  return true;
}

TermSet SearchSpace::without(TermSet terms, std::size_t term) const {
  terms[term] = false;
  for (const std::size_t interaction : interactions_of_[term]) terms[interaction] = false;
  return terms;
}

double SearchSpace::log_prior(const TermSet& terms) const {
  return log_prior_[std::count(terms.begin(), terms.end(), true)];
}

void SearchSpace::require(std::size_t term) {
  required_[term] = true;
  for (const std::size_t margin : margins_[term]) required_[margin] = true;
}

std::optional<std::vector<TermSet>> SearchSpace::list(std::size_t most, std::span<const double> strength) const {
  // Terms leave in this order only, so each subset is reached once. An interaction has more margins than they do.
  std::vector<std::size_t> order = open_terms();
  std::ranges::stable_sort(order, std::greater<>(),
                           [&](std::size_t t) { return std::pair(margins_[t].size(), strength[t]); });
  TermSet terms(required_.size(), true);
  std::vector<TermSet> subsets{terms};
  std::vector<std::size_t> dropped;  // positions in `order`
  for (std::size_t next = 0; next < order.size() || !dropped.empty(); ++next) {
    if (next == order.size()) {
      next = dropped.back();
      dropped.pop_back();
      terms[order[next]] = true;
    } else if (std::ranges::none_of(interactions_of_[order[next]], [&](std::size_t t) -> bool { return terms[t]; })) {
      if (subsets.size() >= most) return std::nullopt;
      terms[order[next]] = false;
      dropped.push_back(next);
      subsets.push_back(terms);
    }
  }
  return subsets;
}

std::optional<SearchSpace::PriorSums> SearchSpace::prior_sums(std::size_t most) const {
  PriorSums sums{0, std::vector<double>(required_.size())};
  if (std::ranges::all_of(open_terms(), [&](std::size_t t) { return interactions_of_[t].empty(); })) {
    for (std::size_t t = 0; t < required_.size(); ++t) sums.inclusion[t] = required_[t] ? 1 : 0.5;
    return sums;
  }
  const std::optional<std::vector<TermSet>> subsets = list(most, std::vector<double>(required_.size()));
  if (!subsets) return std::nullopt;
  const double log_largest = log_prior(required_);
  for (const TermSet& terms : *subsets) {
    const double weight = std::exp(log_prior(terms) - log_largest);
    for (std::size_t t = 0; t < terms.size(); ++t) sums.inclusion[t] += terms[t] ? weight : 0;
  }
  const double total = sums.inclusion.front();
  for (double& share : sums.inclusion) share /= total;
  sums.log_total = log_largest + std::log(total);
  return sums;
}

}  // namespace bayeslogit
