// Each function fills the field of its name in the templates, and gives an absent view if that does not apply.
#pragma once

#include "bayeslogit/output/html/draft.hpp"
#include "bayeslogit/output/number_text.hpp"
#include "bayeslogit/output/results/shared.hpp"

namespace bayeslogit::html {

View summary_view(Draft& draft);
View data_view(Draft& draft);
View study_view(Draft& draft);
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
View odds_figure(Draft& draft, const std::string& name, std::size_t most);
// The name of one of a curve's values, or of its partner's.
std::string curve_value_name(const Draft& draft, const RiskCurve& curve, std::size_t index, bool of_partner = false);
// "trial", or "site and patient".
std::string group_names(const Draft& draft, std::span<const std::size_t> terms);
// The id of a curve's figure in that section.
std::string curve_anchor(const RiskCurve& curve);

// Whether the leading model of a comparison leads under narrower and wider priors too, as a sentence.
std::string ranking_sentence(const Draft& draft);

// How the kind of outcome and the link are spoken of.
struct OutcomeWords {
  std::string model;      // "logistic regression"
  std::string ratio;      // "odds ratio"; empty if a coefficient is the logarithm of no ratio
  std::string predictor;  // "log-odds"
};
OutcomeWords outcome_words(const Response& response);

// For names.mustache: "a, b and c", or "a, b, c and 4 more".
View names_view(const std::vector<std::string>& names);

// The prior in one sentence.
std::string prior_sentence(const Model& model);
std::string bayes_factor(double log_bf);
// The total of a list that was cut short, else nothing.
std::string total_if_cut(std::size_t shown, std::size_t total);

}  // namespace bayeslogit::html
