// The parts of results that more than one command, or a command and the report, have in common.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include "bayeslogit/output/describe.hpp"

namespace bayeslogit {

struct Effect;
struct Estimate;
struct Risk;
struct SpreadEstimate;
struct TermEvidence;
enum class Scale;

// Thresholds and weights on the scale of the link. The ratios are odds or hazard ratios, if the link gives either.
ResultTable coefficient_table(const Model& model, std::span<const Estimate> coefficients, double level,
                              bool with_ratios = false);
// For a reader: odds ratios, each for a step at which it can be read; or the weights themselves.
std::string coefficient_summary(const Training& training, const Display& display);
std::string training_summary(const Training& training, const Display& display);
// Expected against observed events, for a batch that is about to be learned from.
std::string batch_score_line(const Response& response, const Evaluation& evaluation);

// A row for each sd and correlation of the group terms.
ResultTable spread_table(const Model& model, std::span<const SpreadEstimate> spreads, double level);
// That table, and how to read it. Empty without group terms.
std::string spread_summary(const Training& training);
// Each sd's name and its prior, per original unit. With `all`, those that have the default prior too.
std::vector<std::pair<std::string, std::string>> named_sd_priors(const Model& model, bool all);
// The priors of the sds, as a clause.
std::string sd_priors_text(const Model& model);

ResultTable bayes_factor_table(std::span<const TermEvidence> terms);
ResultTable ranking_table(const Comparison& comparison);

// The estimate and the ends of its interval: percentage points, or the median of a ratio.
std::array<std::string, 3> effect_texts(const Risk& change, Scale scale);
// "+10", or "1 to 2". Levels are cut to `width`.
std::string move_text(const Effect& effect, std::size_t width);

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

}  // namespace bayeslogit
