// The geometry of figures, in percent of the plotting area. So a figure takes any width and its text keeps its size.
// A `style` is a class of style.css.
#pragma once

#include <span>

#include "bayeslogit/report/html/axis.hpp"
#include "bayeslogit/report/html/view.hpp"

namespace bayeslogit::html {

// For chart.mustache. What lies outside the axes is cut off.
class Chart {
 public:
  Chart(Axis x, std::string x_title, Axis y, std::string y_title);

  // Lines that have a name are listed in a legend.
  void line(std::span<const double> x, std::span<const double> y, const std::string& style,
            const std::string& name = "");
  void band(std::span<const double> x, std::span<const double> lower, std::span<const double> upper);
  void dot(double x, double y, const std::string& style);
  void whisker(double x, double lower, double upper);
  // Equal bins across the whole axis, drawn low along it.
  void histogram(std::span<const double> frequencies);

  View view() const;

 private:
  std::string point(double x, double y) const;

  Axis x_;
  Axis y_;
  std::string x_title_;
  std::string y_title_;
  std::vector<View> lines_;
  std::vector<View> areas_;
  std::vector<View> dots_;
  std::vector<View> legend_;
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

// For forest.mustache: a line at `reference`, and an arrow where an interval leaves the axis.
View forest(std::span<const ForestRow> rows, const Axis& axis, double reference, const std::string& title);

}  // namespace bayeslogit::html
