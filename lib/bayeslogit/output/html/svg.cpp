// Figures as files of their own, at fixed coordinates.
#include <fmt/format.h>
#include <algorithm>
#include "bayeslogit/output/html/figures.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit::html {

namespace {

constexpr double letter_width = 7.4;  // generous, for 12 px in any sans-serif face
constexpr std::string_view ink = "#1b2129";
constexpr std::string_view soft = "#535d69";
constexpr std::string_view grid = "#e3e7eb";

// Those of style.css, for s0 to s7.
constexpr std::array<std::string_view, 8> colours{"#0b5a9d", "#b85400", "#007a5a", "#8a3f9c",
                                                  "#1b2129", "#b3264d", "#6b6b00", "#00798c"};
constexpr std::array<std::string_view, 8> dashes{"none", "7 4", "2 3", "9 3 2 3", "none", "12 4", "4 2", "1 5"};

std::size_t series_of(const std::string& style) {
  return style.back() >= '0' && style.back() <= '7' ? style.back() - '0' : 0;
}

std::string stroke_of(const std::string& style) {
  if (style == "guide") return fmt::format(R"(stroke="{}" stroke-dasharray="4 4")", soft);
  const std::size_t series = series_of(style);
  return fmt::format(R"(stroke="{}" stroke-width="{}" stroke-dasharray="{}")", colours[series],
                     style == "whisker" || series == 4 ? 1.25 : 2, dashes[series]);
}

std::string xml_text(const std::string& text) {
  std::string escaped;
  for (const char byte : printable(text)) {
    escaped += byte == '&' ? "&amp;" : byte == '<' ? "&lt;" : byte == '>' ? "&gt;" : std::string(1, byte);
    if (escaped.ends_with("\uFFFE") || escaped.ends_with("\uFFFF")) escaped.back() = '\xBD';  // XML forbids both
  }
  return escaped;
}

double text_width(const std::string& text) {
  return letter_width * static_cast<double>(display_width(printable(text)));
}

class Canvas {
 public:
  void line(double x1, double y1, double x2, double y2, std::string_view colour, double width = 1) {
    add(R"(<line x1="{:.1f}" y1="{:.1f}" x2="{:.1f}" y2="{:.1f}" stroke="{}" stroke-width="{}"/>)", x1, y1, x2, y2,
        colour, width);
  }
  void text(double x, double y, const std::string& words, std::string_view anchor, std::string_view colour = ink) {
    if (!words.empty())
      add(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}" fill="{}">{}</text>)", x, y, anchor, colour, xml_text(words));
  }
  void dot(double x, double y, std::string_view colour) {
    add(R"(<circle cx="{:.1f}" cy="{:.1f}" r="4.5" fill="{}" stroke="#fff"/>)", x, y, colour);
  }
  void x_axis(const Axis& axis, const std::string& title, double left, double width, double y) {
    line(left, y, left + width, y, soft);
    for (const Tick& tick : axis.ticks) {
      const double x = left + width * axis.percent(tick.value) / 100;
      line(x, y, x, y + 4, soft);
      text(x, y + 21, tick.label, "middle", soft);
    }
    text(left + width / 2, y + 40, title, "middle");
  }

  template <class... Args>
  void add(fmt::format_string<Args...> pattern, Args&&... args) {
    body_ += fmt::format(pattern, std::forward<Args>(args)...) + '\n';
  }

  std::string file(double width, double height, const std::string& title) const {
    return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" width="{0:.0f}" height="{1:.0f}" viewBox="0 0 {0:.0f} {1:.0f}" font-family="Helvetica, Arial, sans-serif" font-size="12">
<title>{2}</title>
<rect width="{0:.0f}" height="{1:.0f}" fill="#fff"/>
{3}</svg>
)",
                       width, height, xml_text(title), body_);
  }

 private:
  std::string body_;
};

}  // namespace

