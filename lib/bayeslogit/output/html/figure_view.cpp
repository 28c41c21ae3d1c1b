// Figures as the page's templates take them.
#include <fmt/core.h>

#include <utility>

#include "bayeslogit/output/html/draft.hpp"

namespace bayeslogit::html {
namespace {

constexpr std::size_t rows_a_part = 14;  // of a forest: a printed page may end after so many, with an axis

std::string coordinate(double percent) { return fmt::format("{:.2f}", percent); }

View mark_view(const Chart::Mark& mark) {
  const auto pair = [](const Chart::Point& point) { return coordinate(point[0]) + "," + coordinate(point[1]); };
  return {{"points", joined(each_of(mark.points, pair), " ")}, {"style", mark.style}, {"name", mark.name}};
}

View dot_view(const Chart::Mark& mark) {
  return {{"x", coordinate(mark.points[0][0])}, {"y", coordinate(mark.points[0][1])}, {"style", mark.style}};
}

std::vector<View> tick_views(const Axis& axis, bool upwards) {
  return each_of(axis.ticks, [&](const Tick& tick) {
    const double at = axis.percent(tick.value);
    return View{{"at", coordinate(upwards ? 100 - at : at)}, {"label", tick.label}};
  });
}

}  // namespace

View figure_view(const Chart& chart) {
  std::size_t widest = 4;
  for (const Tick& tick : chart.y.ticks) widest = std::max(widest, display_width(tick.label));
  return {{"is_chart", true},
          {"x_title", chart.x_title},
          {"y_title", chart.y_title},
          {"x_ticks", tick_views(chart.x, false)},
          {"y_ticks", tick_views(chart.y, true)},
          {"margin", widest},
          {"areas", each_of(chart.areas, mark_view)},
          {"lines", each_of(chart.lines, mark_view)},
          {"dots", each_of(chart.dots, dot_view)}};
}

View figure_view(const Forest& forest) {
  const std::vector<ForestRow>& rows = forest.rows;
  const Axis& axis = forest.axis;
  const std::size_t part_count = (rows.size() + rows_a_part - 1) / rows_a_part;
  std::vector<View> parts;
  const auto at = [&](double value) { return coordinate(axis.percent_within(value)); };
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
  const auto [least, most] = extent(rows, axis.least);
  return {{"parts", parts},
          {"clipped", least < axis.least || most > axis.greatest},
          {"ticks", tick_views(axis, false)},
          {"reference", forest.reference ? at(*forest.reference) : ""},
          {"title", forest.title}};
}

}  // namespace bayeslogit::html
