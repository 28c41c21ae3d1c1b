#include "bayeslogit/data/design/studies/case_counts.hpp"

#include <cmath>

#include "bayeslogit/data/design/outcomes/classes.hpp"

namespace bayeslogit {

double in_one_table(const Dataset& data, double count) {
  return data.stack.tables > 1 ? std::round(count / static_cast<double>(data.stack.tables)) : count;
}

CaseCounts count_cases(const Dataset& data) {
  CaseCounts counts{data.totals, data.class_trials};
  Totals& totals = counts.totals;
  if (data.response.study.sampling_weights) {
    const OutcomeReader outcomes(data.table, data.response.without_sampling_weights());
    const LevelCount total = total_outcomes(data.table, outcomes);
    totals.events = total.events;
    totals.trials = total.trials;
    if (data.response.has_classes()) counts.class_trials = count_classes(data.table, data.response, outcomes, true);
  }
  for (double* count : {&totals.events, &totals.trials}) *count = in_one_table(data, *count);
  for (double& count : counts.class_trials) count = in_one_table(data, count);
  for (std::uint64_t* rows : {&totals.rows_read, &totals.rows_used, &totals.rows_with_missing, &totals.rows_excluded})
    *rows = static_cast<std::uint64_t>(in_one_table(data, static_cast<double>(*rows)));
  totals.rows_excluded = std::min(totals.rows_excluded, totals.rows_read - totals.rows_used);
  return counts;
}

}  // namespace bayeslogit
