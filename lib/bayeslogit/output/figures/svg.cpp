// Figures as files of their own, at fixed coordinates.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "bayeslogit/output/figures/figures.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {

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
  if (style == "rule") return fmt::format(R"(stroke="{}")", soft);
  const std::size_t series = series_of(style);
  const bool is_whisker = style.starts_with("whisker");
  return fmt::format(R"(stroke="{}" stroke-width="{}" stroke-dasharray="{}")", colours[series],
                     is_whisker || series == 4 ? 1.25 : 2, dashes[is_whisker ? 0 : series]);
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
  // In bold, from the left. The file is made wide enough for it.
  void heading(double x, double y, const std::string& words, double size) {
    if (words.empty()) return;
    add(R"(<text x="{:.1f}" y="{:.1f}" font-size="{}" font-weight="bold" fill="{}">{}</text>)", x, y, size, ink,
        xml_text(words));
    reach(x + text_width(words) * size / 11);
  }
  void reach(double x) { width_ = std::max(width_, x); }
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

  std::string file(double height, const std::string& title) const {
    return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" width="{0:.0f}" height="{1:.0f}" viewBox="0 0 {0:.0f} {1:.0f}" font-family="Helvetica, Arial, sans-serif" font-size="12">
<title>{2}</title>
<rect width="{0:.0f}" height="{1:.0f}" fill="#fff"/>
{3}</svg>
)",
                       width_, height, xml_text(title), body_);
  }

 private:
  std::string body_;
  double width_ = 0;
};

// Where a chart's plotting area is.
struct PlotArea {
  double left = 0;
  double top = 0;
  double width = 0;
  double height = 0;

  Chart::Point place(const Chart::Point& point) const {
    return {left + width * point[0] / 100, top + height * point[1] / 100};
  }
  std::string points_of(const Chart::Mark& mark) const {
    std::string points;
    for (const Chart::Point& point : mark.points)
      points += fmt::format("{:.1f},{:.1f} ", place(point)[0], place(point)[1]);
    return points;
  }
};

