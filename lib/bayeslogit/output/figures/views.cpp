// Figures as templates take them, for the report's page and for files alike.
#include <fmt/format.h>

#include <utility>

#include "bayeslogit/output/figures/figures.hpp"
#include "bayeslogit/support/base/lists.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

std::string coordinate(double percent, double length) { return fmt::format("{:.2f}", percent * (length / 100)); }

std::vector<View> tick_views(const Axis& axis, double length, bool upwards = false) {
  return mapped(axis.ticks, [&](const Tick& tick) {
    const double at = axis.percent(tick.value);
    return View{{"at", coordinate(upwards ? 100 - at : at, length)}, {"label", tick.label}};
  });
}

}  // namespace

View style_view(const std::string& style) {
  constexpr std::array colours{"#0b5a9d", "#b85400", "#007a5a", "#8a3f9c", "#1b2129", "#b3264d", "#6b6b00", "#00798c"};
  constexpr std::array dashes{"none", "7 4", "2 3", "9 3 2 3", "none", "12 4", "4 2", "1 5"};
  if (style == "histogram") return {{"colour", "#8d97a3"}, {"opacity", 0.55}};
  if (style == "guide" || style == "rule")
    return {{"colour", "#535d69"}, {"thickness", 1}, {"dashes", style == "guide" ? "4 4" : "none"}};
  const std::size_t series = style.back() - '0';
  const bool is_whisker = style.starts_with("whisker");
  return {{"colour", colours.at(series)},
          {"opacity", 0.17},
          {"thickness", is_whisker || series == 4 ? 1.25 : 2},
          {"dashes", dashes[is_whisker ? 0 : series]}};
}

View chart_view(const Chart& chart, double width, double height) {
  const auto pair = [&](const Chart::Point& at) { return coordinate(at[0], width) + "," + coordinate(at[1], height); };
  const auto path = [&](const Chart::Mark& mark) -> View {
    return style_view(mark.style)
        .set({{"style", mark.style}, {"name", mark.name}, {"points", joined(mapped(mark.points, pair), " ")}});
  };
  const auto dot = [&](const Chart::Mark& mark) -> View {
    const auto [x, y] = mark.points.front();
    return style_view(mark.style)
        .set({{"style", mark.style}, {"x", coordinate(x, width)}, {"y", coordinate(y, height)}});
  };
  std::size_t widest = 4;
  for (const Tick& tick : chart.y.ticks) widest = std::max(widest, display_width(tick.label));
  return {{"is_chart", true},
          {"x_title", chart.x_title},
          {"y_title", chart.y_title},
          {"x_ticks", tick_views(chart.x, width)},
          {"y_ticks", tick_views(chart.y, height, true)},
          {"margin", widest},
          {"areas", mapped(chart.areas, path)},
          {"lines", mapped(chart.lines, path)},
          {"dots", mapped(chart.dots, dot)}};
}

View forest_view(const Forest& forest, std::size_t rows_a_part, double width, double row_height) {
  const std::vector<ForestRow>& rows = forest.rows;
  const Axis& axis = forest.axis;
  const auto at = [&](std::optional<double> value) {
    return value ? coordinate(std::fmin(std::fmax(axis.percent(*value), 0), 100), width) : "";
  };
  const std::size_t part_count = (rows.size() + rows_a_part - 1) / rows_a_part;
  std::vector<View> parts;
  std::vector<View> views;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const ForestRow& row = rows[i];
    views.push_back({{"name", row.name},
                     {"repeated", !views.empty() && rows[i - 1].name == row.name},
                     {"detail", row.detail},
                     {"y", row_height * (static_cast<double>(i) + 0.5)},
                     {"x", row.estimate >= axis.least && row.estimate <= axis.greatest ? at(row.estimate) : ""},
                     {"x1", at(row.lower)},
                     {"x2", at(row.upper)},
                     {"observed", at(row.observed)},
                     {"runs_left", row.lower < axis.least},
                     {"runs_right", row.upper > axis.greatest},
                     {"estimate", row.estimate_text},
                     {"bounds", row.interval_text}});
    if ((i + 1) * part_count / rows.size() > parts.size()) parts.push_back({{"rows", std::exchange(views, {})}});
  }
  const auto [least, most] = extent(rows, axis.least);
  return {{"parts", parts},
          {"clipped", least < axis.least || most > axis.greatest},
          {"x_ticks", tick_views(axis, width)},
          {"reference", at(forest.reference)},
          {"x_title", forest.title}};
}

}  // namespace bayeslogit
