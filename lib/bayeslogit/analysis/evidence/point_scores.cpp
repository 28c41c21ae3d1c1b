#include "bayeslogit/analysis/evidence/point_scores.hpp"

#include <array>
#include <stdexcept>

#include "bayeslogit/inference/likelihood/classes.hpp"

namespace bayeslogit {
namespace {

std::vector<PointScore> unplaced_scores(const LongList& kept) {
  std::vector<PointScore> scores;
  std::vector<double> scratch;
  for (std::size_t page = 0; page < kept.page_count(); ++page) {
    const std::span pairs = kept.page(page, scratch);
    for (std::size_t i = 0; i < pairs.size(); i += 2)
      scores.push_back({.row = scores.size(), .count = pairs[i + 1], .elpd = pairs[i]});
  }
  std::erase_if(scores, [](const PointScore& score) { return !(score.count > 0); });
  return scores;
}

}  // namespace

// The scores of events are kept apart from the others, each in the order of the rows. This deals them back out.
std::vector<PointScore> point_scores(const Dataset& data, const ScoreSums& sums) {
  const Response& response = data.response;
  if (response.is_matched()) return unplaced_scores(sums.kept(false));
  const std::array sides{unplaced_scores(sums.kept(false)), unplaced_scores(sums.kept(true))};
  std::array<std::size_t, 2> taken{};
  const Index outcomes = response.has_classes() ? std::ssize(response.classes) : 2;
  const EncodedRows rows(data, data.encoding);
  std::vector<PointScore> scores;
  BlockScratch scratch;
  std::size_t row = 0;
  for (std::size_t b = 0; b < rows.block_count(); ++b) {
    const RowBlock& block = rows.block(b, scratch);
    for (std::size_t n = 0; n < block.rows; ++n, ++row) {
      for (Index outcome = 0; outcome < outcomes; ++outcome) {
        const double count = count_in_class(block, n, outcome);
        if (!(count > 0)) continue;
        const std::size_t side = (block.classes ? block.events[n] > 0 : outcome == 1) ? 1 : 0;
        scores.push_back({row, outcome, count, sides[side].at(taken[side]++).elpd});
      }
    }
  }
  if (scores.size() != sides[0].size() + sides[1].size()) throw std::logic_error("the scores are of other trials.");
  return scores;
}

}  // namespace bayeslogit
