#pragma once

#include "bayeslogit/analysis/services/training.hpp"
#include "bayeslogit/data/table/csv/writer.hpp"
#include "bayeslogit/output/json.hpp"

namespace bayeslogit {

// What is printed of group terms.

// A line for each sd and correlation, and how to read them. Empty without group terms.
std::string group_table(const Model& model, std::span<const SpreadEstimate> spreads, double level);

// The priors of the sds, as a clause.
std::string sd_priors_text(const Model& model);

Json groups_json(const Model& model, std::span<const SpreadEstimate> spreads);
Json sd_priors_json(const Model& model);

// A row for each level of a term. `estimates` are those of estimate_levels.
std::string levels_csv(const Model& model, std::size_t term, std::span<const Interval> estimates,
                       const TextGuards& guards);

}  // namespace bayeslogit
