#include "bayeslogit/data/design/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "bayeslogit/data/design/dataset.hpp"
#include "bayeslogit/support/base/lists.hpp"
#include "bayeslogit/support/parallel/loops.hpp"

namespace bayeslogit {
namespace {

// A column, or a variable that is made from it.
struct Series {
  const Dataset& data;
  const Binding& binding;
  const Variable* variable = nullptr;

  bool is_text() const { return data.table.columns[binding.position].type == ColumnType::text; }
  bool has_missing() const { return !variable && binding.has_missing; }
  const double* values(const TableBlock& block, RowValues& room) const {
    if (!variable) return block.numbers(binding.position);
    return variable_values(data.encoding, *variable, binding, block, 0, room.data());
  }
};

struct SeriesSums {
  kernels::Moments moments{0, 0, HUGE_VAL, -HUGE_VAL};
  double weight = 0;
  bool three_values = false;
  std::vector<LevelCount> by_code;

  auto parts() { return std::tie(moments, weight, three_values, by_code); }
  void operator+=(const SeriesSums& other) {
    const kernels::Moments& more = other.moments;
    const double least = std::min(moments.least, more.least);
    const double greatest = std::max(moments.greatest, more.greatest);
    const auto inside = [&](double x) { return x > least && x < greatest; };
    three_values = three_values || other.three_values || inside(moments.least) || inside(moments.greatest) ||
                   inside(more.least) || inside(more.greatest);
    moments = {moments.sum + more.sum, moments.squares + more.squares, least, greatest};
    weight += other.weight;
    for (std::size_t code = 0; code < other.by_code.size(); ++code) by_code[code] += other.by_code[code];
  }

  void add(const double* values, const RowValues& trials, std::size_t rows, double all_trials, double origin) {
    const kernels::Moments own = kernels::moments({values, origin}, trials.data(), rows);
    const auto inside = [&](double x) { return (x - own.least) * (own.greatest - x) > 0; };
    *this += {own, all_trials, three_values || std::any_of(values, values + rows, inside)};
  }

  void add_present(const double* values, const RowValues& trials, std::size_t rows, double origin) {
    RowValues present{};
    RowValues weights{};
    std::size_t count = 0;
    double all_trials = 0;
    for (std::size_t n = 0; n < rows; ++n) {
      if (std::isnan(values[n])) continue;
      present[count] = values[n];
      all_trials += weights[count++] = trials[n];
    }
    if (count > 0) add(present.data(), weights, count, all_trials, origin);
  }

