#include "bayeslogit/data/design/outcomes/counts.hpp"

#include <array>
#include <charconv>
#include <cmath>

#include "bayeslogit/data/design/statistics.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

// The most digits that some numbers show, which tells how they were rounded.
struct Digits {
  int decimals = 0;
  int significant = 0;

  static Digits of(double x) {
    if (x == 0) return {};
    std::array<char, 32> buffer;
    char* const end = std::to_chars(buffer.begin(), buffer.end(), std::abs(x), std::chars_format::scientific).ptr;
    const std::string_view text(buffer.data(), end);
    const std::size_t letter = text.find('e');
    int exponent = 0;
    std::from_chars(text.data() + letter + (text[letter + 1] == '+' ? 2 : 1), end, exponent);
    const int shown = std::max(static_cast<int>(letter) - 1, 1);
    return {std::max(shown - 1 - exponent, 0), shown};
  }

  void operator+=(const Digits& other) {
    *this = {std::max(decimals, other.decimals), std::max(significant, other.significant)};
  }

  // The greatest error in x, whether all were rounded to so many decimals or to so many significant digits.
  double rounding(double x) const {
    // 1 itself is exact, and shows nothing of how the shares below it were rounded.
    const double leading = x == 0 ? -HUGE_VAL : std::ceil(std::log10(std::abs(x)));
    const double last_place = std::max<double>(-decimals, leading - significant);
    return 0.5 * std::pow(10, last_place) + 1e-7 * std::abs(x);  // single precision has seven digits
  }
};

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

// How well a column agrees with one of those.
struct Agreement {
  double worst = 0;
  Digits digits;
  ValueRange values;

  void operator+=(const Agreement& other) {
    worst = std::max(worst, other.worst);
    digits += other.digits;
    values += other.values;
  }
};

bool restates(const Table& table, const OutcomeReader& outcomes, std::size_t column, const Restatement& as) {
  const double allowed = as.coarsest_rounding * (1 + 1e-9);
  Agreement own;
  for (BlockScan block(table, outcomes.columns_with({column})); own.worst <= allowed && block.next();) {
    for (std::size_t n = 0; n < block.rows && own.worst <= allowed; ++n) {
      const double x = block.numbers(column)[n];
      const double events = block.numbers(outcomes.target())[n];
      const double trials = block.numbers(*outcomes.trials())[n] + (outcomes.trials_are_non_events() ? events : 0);
      if (!std::isnan(x + events + trials) && trials != 0)
        own += {std::abs(x - as.value(events, trials)), Digits::of(x), {x, x}};
    }
  }
  const auto [worst, digits, values] = table.communicator->total(own);
  return values.least < values.greatest && worst <= std::min(allowed, digits.rounding(values.greatest));
}

}  // namespace

std::optional<std::string> restated_counts(const Table& table, const OutcomeReader& outcomes, std::size_t column) {
  for (const Restatement& restatement : restatements) {
    // Beside cbind() this is the column that would otherwise be named as the trials. A copy of that one is meant.
    if (restatement.name == "the trials" && !outcomes.trials_are_non_events()) continue;
    if (restates(table, outcomes, column, restatement)) return std::string(restatement.name);
  }
  return std::nullopt;
}

bool has_proportions(const Table& table, const OutcomeReader& outcomes) {
  if (!outcomes.trials() || outcomes.trials_are_non_events()) return false;
  bool within = true;
  bool whole = true;
  table.scan_numbers(outcomes.target(), [&](double x) {
    whole = whole && (x == 0 || x == 1);
    return within = x >= 0 && x <= 1;
  });
  return table.communicator->all(within) && !table.communicator->all(whole);
}

void count_events(Table& table, const OutcomeReader& outcomes, Notes& notes) {
  const std::size_t target = outcomes.target();
  const std::string& name = table.columns[target].name;
  Digits digits;
  table.scan_numbers(target, [&](double share) {
    digits += Digits::of(share);
    return true;
  });
  digits = table.communicator->total(digits);

  bool exact = true;
  for (BlockScan block(table, {target, *outcomes.trials()}); block.next(); block.save()) {
    for (std::size_t n = 0; n < block.rows; ++n) {
      double& share = block.numbers(target)[n];
      const double trials = block.numbers(*outcomes.trials())[n];
      const double events = share * trials;
      const double slack = digits.rounding(share) * std::abs(trials);
      if (share < 0 || share > 1) {
        fail(Fault::data,
             "{}, column {}: {} is no proportion, as this outcome was in training. Divide the events by the trials.",
             block.place_of(n), quote(name), share);
      }
      if (std::abs(events - std::round(events)) > slack) {
        fail(Fault::data,
             "{}, column {}: {} of {} trials is {:g} events, which is not a whole number even allowing for rounding. "
             "Check that {} names the right column, or give the counts of events.",
             block.place_of(n), quote(name), share, trials, events, Option{"trials"});
      }
      exact = exact && !(slack > 0.5);
      if (!std::isnan(share)) share = std::isnan(trials) ? 0 : std::round(events);
    }
  }
  notes.push_back(message("{} holds proportions, so each row's events are taken as {} times {}, rounded{}.",
                          quote(name), quote(name), quote(table.columns[*outcomes.trials()].name),
                          table.communicator->all(exact) ? "" : ". It has too few digits to fix every count exactly"));
}

}  // namespace bayeslogit
