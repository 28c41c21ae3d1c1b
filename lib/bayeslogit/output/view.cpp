#include "bayeslogit/output/view.hpp"

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <map>
#include <sstream>

#include "bayeslogit/output/number_text.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

namespace mustache = kainjow::mustache;

std::string template_text(const std::string& path) {
  static const std::map<std::string_view, std::string_view> templates{
#include "templates.inc"
  };
  std::string text(templates.at(path));
  if (text.ends_with('\n')) text.pop_back();  // the line that includes it has its own end
  boost::replace_all(text, "\\\n", "");
  // A line that its tags leave empty should vanish. The library sees to that only if it entered a section there.
  for (const std::string tag : {"{{^", "{{#", "{{!"}) boost::replace_all(text, tag, "{{^-}}{{/-}}" + tag);
  return text;
}

std::string formatted(const std::string& value, const std::string& format, Medium medium) {
  static const std::map<std::string, std::string (*)(double)> named{
      {",", with_commas},        {"factor", factor_text}, {"ratio", ratio_text},      {"probability", probability_text},
      {"percent", percent_text}, {"rate", rate_text},     {"expected", expected_text}};
  const std::string argument = format.substr(format.find(' ') + 1);
  if (format.starts_with("cut ")) return shortened(value, std::stoul(argument));
  double number = 0;
  fast_float::from_chars(value.data(), value.data() + value.size(), number);
  if (format.starts_with("count ")) return counted(number, argument);
  if (format.starts_with("digits ")) return rounded_text(number, std::stoi(argument));
  const std::string text =
      named.contains(format) ? named.at(format)(number) : fmt::format(fmt::runtime("{:" + format + "}"), number);
  return medium == Medium::html ? typeset(text) : text;
}

std::string as_markup(const std::string& text) {
  std::string escaped = mustache::html_escape(printable(text));
  for (const char* forbidden : {"\uFFFE", "\uFFFF"}) boost::replace_all(escaped, forbidden, "\uFFFD");  // in XML
  return escaped;
}

// Adds formats to the library's lookup of names, and finds the medium's other templates.
class Lookup : public mustache::context<std::string> {
 public:
  Lookup(const View& view, Medium medium) : context(&view.data), medium_(medium) {}

  const View::Data* get(const std::string& tag) const override {
    const std::size_t colon = tag.find(':');
    const View::Data* value = context::get(tag.substr(0, colon));
    if (colon == std::string::npos || value == nullptr || !value->is_string()) return value;
    return &(found_ = formatted(value->string_value(), tag.substr(colon + 1), medium_));
  }
  const View::Data* get_partial(const std::string& name) const override {
    constexpr std::array folders{"results/", "html/", "figures/"};
    return &(found_ = template_text(folders[static_cast<std::size_t>(medium_)] + name));
  }

 private:
  Medium medium_;
  mutable View::Data found_;  // the library copies it before it asks again
};

// The section's lines as one paragraph, broken at spaces to fit a narrow terminal.
std::string wrapped(const std::string& section, const mustache::renderer& render) {
  constexpr std::size_t width = 88;
  std::istringstream words(std::string(trimmed(boost::replace_all_copy(render(section), "\n", " "))));
  std::string lines;
  std::size_t used = 0;
  for (std::string word; std::getline(words, word, ' '); used += display_width(word) + 1) {
    if (used > 0 && used + display_width(word) > width) used = 0;
    lines += (lines.empty() ? "" : used == 0 ? "\n" : " ") + word;
  }
  return lines;
}

}  // namespace

View::View(const std::string& text) : data(text.empty() ? Data(false) : Data(text)) {}
View::View(double number) : data(fmt::format("{}", number)) {}

View& View::set(std::string_view name, View value) {
  Data* place = &data;
  for (std::size_t from = 0, to = 0; to != std::string::npos; from = to + 1) {
    to = name.find('.', from);
    if (!place->is_object()) *place = Data();
    place = &(*place)[std::string(name.substr(from, to - from))];
  }
  *place = std::move(value.data);
  return *this;
}

View& View::set(Fields fields) {
  for (const auto& [name, value] : fields) set(name, value);
  return *this;
}

std::string fill_template(Medium medium, const std::string& name, View view) {
  view.data.set("wrapped", mustache::lambda2(wrapped));
  Lookup lookup(view, medium);
  mustache::mustache whole("{{>" + name + "}}\n");
  whole.set_custom_escape(
      [medium](const std::string& text) { return medium == Medium::terminal ? printable(text) : as_markup(text); });
  std::string text = whole.render(lookup);
  if (!whole.is_valid()) throw std::logic_error("the template " + name + " is broken: " + whole.error_message());
  return text;
}

}  // namespace bayeslogit
