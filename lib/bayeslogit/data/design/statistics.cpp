#include "bayeslogit/data/design/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "bayeslogit/support/parallel/loops.hpp"

namespace bayeslogit {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

struct Sums {
  double weight = 0;
  kernels::Moments moments{0, 0, infinity, -infinity};
  bool three_values = false;

  void add(const kernels::Moments& more, double more_weight, bool has_middle) {
    const double least = std::min(moments.least, more.least);
    const double greatest = std::max(moments.greatest, more.greatest);
    const auto inside = [&](double x) { return x > least && x < greatest; };
    three_values = three_values || has_middle || inside(moments.least) || inside(moments.greatest) ||
                   inside(more.least) || inside(more.greatest);
    moments = {moments.sum + more.sum, moments.squares + more.squares, least, greatest};
    weight += more_weight;
  }
};

struct Partial {
  std::vector<Sums> sums;
  std::vector<std::vector<LevelCount>> counts;

  auto parts() { return std::tie(sums, counts); }
  void operator+=(const Partial& other) {
    for (std::size_t i = 0; i < sums.size(); ++i)
      sums[i].add(other.sums[i].moments, other.sums[i].weight, other.sums[i].three_values);
    for (std::size_t i = 0; i < counts.size(); ++i) {
      for (std::size_t code = 0; code < counts[i].size(); ++code) {
        counts[i][code].trials += other.counts[i][code].trials;
        counts[i][code].events += other.counts[i][code].events;
      }
    }
  }
};

// The median of a few rows from all over the table. They are chosen by number, so that it does not depend on where
// blocks, files or the ranks' shares end.
std::vector<double> find_origins(const Table& table, std::span<const NumericSeries> series) {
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
        const double* values = series[i].values(block, room.data());
        const std::size_t step = series[i].has_missing ? 1 : 1 + length * windows / 64;
        for (std::size_t row = begin; row < end; row += step) {
          if (row >= first && !std::isnan(values[row - first])) samples[i].push_back(values[row - first]);
        }
      }
    }
  }
  for (std::vector<double>& sample : samples) sample = table.communicator->concatenate(std::move(sample));
  std::vector<double> origins;
  for (std::vector<double>& sample : samples) {
    std::ranges::nth_element(sample, sample.begin() + sample.size() / 2);
    origins.push_back(sample.empty() ? 0 : sample[sample.size() / 2]);
  }
  return origins;
}

void add_series(const double* values, const RowValues& trials, std::size_t rows, double weight, double origin,
                Sums& sums) {
  const kernels::Moments moments = kernels::moments({values, origin}, trials.data(), rows);
  const auto inside = [&](double x) { return (x - moments.least) * (moments.greatest - x) > 0; };
  sums.add(moments, weight, sums.three_values || std::any_of(values, values + rows, inside));
}

void add_series_with_missing(const double* values, const RowValues& trials, std::size_t rows, double origin,
                             Sums& sums) {
  RowValues present{};
  RowValues weights{};
  std::size_t count = 0;
  double weight = 0;
  for (std::size_t n = 0; n < rows; ++n) {
    if (std::isnan(values[n])) continue;
    present[count] = values[n];
    weight += weights[count++] = trials[n];
  }
  if (count > 0) add_series(present.data(), weights, count, weight, origin, sums);
}

void add_block(const TableBlock& block, const OutcomeReader& outcomes, std::span<const NumericSeries> series,
               std::span<const double> origins, std::span<const std::size_t> text_columns, Partial& part) {
  RowValues events;
  RowValues trials;
  RowValues room;
  outcomes.read(block, events.data(), trials.data());
  const double weight = std::reduce(trials.begin(), trials.begin() + block.rows);
  for (std::size_t i = 0; i < series.size(); ++i) {
    const double* values = series[i].values(block, room.data());
    if (series[i].has_missing) {
      add_series_with_missing(values, trials, block.rows, origins[i], part.sums[i]);
    } else {
      add_series(values, trials, block.rows, weight, origins[i], part.sums[i]);
    }
  }
  for (std::size_t i = 0; i < text_columns.size(); ++i) {
    const std::int32_t* codes = block.codes(text_columns[i]);
    for (std::size_t n = 0; n < block.rows; ++n) {
      LevelCount& count = part.counts[i][codes[n] + 1];
      count = {count.trials + trials[n], count.events + events[n]};
    }
  }
}

ColumnStats stats_of(const Sums& sums, double origin) {
  if (sums.weight == 0) return {};
  const double shift = sums.moments.sum / sums.weight;
  const double variance = sums.moments.squares / sums.weight - shift * shift;
  return with_finite_moments(
      {origin, origin + shift, std::sqrt(variance), sums.moments.least, sums.moments.greatest, !sums.three_values});
}

}  // namespace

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

Statistics gather_statistics(const Table& table, const OutcomeReader& outcomes, std::span<const NumericSeries> series,
                             std::span<const std::size_t> text_columns, const Context& context) {
  const std::vector<double> origins = find_origins(table, series);
  Partial zero{std::vector<Sums>(series.size()), {}};
  for (const std::size_t column : text_columns) zero.counts.emplace_back(table.columns[column].levels.size() + 1);

  Partial total = zero;
  std::vector<Partial> parts(context.workers());
  const std::size_t blocks = table.blocks.size();
  const std::size_t chunks = std::min<std::size_t>(blocks / 8 + 1, 64);
  for_each_in_order(
      context.workers(), chunks,
      [&](std::size_t chunk, int worker) {
        std::vector<double> scratch;
        parts[worker] = zero;
        for (std::size_t b = chunk * blocks / chunks; b < (chunk + 1) * blocks / chunks; ++b) {
          add_block(table.load(b, scratch), outcomes, series, origins, text_columns, parts[worker]);
        }
      },
      [&](std::size_t, int worker) { total += parts[worker]; });
  total = table.communicator->total(std::move(total));

  Statistics statistics{{}, std::move(total.counts)};
  for (std::size_t i = 0; i < series.size(); ++i) statistics.spreads.push_back(stats_of(total.sums[i], origins[i]));
  return statistics;
}

}  // namespace bayeslogit
