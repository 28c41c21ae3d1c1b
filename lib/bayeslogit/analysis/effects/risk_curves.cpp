#include "bayeslogit/analysis/effects/risk_curves.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include "bayeslogit/analysis/effects/effects.hpp"
#include "bayeslogit/analysis/effects/row_sample.hpp"
#include "bayeslogit/analysis/effects/steps.hpp"
#include "bayeslogit/support/base/lists.hpp"

namespace bayeslogit {

namespace {

constexpr std::size_t usual_grid_points = 25;
constexpr std::size_t smooth_grid_points = 61;  // a smooth may turn many times
constexpr double histogram_bins = 32;
constexpr Index band_draws = 1'000;  // a band is drawn and not printed, so it needs fewer
constexpr std::size_t most_levels = 8;
constexpr std::size_t most_partner_levels = 5;
constexpr std::size_t sample_rows = 4'096;

bool is_continuous(const InputColumn& column) { return !column.is_categorical() && !column.spread.two_valued; }

std::vector<double> discrete_values(const InputColumn& column, std::size_t most) {
  if (!column.is_categorical()) return {column.spread.least, column.spread.greatest};
  std::vector<std::size_t> levels(column.levels.size());
  std::iota(levels.begin(), levels.end(), 0);
  std::ranges::stable_sort(levels.begin() + 1, levels.end(), std::greater(),
                           [&](std::size_t level) { return column.frequencies[level]; });
  levels.resize(std::min(levels.size(), most));
  std::ranges::sort(levels);
  return {levels.begin(), levels.end()};
}

// The numbers of one column in a sample of the rows.
class SeenValues {
 public:
  SeenValues(const Dataset& data, const RowSample& sample, std::size_t column)
      : spread_(data.encoding.columns[column].spread) {
    for (std::size_t b = 0; b < sample.blocks().size(); ++b) {
      const TableBlock& block = sample.blocks()[b];
      for (std::size_t n = 0; n < block.rows; ++n) {
        const double x = block.numbers(data.bindings[column].position)[n];
        if (std::isnan(x)) continue;
        sorted_.emplace_back(x, sample.weights(b)[n]);
        total_ += sample.weights(b)[n];
      }
    }
    std::ranges::sort(sorted_);
  }

  double quantile(double p) const {
    double passed = 0;
    for (const auto& [x, weight] : sorted_) {
      if ((passed += weight) >= p * total_) return x;
    }
    return std::lerp(spread_.least, spread_.greatest, p);
  }

  // Two different numbers, with at least `tail` of the trials beyond each if ties allow.
  std::array<double, 2> central_range(double tail, bool rounded) const {
    for (const double p : {tail, tail / 5}) {
      std::array ends{quantile(p), quantile(1 - p)};
      if (rounded) ends = {round_value(spread_, ends[0]), round_value(spread_, ends[1])};
      if (ends[0] < ends[1]) return ends;
    }
    return {spread_.least, spread_.greatest};
  }

  Histogram histogram(double least, double greatest) const {
    Histogram bins{least, (greatest - least) / histogram_bins};
    if (const double gap = lattice_gap(); gap > bins.width / 20)
      bins = {least - gap / 2, std::ceil(bins.width / gap - 1e-6) * gap};
    bins.shares.resize(static_cast<std::size_t>(
        std::clamp(std::ceil((greatest - bins.first_edge) / bins.width - 1e-9), 1.0, 2 * histogram_bins)));
    const double last_edge = std::max(greatest, bins.first_edge + bins.width * static_cast<double>(bins.shares.size()));
    for (const auto& [x, weight] : sorted_) {
      if (x < least || x > last_edge) continue;
      bins.shares[std::min(static_cast<std::size_t>((x - bins.first_edge) / bins.width), bins.shares.size() - 1)] +=
          weight / total_;
    }
    return bins;
  }

