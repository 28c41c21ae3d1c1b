// The geometry of figures, in percent of the plotting area. So a figure takes any width and its text keeps its size.
// A `style` is a class of the report's style.css: a series, "guide" for a dashed grey line, or "rule" for a solid one.
#pragma once

#include <array>
#include <optional>
#include <span>

#include "bayeslogit/output/figures/axis.hpp"
#include "bayeslogit/output/view.hpp"

namespace bayeslogit {

inline constexpr std::size_t series_styles = 8;
inline std::string series_style(std::size_t series) { return "s" + std::to_string(series % series_styles); }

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
  // Only a file shows these, since the report has captions.
  std::string heading;  // of one panel among several of a kind
  std::string note;     // what the bands or bars are

  void line(std::span<const double> xs, std::span<const double> ys, const std::string& style,
            const std::string& name = "");
  void band(std::span<const double> xs, std::span<const double> lower, std::span<const double> upper,
            const std::string& style = "s0");
  // A dashed line from one side to the other, at that height.
  void guide(double at_y, const std::string& name = "") {
    line(std::array{x.least, x.greatest}, std::array{at_y, at_y}, "guide", name);
  }
  void dot(double at_x, double at_y, const std::string& style);
  void whisker(double at_x, double lower, double upper, const std::string& style = "s0");
  // Drawn low along the axis.
  void histogram(double first_edge, double width, std::span<const double> frequencies);

  Point point(double at_x, double at_y) const;
};

struct ForestRow {
  std::string name;  // shown once for neighbours that share it
  std::string detail;
  double estimate = 0;
  double lower = 0;
  double upper = 0;
  std::string estimate_text;
  std::string interval_text;
  std::optional<double> observed;
};

// The least and the greatest of the rows' intervals, any observed values, and `reference`.
std::pair<double, double> extent(std::span<const ForestRow> rows, double reference);

// It has a line at `reference`, and an arrow where an interval leaves the axis.
struct Forest {
  std::vector<ForestRow> rows;
  Axis axis;
  std::optional<double> reference;
  std::string title;
  std::string value_title;  // names the estimates and their intervals, in a file
};

// For templates. The page keeps the coordinates in percent, and a file has them in pixels.
View chart_view(const Chart& chart, double width = 100, double height = 100);
// The rows come in parts of about equal size, each of which can have its own axis.
View forest_view(const Forest& forest, std::size_t rows_a_part, double width = 100, double row_height = 0);
// How style.css draws a style, for a file, which has no style sheet.
View style_view(const std::string& style);

// A complete file with its own axes, text and styles. It is plain enough for a word processor. The `title` is for
// screen readers, and a `heading` is drawn.
std::string svg_file(std::span<const Chart> panels, const std::string& title, const std::string& heading = "");
std::string svg_file(const Forest& forest, const std::string& title, const std::string& heading = "");

}  // namespace bayeslogit