void draw_chart(Canvas& canvas, const Chart& chart, const PlotArea& frame, double margin, std::size_t number) {
  const auto [left, top, width, height] = frame;
  canvas.heading(left - margin + 10, top - 34, chart.heading, 12);
  canvas.text(left - margin + 10, top - 16, chart.y_title, "start");
  for (const Tick& tick : chart.y.ticks) {
    const double y = top + height * (1 - chart.y.percent(tick.value) / 100);
    canvas.line(left, y, left + width, y, grid);
    canvas.text(left - 6, y + 4, tick.label, "end", soft);
  }
  canvas.add(R"(<clipPath id="plot{}"><rect x="{:.1f}" y="{}" width="{:.1f}" height="{}"/></clipPath>)", number, left,
             top - 1, width, height + 2);
  canvas.add(R"svg(<g clip-path="url(#plot{})">)svg", number);
  for (const Chart::Mark& mark : chart.areas) {
    const bool is_band = mark.style != "histogram";
    canvas.add(R"(<polygon points="{}" fill="{}" fill-opacity="{}"/>)", frame.points_of(mark),
               is_band ? colours[series_of(mark.style)] : "#8d97a3", is_band ? 0.17 : 0.55);
  }
  for (const Chart::Mark& mark : chart.lines)
    canvas.add(R"(<polyline points="{}" fill="none" {}/>)", frame.points_of(mark), stroke_of(mark.style));
  canvas.add("</g>");
  for (const Chart::Mark& mark : chart.dots) {
    const auto [x, y] = frame.place(mark.points.front());
    canvas.dot(x, y, colours[series_of(mark.style)]);
  }
  canvas.x_axis(chart.x, chart.x_title, left, width, top + height);
  canvas.reach(left + width + 44);
}

// The named lines and the notes of these charts, each once. Returns where it ends.
double draw_legend(Canvas& canvas, std::span<const Chart> charts, double left, double y) {
  std::set<std::string> seen{""};
  for (const Chart& chart : charts) {
    for (const Chart::Mark& mark : chart.lines) {
      if (!seen.insert(mark.name).second) continue;
      canvas.add(R"(<polyline points="{0:.1f},{2} {1:.1f},{2}" {3}/>)", left, left + 26, y + 6, stroke_of(mark.style));
      canvas.text(left + 34, y + 10, mark.name, "start");
      y += 18;
    }
  }
  for (const Chart& chart : charts) {
    if (!seen.insert(chart.note).second) continue;
    canvas.text(left, y + 12, chart.note, "start", soft);
    canvas.reach(left + text_width(chart.note));
    y += 20;
  }
  return y;
}

// Returns where the rest of the figure begins.
double draw_heading(Canvas& canvas, const std::string& heading) {
  canvas.heading(10, 22, heading, 15);
  return heading.empty() ? 0 : 30;
}

}  // namespace

std::string svg_file(std::span<const Chart> panels, const std::string& title, const std::string& heading) {
  const std::size_t count = panels.size();
  const std::size_t across = count <= 3 ? count : count == 4 ? 2 : count <= 9 ? 3 : count <= 24 ? 4 : 5;
  const bool are_alike = !panels.front().heading.empty();  // and so share one legend
  PlotArea frame{0, 0, count == 1 ? 420.0 : 290.0, count == 1 ? 280.0 : count <= 3 ? 250.0 : 180.0};
  double margin = 0;
  for (const Chart& chart : panels) {
    for (const Tick& tick : chart.y.ticks) margin = std::max(margin, text_width(tick.label) + 20);
    frame.width = std::max(
        {frame.width, text_width(chart.x_title), text_width(chart.y_title) - 30, 1.1 * text_width(chart.heading) - 30});
    for (const Chart::Mark& mark : chart.lines) frame.width = std::max(frame.width, text_width(mark.name));
  }
  Canvas canvas;
  double bottom = draw_heading(canvas, heading);
  for (std::size_t i = 0; i < count; ++i) {
    if (i % across == 0) frame.top = bottom + (are_alike ? 54 : 34);
    frame.left = margin + static_cast<double>(i % across) * (margin + frame.width + 44);
    draw_chart(canvas, panels[i], frame, margin, i);
    const double below = frame.top + frame.height + 50;
    bottom = std::max(bottom, are_alike ? below : draw_legend(canvas, panels.subspan(i, 1), frame.left, below));
  }
  if (are_alike) bottom = draw_legend(canvas, panels, margin, bottom);
  return canvas.file(bottom, heading.empty() ? title : heading);
}

std::string svg_file(const Forest& forest, const std::string& title, const std::string& heading) {
  const bool is_long = forest.rows.size() > 24;  // so its rows are closer, and its ticks are named at the top too
  const double row_height = is_long ? 17 : 24;
  const auto value_of = [](const ForestRow& row) {
    return row.estimate_text + (row.interval_text.empty() ? "" : " (" + row.interval_text + ")");
  };
  double names = 0;
  double details = 0;
  double values = text_width(forest.value_title);
  for (const ForestRow& row : forest.rows) {
    names = std::max(names, text_width(row.name));
    details = std::max(details, text_width(row.detail));
    values = std::max(values, text_width(value_of(row)));
  }
  Canvas canvas;
  const double top = draw_heading(canvas, heading) + 26;
  const double left = names + details + 52;
  const double width = std::max(300.0, text_width(forest.title) - 60);
  const double bottom = top + row_height * static_cast<double>(forest.rows.size());
  const Axis& axis = forest.axis;
  const auto at = [&](double value) { return left + width * axis.percent_within(value) / 100; };
  const auto ring = [&](double x, double y) {
    canvas.add(R"(<circle cx="{:.1f}" cy="{:.1f}" r="3.5" fill="none" stroke="{}" stroke-width="1.5"/>)", x, y,
               colours[1]);
  };
  for (std::size_t i = 1; is_long && i < forest.rows.size(); i += 2) {
    canvas.add(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{}" fill="#f4f6f8"/>)", names + 18,
               top + row_height * static_cast<double>(i), left + width + values + 10 - names, row_height);
  }
  for (const Tick& tick : axis.ticks) {
    canvas.line(at(tick.value), top, at(tick.value), bottom, grid);
    if (is_long) canvas.text(at(tick.value), top - 7, tick.label, "middle", soft);
  }
  if (forest.reference) canvas.line(at(*forest.reference), top, at(*forest.reference), bottom, soft);
  canvas.text(left + width + 28, top - 7, forest.value_title, "start", soft);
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
    if (row.observed) ring(at(*row.observed), y);
    canvas.text(left + width + 28, y + 4, value_of(row), "start");
  }
  canvas.x_axis(axis, forest.title, left, width, bottom);
  canvas.reach(left + width + values + 36);
  const bool has_observed = !forest.rows.empty() && forest.rows.front().observed;
  if (has_observed) {
    ring(left + 4, bottom + 56);
    canvas.text(left + 14, bottom + 60, "observed share", "start", soft);
  }
  return canvas.file(bottom + (has_observed ? 70 : 50), heading.empty() ? title : heading);
}

}  // namespace bayeslogit
