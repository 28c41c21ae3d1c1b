#include "bayeslogit/data/design/screening.hpp"

#include <algorithm>
#include <cmath>

#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/hash.hpp"
#include "bayeslogit/support/base/lists.hpp"
#include "bayeslogit/support/base/text.hpp"
#include "bayeslogit/support/parallel/loops.hpp"

namespace bayeslogit {
namespace {

struct Tally {
  Totals kept;
  Totals lost;  // of the rows that were dropped for missing values, and whose outcome is known

  void operator+=(const Tally& other) {
    kept += other.kept;
    lost += other.lost;
  }
};

class Screen {
 public:
  Screen(Table& table, const OutcomeReader& outcomes, std::span<const std::size_t> required,
         const ScreenedColumns& columns, MissingPolicy policy)
      : table_(table), outcomes_(outcomes), required_(required), columns_(columns), policy_(policy) {
    append(wanted_, required);
  }

  Tally run(std::size_t index, std::vector<double>& scratch) const {
    TableBlock block = table_.load(index, wanted_, scratch);
    std::array<char, block_rows> keep;
    keep.fill(1);
    mark_missing(index, block, keep);
    Tally tally;
    tally.kept.rows_with_missing = std::count(keep.begin(), keep.begin() + block.rows, 0);
    RowValues events;
    RowValues trials;
    outcomes_.read(block, events.data(), trials.data());
    std::array<std::uint64_t, block_rows> keys;
    outcomes_.read_keys(block, keys.data());
    for (std::size_t n = 0; n < block.rows; ++n) {
      if (keep[n] == 0) {
        if (!is_missing(block, outcomes_.target(), n) && trials[n] > 0 && events[n] >= 0 && events[n] <= trials[n])
          tally.lost += {.rows_used = 1, .events = events[n], .trials = trials[n]};
        continue;
      }
      if (outcomes_.weights()) check_weight(index, block, n);
      if (outcomes_.trials()) check_counts(index, block, n);
      keep[n] = trials[n] > 0 ? 1 : 0;
      if (keep[n] == 0) continue;
      ++tally.kept.rows_used;
      tally.kept.events += events[n];
      tally.kept.trials += trials[n];
      tally.kept.outcome_hash +=
          mix(mix(mix(1, table_.blocks[index].first_row + n), bits_of(events[n]) ^ keys[n]), bits_of(trials[n]));
    }
    if (tally.kept.rows_used < block.rows) {
      block = table_.load(index, scratch);
      table_.keep_rows(index, block, std::span(keep).first(block.rows));
    }
    return tally;
  }

 private:
  bool is_missing(const TableBlock& block, std::size_t column, std::size_t row) const {
    return std::isnan(value_at(table_, block, column, row));
  }

  std::string where(std::size_t index, std::size_t row, std::size_t column) const {
    return fmt::format("{}, column {}", table_.place_of(index, row), quote(table_.columns[column].name));
  }

  void mark_missing(std::size_t index, const TableBlock& block, std::span<char> keep) const {
    std::pair<std::size_t, std::size_t> first_missing{block.rows, 0};  // row and column, of those not in the target
    for (const std::size_t column : required_) {
      for (std::size_t n = 0; n < block.rows; ++n) {
        if (keep[n] == 0 || !is_missing(block, column, n)) continue;
        keep[n] = 0;
        if (n < first_missing.first && column != outcomes_.target()) first_missing = {n, column};
      }
    }
    for (const std::size_t column : columns_.early) {
      for (std::size_t n = 0; n < block.rows && table_.blocks[index].first_row + n < columns_.early_rows; ++n) {
        if (is_missing(block, column, n)) keep[n] = 0;
      }
    }
    if (policy_ != MissingPolicy::error || first_missing.first == block.rows) return;
    std::vector<double> scratch;
    const TableBlock whole = table_.load(index, scratch);
    for (const std::size_t source : table_.columns[first_missing.second].sources) {
      if (is_missing(whole, source, first_missing.first)) first_missing.second = source;
    }
    fail(Fault::data, "{}: the value is missing{}. Fill it in, or use {} or {}{}.",
         where(index, first_missing.first, first_missing.second), if_offered(Option{"na"}, "", " (NaN)"),
         Option{"missing", "drop"}, Option{"missing", "impute"},
         if_offered(Option{"na"}, message("; {} sets what counts as missing", Option{"na"})));
  }

  void check_weight(std::size_t index, const TableBlock& block, std::size_t n) const {
    const double weight = block.numbers(*outcomes_.weights())[n];
    if (weight >= 0) return;
    fail(Fault::data, "{}: the weight {} is negative. {} takes frequencies, 0 or more.",
         where(index, n, *outcomes_.weights()), weight, Option{"weights"});
  }

  void check_counts(std::size_t index, const TableBlock& block, std::size_t n) const {
    for (const std::size_t column : {*outcomes_.trials(), outcomes_.target()}) {
      const double count = block.numbers(column)[n];
      if (count >= 0 && count == std::floor(count)) continue;
      fail(Fault::data, "{}: {} is {}. With {} the target counts events, or gives their share from 0 to 1.",
           where(index, n, column), count, count < 0 ? "negative" : "not a whole number", Option{"trials"});
    }
    const double events = block.numbers(outcomes_.target())[n];
    const double trials = block.numbers(*outcomes_.trials())[n];
    if (events <= trials || outcomes_.trials_are_non_events()) return;
    fail(Fault::data, "{}: {} events are more than the row's {} trials. {} counts events and non-events together.",
         where(index, n, outcomes_.target()), events, trials, Option{"trials"});
  }

