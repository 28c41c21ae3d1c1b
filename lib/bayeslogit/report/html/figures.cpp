#include "bayeslogit/report/html/figures.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "bayeslogit/base/text.hpp"

namespace bayeslogit::html {
namespace {

// What is not a number goes out of sight.
std::string coordinate(double percent) { return fmt::format("{:.2f}", std::fmin(std::fmax(percent, -1e4), 1e4)); }

std::vector<View> tick_views(const Axis& axis, bool upwards) {
  std::vector<View> views;
  for (const Tick& tick : axis.ticks) {
    const double at = axis.percent(tick.value);
    views.push_back({{"at", coordinate(upwards ? 100 - at : at)}, {"label", tick.label}});
  }
  return views;
}

}  // namespace

Chart::Chart(Axis x, std::string x_title, Axis y, std::string y_title)
    : x_(std::move(x)), y_(std::move(y)), x_title_(std::move(x_title)), y_title_(std::move(y_title)) {}

std::string Chart::point(double x, double y) const {
  return coordinate(x_.percent(x)) + "," + coordinate(100 - y_.percent(y));
}

void Chart::line(std::span<const double> x, std::span<const double> y, const std::string& style,
                 const std::string& name) {
  std::vector<std::string> points;
  for (std::size_t i = 0; i < x.size(); ++i) points.push_back(point(x[i], y[i]));
  lines_.push_back({{"points", joined(points, " ")}, {"style", style}});
  if (!name.empty()) legend_.push_back({{"name", name}, {"style", style}});
}

void Chart::band(std::span<const double> x, std::span<const double> lower, std::span<const double> upper) {
  std::vector<std::string> points;
  for (std::size_t i = 0; i < x.size(); ++i) points.push_back(point(x[i], upper[i]));
  for (std::size_t i = x.size(); i-- > 0;) points.push_back(point(x[i], lower[i]));
  areas_.push_back({{"points", joined(points, " ")}, {"style", "band"}});
}

void Chart::dot(double x, double y, const std::string& style) {
  dots_.push_back({{"x", coordinate(x_.percent(x))}, {"y", coordinate(100 - y_.percent(y))}, {"style", style}});
}

void Chart::whisker(double x, double lower, double upper) {
  line(std::array{x, x}, std::array{lower, upper}, "whisker");
}

void Chart::histogram(std::span<const double> frequencies) {
  constexpr double height = 12;
  const double tallest = frequencies.empty() ? 0 : std::ranges::max(frequencies);
  if (!(tallest > 0 && std::isfinite(tallest))) return;
  const double width = 100 / static_cast<double>(frequencies.size());
  std::string points = "0,100";
  for (std::size_t i = 0; i < frequencies.size(); ++i) {
    const double top = frequencies[i] == 0 ? 100 : 100 - std::max(0.6, frequencies[i] / tallest * height);
    points += fmt::format(" {0:.2f},{2:.2f} {1:.2f},{2:.2f}", i * width, (i + 1) * width, top);
  }
  areas_.push_back({{"points", points + " 100,100"}, {"style", "histogram"}});
}

View Chart::view() const {
  std::size_t widest = 4;
  for (const Tick& tick : y_.ticks) widest = std::max(widest, display_width(tick.label));
  return {{"x_title", x_title_},
          {"y_title", y_title_},
          {"x_ticks", tick_views(x_, false)},
          {"y_ticks", tick_views(y_, true)},
          {"margin", std::to_string(widest)},
          {"areas", areas_},
          {"lines", lines_},
          {"dots", dots_},
          {"legend", legend_}};
}

std::pair<double, double> extent(std::span<const ForestRow> rows, double reference) {
  std::pair ends{reference, reference};
  for (const ForestRow& row : rows)
    ends = {std::min({ends.first, row.lower, row.estimate}), std::max({ends.second, row.upper, row.estimate})};
  return ends;
}

View forest(std::span<const ForestRow> rows, const Axis& axis, double reference, const std::string& title) {
  const auto at = [&](double value) { return coordinate(std::clamp(axis.percent(value), 0.0, 100.0)); };
  std::vector<View> views;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const ForestRow& row = rows[i];
    const bool is_inside = row.estimate >= axis.least && row.estimate <= axis.greatest;
    views.push_back({{"name", row.name},
                     {"repeated", i > 0 && rows[i - 1].name == row.name},
                     {"detail", row.detail},
                     {"x", is_inside ? at(row.estimate) : ""},
                     {"x1", at(row.lower)},
                     {"x2", at(row.upper)},
                     {"runs_left", row.lower < axis.least},
                     {"runs_right", row.upper > axis.greatest},
                     {"estimate", row.estimate_text},
                     {"bounds", row.interval_text}});
  }
  return {
      {"rows", std::move(views)}, {"ticks", tick_views(axis, false)}, {"reference", at(reference)}, {"title", title}};
}

}  // namespace bayeslogit::html
