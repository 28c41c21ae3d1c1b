#include "bayeslogit/data/design/checks/restated_counts.hpp"

#include <array>
#include <cmath>
#include "bayeslogit/data/design/checks/proportions.hpp"
#include "bayeslogit/inference/rows/row_block.hpp"

namespace bayeslogit {

namespace {

struct Restatement {
  std::string_view name;
  double (*value)(double events, double trials);
  double coarsest_rounding;  // a share that is rounded to 0 or 1 could be a predictor
};

constexpr std::array<Restatement, 7> restatements{{
    {"the non-events", [](double events, double trials) { return trials - events; }, 0},
    {"the events", [](double events, double) { return events; }, 0},
    {"the trials", [](double, double trials) { return trials; }, 0},
    {"the share of events", [](double events, double trials) { return events / trials; }, 0.005},
    {"the share of non-events", [](double events, double trials) { return 1 - events / trials; }, 0.005},
    {"the percentage of events", [](double events, double trials) { return 100 * events / trials; }, 0.5},
    {"the percentage of non-events", [](double events, double trials) { return 100 - 100 * events / trials; }, 0.5},
}};

struct Agreement {
  std::array<double, restatements.size()> worst{};  // gap from each
  Digits digits;
  double least = HUGE_VAL;
  double greatest = -HUGE_VAL;

  bool allows(std::size_t i) const { return worst[i] <= restatements[i].coarsest_rounding * (1 + 1e-9); }
  bool allows_any() const {
    for (std::size_t i = 0; i < worst.size(); ++i) {
      if (allows(i)) return true;
    }
    return false;
  }
  void operator+=(const Agreement& other) {
    for (std::size_t i = 0; i < worst.size(); ++i) worst[i] = std::max(worst[i], other.worst[i]);
    digits += other.digits;
    least = std::min(least, other.least);
    greatest = std::max(greatest, other.greatest);
  }
};

}  // namespace

std::optional<std::string> restated_counts(const Table& table, const OutcomeReader& outcomes, std::size_t column) {
  Agreement own;
  std::vector<double> scratch;
  const std::vector<std::size_t> wanted = outcomes.columns_with({column});
  for (std::size_t b = 0; b < table.blocks.size() && own.allows_any(); ++b) {
    const TableBlock block = table.load(b, wanted, scratch);
    for (std::size_t n = 0; n < block.rows; ++n) {
      const double x = block.numbers(column)[n];
      const double events = block.numbers(outcomes.target())[n];
      const double trials = block.numbers(*outcomes.trials())[n] + (outcomes.trials_are_non_events() ? events : 0);
      if (std::isnan(x + events + trials) || trials == 0) continue;
      Agreement row{.digits = Digits::of(x), .least = x, .greatest = x};
      for (std::size_t i = 0; i < restatements.size(); ++i)
        row.worst[i] = std::abs(x - restatements[i].value(events, trials));
      own += row;
    }
  }
  const Agreement all = table.communicator->total(own);
  for (std::size_t i = 0; i < restatements.size() && all.least < all.greatest; ++i) {
    // Beside cbind() this is the column that would otherwise be named as the trials. A copy of that one is meant.
    if (restatements[i].name == "the trials" && !outcomes.trials_are_non_events()) continue;
    if (all.allows(i) && all.worst[i] <= all.digits.rounding(all.greatest)) return std::string(restatements[i].name);
  }
  return std::nullopt;
}

}  // namespace bayeslogit
