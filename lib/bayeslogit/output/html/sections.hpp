// Each function fills the field of its name in the templates, and gives an absent view if that does not apply.
#pragma once

#include "bayeslogit/output/html/draft.hpp"
#include "bayeslogit/output/results/shared.hpp"

namespace bayeslogit::html {

// A figure has at most this many rows, which fit a printed page.
inline constexpr std::size_t most_rows = 30;

inline constexpr std::size_t label_width = 120;  // of a name in a figure

View summary_view(Draft& draft);
View data_view(Draft& draft);
View prior_view(Draft& draft);
View odds_view(Draft& draft);
View side_by_side_view(Draft& draft);
View risk_view(Draft& draft);
View groups_view(Draft& draft);
View comparison_view(Draft& draft);
View evidence_view(Draft& draft);
View inclusion_view(Draft& draft);
View prediction_view(Draft& draft);
View laplace_view(Draft& draft);
View equation_view(Draft& draft);
View methods_view(Draft& draft, const std::vector<std::string>& command);

// Figures of the section on risks, which the summary also draws. A curve's is of one class of the outcome.
View curve_figure(Draft& draft, const std::string& name, const RiskCurve& curve, std::size_t outcome);
View effects_figure(Draft& draft, const std::string& name, std::span<const Effect> effects);
View odds_figure(Draft& draft, const std::string& name, std::size_t most);
// The id of a curve's figure in that section.
std::string curve_anchor(const RiskCurve& curve);

// Whether the leading model of a comparison leads under narrower and wider priors too, as a sentence.
std::string ranking_sentence(const Draft& draft);

// How the kind of outcome and the link are spoken of.
struct OutcomeWords {
  std::string model;      // "logistic regression"
  std::string ratio;      // "odds ratio"; empty if a coefficient is the logarithm of no ratio
  std::string predictor;  // "log-odds"
  std::string link;       // as the equation has it
  bool has_classes = false;
  bool is_ordinal = false;
  bool is_matched = false;
};
OutcomeWords outcome_words(const Response& response);

std::string capitalised(std::string text);
// For names.mustache: "a, b and c", or "a, b, c and 4 more".
View names_view(const std::vector<std::string>& names);

// The prior in one sentence.
std::string prior_sentence(const Model& model);
// Fixed decimals, with a true minus sign.
std::string fixed(double value, int decimals);
std::string bayes_factor(double log_bf);
std::string percent_text(double share);
inline std::string range_text(const std::string& lower, const std::string& upper) { return lower + " to " + upper; }
// The total of a list that was cut short, else nothing.
std::string total_if_cut(std::size_t shown, std::size_t total);

}  // namespace bayeslogit::html
