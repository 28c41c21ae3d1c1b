#include "bayeslogit/data/design/screening.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "bayeslogit/data/design/checks/lost_outcomes.hpp"
#include "bayeslogit/inference/rows/row_block.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/hash.hpp"
#include "bayeslogit/support/base/text.hpp"
#include "bayeslogit/support/parallel/loops.hpp"

namespace bayeslogit {
namespace {

struct Tally {
  Totals totals;
  std::uint64_t dropped = 0;
  LostOutcomes lost;

  void operator+=(const Tally& other) {
    totals += other.totals;
    dropped += other.dropped;
    lost = {lost.rows + other.lost.rows, lost.events + other.lost.events, lost.trials + other.lost.trials};
  }
};

// With each derived column replaced by those of its sources that have missing values.
std::vector<std::size_t> as_read(const Table& table, std::span<const std::size_t> columns) {
  std::vector<std::size_t> read;
  std::set<std::size_t> seen;
  for (const std::size_t column : columns) {
    for (const std::size_t own :
         table.columns[column].is_computed() ? table.columns[column].sources : std::vector{column}) {
      if (!table.columns[own].profile.missing_counts.empty() && seen.insert(own).second) read.push_back(own);
    }
  }
  return read;
}

class Screen {
 public:
  Screen(Table& table, const OutcomeReader& outcomes, std::vector<std::size_t> required, const ScreenedColumns& columns,
         MissingPolicy policy)
      : table_(table), outcomes_(outcomes), required_(std::move(required)), columns_(columns), policy_(policy) {
    wanted_ = outcomes.columns_with(required_);
    std::ranges::copy(columns.early, std::back_inserter(wanted_));
  }

  Tally run(std::size_t index, std::vector<double>& scratch) const {
    TableBlock block = table_.load(index, wanted_, scratch);
    std::array<char, block_rows> keep;
    keep.fill(1);
    mark_missing(index, block, keep);
    Tally tally;
    tally.dropped = std::count(keep.begin(), keep.begin() + block.rows, 0);
    RowValues events;
    RowValues trials;
    outcomes_.read(block, events.data(), trials.data());
    std::array<std::uint64_t, block_rows> keys;
    outcomes_.read_keys(block, keys.data());
    for (std::size_t n = 0; n < block.rows; ++n) {
      if (keep[n] == 0) {
        if (!is_missing_at(table_, block, outcomes_.target(), n) && trials[n] > 0 && events[n] >= 0 &&
            events[n] <= trials[n])
          tally.lost = {tally.lost.rows + 1, tally.lost.events + events[n], tally.lost.trials + trials[n]};
        continue;
      }
      if (outcomes_.weights()) check_weight(index, block, n);
      if (outcomes_.trials()) check_counts(index, block, n);
      keep[n] = trials[n] > 0 ? 1 : 0;
      if (keep[n] == 0) continue;
      ++tally.totals.rows_used;
      tally.totals.events += events[n];
      tally.totals.trials += trials[n];
      tally.totals.outcome_hash +=
          mix(mix(mix(1, table_.blocks[index].first_row + n), bits_of(events[n]) ^ keys[n]), bits_of(trials[n]));
    }
    if (tally.totals.rows_used < block.rows) {
      block = table_.load(index, scratch);
      table_.keep_rows(index, block, std::span(keep).first(block.rows));
    }
    return tally;
  }

 private:
  static bool is_whole(double x) { return x == std::floor(x); }

  std::string where(std::size_t index, std::size_t row, std::size_t column) const {
    return fmt::format("{}, column {}", table_.place_of(index, row), quote(table_.columns[column].name));
  }

  void mark_missing(std::size_t index, const TableBlock& block, std::span<char> keep) const {
    std::pair<std::size_t, std::size_t> first_missing{block.rows, 0};  // row and column, of those not in the target
    for (const std::size_t column : required_) {
      for (std::size_t n = 0; n < block.rows; ++n) {
        if (keep[n] == 0 || !is_missing_at(table_, block, column, n)) continue;
        keep[n] = 0;
        if (n < first_missing.first && column != outcomes_.target()) first_missing = {n, column};
      }
    }
    for (const std::size_t column : columns_.early) {
      for (std::size_t n = 0; n < block.rows && table_.blocks[index].first_row + n < columns_.early_rows; ++n) {
        if (is_missing_at(table_, block, column, n)) keep[n] = 0;
      }
    }
    if (policy_ != MissingPolicy::error || first_missing.first == block.rows) return;
    std::vector<double> scratch;
    const TableBlock whole = table_.load(index, scratch);
    for (const std::size_t source : table_.columns[first_missing.second].sources) {
      if (is_missing_at(table_, whole, source, first_missing.first)) first_missing.second = source;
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
      if (count >= 0 && is_whole(count)) continue;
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
  std::vector<std::size_t> required_;
  const ScreenedColumns& columns_;
  std::vector<std::size_t> wanted_;
  MissingPolicy policy_;
};

std::string describe_missing(const Table& table, std::span<const std::size_t> columns) {
  std::vector<std::string> items;
  for (const std::size_t column : as_read(table, columns)) {
    std::vector<std::string> tokens;
    for (const auto& [token, count] : table.columns[column].profile.missing_counts) {
      tokens.push_back(fmt::format("{} {}", with_commas(count), token.empty() ? "empty" : quote(token)));
    }
    items.push_back(fmt::format("{} ({})", quote(table.columns[column].name), joined(tokens, ", ")));
  }
  return listed(items, 8);
}

}  // namespace

bool is_missing_at(const Table& table, const TableBlock& block, std::size_t column, std::size_t row) {
  return table.columns[column].type == ColumnType::number ? std::isnan(block.numbers(column)[row])
                                                          : block.codes(column)[row] == missing_code;
}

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
  auto [totals, dropped, lost] = table.communicator->total(own);
  totals.rows_read = table.rows_read + table.rows_excluded;
  totals.rows_excluded = table.rows_excluded;
  totals.totals_rows = table.totals_rows;
  totals.rows_with_missing = dropped;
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

}  // namespace bayeslogit