std::string svg_file(const Chart& chart, const std::string& title) {
  constexpr double top = 34;
  constexpr double height = 280;
  double left = 0;
  for (const Tick& tick : chart.y.ticks) left = std::max(left, text_width(tick.label));
  left += 20;
  double width = std::max({420.0, text_width(chart.x_title), text_width(chart.y_title)});
  for (const Chart::Mark& mark : chart.lines) width = std::max(width, text_width(mark.name) + 40);
  const auto placed = [&](const Chart::Point& point) {
    return Chart::Point{left + width * point[0] / 100, top + height * point[1] / 100};
  };
  const auto points_of = [&](const Chart::Mark& mark) {
    std::string points;
    for (const Chart::Point& point : mark.points)
      points += fmt::format("{:.1f},{:.1f} ", placed(point)[0], placed(point)[1]);
    return points;
  };
  Canvas canvas;
  canvas.text(10, 18, chart.y_title, "start");
  for (const Tick& tick : chart.y.ticks) {
    const double y = top + height * (1 - chart.y.percent(tick.value) / 100);
    canvas.line(left, y, left + width, y, grid);
    canvas.text(left - 6, y + 4, tick.label, "end", soft);
  }
  canvas.add(R"(<clipPath id="plot"><rect x="{:.1f}" y="{}" width="{:.1f}" height="{}"/></clipPath>)", left, top - 1,
             width, height + 2);
  canvas.add(R"svg(<g clip-path="url(#plot)">)svg");
  for (const Chart::Mark& mark : chart.areas) {
    const bool is_band = mark.style != "histogram";
    canvas.add(R"(<polygon points="{}" fill="{}" fill-opacity="{}"/>)", points_of(mark),
               is_band ? colours[series_of(mark.style)] : "#8d97a3", is_band ? 0.17 : 0.55);
  }
  for (const Chart::Mark& mark : chart.lines)
    canvas.add(R"(<polyline points="{}" fill="none" {}/>)", points_of(mark), stroke_of(mark.style));
  canvas.add("</g>");
  for (const Chart::Mark& mark : chart.dots)
    canvas.dot(placed(mark.points[0])[0], placed(mark.points[0])[1], colours[series_of(mark.style)]);
  canvas.x_axis(chart.x, chart.x_title, left, width, top + height);
  double bottom = top + height + 50;
  for (const Chart::Mark& mark : chart.lines) {
    if (mark.name.empty()) continue;
    canvas.add(R"(<polyline points="{0:.1f},{2} {1:.1f},{2}" {3}/>)", left, left + 26, bottom + 6,
               stroke_of(mark.style));
    canvas.text(left + 34, bottom + 10, mark.name, "start");
    bottom += 18;
  }
  return canvas.file(left + width + 44, bottom, title);
}

std::string svg_file(const Forest& forest, const std::string& title) {
  constexpr double top = 8;
  constexpr double row_height = 24;
  const auto value_of = [](const ForestRow& row) {
    return row.estimate_text + (row.interval_text.empty() ? "" : " (" + row.interval_text + ")");
  };
  double names = 0;
  double details = 0;
  double values = 0;
  for (const ForestRow& row : forest.rows) {
    names = std::max(names, text_width(row.name));
    details = std::max(details, text_width(row.detail));
    values = std::max(values, text_width(value_of(row)));
  }
  const double left = names + details + 52;
  const double width = std::max(300.0, text_width(forest.title) - 60);
  const double bottom = top + row_height * static_cast<double>(forest.rows.size());
  const Axis& axis = forest.axis;
  const auto at = [&](double value) { return left + width * std::fmin(std::fmax(axis.percent(value), 0), 100) / 100; };
  Canvas canvas;
  for (const Tick& tick : axis.ticks) canvas.line(at(tick.value), top, at(tick.value), bottom, grid);
  canvas.line(at(forest.reference), top, at(forest.reference), bottom, soft);
  for (std::size_t i = 0; i < forest.rows.size(); ++i) {
    const ForestRow& row = forest.rows[i];
    const double y = top + row_height * (static_cast<double>(i) + 0.5);
    if (i == 0 || forest.rows[i - 1].name != row.name) canvas.text(10, y + 4, row.name, "start");
    canvas.text(names + 24, y + 4, row.detail, "start", soft);
    canvas.line(at(row.lower), y, at(row.upper), y, colours[0], 2);
    if (row.lower < axis.least) canvas.add(R"(<path d="M{:.1f} {}l8 -4v8z" fill="{}"/>)", left - 3, y, colours[0]);
    if (row.upper > axis.greatest)
      canvas.add(R"(<path d="M{:.1f} {}l-8 -4v8z" fill="{}"/>)", left + width + 3, y, colours[0]);
    if (row.estimate >= axis.least && row.estimate <= axis.greatest) canvas.dot(at(row.estimate), y, colours[0]);
    canvas.text(left + width + 24, y + 4, value_of(row), "start");
  }
  canvas.x_axis(axis, forest.title, left, width, bottom);
  return canvas.file(left + width + values + 36, bottom + 50, title);
}

}  // namespace bayeslogit::html
