// What a template is filled with: texts, flags, lists and named fields. No markup is ever put in one.
#pragma once

#include <string>
#include <vector>

namespace bayeslogit::html {

struct Field;

struct View {
  enum class Kind { absent, flag, text, list, fields };

  View();
  View(bool flag);
  View(std::string value);  // an empty text is absent
  View(const char* value);
  View(std::vector<View> list);
  View(const std::vector<std::string>& texts);
  View(std::initializer_list<Field> fields);
  View(double) = delete;  // numbers are formatted first
  View(const View&);
  View(View&&) noexcept;
  View& operator=(View&&) noexcept;
  ~View();

  // Each name is set once.
  View& set(std::string name, View value);

  Kind kind = Kind::absent;
  std::string text;
  std::vector<View> items;
  std::vector<std::string> names;  // of the items, if they are fields
};

struct Field {
  const char* name;
  View value;
};

// Fills templates/page.mustache, which takes the other files there as partials. Texts are escaped, and control
// characters are written out.
std::string render_page(const View& view);

}  // namespace bayeslogit::html
