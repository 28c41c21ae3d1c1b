#include "bayeslogit/data/design/checks/lost_outcomes.hpp"

#include <cmath>
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {

namespace {

// Whether an outcome's lost share is at least half as large again as the rows' share, and by more than chance.
bool is_overrepresented(double lost, double all, double row_share, double rows_per_trial) {
  if (all == 0) return false;
  const double share = lost / all;
  const double standard_error = std::sqrt(row_share * (1 - row_share) / (all * rows_per_trial));
  return share > 1.5 * row_share && share > row_share + std::max(0.05, 3 * standard_error);
}

}  // namespace

std::string describe_lost_outcomes(const LostOutcomes& lost, const Totals& kept) {
  if (lost.trials == 0 || lost.events + kept.events == 0) return "";  // an outcome of many classes has no events
  const double trials = lost.trials + kept.trials;
  const double events = lost.events + kept.events;
  const double row_share = lost.trials / trials;
  const double rows_per_trial = std::min(1.0, static_cast<double>(lost.rows + kept.rows_used) / trials);
  const auto shown = [](double count) { return std::round(count * 10) / 10; };
  std::string text =
      fmt::format(" They hold {} of the {}.", with_commas(shown(lost.events)), counted(shown(events), "event"));
  const auto warn = [&](double lost_count, double all, std::string_view outcome) {
    if (!is_overrepresented(lost_count, all, row_share, rows_per_trial)) return;
    text += fmt::format(
        " Warning: {:.0f}% of the {} are lost with only {:.0f}% of the data, so whether a value is missing depends on "
        "the outcome, and the fit may be biased.",
        100 * lost_count / all, outcome, 100 * row_share);
  };
  warn(lost.events, events, "events");
  warn(lost.trials - lost.events, trials - events, "non-events");
  return text;
}

}  // namespace bayeslogit