 private:
  // The least gap between values, if nearly all gaps are multiples of it. Otherwise 0.
  double lattice_gap() const {
    std::vector<double> gaps;
    for (std::size_t i = 1; i < sorted_.size(); ++i) {
      if (sorted_[i].first > sorted_[i - 1].first) gaps.push_back(sorted_[i].first - sorted_[i - 1].first);
    }
    if (gaps.empty()) return 0;
    std::ranges::sort(gaps);
    const double gap = gaps[gaps.size() / 4];
    const auto misfits =
        std::ranges::count_if(gaps, [&](double each) { return std::abs(each / gap - std::round(each / gap)) > 1e-3; });
    return 4 * misfits <= std::ssize(gaps) ? gap : 0;
  }

  ColumnStats spread_;
  std::vector<std::pair<double, double>> sorted_;
  double total_ = 0;
};

// Of more than `most`, it takes some at even intervals. False if the column has no steps.
bool take_steps(const Dataset& data, std::size_t column, std::size_t most, std::vector<double>& values,
                std::vector<std::string>& names) {
  const std::vector<ColumnStep> steps = steps_of(data, column);
  const std::size_t count = std::min(steps.size(), most);
  for (std::size_t i = 0; i < count; ++i) {
    const ColumnStep& step = steps[i * (steps.size() - 1) / (count - 1)];
    values.push_back(step.value);
    names.push_back(step.name);
  }
  return count > 0;
}

RiskCurve outline(const Dataset& data, const RowSample& sample, std::size_t column,
                  std::optional<std::size_t> partner) {
  const std::vector<InputColumn>& columns = data.encoding.columns;
  RiskCurve curve{column, partner, is_continuous(columns[column])};
  if (take_steps(data, column, partner ? most_partner_levels : SIZE_MAX, curve.values, curve.value_names)) {
    curve.is_continuous = false;
  } else if (curve.is_continuous) {
    const SeenValues seen(data, sample, column);
    const auto [least, greatest] = seen.central_range(0.005, false);
    const bool is_smooth = std::ranges::any_of(data.encoding.variables, [&](const Variable& variable) {
      return variable.column == column && variable.spline.is_smooth();
    });
    const std::size_t grid_points = is_smooth ? smooth_grid_points : usual_grid_points;
    for (std::size_t i = 0; i < grid_points; ++i)
      curve.values.push_back(std::lerp(least, greatest, static_cast<double>(i) / static_cast<double>(grid_points - 1)));
    curve.landmarks = seen.central_range(0.25, true);
    curve.histogram = seen.histogram(least, greatest);
  } else {
    curve.values = discrete_values(columns[column], partner ? most_partner_levels : most_levels);
  }
  if (!partner || take_steps(data, *partner, most_partner_levels, curve.partner_values, curve.partner_names))
    return curve;
  if (is_continuous(columns[*partner])) {
    const SeenValues seen(data, sample, *partner);
    const auto [low, high] = seen.central_range(0.1, true);
    const std::set<double> values{low, round_value(columns[*partner].spread, seen.quantile(0.5)), high};
    curve.partner_values.assign(values.begin(), values.end());
  } else {
    curve.partner_values = discrete_values(columns[*partner], most_partner_levels);
  }
  return curve;
}

// For each value of the partner: the values, and then any landmarks.
RiskQuestion question_of(const RiskCurve& curve) {
  std::vector<double> values = curve.values;
  if (curve.is_continuous) values.insert(values.end(), curve.landmarks.begin(), curve.landmarks.end());
  RiskQuestion question;
  for (std::size_t p = 0; p < std::max<std::size_t>(curve.partner_values.size(), 1); ++p) {
    for (const double value : values) {
      question.push_back({{curve.column, Edit::Kind::set, value}});
      if (curve.partner) question.back().push_back({*curve.partner, Edit::Kind::set, curve.partner_values[p]});
    }
  }
  return question;
}

class CurveReader {
 public:
  CurveReader(const RiskCurve& curve, const RiskAnswer& answer, double level)
      : curve_(curve), answer_(answer), level_(level) {}