  Table& table_;
  const OutcomeReader& outcomes_;
  std::span<const std::size_t> required_;
  const ScreenedColumns& columns_;
  MissingPolicy policy_;
  std::vector<std::size_t> wanted_ = outcomes_.columns_with(columns_.early);
};

// A derived column's missing values are told as those of its sources.
std::string describe_missing(const Table& table, std::span<const std::size_t> columns) {
  std::vector<std::string> items;
  for (const std::size_t c : columns) {
    for (const std::size_t read : table.columns[c].is_computed() ? table.columns[c].sources : std::vector{c}) {
      const auto tokens = mapped(table.columns[read].profile.missing_counts, [](const auto& token) {
        return fmt::format("{} {}", with_commas(token.second), token.first.empty() ? "empty" : quote(token.first));
      });
      if (!tokens.empty())
        add_once(items, fmt::format("{} ({})", quote(table.columns[read].name), joined(tokens, ", ")));
    }
  }
  return listed(items, 8);
}

// Whether an outcome's lost share is at least half as large again as the rows' share, and by more than chance.
bool is_overrepresented(double lost, double all, double row_share, double rows_per_trial) {
  if (all == 0) return false;
  const double share = lost / all;
  const double standard_error = std::sqrt(row_share * (1 - row_share) / (all * rows_per_trial));
  return share > 1.5 * row_share && share > row_share + std::max(0.05, 3 * standard_error);
}

// Sentences on the rows that were dropped: how many events they held, and a warning if that is far past their share.
std::string describe_lost_outcomes(const Totals& lost, const Totals& kept) {
  if (lost.trials == 0 || lost.events + kept.events == 0) return "";  // an outcome of many classes has no events
  const double trials = lost.trials + kept.trials;
  const double events = lost.events + kept.events;
  const double row_share = lost.trials / trials;
  const double rows_per_trial = std::min(1.0, static_cast<double>(lost.rows_used + kept.rows_used) / trials);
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

}  // namespace

Totals screen_rows(Table& table, const OutcomeReader& outcomes, const ScreenedColumns& columns, MissingPolicy policy,
                   Notes& notes, const Context& context) {
  std::vector<std::size_t> required;
  std::vector<std::size_t> imputed;
  const auto has_missing = [&](std::size_t column) { return !table.columns[column].profile.missing_counts.empty(); };
  for (const auto& role : {std::optional(outcomes.target()), outcomes.trials(), outcomes.weights(), outcomes.offset(),
                           outcomes.strata()}) {
    if (role && has_missing(*role)) required.push_back(*role);
  }
  const bool fills_in = policy == MissingPolicy::impute || policy == MissingPolicy::multiple;
  const std::size_t roles = required.size();
  std::ranges::copy_if(columns.predictors, std::back_inserter(fills_in ? imputed : required), has_missing);

  const Screen screen(table, outcomes, required, columns, policy);
  std::vector<Tally> tallies(table.blocks.size());
  std::vector<std::vector<double>> scratch(context.workers());
  for_each_index(context.workers(), tallies.size(),
                 [&](std::size_t i, int worker) { tallies[i] = screen.run(i, scratch[worker]); });
  table.compact_blocks();

  Tally own;
  for (const Tally& tally : tallies) own += tally;
  auto [totals, lost] = table.communicator->total(own);
  const std::uint64_t dropped = totals.rows_with_missing;
  totals.rows_read = table.rows_read + table.rows_excluded;
  totals.rows_excluded = table.rows_excluded;
  totals.totals_rows = table.totals_rows;
  if (totals.rows_used == 0 && dropped == 0) fail(Fault::data, "every row has 0 trials or weight 0.");
  if (totals.rows_used == 0) {
    fail(Fault::data, "no row is left without missing values: {}. {} {}.", describe_missing(table, required),
         if_offered(Option{"ignore"}, message("See {}; or train with {} or", Option{"na"}, Option{"ignore"}),
                    "Drop those columns, or use"),
         Option{"missing", "impute"});
  }
  if (dropped > 0) {
    const Message advice =
        columns.suggests_imputing && required.size() > roles
            ? message(" {} keeps the rows that lack only predictors{}.", Option{"missing", "multiple"},
                      if_offered(Option{"na"}, message(", and {} sets what counts as missing", Option{"na"})))
            : if_offered(Option{"na"}, message(" See {} and {}.", Option{"missing"}, Option{"na"}));
    notes.push_back(message("dropped {} of {} for missing values in {}.{}{}", with_commas(dropped),
                            counted(table.rows_read, "row"), describe_missing(table, required),
                            describe_lost_outcomes(lost, totals), advice));
  }
  if (!imputed.empty()) notes.push_back(message("imputed missing values in {}.", describe_missing(table, imputed)));
  return totals;
}

void recount_rows(Table& table, const OutcomeReader& outcomes, Totals& totals, const Context& context) {
  Notes told;
  const std::uint64_t with_missing = totals.rows_with_missing;
  totals = screen_rows(table, outcomes, {}, MissingPolicy::drop, told, context);
  totals.rows_with_missing = with_missing;
}

}  // namespace bayeslogit
