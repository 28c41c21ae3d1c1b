#include "bayeslogit/output/search_report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "bayeslogit/output/json.hpp"
#include "bayeslogit/output/model_text.hpp"
#include "bayeslogit/output/text_table.hpp"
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

std::string term_table(const Model& model, const Search& found) {
  // Interactions make their margins likelier beforehand, and themselves less so.
  const bool with_prior = std::ranges::any_of(found.prior_inclusion, [](double p) { return p != 1 && p != 0.5; });
  TextRows cells{{"term", "P(included)"}};
  if (with_prior) cells.front().emplace_back("beforehand");
  for (const std::size_t t : likeliest_first(found)) {
    auto& row = cells.emplace_back(1, shortened(model.encoding.terms[t].name, name_width));
    row.push_back(found.fixed[t] ? "always" : probability_text(found.inclusion[t]));
    if (with_prior && !found.fixed[t]) row.push_back(probability_text(found.prior_inclusion[t]));
  }
  return lay_out(cells, "lrr");
}

std::string model_table(const Model& model, const std::vector<ScoredSubset>& leading) {
  TextRows cells{{"P(model)", "log evidence", "terms"}};
  for (const ScoredSubset& subset : leading) {
    const double p = subset.probability;
    cells.push_back({p < 0.0005 ? "<0.001" : fmt::format("{}{:.3f}", p > 0.9995 ? ">" : "", std::min(p, 0.999)),
                     fmt::format("{:.2f}", subset.log_evidence), terms_text(model, subset.terms)});
  }
  return lay_out(cells, "rrl");
}

double coverage(const Search& found) {
  double sum = 0;
  for (const ScoredSubset& subset : found.models) sum += subset.probability;
  return std::min(sum, 1.0);
}

std::string how_lines(const Model& model, const SearchOutcome& outcome) {
  const Search& found = outcome.search;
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
  text += labelled("Model prior", outcome.options.model_prior == ModelPrior::uniform
                                      ? "uniform: each subset is as likely as any other"
                                      : "beta-binomial: the share of terms that matter is unknown");
  if (found.refits) {
    const bool all = found.refits->count == found.models.size();
    text += labelled("Evidence", fmt::format("by {}{}", title_of(outcome.options.method),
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

Json convergence_json(const Search& found) {
  if (!found.chains) return {};
  const ChainSummary& chains = *found.chains;
  return {{"count", chain_count},
          {"sweeps", chains.sweeps},
          {"largest_se", chains.largest_se()},
          {"largest_gap", chains.largest_gap},
          {"coverage", coverage(found)},
          {"settled", chains.largest_se() <= poor_inclusion_se}};
}

}  // namespace

std::string search_summary(const Model& model, const SearchOutcome& outcome, std::size_t top) {
  const Search& found = outcome.search;
  const std::vector<ScoredSubset> leading = found.leading(top);
  return fmt::format("{}{}\n{}{}\n{}\n{}", outcome_line(model), prior_line(model),
                     found.inclusion.size() > 1 ? term_table(model, found) + '\n' : "", model_table(model, leading),
                     how_lines(model, outcome), wrapped(conclusion(model, found, leading.front())));
}

std::string search_json(const Model& model, const SearchOutcome& outcome, std::size_t top, const Notes& notes) {
  const Search& found = outcome.search;
  Json json{{"inclusion", Json::array()}, {"models", Json::array()}};
  for (std::size_t t = 1; t < found.inclusion.size(); ++t) {
    json["inclusion"].push_back(
        {{"term", model.encoding.terms[t].name},
         {"probability", found.inclusion[t]},
         {"prior_probability", found.prior_inclusion.empty() ? Json() : Json(found.prior_inclusion[t])},
         {"se", found.chains ? Json(found.chains->inclusion_se[t]) : Json()}});
  }
  for (const ScoredSubset& subset : found.leading(top)) {
    json["models"].push_back({{"terms", names_where(model, [&](std::size_t t) { return subset.terms[t]; })},
                              {"log_evidence", subset.log_evidence},
                              {"probability", subset.probability}});
  }
  json["visited"] = found.models.size();
  json["exhaustive"] = !found.chains;
  json["model_prior"] = model_prior_names[static_cast<std::size_t>(outcome.options.model_prior)];
  json["method"] = name_of(outcome.options.method);
  json["refitted"] = found.refits ? Json(found.refits->count) : Json();
  json["chains"] = convergence_json(found);
  json["notes"] = notes_json(notes);
  return json_text(json);
}

}  // namespace bayeslogit
