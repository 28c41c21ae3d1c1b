#include "bayeslogit/analysis/misfit/checks.hpp"
#include "bayeslogit/output/choosing.hpp"
#include "bayeslogit/output/figures/plots.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"
#include "bayeslogit/support/math/normal.hpp"

namespace bayeslogit {
namespace {

constexpr std::size_t most_residual_panels = 9;
constexpr std::size_t most_named_ticks = 6;

// Levels stand at 0, 1, 2 and so on. Of many, only those that stray furthest are named.
Axis axis_of_levels(const misfit::Binned& binned, Index c, const Labels& labels) {
  const auto count = static_cast<double>(binned.bins.size());
  Axis axis{-0.5, count - 0.5};
  const double room = std::max(count / most_named_ticks, 1.0);
  for (const std::size_t i : ranking(binned.bins, [&](const misfit::Bin& bin) { return std::abs(bin.z(c)); })) {
    const auto at = static_cast<double>(i);
    if (std::ranges::any_of(axis.ticks, [&](const Tick& tick) { return std::abs(tick.value - at) < room; })) continue;
    axis.ticks.push_back(
        {at, shortened(labels.value(binned.name, binned.bins[i].label), static_cast<std::size_t>(40 * room / count))});
  }
  std::ranges::sort(axis.ticks, {}, &Tick::value);
  return axis;
}

Chart residual_panel(const misfit::Binned& binned, Index c, double level, const Labels& labels) {
  const bool is_numeric = !std::isnan(binned.bins.front().position);
  const double z = central_z(level);
  std::vector<double> xs;
  std::vector<double> lower;
  std::vector<double> upper;
  double reach = 0;
  for (const misfit::Bin& bin : binned.bins) {
    xs.push_back(is_numeric ? bin.position : static_cast<double>(xs.size()));
    upper.push_back(100 * z * bin.sd[c]);
    lower.push_back(-upper.back());
    reach = std::max({reach, upper.back(), 100 * std::abs(bin.observed[c] - bin.expected[c])});
  }
  const double margin = (xs.back() - xs.front()) / 25;
  Chart chart{is_numeric ? linear_axis(xs.front() - margin, xs.back() + margin) : axis_of_levels(binned, c, labels),
              labels.column_with_unit(binned.name), linear_axis(-1.1 * reach, 1.1 * reach),
              "Observed less expected, in points"};
  if (is_numeric) chart.band(xs, lower, upper);
  chart.guide(0);
  for (std::size_t i = 0; i < xs.size(); ++i) {
    const misfit::Bin& bin = binned.bins[i];
    if (!is_numeric)
      chart.band(std::array{xs[i] - 0.35, xs[i] + 0.35}, std::array{lower[i], lower[i]},
                 std::array{upper[i], upper[i]});
    chart.dot(xs[i], 100 * (bin.observed[c] - bin.expected[c]), series_style(std::abs(bin.z(c)) > z ? 1 : 0));
  }
  return chart;
}

}  // namespace

std::string residual_figure(const Model& model, const ModelDiagnosis& diagnosis, double level, const Labels& labels,
                            const std::string& heading) {
  struct Panel {
    std::size_t place;
    Index outcome;
    double straying;  // about the sds by which Σ z² exceeds its mean
  };
  const Response& response = model.response;
  std::vector<Panel> panels;
  for (std::size_t b = 0; b < diagnosis.binned.size(); ++b) {
    const std::vector<misfit::Bin>& bins = diagnosis.binned[b].bins;
    for (Index c = response.has_classes() ? 0 : 1; bins.size() > 1 && c < bins.front().sd.size(); ++c) {
      double excess = 0;
      for (const misfit::Bin& bin : bins) excess += bin.z(c) * bin.z(c) - 1;
      const bool is_asked_for = b == 0 && diagnosis.has_subgroups;
      panels.push_back({b, c, is_asked_for ? HUGE_VAL : excess / std::sqrt(2 * bins.size())});
    }
  }
  if (panels.empty())
    fail(Fault::usage, "{} has nothing to draw: the model has no predictor. Name one with {}.", Option{"plot"},
         Option{"by"});
  std::vector<Chart> charts;
  for (const Panel& panel : greatest(panels, &Panel::straying, most_residual_panels)) {
    Chart& chart = charts.emplace_back(residual_panel(diagnosis.binned[panel.place], panel.outcome, level, labels));
    if (response.has_classes())
      chart.heading =
          labels.column(response.target) + " = " + labels.value(response.target, response.classes[panel.outcome]);
  }
  charts.back().note = fmt::format("If the model is right, about {:g}% of the dots lie in the bands.", 100 * level);
  return svg_file(charts, "Binned residuals of " + labels.column(response.target), heading);
}

}  // namespace bayeslogit
