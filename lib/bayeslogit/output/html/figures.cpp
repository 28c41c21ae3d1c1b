#include "bayeslogit/output/html/figures.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include <utility>
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit::html {
namespace {

constexpr std::size_t rows_a_part = 14;  // of a forest: a printed page may end after so many, with an axis

// What is not a number goes out of sight.
double bounded(double percent) { return std::fmin(std::fmax(percent, -1e4), 1e4); }
std::string coordinate(double percent) { return fmt::format("{:.2f}", bounded(percent)); }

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

Chart::Point Chart::point(double at_x, double at_y) const {
  return {bounded(x.percent(at_x)), bounded(100 - y.percent(at_y))};
}

void Chart::line(std::span<const double> xs, std::span<const double> ys, const std::string& style,
                 const std::string& name) {
  Mark& mark = lines.emplace_back(Mark{{}, style, name});
  for (std::size_t i = 0; i < xs.size(); ++i) mark.points.push_back(point(xs[i], ys[i]));
}

void Chart::band(std::span<const double> xs, std::span<const double> lower, std::span<const double> upper,
                 const std::string& style) {
  Mark& mark = areas.emplace_back(Mark{{}, "band " + style});
  for (std::size_t i = 0; i < xs.size(); ++i) mark.points.push_back(point(xs[i], upper[i]));
  for (std::size_t i = xs.size(); i-- > 0;) mark.points.push_back(point(xs[i], lower[i]));
}

void Chart::dot(double at_x, double at_y, const std::string& style) { dots.push_back({{point(at_x, at_y)}, style}); }

void Chart::whisker(double at_x, double lower, double upper) {
  line(std::array{at_x, at_x}, std::array{lower, upper}, "whisker");
}

void Chart::histogram(double first_edge, double width, std::span<const double> frequencies) {
  constexpr double height = 12;
  const double tallest = frequencies.empty() ? 0 : std::ranges::max(frequencies);
  if (!(tallest > 0 && std::isfinite(tallest))) return;
  const auto edge = [&](std::size_t i) { return bounded(x.percent(first_edge + static_cast<double>(i) * width)); };
  Mark& mark = areas.emplace_back(Mark{{{edge(0), 100}}, "histogram"});
  for (std::size_t i = 0; i < frequencies.size(); ++i) {
    const double top = frequencies[i] == 0 ? 100 : 100 - std::max(0.6, frequencies[i] / tallest * height);
    mark.points.insert(mark.points.end(), {{edge(i), top}, {edge(i + 1), top}});
  }
  mark.points.push_back({edge(frequencies.size()), 100});
}

View Chart::view() const {
  std::size_t widest = 4;
  for (const Tick& tick : y.ticks) widest = std::max(widest, display_width(tick.label));
  std::vector<View> circles;
  circles.reserve(dots.size());
  for (const Mark& mark : dots)
    circles.push_back(
        {{"x", coordinate(mark.points[0][0])}, {"y", coordinate(mark.points[0][1])}, {"style", mark.style}});
  std::vector<View> legend;
  for (const Mark& mark : lines) {
    if (!mark.name.empty()) legend.push_back({{"name", mark.name}, {"style", mark.style}});
  }
  return {{"x_title", x_title},
          {"y_title", y_title},
          {"x_ticks", tick_views(x, false)},
          {"y_ticks", tick_views(y, true)},
          {"margin", std::to_string(widest)},
          {"areas", path_views(areas)},
          {"lines", path_views(lines)},
          {"dots", circles},
          {"legend", legend}};
}

std::pair<double, double> extent(std::span<const ForestRow> rows, double reference) {
  std::pair ends{reference, reference};
  for (const ForestRow& row : rows)
    ends = {std::min({ends.first, row.lower, row.estimate}), std::max({ends.second, row.upper, row.estimate})};
  return ends;
}

View Forest::view() const {
  const std::size_t part_count = (rows.size() + rows_a_part - 1) / rows_a_part;
  std::vector<View> parts;
  const auto at = [&](double value) { return coordinate(std::clamp(axis.percent(value), 0.0, 100.0)); };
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
  return {
      {"parts", std::move(parts)}, {"ticks", tick_views(axis, false)}, {"reference", at(reference)}, {"title", title}};
}

}  // namespace bayeslogit::html
