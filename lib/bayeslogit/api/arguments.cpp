#include "bayeslogit/api/arguments.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "bayeslogit/commands/door.hpp"

namespace bayeslogit::api {

std::optional<std::string> as_field(const Option& option) {
  static const std::set<std::string_view> fields{
      "above",      "allow-repeat", "at",          "by",      "categorical", "decimal", "delimiter",  "draws",
      "encoding",   "family",       "forget",      "formula", "header",      "ignore",  "link",       "method",
      "missing",    "na",           "numeric",     "offset",  "order",       "over",    "population", "positive",
      "predictive", "prior",        "prior-scale", "ref",     "refit",       "seed",    "skip",       "skip-rows",
      "strata",     "subset",       "target",      "trials",  "weights",     "level",   "scale",      "threads"};
  static const std::map<std::string_view, std::string_view> enumerations{{"family", "Family"},
                                                                         {"link", "Link"},
                                                                         {"method", "Method"},
                                                                         {"missing", "Missing"},
                                                                         {"predictive", "Predictive"}};
  if (option.name == "force") return "save(path, true)";
  if (option.name == "levels") return "levels()";
  if (!is_offered_to_callers(option)) return std::nullopt;
  if (option.is_command()) return fmt::format("ask(\"{}\")", option.value);
  if (!fields.contains(option.name))
    return option.value.empty() ? fmt::format("\"{}\"", option.name)
                                : fmt::format(R"({{"{}", "{}"}})", option.name, option.value);

  std::string field = fmt::format(".{}", option.name);
  std::ranges::replace(field, '-', '_');
  const std::string_view value = option.value;
  if (std::ranges::all_of(value, [](char c) { return c >= 'A' && c <= 'Z'; })) return field;  // a placeholder, or none
  if (const auto type = enumerations.find(option.name); type != enumerations.end())
    return fmt::format("{} = {}::{}", field, type->second, value == "auto" ? "automatic" : value);
  if (option.name == "header") return fmt::format("{} = {}", field, value == "yes");
  if (option.name == "prior-scale") return fmt::format("{} = {}", field, value == "learn" ? "std::nullopt" : value);
  return fmt::format("{0} = {1}{2}{1}", field, value.size() == 1 ? '\'' : '"', value);
}

double within(double value, double least, double greatest, std::string_view name) {
  if (!(value >= least && value <= greatest))
    fail(Fault::usage, "{} must be from {} to {}, and is {}.", name, least, greatest, value);
  return value;
}

Context context_with(int threads) { return {static_cast<int>(within(threads, 0, 1024, "threads"))}; }

void set_options(Spec& spec, const v1::Options& options) {
  for (const auto& [name, value] : options) {
    if (value.is_list) {
      spec.set_items(name, value.items);
    } else {
      spec.set(name, value.items.front());
    }
  }
}

}  // namespace bayeslogit::api
