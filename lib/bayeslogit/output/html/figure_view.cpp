// Figures as the page's templates take them.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "bayeslogit/output/html/draft.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit::html {
namespace {

constexpr std::size_t rows_a_part = 14;  // of a forest: a printed page may end after so many, with an axis

std::string coordinate(double percent) { return fmt::format("{:.2f}", percent); }

std::vector<View> path_views(std::span<const Chart::Mark> marks) {
  std::vector<View> views;
  for (const Chart::Mark& mark : marks) {
    std::vector<std::string> points;
    points.reserve(mark.points.size());
    for (const auto& [x, y] : mark.points) points.push_back(coordinate(x) + "," + coordinate(y));
    views.push_back({{"points", joined(points, " ")}, {"style", mark.style}});
  }
  return views;
}

std::vector<View> tick_views(const Axis& axis, bool upwards) {
  std::vector<View> views;
  for (const Tick& tick : axis.ticks) {
    const double at = axis.percent(tick.value);
    views.push_back({{"at", coordinate(upwards ? 100 - at : at)}, {"label", tick.label}});
  }
  return views;
}

}  // namespace

View figure_view(const Chart& chart) {
  std::size_t widest = 4;
  for (const Tick& tick : chart.y.ticks) widest = std::max(widest, display_width(tick.label));
  std::vector<View> circles;
  circles.reserve(chart.dots.size());
  for (const Chart::Mark& mark : chart.dots)
    circles.push_back(
        {{"x", coordinate(mark.points[0][0])}, {"y", coordinate(mark.points[0][1])}, {"style", mark.style}});
  std::vector<View> legend;
  for (const Chart::Mark& mark : chart.lines) {
    if (!mark.name.empty()) legend.push_back({{"name", mark.name}, {"style", mark.style}});
  }
  return {{"is_chart", true},
          {"x_title", chart.x_title},
          {"y_title", chart.y_title},
          {"x_ticks", tick_views(chart.x, false)},
          {"y_ticks", tick_views(chart.y, true)},
          {"margin", std::to_string(widest)},
          {"areas", path_views(chart.areas)},
          {"lines", path_views(chart.lines)},
          {"dots", circles},
          {"legend", legend}};
}

View figure_view(const Forest& forest) {
  const std::vector<ForestRow>& rows = forest.rows;
  const Axis& axis = forest.axis;
  const std::size_t part_count = (rows.size() + rows_a_part - 1) / rows_a_part;
  std::vector<View> parts;
  const auto at = [&](double value) { return coordinate(std::fmin(std::fmax(axis.percent(value), 0), 100)); };
  std::vector<View> views;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const ForestRow& row = rows[i];
    const bool is_inside = row.estimate >= axis.least && row.estimate <= axis.greatest;
    views.push_back({{"name", row.name},
                     {"repeated", !views.empty() && rows[i - 1].name == row.name},
                     {"detail", row.detail},
                     {"x", is_inside ? at(row.estimate) : ""},
                     {"x1", at(row.lower)},
                     {"x2", at(row.upper)},
                     {"runs_left", row.lower < axis.least},
                     {"runs_right", row.upper > axis.greatest},
                     {"estimate", row.estimate_text},
                     {"bounds", row.interval_text}});
    if ((i + 1) * part_count / rows.size() > parts.size()) parts.push_back({{"rows", std::exchange(views, {})}});
  }
  return {{"parts", std::move(parts)},
          {"ticks", tick_views(axis, false)},
          {"reference", forest.reference ? at(*forest.reference) : ""},
          {"title", forest.title},
          {"is_chart", false}};
}

}  // namespace bayeslogit::html
