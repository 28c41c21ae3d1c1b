// Each function fills the field of its name in the templates, and gives an absent view if that does not apply.
#pragma once

#include <algorithm>

#include "bayeslogit/report/html/figures.hpp"
#include "bayeslogit/services/report.hpp"

namespace bayeslogit::html {

// A figure has at most this many rows, which fit a printed page.
inline constexpr std::size_t most_rows = 30;

View data_view(const Findings& findings);
View prior_view(const Findings& findings);
View odds_view(const Findings& findings);
View side_by_side_view(const Findings& findings);
View risk_view(const Findings& findings);
View groups_view(const Findings& findings);
View comparison_view(const Findings& findings);
View evidence_view(const Findings& findings);
View inclusion_view(const Model& model);
View prediction_view(const Findings& findings);
View laplace_view(const Findings& findings);

// The prior in one sentence.
std::string prior_sentence(const Model& model);
// Fixed decimals, with a true minus sign.
std::string fixed(double value, int decimals);
std::string bayes_factor(double log_bf);
std::string percent_text(double share);
inline std::string range_text(const std::string& lower, const std::string& upper) { return lower + " to " + upper; }
// The total of a list that was cut short, else nothing.
std::string total_if_cut(std::size_t shown, std::size_t total);

// The `count` items with the greatest `score`, in the order that they had.
template <class Item, class Score>
std::vector<const Item*> greatest(const std::vector<Item>& items, std::size_t count, const Score& score) {
  std::vector<std::pair<double, const Item*>> ranked;
  ranked.reserve(items.size());
  for (const Item& item : items) ranked.emplace_back(-std::fmax(score(item), -HUGE_VAL), &item);
  std::ranges::sort(ranked);
  std::vector<const Item*> kept(std::min(count, ranked.size()));
  for (std::size_t i = 0; i < kept.size(); ++i) kept[i] = ranked[i].second;
  std::ranges::sort(kept);
  return kept;
}

}  // namespace bayeslogit::html
