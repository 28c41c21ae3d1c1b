#include "bayeslogit/output/html/view.hpp"

#include <kainjow/mustache.hpp>
#include <stdexcept>

#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit::html {
namespace {

using Data = kainjow::mustache::data;

struct Template {
  const char* name;
  const char* text;
};

constexpr Template templates[] = {
#include "report_templates.inc"
};

Data to_data(const View& view) {
  if (view.kind == View::Kind::text) return {printable(view.text)};
  if (view.kind == View::Kind::absent || view.kind == View::Kind::flag) return {view.kind == View::Kind::flag};
  if (view.kind == View::Kind::list) {
    Data list(Data::type::list);
    for (const View& item : view.items) list.push_back(to_data(item));
    return list;
  }
  Data fields;
  for (std::size_t i = 0; i < view.items.size(); ++i) fields.set(view.names[i], to_data(view.items[i]));
  return fields;
}

}  // namespace

View::View() = default;
View::View(bool flag) : kind(flag ? Kind::flag : Kind::absent) {}
View::View(std::string value) : kind(value.empty() ? Kind::absent : Kind::text), text(std::move(value)) {}
View::View(const char* value) : View(std::string(value)) {}
View::View(std::vector<View> list) : kind(Kind::list), items(std::move(list)) {}
View::View(const std::vector<std::string>& texts) : kind(Kind::list), items(texts.begin(), texts.end()) {}
View::View(std::initializer_list<Field> fields) {
  for (const Field& field : fields) set(field.name, field.value);
}
View::View(const View&) = default;
View::View(View&&) noexcept = default;
View& View::operator=(View&&) noexcept = default;
View::~View() = default;

View& View::set(std::string name, View value) {
  kind = Kind::fields;
  names.push_back(std::move(name));
  items.push_back(std::move(value));
  return *this;
}

std::string render_page(const View& view) {
  Data data = to_data(view);
  // Partials are looked up among the data, and no field's name has a dash.
  for (const auto& [name, text] : templates) data.set(std::string("part-") + name, text);
  kainjow::mustache::mustache page("{{>part-page}}");
  std::string text = page.render(data);
  if (!page.is_valid()) throw std::logic_error("the report's template is broken: " + page.error_message());
  return text;
}

}  // namespace bayeslogit::html
