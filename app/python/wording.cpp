#include <map>

#include "bayeslogit/analysis/effects/options.hpp"
#include "binding.hpp"

namespace bayeslogit::python {

std::optional<std::string> as_keyword(const Option& option) {
  static const std::map<std::string_view, std::string> keywords{{option::above.name, "above"},
                                                                {option::at.name, "at"},
                                                                {option::by.name, "by"},
                                                                {option::draws.name, "predict_draws"},
                                                                {option::family.name, "family"},
                                                                {option::force.name, "force=True"},
                                                                {option::formula.name, "formula"},
                                                                {option::levels.name, "group_effects"},
                                                                {option::link.name, "link"},
                                                                {option::method.name, "method"},
                                                                {option::missing.name, "missing"},
                                                                {option::new_levels.name, "new_levels"},
                                                                {option::offset.name, "offset()"},
                                                                {option::order.name, "order"},
                                                                {option::population.name, "population=True"},
                                                                {option::prior.name, "prior"},
                                                                {option::prior_scale.name, "prior_scale"},
                                                                {option::ref.name, "reference"},
                                                                {option::refit.name, "refit=True"},
                                                                {option::seed.name, "seed"},
                                                                {option::strata.name, "strata"},
                                                                {option::subset.name, "subset"},
                                                                {option::weights.name, "sample_weight"}};
  const auto found = keywords.find(option.name);
  if (found == keywords.end()) return std::nullopt;
  return option.value.empty() ? found->second : fmt::format("{}='{}'", found->second, option.value);
}

}  // namespace bayeslogit::python
