#include "bayeslogit/data/design/studies/case_counts.hpp"

#include <cmath>

namespace bayeslogit {

double in_one_table(const Dataset& data, double count) {
  return data.stack.tables > 1 ? std::round(count / static_cast<double>(data.stack.tables)) : count;
}

CaseCounts count_cases(const Dataset& data) {
  CaseCounts counts{data.totals, data.class_trials};
  Totals& totals = counts.totals;
  if (data.response.study.sampling_weights) {
    const OutcomeReader outcomes(data.table, data.response.without_sampling_weights());
    const std::vector<std::size_t> wanted = outcomes.columns_with({});
    totals.events = totals.trials = 0;
    std::ranges::fill(counts.class_trials, 0);
    std::vector<double> scratch;
    RowValues events;
    RowValues trials;
    RowValues classes;
    for (std::size_t b = 0; b < data.table.blocks.size(); ++b) {
      const TableBlock block = data.table.load(b, wanted, scratch);
      outcomes.read(block, events.data(), trials.data());
      if (data.response.has_classes()) outcomes.read_classes(block, classes.data());
      for (std::size_t n = 0; n < block.rows; ++n) {
        totals.events += events[n];
        totals.trials += trials[n];
        if (data.response.has_classes()) counts.class_trials[static_cast<std::size_t>(classes[n])] += trials[n];
      }
    }
  }
  for (double* count : {&totals.events, &totals.trials}) *count = in_one_table(data, *count);
  for (double& count : counts.class_trials) count = in_one_table(data, count);
  for (std::uint64_t* rows : {&totals.rows_read, &totals.rows_used, &totals.rows_with_missing, &totals.rows_excluded})
    *rows = static_cast<std::uint64_t>(in_one_table(data, static_cast<double>(*rows)));
  totals.rows_excluded = std::min(totals.rows_excluded, totals.rows_read - totals.rows_used);
  return counts;
}

}  // namespace bayeslogit
