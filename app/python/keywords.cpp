// The table of options, as Python's keyword arguments.
#include <algorithm>
#include <map>

#include "bayeslogit/analysis/options/table.hpp"
#include "bayeslogit/commands/door.hpp"
#include "binding.hpp"

namespace bayeslogit::python {
namespace {

// scikit-learn has its own ways to say these. Where there are no words, it is by what X and y hold.
const std::map<std::string_view, std::string_view> said_otherwise{{"target", ""},
                                                                  {"positive", ""},
                                                                  {"trials", ""},
                                                                  {"ignore", ""},
                                                                  {"categorical", ""},
                                                                  {"numeric", ""},
                                                                  {"memory", ""},
                                                                  {"allow-fractions", ""},
                                                                  {"offset", "offset()"},
                                                                  {"ref", "reference"},
                                                                  {"weights", "sample_weight"},
                                                                  {"draws", "predict_draws"},
                                                                  {"levels", "group_effects"}};

std::string keyword_of(std::string_view name) {
  std::string keyword(name);
  std::ranges::replace(keyword, '-', '_');
  return keyword;
}

const char* python_type(const OptionInfo& option) {
  using enum OptionInfo::Type;
  if (option.repeats()) return "list";
  return option.type == flag ? "bool" : option.type == number ? "float" : option.type == whole ? "int" : "str";
}

// Those that bear on a command's result, and that Python does not say otherwise: each with its type and its help.
py::dict keywords_of(const std::string& command) {
  py::dict keywords;
  for (const OptionInfo& option : all_options()) {
    if (option.serves(command) && option.role == OptionInfo::Role::result && !said_otherwise.contains(option.name))
      keywords[py::str(keyword_of(option.name))] = py::make_tuple(python_type(option), option.help_text());
  }
  return keywords;
}

}  // namespace

std::optional<std::string> as_keyword(const Option& option) {
  if (!is_offered_to_callers(option)) return std::nullopt;
  if (option.is_command()) return fmt::format("ask('{}')", option.value);
  const OptionInfo* const info = find_option({}, option.name);
  const auto other = said_otherwise.find(option.name);
  const std::string keyword = other == said_otherwise.end() ? keyword_of(option.name) : std::string(other->second);
  if (keyword.empty() || info->role == OptionInfo::Role::reading) return std::nullopt;
  if (info->type == OptionInfo::Type::flag) return keyword + "=True";
  return option.value.empty() ? keyword : fmt::format("{}='{}'", keyword, option.value);
}

void define_keywords(py::module_& module) { module.def("keywords", keywords_of); }

}  // namespace bayeslogit::python
