#include "bayeslogit/analysis/predict/scoring_model.hpp"

#include <algorithm>
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/lists.hpp"
#include "bayeslogit/support/math/student.hpp"

namespace bayeslogit {

ScoringModel::ScoringModel(const Model& trained, const Context& context, bool population)
    : model(trained),
      new_levels(model.encoding, model.prior, model.inclusion),
      encoder(new_levels.wider()),
      for_population(population),
      groups(model.posterior.groups
                 ? std::make_optional<GroupScoring>(model, new_levels.extension(), encoder.layout().shape, population)
                 : std::nullopt) {
  if (population) require_groups(model, Option{"population"});
  const Posterior& posterior = groups ? groups->joint() : model.posterior;
  const LinearMap* const map = groups || encoder.layout().shape.coded_size > 0 ? &extension() : nullptr;
  const Response& response = model.response;
  if (const ClassLikelihood* likelihood = response.likelihood().by_row())
    predictor.emplace(posterior, *likelihood, Layout(model.encoding).shape, context, map, groups ? &*groups : nullptr);
  if (response.has_classes()) {
    shown_columns = mapped(response.shown_classes, [&](const std::string& label) {
      return contains(response.classes, label) ? static_cast<Index>(index_of(response.classes, label)) : -1;
    });
  }
  for (const InputColumn& column : model.encoding.columns) {
    inputs.push_back(column.name);
    block_layout.add(column.is_categorical() ? ColumnType::text : ColumnType::number);
    level_index.push_back(column.is_categorical() ? std::optional(LevelIndex(column)) : std::nullopt);
  }
  if (!response.offset) return;
  offset = index_of(inputs, *response.offset);
  if (*offset < inputs.size()) return;
  inputs.push_back(*response.offset);
  block_layout.add(ColumnType::number);
}

std::vector<std::string> ScoringModel::read_inputs() const {
  std::vector<std::string> names;
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    if (is_read(input)) names.push_back(inputs[input]);
  }
  return names;
}

void require_predictive(const Model& model, Predictive method) {
  if (method != Predictive::probit || model.response.is_binary()) return;
  fail(Fault::usage, "{} needs a binary outcome without strata. Use {} or {}.", Option{"predictive", "probit"},
       Option{"predictive", "exact"}, Option{"predictive", "map"});
}

ScoringJob::ScoringJob(const ScoringModel& scoring_model, const ScoringOptions& options)
    : ScoringOptions(options), shared(scoring_model) {
  require_predictive(shared.model, predictive);
  // An interval of a t is that of its Gaussian at a higher level.
  if (const double degrees = shared.model.posterior.degrees_of_freedom; std::isfinite(degrees))
    level = 1 - 2 * std::max(normal_cdf(-central_t(level, degrees)), 1e-16);
  if (draws == 0) return;
  if (shared.model.response.is_matched()) require_binary(shared.model, message("{}", Option{"draws"}));
  joint_draws.emplace(shared.model.posterior, shared.extension(), draws, seed,
                      shared.model.response.likelihood().ordered_thresholds(Layout(shared.model.encoding).shape));
}

}  // namespace bayeslogit
