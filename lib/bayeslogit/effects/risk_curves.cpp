#include "bayeslogit/effects/risk_curves.hpp"

#include <algorithm>
#include <numeric>

#include "bayeslogit/effects/row_sample.hpp"

namespace bayeslogit {
namespace {

constexpr std::size_t grid_points = 25;
constexpr std::size_t histogram_bins = 32;
constexpr Index band_draws = 1'000;  // a band is drawn and not printed, so it needs fewer
constexpr std::size_t most_levels = 8;
constexpr std::size_t sample_rows = 4'096;

RiskCurve by_level(const InputColumn& column) {
  std::vector<std::size_t> levels(column.levels.size());
  std::iota(levels.begin(), levels.end(), 0);
  std::ranges::stable_sort(levels.begin() + 1, levels.end(), std::greater(),
                           [&](std::size_t level) { return column.frequencies[level]; });
  levels.resize(std::min(levels.size(), most_levels));
  std::ranges::sort(levels);
  return {.values = {levels.begin(), levels.end()}};
}

RiskCurve over_grid(const ColumnStats& spread, const RowSample& sample, std::size_t position) {
  std::vector<double> seen;
  for (const TableBlock& block : sample.blocks()) {
    const std::span<const double> numbers(block.numbers(position), block.rows);
    std::ranges::copy_if(numbers, std::back_inserter(seen), [](double x) { return !std::isnan(x); });
  }
  std::ranges::sort(seen);
  double least = spread.least;
  double greatest = spread.greatest;
  if (const std::size_t tail = seen.size() / 200; !seen.empty() && seen[tail] < seen[seen.size() - 1 - tail]) {
    least = seen[tail];
    greatest = seen[seen.size() - 1 - tail];
  }
  RiskCurve curve{.is_continuous = true, .histogram = std::vector<double>(histogram_bins)};
  for (std::size_t i = 0; i < grid_points; ++i)
    curve.values.push_back(std::lerp(least, greatest, static_cast<double>(i) / (grid_points - 1)));
  for (const double x : seen) {
    if (x < least || x > greatest) continue;
    const auto bin = static_cast<std::size_t>((x - least) / (greatest - least) * histogram_bins);
    curve.histogram[std::min(bin, histogram_bins - 1)] += 1 / static_cast<double>(seen.size());
  }
  return curve;
}

}  // namespace

RiskCurves risk_curves(const Dataset& data, const Encoding& encoding, const Posterior& posterior,
                       std::span<const std::size_t> columns, const RiskOptions& options, const Context& context) {
  const RowSample sample(data, sample_rows, options.seed);
  RiskCurves result;
  for (const std::size_t c : columns) {
    const InputColumn& column = encoding.columns[c];
    RiskCurve curve = column.is_categorical()    ? by_level(column)
                      : column.spread.two_valued ? RiskCurve{.values = {column.spread.least, column.spread.greatest}}
                                                 : over_grid(column.spread, sample, data.bindings[c].position);
    curve.column = c;
    if (!why_unanswerable(data, encoding, {c, curve.values})) result.curves.push_back(std::move(curve));
  }
  context.report("tracing risk curves", 0);
  for (const bool continuous : {false, true}) {
    std::vector<RiskQuestion> questions;
    for (const RiskCurve& curve : result.curves) {
      if (curve.is_continuous == continuous) questions.push_back({curve.column, curve.values});
    }
    RiskOptions own = options;
    if (continuous) own.draws = std::min(own.draws, band_draws);
    RiskAnswers answers = average_risks(data, encoding, posterior, questions, columns.size(), own, context);
    auto risks = answers.risks.begin();
    for (RiskCurve& curve : result.curves) {
      if (curve.is_continuous == continuous) curve.risks = std::move(*risks++);
    }
    result.effort += answers.effort;
  }
  return result;
}

}  // namespace bayeslogit
