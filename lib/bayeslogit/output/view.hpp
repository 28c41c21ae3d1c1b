// Prose is kept in Mustache templates, and C++ supplies only its values. A template says how each one is written:
//
//   {{elpd:.1f}}        by a format of {fmt}
//   {{log_bf:factor}}   by a function of number_text.hpp: factor, ratio, probability, percent, rate or expected
//   {{scale:digits 3}}  to so many significant digits
//   {{rows:,}}          1,234
//   {{rows:count row}}  1,234 rows
//   {{target:cut 40}}   a name, shortened to that width
//
// Each value is escaped for its medium, but for a terminal's table, which stands in triple braces. A backslash joins a
// line to the next, and {{#wrapped}} sets its sentences as one paragraph for the terminal.
#pragma once

#include <concepts>
#include <kainjow/mustache.hpp>
#include <optional>
#include <string>
#include <vector>

namespace bayeslogit {

// A value for a template. An empty text, list or optional is false there, and any number is true.
struct View {
  using Data = kainjow::mustache::data;
  using Fields = std::initializer_list<std::pair<std::string_view, View>>;

  View(bool flag = false) : data(flag) {}
  View(const std::string& text);
  View(std::string_view text) : View(std::string(text)) {}
  View(const char* text) : View(std::string(text)) {}
  View(double number);
  View(std::integral auto count) : View(static_cast<double>(count)) {}
  View(Fields fields) : View() { set(fields); }
  template <class T>
  View(const std::optional<T>& value) : View(value ? View(*value) : View()) {}
  template <class T>
  View(const std::vector<T>& items) : data(Data::type::list) {
    for (const T& item : items) data.push_back(static_cast<const View&>(item).data);
  }

  // Dots nest a name, as in a Result.
  View& set(std::string_view name, View value);
  View& set(Fields fields);

  Data data;
};

// For a list that was cut short, how many it has `shown` and how many it is `of`. Otherwise false.
inline View cut_view(std::size_t shown, std::size_t of) {
  return shown < of ? View{{"shown", shown}, {"of", of}} : View();
}

// Their templates are in results/templates, html/templates and figures/templates.
enum class Medium { terminal, html, svg };
std::string fill_template(Medium medium, const std::string& name, View view);

}  // namespace bayeslogit
