// The layout of figures as files of their own. The templates place each figure's parts from its top left corner.
#include <algorithm>
#include <set>

#include "bayeslogit/output/figures/figures.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

double text_width(const std::string& text) {
  constexpr double letter_width = 7.4;  // generous, for 12 px in any sans-serif face
  return letter_width * static_cast<double>(display_width(printable(text)));
}

// A file that grows to hold what is put in it.
struct Sheet {
  explicit Sheet(std::string words)
      : heading(std::move(words)), width(10 + text_width(heading) * 15 / 11), height(heading.empty() ? 0 : 30) {}

  // Lists the named lines and then the notes of these charts, each once, downwards from `y`.
  void add_legend(std::span<const Chart> charts, double left, double y) {
    std::set<std::string> seen{""};
    for (const Chart& chart : charts) {
      for (const Chart::Mark& mark : chart.lines) {
        if (!seen.insert(mark.name).second) continue;
        legend.push_back(style_view(mark.style).set({{"left", left}, {"top", y}, {"name", mark.name}}));
        y += 18;
      }
    }
    for (const Chart& chart : charts) {
      if (!seen.insert(chart.note).second) continue;
      legend.push_back({{"left", left}, {"top", y}, {"note", chart.note}});
      width = std::max(width, left + text_width(chart.note));
      y += 20;
    }
    height = std::max(height, y);
  }

  std::string file(const std::string& title, View figures) const {
    figures.set({{"file_title", heading.empty() ? title : heading},
                 {"file_heading", heading},
                 {"file_width", width},
                 {"file_height", height},
                 {"legend", legend}});
    return fill_template(Medium::svg, "file", std::move(figures));
  }

  std::string heading;
  double width;
  double height;
  std::vector<View> legend;
};

}  // namespace

std::string svg_file(std::span<const Chart> panels, const std::string& title, const std::string& heading) {
  const std::size_t count = panels.size();
  const std::size_t across = count <= 3 ? count : count == 4 ? 2 : count <= 9 ? 3 : count <= 24 ? 4 : 5;
  const bool are_alike = !panels.front().heading.empty();  // and so share one legend
  const double height = count == 1 ? 280 : count <= 3 ? 250 : 180;
  double width = count == 1 ? 420 : 290;
  double margin = 0;
  for (const Chart& chart : panels) {
    for (const Tick& tick : chart.y.ticks) margin = std::max(margin, text_width(tick.label) + 20);
    width = std::max(
        {width, text_width(chart.x_title), text_width(chart.y_title) - 30, 1.1 * text_width(chart.heading) - 30});
    for (const Chart::Mark& mark : chart.lines) width = std::max(width, text_width(mark.name));
  }
  Sheet sheet(heading);
  std::vector<View> views;
  double top = 0;
  for (std::size_t i = 0; i < count; ++i) {
    if (i % across == 0) top = sheet.height + (are_alike ? 54 : 34);
    const double left = margin + static_cast<double>(i % across) * (margin + width + 44);
    views.push_back(chart_view(panels[i], width, height)
                        .set({{"id", i}, {"left", left}, {"top", top}, {"heading", panels[i].heading}}));
    sheet.width = std::max(sheet.width, left + width + 44);
    sheet.add_legend(panels.subspan(i, are_alike ? 0 : 1), left, top + height + 50);
  }
  if (are_alike) sheet.add_legend(panels, margin, sheet.height);
  return sheet.file(title, {{"panels", views},
                            {"width", width},
                            {"middle", width / 2},
                            {"height", height},
                            {"clip_height", height + 2},
                            {"title_x", 10 - margin}});
}

std::string svg_file(const Forest& forest, const std::string& title, const std::string& heading) {
  const std::size_t count = forest.rows.size();
  const bool is_long = count > 24;  // so its rows are closer and striped, and its ticks are named at the top too
  const double row_height = is_long ? 17 : 24;
  double names = 0;
  double details = 0;
  double values = text_width(forest.value_title);
  for (const ForestRow& row : forest.rows) {
    names = std::max(names, text_width(row.name));
    details = std::max(details, text_width(row.detail));
    values = std::max(
        values, text_width(row.estimate_text + (row.interval_text.empty() ? "" : " (" + row.interval_text + ")")));
  }
  std::vector<double> stripes;
  for (std::size_t i = 1; is_long && i < count; i += 2) stripes.push_back(row_height * static_cast<double>(i));
  const bool has_observed = count > 0 && forest.rows.front().observed;
  const double left = names + details + 52;
  const double width = std::max(300.0, text_width(forest.title) - 60);
  const double height = row_height * static_cast<double>(count);
  Sheet sheet(heading);
  const double top = sheet.height + 26;
  sheet.width = std::max(sheet.width, left + width + values + 36);
  sheet.height = top + height + (has_observed ? 70 : 50);
  return sheet.file(title, {{"forest", forest_view(forest, count + 1, width, row_height)},
                            {"left", left},
                            {"top", top},
                            {"width", width},
                            {"middle", width / 2},
                            {"height", height},
                            {"name_x", 10 - left},
                            {"detail_x", -details - 28},
                            {"value_x", width + 28},
                            {"value_title", forest.value_title},
                            {"is_long", is_long},
                            {"stripes", stripes},
                            {"stripe_x", -details - 34},
                            {"stripe_width", details + width + values + 62},
                            {"has_observed", has_observed}});
}

}  // namespace bayeslogit
