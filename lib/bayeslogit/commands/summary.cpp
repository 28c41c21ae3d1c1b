#include "bayeslogit/analysis/services/summary.hpp"

#include <algorithm>
#include <array>

#include "bayeslogit/analysis/services/training.hpp"
#include "bayeslogit/commands/call.hpp"
#include "bayeslogit/data/design/coordinates.hpp"
#include "bayeslogit/support/base/fail.hpp"

namespace bayeslogit {
namespace {

// The rows are in the order of the columns.
Result describe_covariance(const Model& model, const Context& context) {
  NamedDraws matrix;
  for (const Coefficient& coefficient : list_coefficients(model.encoding, Layout(model.encoding)))
    matrix.names.push_back(coefficient.name);
  matrix.draws = coefficient_covariance(model.encoding, model.posterior.gaussian, context);
  Result result = describe_draws(matrix);
  result.sheet.csv_digits = 0;
  return result;
}

}  // namespace

Result describe_facts(const Model& model, Wording wording);

Answer run_summary(Call& call) {
  const Spec& spec = call.spec;
  const std::array forms{"json", "csv", "levels", "draws", "covariance"};
  if (std::ranges::count_if(forms, [&](const char* form) { return spec.has(form); }) > 1) {
    fail(Fault::usage, "give only one of {}{}, {} and {}.", call.terminal ? "--json, --csv, " : "", Option{"levels"},
         Option{"draws"}, Option{"covariance"});
  }
  const Model& model = call.open_model();
  if (spec.has("facts")) return {describe_facts(model, call.inputs.wording)};
  if (const auto group = spec.text("levels")) {
    const std::size_t term = find_group(model, *group);
    return {describe_levels(model, term, estimate_levels(model, term, call.level(), call.context))};
  }
  if (const auto count = spec.whole("draws"))
    return {describe_draws(
        draw_parameters(model, static_cast<Index>(*count), call.seed(), Spacing::independent, call.context))};
  if (spec.has("covariance")) return {describe_covariance(model, call.context)};
  return {describe_training(recall_training(model, call.level(), call.context), call.display())};
}

}  // namespace bayeslogit
