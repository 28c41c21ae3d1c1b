#include "bayeslogit/data/design/outcomes/strata.hpp"

#include <algorithm>
#include <cmath>
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/lists.hpp"
#include "bayeslogit/support/base/memory.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

// The recursion of likelihood/stratum.hpp has a state for each pair of an event and a non-event.
constexpr double most_stratum_states = 2.5e7;

// Missing cells are passed over.
bool varies_within_strata(const Table& table, std::size_t strata, std::size_t column) {
  std::vector<double> firsts(table.columns[strata].levels.size(), NAN);
  for (BlockScan block(table, {strata, column}); block.next();) {
    for (std::size_t n = 0; n < block.rows; ++n) {
      const std::int32_t stratum = block.codes(strata)[n];
      const double value = block.value(column, n);
      if (stratum == missing_code || std::isnan(value)) continue;
      if (std::isnan(firsts[stratum])) firsts[stratum] = value;
      if (firsts[stratum] != value) return true;
    }
  }
  return false;
}

// An imputed value differs from the others of its stratum.
std::vector<bool> terms_that_vary(const Dataset& data) {
  const std::vector<bool> columns = mapped(data.bindings, [&](const Binding& binding) {
    return binding.has_missing || varies_within_strata(data.table, *data.outcomes.strata(), binding.position);
  });
  const auto varies = [&](std::size_t v) { return columns[data.encoding.variables[v].column]; };
  return mapped(data.encoding.terms, [&](const Term& term) { return std::ranges::any_of(term.variables, varies); });
}

struct StratumCount {
  double events = 0;
  double trials = 0;
  double weight = 0;  // of each of its rows, or NaN if they differ
  std::int32_t number = -1;

  bool is_informative() const { return events > 0 && events < trials; }
};

std::vector<StratumCount> count_strata(const Table& table, const OutcomeReader& outcomes) {
  std::vector<StratumCount> counts(table.columns[*outcomes.strata()].levels.size());
  for (OutcomeScan block(table, outcomes); block.next();) {
    for (std::size_t n = 0; n < block.rows; ++n) {
      const double trials = block.trials[n];
      if (trials != std::floor(trials)) {
        fail(Fault::data,
             "{}: the weight {} is a fraction. With {}, a weight counts sets or their rows, so it must be whole.",
             block.place_of(n), trials, Option{"strata"});
      }
      StratumCount& count = counts[block.codes(*outcomes.strata())[n]];
      count = {count.events + block.events[n], count.trials + trials,
               count.trials == 0 || count.weight == trials ? trials : NAN};
    }
  }
  return counts;
}

// Training decides what the weights count, and later rows must fit that.
void settle_weights(const TableColumn& sets, std::span<const StratumCount> counts, bool is_training, Response& response,
                    Notes& notes) {
  if (!response.weights) return;
  const auto uneven = std::ranges::find_if(
      counts, [](const StratumCount& count) { return count.is_informative() && std::isnan(count.weight); });
  if (is_training) response.weights_count_sets = uneven == counts.end();
  if (response.weights_count_sets && uneven != counts.end()) {
    fail(Fault::data,
         "the weights in {} differ within the set {}, but in training they counted whole sets. Give all the rows of a "
         "set one weight.",
         quote(*response.weights), quote(sets.levels[uneven - counts.begin()]));
  }
  if (!is_training || std::ranges::none_of(counts, [](const StratumCount& count) { return !(count.weight <= 1); }))
    return;
  const char* meaning =
      response.weights_count_sets
          ? "is constant within every set, so it counts whole sets: a set of weight m stands for m such sets"
          : "varies within sets, so it counts rows: a row of weight m stands for m such rows in its own set";
  notes.push_back(message("{} {}.", quote(*response.weights), meaning));
}

double copies_of(const StratumCount& count, const Response& response) {
  return response.weights_count_sets && count.is_informative() ? count.weight : 1;
}

void require_small_strata(const TableColumn& column, std::span<const StratumCount> counts, const Response& response) {
  for (std::size_t s = 0; s < counts.size(); ++s) {
    const double events = counts[s].events / copies_of(counts[s], response);
    const double others = counts[s].trials / copies_of(counts[s], response) - events;
    if (events * others <= most_stratum_states) continue;
    fail(Fault::data,
         "the stratum {} of {} has {} and {}, and the limit on their product is {}. Strata so large need no "
         "conditioning: leave {} out, and use the column as a categorical predictor.",
         quote(column.levels[s]), quote(column.name), counted(events, "event"), counted(others, "non-event"),
         with_commas(most_stratum_states), Option{"strata"});
  }
}

}  // namespace

