#include "bayeslogit/output/results/shared.hpp"

#include <fmt/format.h>
#include "bayeslogit/analysis/services/training.hpp"
#include "bayeslogit/data/design/groups/names.hpp"
#include "bayeslogit/output/number_text.hpp"
#include "bayeslogit/output/render.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {

std::vector<std::pair<std::string, std::string>> named_sd_priors(const Model& model, bool all) {
  std::vector<std::pair<std::string, std::string>> priors;
  for (std::size_t t = 0; t < model.encoding.groups.size(); ++t) {
    const std::vector<GroupEffect> effects = group_effects(model.encoding, model.encoding.groups[t]);
    const std::vector<std::string> names = spread_names(model.encoding, model.encoding.groups[t]);
    for (std::size_t e = 0; e < effects.size(); ++e) {
      const SdPrior& prior = model.prior.groups[t].sds[e];
      if (all || prior != SdPrior())
        priors.emplace_back(names[e], sd_prior_text({prior.kind, prior.scale / effects[e].unit}));
    }
  }
  return priors;
}

ResultTable spread_table(const Model& model, std::span<const SpreadEstimate> spreads, double level) {
  ResultTable table({{"name", "group", Holds::heading},
                     {"levels", "levels", Holds::count},
                     {"mean", "estimate"},
                     {"sd"},
                     {"lower", interval_title(level)},
                     {"upper", Holds::upper},
                     {"icc", "ICC", with_decimals(2)}});
  for (const SpreadEstimate& spread : spreads) {
    const Interval& value = spread.value;
    const auto number = [&](double x) {
      return shown_as(x, spread.is_sd && value.mean < 0.1 ? fmt::format("{:#.2g}", x) : fmt::format("{:.2f}", x));
    };
    const bool is_first = &spread == spreads.data() || (&spread - 1)->term != spread.term;
    const ResultValue levels = model.encoding.groups[spread.term].levels();
    table.add({spread.name, is_first ? levels : shown_as(levels, ""), number(value.mean), value.sd,
               value.sd == 0 ? shown_as(value.lower, "fixed") : number(value.lower),
               value.sd == 0 ? shown_as(value.upper, "") : number(value.upper), spread.icc});
  }
  return table;
}

std::string spread_summary(const Training& training) {
  if (training.spreads.empty()) return "";
  const Model& model = training.model;
  const std::vector<GroupTerm>& terms = model.encoding.groups;
  const bool is_centred =
      std::ranges::any_of(terms, [](const GroupTerm& term) { return term.is_centred && !term.slopes.empty(); });
  const bool counts_slopes = std::ranges::any_of(terms, [](const GroupTerm& term) { return !term.moments.empty(); });
  return table_text(spread_table(model, training.spreads, training.level)) +
         (model.response.link == &logit_likelihood()
              ? "\n  Odds ratios are within a group, and the sds are on the log-odds scale."
              : "\n  Effects are within a group, and the sds are on the scale of the coefficients.") +
         (is_centred ? "\n  An intercept's sd is at the means of its slopes' variables, where lme4's is at 0." : "") +
         "\n  The ICC is the groups' share of the variance on the latent scale" +
         (counts_slopes ? ", slopes included" : "") + ".\n\n";
}

std::string sd_priors_text(const Model& model) {
  std::vector<std::string> parts;
  for (const auto& [name, prior] : named_sd_priors(model, false))
    parts.push_back(prior + " for " + shortened(name, 36));
  if (parts.size() < named_sd_priors(model, true).size())
    parts.emplace_back(parts.empty() ? "exponential(1) for each group sd" : "exponential(1) for each other sd");
  if (std::ranges::any_of(model.encoding.groups,
                          [](const GroupTerm& term) { return term.correlated && term.effects() > 1; }))
    parts.emplace_back("LKJ(2) for correlations");
  return listed(parts, 5);
}

Result describe_levels(const Model& model, std::size_t term, std::span<const Interval> estimates) {
  const GroupTerm& group = model.encoding.groups[term];
  std::vector<ResultField> fields{{"level", Holds::name}, {"rows", Holds::count}};
  for (const GroupEffect& effect : group_effects(model.encoding, group)) {
    for (const char* figure : {"mean", "sd", "lower", "upper"})
      fields.emplace_back((effect.name.empty() ? "" : effect.name + "_") + figure);
  }
  Result result;
  result.sheet = ResultTable(std::move(fields));
  result.sheet.csv_digits = 7;
  for (std::ptrdiff_t level = 0; level < group.levels(); ++level) {
    std::vector<ResultValue> row{group_level_name(model.encoding, group, level), group.rows[level]};
    for (const auto [mean, sd, lower, upper] : estimates.subspan(level * group.effects(), group.effects()))
      row.insert(row.end(), {mean, sd, lower, upper});
    result.sheet.add(std::move(row));
  }
  return result;
}

}  // namespace bayeslogit
