
#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "bayeslogit/analysis/search/search.hpp"
#include "bayeslogit/output/describe.hpp"
#include "bayeslogit/output/number_text.hpp"
#include "bayeslogit/output/render.hpp"
#include "bayeslogit/output/results/model_text.hpp"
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

std::vector<std::size_t> likeliest_first(const Search& found) {
  std::vector<std::size_t> order(found.inclusion.size() - 1);
  std::iota(order.begin(), order.end(), 1);
  std::ranges::stable_sort(order, std::greater<>(), [&](std::size_t t) { return found.inclusion[t]; });
  return order;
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

std::string how_lines(const Model& model, const SearchOptions& options, const Search& found) {
  const std::string models = counted(found.models.size(), "model");
  std::string text;
  if (found.chains) {
    const ChainSummary& chains = *found.chains;
    const double held = coverage(found);
    text += labelled("Search", fmt::format("{} Markov chains of {} fitted {},", chain_count,
                                           counted(chains.sweeps, "sweep"), models));
    text += labelled("", fmt::format("which hold {} of the probability",
                                     held < 0.01 ? "under 1%" : fmt::format("about {:.0f}%", 100 * held)));
    text += labelled("Settling", fmt::format("{}: each P(included) has a standard error of {:.3f} or less",
                                             chains.largest_se() > poor_inclusion_se ? "poor" : "good",
                                             std::max(chains.largest_se(), 0.001)));
  } else {
    text += labelled("Search", fmt::format("exhaustive: {}", models));
  }
  if (!found.certain.empty()) {
    const auto names = names_where(model, [&](std::size_t t) { return std::ranges::count(found.certain, t) > 0; });
    text += labelled("", fmt::format("all have {};", list_within(names, 50)));
    text += labelled("", "models without them were shown to be negligible");
  }
  text += labelled("Model prior", options.model_prior == ModelPrior::uniform
                                      ? "uniform: each subset is as likely as any other"
                                      : "beta-binomial: the share of terms that matter is unknown");
  if (found.refits) {
    const bool all = found.refits->count == found.models.size();
    text += labelled("Evidence", fmt::format("by {}{}", title_of(options.method),
                                             all ? ""
                                                 : fmt::format(" for {}; Laplace's, corrected, for the others",
                                                               counted(found.refits->count, "model"))));
  } else if (!evidence_caveats(model).empty()) {
    text += labelled("Evidence", "by Laplace");
  }
  return text + evidence_caveats(model);
}

std::string conclusion(const Model& model, const Search& found, const ScoredSubset& best) {
  const auto between = [&](double low, double high) {
    std::vector<std::string> names;
    for (const std::size_t t : likeliest_first(found)) {
      const double p = found.inclusion[t];
      if (!found.fixed[t] && p >= low && p < high) names.push_back(model.encoding.terms[t].name);
    }
    return list_within(names, 120);
  };
  if (std::ranges::count(found.fixed, false) == 0) return "No term is free to leave, so there is only one model.";
  std::string text;
  if (const std::string in = between(0.75, 2); !in.empty())
    text += fmt::format("Probably in (3 to 1 or better): {}. ", in);
  if (const std::string out = between(0, 0.25); !out.empty())
    text += fmt::format("Probably out{}: {}. ", text.empty() ? " (3 to 1 or better)" : "", out);
  if (text.empty()) text = "The data do not settle any term either way. ";
  return text + (best.probability >= 0.75 ? "One model stands out."
                                          : "No one model stands out, so predict with their average.");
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
  std::vector<std::size_t> rows = likeliest_first(found);
  for (std::size_t& row : rows) --row;  // the intercept has none
  result.summary =
      fmt::format("{}{}\n{}{}\n{}\n{}", outcome_line(model), prior_line(model),
                  rows.empty() ? "" : table_text(result.sheet.only(rows)) + '\n', table_text(*result.table("models")),
                  how_lines(model, options, found), wrapped(conclusion(model, found, leading.front())));
  return result;
}

}  // namespace bayeslogit