  ColumnStats spread(double origin) const {
    if (weight == 0) return {};
    const double shift = moments.sum / weight;
    const double sd = std::sqrt(moments.squares / weight - shift * shift);
    return with_finite_moments({origin, origin + shift, sd, moments.least, moments.greatest, !three_values});
  }
};

// The median of a few rows from all over the table. They are chosen by number, so that it does not depend on where
// blocks, files or the ranks' shares end.
std::vector<double> find_origins(const Table& table, std::span<const Series> series) {
  const Communicator::Position rows = global_rows(table);
  const std::size_t windows = std::clamp<std::size_t>(rows.total / block_rows, 1, 7);
  const std::size_t spacing = rows.total / windows;
  const std::size_t length = windows < 7 ? spacing : block_rows;

  std::vector<std::vector<double>> samples(series.size());
  std::vector<double> scratch;
  RowValues room;
  for (std::size_t b = 0, first = rows.before; b < table.blocks.size(); first += table.blocks[b++].rows) {
    for (std::size_t window = 0; window < windows; ++window) {
      const std::size_t begin = window * spacing + (spacing - length) / 2;
      const std::size_t end = std::min(begin + length, first + table.blocks[b].rows);
      if (std::max(begin, first) >= end) continue;
      const TableBlock block = table.load(b, scratch);
      for (std::size_t i = 0; i < series.size(); ++i) {
        if (series[i].is_text()) continue;
        const double* values = series[i].values(block, room);
        const std::size_t step = series[i].has_missing() ? 1 : 1 + length * windows / 64;
        for (std::size_t row = begin; row < end; row += step) {
          if (row >= first && !std::isnan(values[row - first])) samples[i].push_back(values[row - first]);
        }
      }
    }
  }
  return mapped(samples, [&](const std::vector<double>& own) {
    std::vector<double> sample = table.communicator->concatenate(own);
    std::ranges::nth_element(sample, sample.begin() + sample.size() / 2);
    return sample.empty() ? 0 : sample[sample.size() / 2];
  });
}

void add_block(const TableBlock& block, const OutcomeReader& outcomes, std::span<const Series> series,
               std::span<const double> origins, std::span<SeriesSums> sums) {
  RowValues events;
  RowValues trials;
  RowValues room;
  outcomes.read(block, events.data(), trials.data());
  const double all_trials = std::reduce(trials.begin(), trials.begin() + block.rows);
  for (std::size_t i = 0; i < series.size(); ++i) {
    if (series[i].is_text()) {
      const std::int32_t* codes = block.codes(series[i].binding.position);
      LevelCount* const counts = sums[i].by_code.data() + 1;
      for (std::size_t n = 0; n < block.rows; ++n) counts[codes[n]] += {trials[n], events[n]};
    } else if (series[i].has_missing()) {
      sums[i].add_present(series[i].values(block, room), trials, block.rows, origins[i]);
    } else {
      sums[i].add(series[i].values(block, room), trials, block.rows, all_trials, origins[i]);
    }
  }
}

std::vector<ColumnSummary> summarise_series(const Dataset& data, std::span<const Series> series,
                                            const Context& context) {
  if (series.empty()) return {};
  const Table& table = data.table;
  const std::vector<double> origins = find_origins(table, series);
  std::vector<SeriesSums> zero(series.size());
  for (std::size_t i = 0; i < series.size(); ++i) {
    if (series[i].is_text()) zero[i].by_code.resize(table.columns[series[i].binding.position].levels.size() + 1);
  }
  std::vector<SeriesSums> total = zero;
  const auto add_to_total = [&](const std::vector<SeriesSums>& part) {
    for (std::size_t i = 0; i < total.size(); ++i) total[i] += part[i];
  };
  std::vector<std::vector<SeriesSums>> parts(context.workers());
  const std::size_t blocks = table.blocks.size();
  const std::size_t chunks = std::min<std::size_t>(blocks / 8 + 1, 64);
  for_each_in_order(
      context.workers(), chunks,
      [&](std::size_t chunk, int worker) {
        std::vector<double> scratch;
        parts[worker] = zero;
        for (std::size_t b = chunk * blocks / chunks; b < (chunk + 1) * blocks / chunks; ++b)
          add_block(table.load(b, scratch), data.outcomes, series, origins, parts[worker]);
      },
      [&](std::size_t, int worker) { add_to_total(parts[worker]); });
  std::ranges::for_each(table.communicator->gather(std::exchange(total, std::move(zero))), add_to_total);

  std::vector<ColumnSummary> summaries(series.size());
  for (std::size_t i = 0; i < series.size(); ++i)
    summaries[i] = {total[i].spread(origins[i]), std::move(total[i].by_code)};
  return summaries;
}

}  // namespace

Binding binding_of(const Dataset& data, std::size_t position, bool is_auxiliary) {
  const bool keeps_missing = data.encoding.imputes || is_auxiliary;
  return {position, keeps_missing && !data.table.columns[position].profile.missing_counts.empty()};
}

std::vector<ColumnSummary> summarise_columns(const Dataset& data, std::span<const Binding> columns,
                                             const Context& context) {
  return summarise_series(data, mapped(columns, [&](const Binding& column) { return Series{data, column}; }), context);
}

void measure_transforms(const Dataset& data, std::span<Variable> variables, const Context& context) {
  std::vector<Series> series;
  for (const Variable& variable : variables) {
    if (variable.is_measured()) series.push_back({data, data.bindings[variable.column], &variable});
  }
  const std::vector<ColumnSummary> summaries = summarise_series(data, series, context);
  for (auto next = summaries.begin(); Variable & variable : variables) {
    if (variable.is_measured()) variable.spread = next++->spread;
  }
}

ColumnStats with_finite_moments(ColumnStats stats) {
  if (!std::isfinite(stats.least) || !std::isfinite(stats.greatest)) return stats;
  if (!std::isfinite(stats.mean)) stats.mean = stats.origin;
  if (!std::isfinite(stats.sd)) stats.sd = stats.greatest / 2 - stats.least / 2;
  return stats;
}

Communicator::Position global_rows(const Table& table) {
  std::size_t rows = 0;
  for (const Table::Block& block : table.blocks) rows += block.rows;
  return table.communicator->position(rows);
}

LevelCount total_outcomes(const Table& table, const OutcomeReader& outcomes) {
  LevelCount total;
  for (OutcomeScan block(table, outcomes); block.next();) {
    for (std::size_t n = 0; n < block.rows; ++n) total += {block.trials[n], block.events[n]};
  }
  return total;
}

}  // namespace bayeslogit
