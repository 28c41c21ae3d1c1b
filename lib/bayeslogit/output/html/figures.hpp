// The geometry of figures, in percent of the plotting area. So a figure takes any width and its text keeps its size.
// A `style` is a class of style.css.
#pragma once

#include <span>

#include <array>
#include "bayeslogit/output/html/axis.hpp"
#include "bayeslogit/output/html/view.hpp"

namespace bayeslogit::html {

// What lies outside the axes is cut off.
struct Chart {
  using Point = std::array<double, 2>;  // from the top left
  struct Mark {
    std::vector<Point> points;
    std::string style;
    std::string name;  // lines that have one are listed in a legend
  };

  Axis x;
  std::string x_title;
  Axis y;
  std::string y_title;
  std::vector<Mark> areas;
  std::vector<Mark> lines;
  std::vector<Mark> dots;

  void line(std::span<const double> xs, std::span<const double> ys, const std::string& style,
            const std::string& name = "");
  void band(std::span<const double> xs, std::span<const double> lower, std::span<const double> upper,
            const std::string& style = "s0");
  void dot(double at_x, double at_y, const std::string& style);
  void whisker(double at_x, double lower, double upper);
  // Drawn low along the axis.
  void histogram(double first_edge, double width, std::span<const double> frequencies);

  Point point(double at_x, double at_y) const;
  View view() const;  // for chart.mustache
};

struct ForestRow {
  std::string name;  // shown once for neighbours that share it
  std::string detail;
  double estimate = 0;
  double lower = 0;
  double upper = 0;
  std::string estimate_text;
  std::string interval_text;
};

// The least and the greatest of the rows' intervals and `reference`.
std::pair<double, double> extent(std::span<const ForestRow> rows, double reference);

// It has a line at `reference`, and an arrow where an interval leaves the axis.
struct Forest {
  std::vector<ForestRow> rows;
  Axis axis;
  double reference = 0;
  std::string title;

  View view() const;  // for forest.mustache
};

// A complete file with its own axes, text and styles. It is plain enough for a word processor.
std::string svg_file(const Chart& chart, const std::string& title);
std::string svg_file(const Forest& forest, const std::string& title);

}  // namespace bayeslogit::html
