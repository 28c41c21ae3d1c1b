#include "bayeslogit/data/design/checks/survey_weights.hpp"

#include <set>
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

// In a table of counts, a row stands for one combination of levels and outcome.
bool could_be_table_of_counts(const Dataset& data) {
  double cells = 2;
  for (const InputColumn& column : data.encoding.columns)
    cells *= column.is_categorical()    ? static_cast<double>(column.levels.size())
             : column.spread.two_valued ? 2
                                        : HUGE_VAL;
  const auto rows = static_cast<double>(data.totals.rows_used);
  return rows <= cells && 4 * rows >= cells;
}

}  // namespace

void check_frequency_weights(const Dataset& data, bool allows_fractions, Notes& notes) {
  if (!data.outcomes.weights() || data.response.study.sampling_weights) return;
  if (const auto fraction =
          find_cell(data.table, *data.outcomes.weights(), [](double x) { return x != std::floor(x); })) {
    if (!allows_fractions) {
      fail(Fault::data,
           "{}, column {}: the weight {:g} is a fraction, but {} takes counts of identical rows. For survey or "
           "inverse-probability weights use {}, or the intervals will be far too narrow. If they really are counts, "
           "add {}.",
           fraction->place, quote(*data.response.weights), fraction->value, Option{"weights"},
           Option{"sampling-weights"}, Option{"allow-fractions"});
    }
    return notes.push_back(
        message("some weights are fractions, and are read as counts of rows. Survey or inverse-probability weights "
                "need {}, or the intervals are too narrow.",
                Option{"sampling-weights"}));
  }
  const std::uint64_t rows = data.totals.rows_used;
  if (rows < 30 || could_be_table_of_counts(data)) return;
  const std::uint64_t step = std::max<std::uint64_t>(rows / 100, 1);
  std::uint64_t row = global_rows(data.table).before;
  std::vector<double> sample;
  data.table.scan_numbers(*data.outcomes.weights(), [&](double weight) {
    if (row++ % step == 0) sample.push_back(weight);
    return true;
  });
  sample = data.table.communicator->concatenate(std::move(sample));
  std::ranges::sort(sample);
  const double median = sample[sample.size() / 2];
  if (median < 50 || 4 * std::set(sample.begin(), sample.end()).size() < 3 * sample.size()) return;
  notes.push_back(
      message("the weights in {} are large and nearly all different. They are read as counts of people, so {} stand "
              "for {}. If they are survey weights, the intervals are far too narrow and the evidence far too strong: "
              "give them with {}.",
              quote(*data.response.weights), counted(rows, "row"), with_commas(std::round(data.totals.trials)),
              Option{"sampling-weights"}));
}

}  // namespace bayeslogit
