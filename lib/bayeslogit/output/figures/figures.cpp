#include "bayeslogit/output/figures/figures.hpp"

#include <algorithm>
#include <cmath>

namespace bayeslogit {
namespace {

// What is not a number goes out of sight.
double bounded(double percent) { return std::fmin(std::fmax(percent, -1e4), 1e4); }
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

void Chart::whisker(double at_x, double lower, double upper, const std::string& style) {
  line(std::array{at_x, at_x}, std::array{lower, upper}, "whisker " + style);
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

std::pair<double, double> extent(std::span<const ForestRow> rows, double reference) {
  std::pair ends{reference, reference};
  for (const ForestRow& row : rows) {
    for (const double x : {row.lower, row.estimate, row.upper, row.observed.value_or(reference)})
      ends = {std::min(ends.first, x), std::max(ends.second, x)};
  }
  return ends;
}

}  // namespace bayeslogit