  RiskSeries series(std::size_t partner, std::size_t outcome) const {
    RiskSeries series;
    const std::size_t count = curve_.values.size();
    for (std::size_t i = 0; i < count; ++i) series.risks.push_back(summarise(risk(partner, i, outcome), {}, level_));
    for (std::size_t i = 0; i < changes(); ++i)
      series.changes.push_back(summarise(change(partner, i, outcome), Scale::difference, level_));
    series.lowest = middle_of_plateau(series.risks, std::ranges::min(series.risks, {}, &Risk::mean).mean);
    series.highest = middle_of_plateau(series.risks, std::ranges::max(series.risks, {}, &Risk::mean).mean);
    const auto rise = [&](std::size_t from, std::size_t to) {
      return summarise(compare_risks(risk(partner, to, outcome), risk(partner, from, outcome), Scale::difference),
                       Scale::difference, level_);
    };
    series.span = rise(series.lowest, series.highest);
    const double sure = (1 + level_) / 2;
    series.dips = rise(series.lowest, 0).p_positive > sure && rise(series.lowest, count - 1).p_positive > sure;
    series.peaks = rise(0, series.highest).p_positive > sure && rise(count - 1, series.highest).p_positive > sure;
    // A move counts if it is clear, and is a fair part of the span. Three in alternate directions make two turns.
    const auto is_clear_rise = [&](std::size_t from, std::size_t to) {
      return series.risks[to].mean - series.risks[from].mean > 0.15 * series.span.mean &&
             rise(from, to).p_positive > sure;
    };
    int moves = 0;
    for (std::size_t i = 1, low = 0, high = 0, direction = 0; i < count; ++i) {
      constexpr std::size_t up = 1;
      constexpr std::size_t down = 2;
      if (series.risks[i].mean < series.risks[low].mean) low = i;
      if (series.risks[i].mean > series.risks[high].mean) high = i;
      const bool rises = direction != up && is_clear_rise(low, i);
      if (!rises && (direction == down || !is_clear_rise(i, high))) continue;
      direction = rises ? up : down;
      low = high = i;
      ++moves;
    }
    if (moves > 2) series.dips = series.peaks = true;
    return series;
  }

  // Among the outcomes from that one on. The curve must have its series.
  Modification modification(std::size_t first_outcome) const {
    std::array<std::size_t, 2> pair{};
    Modification found;
    double greatest = -1;
    for (std::size_t k = first_outcome; k < curve_.outcomes; ++k) {
      for (std::size_t i = 0; i < changes(); ++i) {
        for (std::size_t a = 0; a < curve_.partner_values.size(); ++a) {
          for (std::size_t b = 0; b < curve_.partner_values.size(); ++b) {
            const double gap = curve_.series(k, b).changes[i].mean - curve_.series(k, a).changes[i].mean;
            if (a == b || gap <= greatest) continue;
            greatest = gap;
            found = {i, k};
            pair = {a, b};
          }
        }
      }
    }
    found.difference = summarise(compare_effects(change(pair[1], found.change, found.outcome),
                                                 change(pair[0], found.change, found.outcome), Scale::difference),
                                 Scale::difference, level_);
    return found;
  }

 private:
  // Bins make the risk flat over a stretch of values.
  static std::size_t middle_of_plateau(const std::vector<Risk>& risks, double mean) {
    const auto is_there = [&](const Risk& risk) { return std::abs(risk.mean - mean) <= 1e-12 * mean; };
    const auto first = std::ranges::find_if(risks, is_there);
    return first == risks.end()
               ? 0
               : (first - risks.begin()) + (std::find_if_not(first, risks.end(), is_there) - first - 1) / 2;
  }

  std::size_t changes() const { return curve_.is_continuous ? 1 : curve_.values.size() - 1; }

  RiskDraws risk(std::size_t partner, std::size_t value, std::size_t outcome) const {
    return answer_(partner * (curve_.values.size() + (curve_.is_continuous ? 2 : 0)) + value, 0, outcome);
  }

  RiskDraws change(std::size_t partner, std::size_t index, std::size_t outcome) const {
    const std::size_t first = curve_.is_continuous ? curve_.values.size() : 0;
    return compare_risks(risk(partner, first + index + 1, outcome), risk(partner, first, outcome), Scale::difference);
  }

