#include "bayeslogit/output/group_report.hpp"

#include <fmt/format.h>
#include "bayeslogit/data/design/groups/names.hpp"
#include "bayeslogit/output/text_table.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {

namespace {

// Each sd's name and its prior, per original unit. With `all`, those that have the default prior too.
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

}  // namespace

std::string group_table(const Model& model, std::span<const SpreadEstimate> spreads, double level) {
  if (spreads.empty()) return "";
  TextRows cells{{"group", "levels", "estimate", fmt::format("{:g}% interval", 100 * level), "ICC"}};
  for (const SpreadEstimate& spread : spreads) {
    const auto number = [&](double x) {
      return spread.is_sd && spread.value.mean < 0.1 ? fmt::format("{:#.2g}", x) : fmt::format("{:.2f}", x);
    };
    const bool is_first = &spread == spreads.data() || (&spread - 1)->term != spread.term;
    cells.push_back({shortened(spread.name, 60),
                     is_first ? with_commas(model.encoding.groups[spread.term].levels()) : "",
                     number(spread.value.mean),
                     spread.value.sd == 0 ? "fixed" : number(spread.value.lower) + " to " + number(spread.value.upper),
                     spread.icc ? fmt::format("{:.2f}", *spread.icc) : ""});
  }
  const std::vector<GroupTerm>& terms = model.encoding.groups;
  const bool is_centred =
      std::ranges::any_of(terms, [](const GroupTerm& term) { return term.is_centred && !term.slopes.empty(); });
  const bool counts_slopes = std::ranges::any_of(terms, [](const GroupTerm& term) { return !term.moments.empty(); });
  return lay_out(cells, "lrrrr") +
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

Json groups_json(const Model& model, std::span<const SpreadEstimate> spreads) {
  Json groups = Json::array();
  for (const SpreadEstimate& spread : spreads) {
    const auto [mean, sd, lower, upper] = spread.value;
    groups.push_back({{"name", spread.name},
                      {"levels", model.encoding.groups[spread.term].levels()},
                      {"mean", mean},
                      {"sd", sd},
                      {"lower", lower},
                      {"upper", upper},
                      {"icc", or_null(spread.icc)}});
  }
  return groups;
}

Json sd_priors_json(const Model& model) {
  Json terms = Json::array();
  for (const auto& [name, prior] : named_sd_priors(model, false)) terms.push_back({{"term", name}, {"prior", prior}});
  return terms;
}

std::string levels_csv(const Model& model, std::size_t term, std::span<const Interval> estimates,
                       const TextGuards& guards) {
  const GroupTerm& group = model.encoding.groups[term];
  std::string text = "level,rows";
  for (const GroupEffect& effect : group_effects(model.encoding, group)) {
    for (const char* figure : {"mean", "sd", "lower", "upper"})
      append_text_cell(text += ',', (effect.name.empty() ? "" : effect.name + "_") + figure, guards);
  }
  for (std::ptrdiff_t level = 0; level < group.levels(); ++level) {
    append_text_cell(text += '\n', group_level_name(model.encoding, group, level), guards);
    text += fmt::format(",{}", group.rows[level]);
    for (const auto [mean, sd, lower, upper] : estimates.subspan(level * group.effects(), group.effects()))
      text += fmt::format(",{:.7g},{:.7g},{:.7g},{:.7g}", mean, sd, lower, upper);
  }
  return text + '\n';
}

}  // namespace bayeslogit
