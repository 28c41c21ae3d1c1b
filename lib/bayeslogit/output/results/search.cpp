#include <fmt/format.h>

#include "bayeslogit/analysis/search/search.hpp"
#include "bayeslogit/output/results/shared.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

constexpr std::size_t name_width = 36;

// But for the intercept.
template <class Chosen>
std::vector<std::string> names_where(const Model& model, const Chosen& chosen) {
  std::vector<std::string> names;
  for (std::size_t t = 1; t < model.encoding.terms.size(); ++t) {
    if (chosen(t)) names.push_back(model.encoding.terms[t].name);
  }
  return names;
}

// As many as fit in `width`.
std::string list_within(std::vector<std::string> names, std::size_t width) {
  std::size_t shown = 0;
  std::size_t used = 0;
  for (std::string& name : names) {
    name = shortened(name, name_width);
    used += display_width(name) + 2;
    if (used <= width + 2) ++shown;
  }
  if (shown == names.size()) return joined(names, ", ");
  return fmt::format("{} and {} more", joined(std::span(names).first(shown), ", "), with_commas(names.size() - shown));
}

std::string terms_text(const Model& model, const TermSet& terms) {
  const std::vector<std::string> in = names_where(model, [&](std::size_t t) { return terms[t]; });
  const std::vector<std::string> out = names_where(model, [&](std::size_t t) { return !terms[t]; });
  if (in.empty()) return "no predictors";
  if (out.empty() && in.size() > 1) return "all";
  return 2 * out.size() < in.size() ? "all but " + list_within(out, 42) : list_within(in, 50);
}

ResultTable inclusion_table(const Model& model, const Search& found) {
  ResultTable table({{"term", "term", Holds::heading},
                     {"probability", "P(included)", probability_text},
                     {"prior_probability", "beforehand", probability_text},
                     {"se"}});
  for (std::size_t t = 1; t < found.inclusion.size(); ++t) {
    table.add({model.encoding.terms[t].name, found.inclusion[t],
               found.prior_inclusion.empty() ? NAN : found.prior_inclusion[t],
               found.chains ? found.chains->inclusion_se[t] : NAN});
    if (!found.fixed[t]) continue;
    table.column("probability").show(t - 1, "always");
    table.column("prior_probability").show(t - 1, "");
  }
  // Interactions make their margins likelier beforehand, and themselves less so.
  if (std::ranges::all_of(found.prior_inclusion, [](double p) { return p == 1 || p == 0.5; }))
    table.hide("prior_probability");
  return table;
}

ResultTable model_table(const Model& model, const std::vector<ScoredSubset>& leading) {
  const auto three_decimals = [](double p) {
    return p < 0.0005 ? "<0.001" : fmt::format("{}{:.3f}", p > 0.9995 ? ">" : "", std::min(p, 0.999));
  };
  ResultTable table({{"probability", "P(model)", three_decimals},
                     {"log_evidence", "log evidence", with_decimals(2)},
                     {"terms", "terms", Holds::list}});
  for (const ScoredSubset& subset : leading) {
    table.add({subset.probability, subset.log_evidence,
               shown_as(names_where(model, [&](std::size_t t) { return subset.terms[t]; }),
                        terms_text(model, subset.terms))});
  }
  return table;
}

double coverage(const Search& found) {
  double sum = 0;
  for (const ScoredSubset& subset : found.models) sum += subset.probability;
  return std::min(sum, 1.0);
}

View search_view(const Result& result, const Model& model, const SearchOptions& options, const Search& found,
                 const ScoredSubset& best) {
  // The table has no row for the intercept.
  const std::vector<std::size_t> likeliest = ranking(std::span(found.inclusion).subspan(1), std::identity());
  const auto between = [&](double low, double high) {
    std::vector<std::string> names;
    for (const std::size_t row : likeliest) {
      const double p = found.inclusion[row + 1];
      if (!found.fixed[row + 1] && p >= low && p < high) names.push_back(model.encoding.terms[row + 1].name);
    }
    return list_within(names, 120);
  };
  const auto is_certain = [&](std::size_t t) { return contains(found.certain, t); };
  return {{"inclusion", likeliest.empty() ? "" : table_text(result.sheet.only(likeliest))},
          {"models", table_text(*result.table("models"))},
          {"held", coverage(found) < 0.01 ? View() : 100 * coverage(found)},
          {"se_bound", found.chains ? std::max(found.chains->largest_se(), 0.001) : View()},
          {"certain", list_within(names_where(model, is_certain), 50)},
          {"is_uniform", options.model_prior == ModelPrior::uniform},
          {"method_title", title_of(options.method)},
          {"all_refitted", found.refits && found.refits->count == found.models.size()},
          {"has_caveats", model.prior.is_learned() || model.training.has_forgotten()},
          {"any_free", contains(found.fixed, false)},
          {"in", between(0.75, 2)},
          {"out", between(0, 0.25)},
          {"one_leads", best.probability >= 0.75}};
}

}  // namespace

Result describe_search(const Model& model, const SearchOptions& options, const Search& found, std::size_t top) {
  const std::vector<ScoredSubset> leading = found.leading(top);
  Result result;
  result.sheet = inclusion_table(model, found);
  result.set("inclusion", result.sheet).set("models", model_table(model, leading));
  result.set_all("", {{"visited", found.models.size()},
                      {"exhaustive", !found.chains},
                      {"model_prior", model_prior_names[static_cast<std::size_t>(options.model_prior)]},
                      {"method", name_of(options.method)},
                      {"refitted", found.refits ? found.refits->count : ResultValue()},
                      {"chains", ResultValue()}});
  if (const auto& chains = found.chains) {
    result.set_all("chains.", {{"count", chain_count},
                               {"sweeps", chains->sweeps},
                               {"largest_se", chains->largest_se()},
                               {"largest_gap", chains->largest_gap},
                               {"coverage", coverage(found)},
                               {"settled", chains->largest_se() <= poor_inclusion_se}});
  }
  result.summary = summary_text("search", result, model, search_view(result, model, options, found, leading.front()));
  return result;
}

}  // namespace bayeslogit