std::vector<std::string> drop_constant_terms(const Table& table, const OutcomeReader& outcomes,
                                             std::vector<Product>& terms) {
  std::map<std::string, bool> varies;
  for (const Product& term : terms) {
    if (term.size() > 1) continue;
    const std::string& name = term.front().column;
    varies[name] = varies_within_strata(table, *outcomes.strata(), index_of(table.columns, name, &TableColumn::name));
  }
  std::vector<Product> varying;
  std::ranges::copy_if(terms, std::back_inserter(varying), [&](const Product& term) {
    return std::ranges::any_of(term, [&](const Factor& factor) { return varies[factor.column]; });
  });
  std::vector<std::string> dropped;
  std::erase_if(terms, [&](const Product& term) {
    if (std::ranges::any_of(varying, [&](const Product& other) { return contains_all(other, term); })) return false;
    dropped.push_back(product_name(term));
    return true;
  });
  return dropped;
}

void keep_informative_strata(Dataset& data, bool is_training, Notes& notes, const Context& context) {
  const std::size_t position = *data.outcomes.strata();
  const TableColumn& sets = data.table.columns[position];
  std::vector<StratumCount> counts = count_strata(data.table, data.outcomes);
  settle_weights(sets, counts, is_training, data.response, notes);
  require_small_strata(sets, counts, data.response);
  std::int32_t kept = 0;
  const std::uint64_t lost_rows = keep_rows_if(data.table, [&](const TableBlock& block, std::size_t n) {
    StratumCount& count = counts[block.codes(position)[n]];
    if (!count.is_informative()) return false;
    if (count.number < 0) count.number = kept++;
    data.strata.push_back(count.number);
    return true;
  });
  if (kept == 0) {
    fail(Fault::data,
         "no stratum of {} has both an event and a non-event, so the matched rows say nothing. {} takes the column "
         "that names each row's set, such as a case with its controls.",
         quote(sets.name), Option{"strata"});
  }

  const auto lost = std::ranges::count_if(
      counts, [](const StratumCount& count) { return count.trials > 0 && !count.is_informative(); });
  if (lost > 0) {
    notes.push_back(message("dropped {} {} of {} with only one outcome ({}), which cannot inform a matched analysis.",
                            with_commas(static_cast<double>(lost)), lost > 1 ? "strata" : "stratum", quote(sets.name),
                            counted(static_cast<double>(lost_rows), "row")));
    recount_rows(data.table, data.outcomes, data.totals, context);
  }
  for (const StratumCount& count : counts)
    data.totals.strata += count.is_informative() ? static_cast<std::uint64_t>(copies_of(count, data.response)) : 0;
}

void absorb_constant_terms(Dataset& data, std::vector<std::string> dropped, Notes& notes) {
  Encoding& encoding = data.encoding;
  const std::vector<bool> varies = terms_that_vary(data);
  bool is_in_interaction = false;
  for (std::size_t t = 0; t < varies.size(); ++t) {
    encoding.terms[t].is_absorbed = !varies[t];
    if (t == 0 || varies[t]) continue;
    dropped.push_back(encoding.terms[t].name);
    is_in_interaction = is_in_interaction || encoding.is_in_interaction(t);
  }
  const double features = static_cast<double>(Layout(encoding).shape.size());
  if (features == 0) {
    fail(Fault::data,
         "no predictor varies within the strata of {}{}, so there is nothing to estimate. A matched model has no "
         "intercept.",
         quote(*data.response.strata), dropped.empty() ? "" : " (" + quoted_list(dropped) + " do not)");
  }
  if (const double bytes = 2 * sizeof(double) * data.totals.trials * (features + 3);
      bytes > 1e8 && bytes > static_cast<double>(available_memory())) {
    fail(Fault::data,
         "the matched rows need {:.1f} GB, which is more memory than is free. Leave out terms with many levels.",
         bytes / 1e9);
  }
  if (dropped.empty()) return;
  notes.push_back(message("left out {}: constant within every stratum, so the matching already accounts for that.{}",
                          quoted_list(dropped, 12), is_in_interaction ? " The interactions stay." : ""));
}

void note_varying_absorbed_terms(const Dataset& data, Notes& notes) {
  const std::vector<bool> varies = terms_that_vary(data);
  std::vector<std::string> names;
  for (std::size_t t = 0; t < varies.size(); ++t) {
    if (varies[t] && data.encoding.terms[t].is_absorbed) names.push_back(data.encoding.terms[t].name);
  }
  if (names.empty()) return;
  notes.push_back(
      message("constant within the strata of training, and so without an effect of its own, but varying within these: "
              "{}. Train on all the rows to use that.",
              quoted_list(names)));
}

}  // namespace bayeslogit
