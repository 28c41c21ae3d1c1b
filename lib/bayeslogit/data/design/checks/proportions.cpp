#include "bayeslogit/data/design/checks/proportions.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {

Digits Digits::of(double x) {
  if (x == 0) return {};
  std::array<char, 32> buffer;
  char* const end = std::to_chars(buffer.begin(), buffer.end(), std::abs(x), std::chars_format::scientific).ptr;
  const std::string_view text(buffer.data(), end);
  const std::size_t letter = text.find('e');
  int exponent = 0;
  std::from_chars(text.data() + letter + (text[letter + 1] == '+' ? 2 : 1), end, exponent);
  const int significant = std::max(static_cast<int>(letter) - 1, 1);
  return {std::max(significant - 1 - exponent, 0), significant};
}

void Digits::operator+=(const Digits& other) {
  decimals = std::max(decimals, other.decimals);
  significant = std::max(significant, other.significant);
}

double Digits::rounding(double x) const {
  // 1 itself is exact, and shows nothing of how the shares below it were rounded.
  const double leading = x == 0 ? -HUGE_VAL : std::ceil(std::log10(std::abs(x)));
  const double last_place = std::max<double>(-decimals, leading - significant);
  return 0.5 * std::pow(10, last_place) + 1e-7 * std::abs(x);  // single precision has seven digits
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

  std::vector<double> scratch;
  bool exact = true;
  for (std::size_t b = 0; b < table.blocks.size(); ++b) {
    const TableBlock block = table.load(b, scratch);
    for (std::size_t n = 0; n < block.rows; ++n) {
      double& share = block.numbers(target)[n];
      const double trials = block.numbers(*outcomes.trials())[n];
      const double events = share * trials;
      const double slack = digits.rounding(share) * std::abs(trials);
      if (share < 0 || share > 1) {
        fail(Fault::data,
             "{}, column {}: {} is no proportion, as this outcome was in training. Divide the events by the trials.",
             table.place_of(b, n), quote(name), share);
      }
      if (std::abs(events - std::round(events)) > slack) {
        fail(Fault::data,
             "{}, column {}: {} of {} trials is {:g} events, which is not a whole number even allowing for rounding. "
             "Check that {} names the right column, or give the counts of events.",
             table.place_of(b, n), quote(name), share, trials, events, Option{"trials"});
      }
      exact = exact && !(slack > 0.5);
      if (!std::isnan(share)) share = std::isnan(trials) ? 0 : std::round(events);
    }
    table.store->save(table.blocks[b].handle, block.data);
  }
  notes.push_back(message("{} holds proportions, so each row's events are taken as {} times {}, rounded{}.",
                          quote(name), quote(name), quote(table.columns[*outcomes.trials()].name),
                          table.communicator->all(exact) ? "" : ". It has too few digits to fix every count exactly"));
}

}  // namespace bayeslogit
