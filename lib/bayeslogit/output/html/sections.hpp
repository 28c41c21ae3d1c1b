// Each view fills the field of its name in the templates, and is false if that does not apply.
#pragma once

#include "bayeslogit/output/html/draft.hpp"

namespace bayeslogit::html {

using Section = View(Draft& draft);
Section summary_view, comparison_view, contest_view, side_by_side_view, risk_view, odds_view, groups_view, data_view,
    prior_view, evidence_view, term_tests_view, inclusion_view, prediction_view, laplace_view, equation_view;
View methods_view(Draft& draft, const std::vector<std::string>& command);

// Figures of other sections, which the summary also draws. A curve's is of one class of the outcome.
View curve_figure(Draft& draft, const std::string& name, const RiskCurve& curve, std::size_t outcome);
View odds_figure(Draft& draft, const std::string& name, std::size_t most);
// The id of a curve's figure in the section on risks.
std::string curve_anchor(const RiskCurve& curve);
// For names.mustache: "a, b and c", or "a, b, c and 4 more".
View names_view(const std::vector<std::string>& names);

}  // namespace bayeslogit::html