  const RiskCurve& curve_;
  const RiskAnswer& answer_;
  double level_;
};

}  // namespace

std::vector<std::array<std::size_t, 2>> interacting_columns(const Encoding& encoding) {
  std::vector<std::array<std::size_t, 2>> pairs;
  std::set<std::pair<std::size_t, std::size_t>> seen;
  for (const Term& term : encoding.terms) {
    if (term.variables.size() != 2) continue;
    for (const std::size_t a : encoding.inputs_of(term.variables[0])) {
      for (const std::size_t b : encoding.inputs_of(term.variables[1])) {
        if (a == b || !encoding.columns[a].varies() || !encoding.columns[b].varies() ||
            !seen.emplace(std::min(a, b), std::max(a, b)).second)
          continue;
        const bool swaps = !is_continuous(encoding.columns[a]) && is_continuous(encoding.columns[b]);
        pairs.push_back({swaps ? b : a, swaps ? a : b});
      }
    }
  }
  return pairs;
}

bool may_turn(const Encoding& encoding, std::size_t column) {
  std::size_t uses = 0;
  for (std::size_t v = 0; v < encoding.variables.size(); ++v) {
    const Transform transform = encoding.variables[v].transform;
    if (transform == Transform::missing || !contains(encoding.inputs_of(v), column)) continue;
    uses += transform == Transform::spline || transform == Transform::power || encoding.column_of(v).derivation ? 2 : 1;
  }
  return uses > 1 && is_continuous(encoding.columns[column]);
}

bool is_straight_part(const Encoding& encoding, const std::string& term) {
  const auto found = std::ranges::find(encoding.terms, term, &Term::name);
  if (found == encoding.terms.end() || found->variables.size() != 1) return false;
  const Variable& variable = encoding.variables[found->variables.front()];
  return variable.transform == Transform::none && may_turn(encoding, variable.column);
}

RiskCurves risk_curves(const Dataset& data, const Posterior& posterior, std::span<const std::size_t> columns,
                       std::span<const std::array<std::size_t, 2>> pairs, const RiskOptions& options,
                       const Context& context) {
  const Subgroups all_rows(data);
  const RowSample sample(data, all_rows, sample_rows, options.seed);
  std::vector<RiskCurve> curves;
  for (const std::size_t column : columns) curves.push_back(outline(data, sample, column, {}));
  for (const auto& [column, partner] : pairs) curves.push_back(outline(data, sample, column, partner));
  for (const auto& [partner, column] : pairs)
    curves.emplace_back(outline(data, sample, column, partner)).is_mirrored = true;
  std::erase_if(curves, [&](const RiskCurve& curve) { return why_unanswerable(data, question_of(curve)).has_value(); });

  context.report("tracing risk curves", 0);
  const auto drawn = static_cast<std::size_t>(std::ranges::count(curves, false, &RiskCurve::is_mirrored));
  RiskCurves result;
  for (const bool continuous : {false, true}) {
    std::vector<RiskQuestion> questions;
    for (const RiskCurve& curve : curves) {
      if (curve.is_continuous == continuous) questions.push_back(question_of(curve));
    }
    RiskOptions own = options;
    if (continuous) own.draws = std::min(own.draws, band_draws);
    const auto [answers, effort] = average_risks(data, all_rows, posterior, questions, drawn, own, context);
    auto answer = answers.begin();
    for (RiskCurve& curve : curves) {
      if (curve.is_continuous != continuous) continue;
      curve.outcomes = answer->outcomes;
      const CurveReader reader(curve, *answer++, options.level);
      for (std::size_t i = 0; i < std::max<std::size_t>(curve.partner_values.size(), 1) * curve.outcomes; ++i)
        curve.all_series.push_back(reader.series(i / curve.outcomes, i % curve.outcomes));
      if (curve.partner) curve.modification = reader.modification(data.response.is_ordered() ? curve.outcomes - 1 : 0);
    }
    result.effort += effort;
  }
  for (RiskCurve& curve : curves)
    (curve.is_mirrored ? result.mirrored
     : curve.partner   ? result.interactions
                       : result.curves)
        .push_back(std::move(curve));
  return result;
}

}  // namespace bayeslogit
