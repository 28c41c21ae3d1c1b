// The equation, the methods paragraph, and the commands that make the report again.
#include <fmt/format.h>
#include "bayeslogit/inference/likelihood/binomial.hpp"
#include "bayeslogit/output/html/sections.hpp"
#include "bayeslogit/support/base/shell.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit::html {

namespace {

constexpr std::size_t most_equation_parts = 40;

// Enough digits that rounding moves no row's log-odds by much over a thousandth, however far a column is from 0.
int digits_for(const Encoding& encoding, const Estimate& estimate) {
  double reach = std::abs(estimate.mean);
  for (const std::size_t v : encoding.terms[estimate.term].variables) {
    const Variable& variable = encoding.variables[v];
    const ColumnStats& spread = variable.polynomial ? encoding.column_of(v).spread : variable.spread;
    if (!encoding.is_categorical(v))
      reach *= std::pow(std::max(-spread.least, spread.greatest), variable.polynomial ? variable.exponent : 1);
  }
  return 4 + static_cast<int>(std::clamp(std::floor(std::log10(reach)), 0.0, 12.0));
}

std::vector<View> spline_views(const Draft& draft) {
  const Encoding& encoding = draft.encoding;
  std::vector<View> splines;
  for (std::size_t v = 0; v < encoding.variables.size(); ++v) {
    if (!encoding.is_spline(v)) continue;
    std::vector<std::string> knots;
    for (const double knot : encoding.variables[v].spline.knots()) knots.push_back(rounded_text(knot, 6));
    splines.push_back({{"name", encoding.variable_name(v)},
                       {"column", draft.column_name(encoding.variables[v].column)},
                       {"smooth", encoding.variables[v].spline.is_smooth()},
                       {"knots", listed(knots, knots.size())},
                       {"curves", counted(static_cast<double>(encoding.width(v)), "curve")}});
  }
  return splines;
}

// The prior of each of a term's coefficients, on the basis where it is stated.
std::string term_prior_text(const Model& model, std::size_t t) {
  const TermPrior& prior = model.prior.terms[t];
  if (!prior.is_scaled())
    return fmt::format("normal priors with mean {} and sd {}, in the columns’ own units", rounded_text(prior.mean, 6),
                       rounded_text(prior.sd, 6));
  double scale = model.prior.width(t) * model.response.link->prior_factor();
  for (const std::size_t v : model.encoding.terms[t].variables)
    scale /= model.encoding.is_spline(v) ? model.encoding.prior_unit(v) : 1;
  const bool is_learned = prior.is_learned() || model.prior.scale_is_learned;
  return (prior.is_normal() ? "normal priors with mean 0 and sd "
                            : fmt::format("Student-t priors with {:g} degrees of freedom, centre 0 and scale ",
                                          prior.degrees_of_freedom)) +
         rounded_text(scale) + (is_learned ? " (chosen by maximising the evidence)" : "");
}

// Terms with the same prior are named together.
std::vector<View> prior_views(const Draft& draft) {
  std::vector<std::pair<std::string, std::vector<std::string>>> priors;
  for (std::size_t t = 1; t < draft.encoding.terms.size() && !draft.model.prior.is_flat(); ++t) {
    const std::string text = term_prior_text(draft.model, t);
    auto same = std::ranges::find_if(priors, [&](const auto& each) { return each.first == text; });
    if (same == priors.end()) same = priors.insert(same, {text, {}});
    same->second.push_back(draft.labels.term(draft.encoding, t));
  }
  std::vector<View> views;
  views.reserve(priors.size());
  for (const auto& [text, terms] : priors)
    views.push_back({{"text", text}, {"whose", priors.size() == 1 ? "" : listed(terms, terms.size())}});
  return views;
}

void add_commands(const Draft& draft, const std::vector<std::string>& report_command, View& view) {
  std::vector<std::string> lines;
  std::vector<std::string> unrecorded;
  for (const auto& [name, model, curve] : draft.findings.models) {
    const Provenance& training = model.training;
    if (model.spec().command().empty() || model.is_average()) unrecorded.push_back(draft.without_folders(name));
    if (model.spec().command().empty()) continue;
    // An average is saved beside the model that was searched, which it may not replace.
    const std::string output = shell_word(model.is_average() ? name + ".searched" : name);
    lines.push_back(shell_line(CommandLine(model.spec(), training.batches.front().files).words()) + " -o " + output);
    for (const Batch& batch : std::span(training.batches).subspan(1)) {
      lines.push_back(fmt::format("bayeslogit update {} -m {}{}{}", shell_line(batch.files), output,
                                  batch.spec.given().empty() ? "" : " ", shell_line(batch.spec.flags())));
    }
    if (model.is_average())
      lines.push_back(fmt::format("bayeslogit evidence {} --search -o {}", output, shell_word(name)));
  }
  lines.push_back(shell_line(report_command));
  const std::vector<std::string> as_typed = lines;
  for (std::string& line : lines) line = draft.without_folders(line);
  view.set("commands", lines).set("shortened", lines != as_typed).set("unrecorded", names_view(unrecorded));
}

}  // namespace

View equation_view(Draft& draft) {
  const Findings& findings = draft.findings;
  const Model& model = findings.study.model;
  const Encoding& encoding = model.encoding;
  const std::size_t count = findings.coefficients.size();
  const std::size_t shown = count > most_equation_parts ? most_equation_parts / 2 : count;
  std::vector<View> parts;
  ResultTable all({{"", "Coefficient", Holds::heading}, {"", "Estimate"}, {"", "sd"}});
  for (const Estimate& estimate : findings.coefficients) {
    const int digits = digits_for(encoding, estimate);
    const std::string mean = rounded_text(estimate.mean, digits);
    all.add({estimate.name, mean, rounded_text(estimate.sd)});
    if (parts.empty()) {
      parts.push_back({{"number", mean}, {"name", estimate.name == intercept_name ? "" : estimate.name}});
    } else if (parts.size() < shown) {
      parts.push_back({{"number", (estimate.mean < 0 ? "− " : "+ ") + rounded_text(std::abs(estimate.mean), digits)},
                       {"name", estimate.name}});
    }
  }
  const auto uses = [&](Transform transform) {
    return std::ranges::count(encoding.variables, transform, &Variable::transform) > 0;
  };
  return {{"parts", parts},
          {"rest", shown < count ? with_commas(count - shown) + " more" : ""},
          {"all", draft.table("coefficients", all, SIZE_MAX)},
          {"offset", model.response.offset.value_or("")},
          {"indicators",
           std::ranges::any_of(encoding.variables,
                               [&](const Variable& v) { return encoding.columns[v.column].is_categorical(); })},
          {"missing_indicators", uses(Transform::missing)},
          {"logs", uses(Transform::log)},
          {"splines", spline_views(draft)}};
}

View methods_view(Draft& draft, const std::vector<std::string>& command) {
  const Model& model = draft.model;
  const Encoding& encoding = draft.encoding;
  std::vector<std::string> terms;
  for (std::size_t t = 1; t < encoding.terms.size(); ++t) terms.push_back(draft.labels.term(encoding, t));
  RiskEffort effort = draft.findings.effects.effort;
  effort += draft.findings.risks.effort;
  const bool is_single = !model.is_average() && !model.prior.is_flat();
  View view{
      {"terms", terms.empty() ? "" : listed(terms, terms.size())},
      {"has_splines", !spline_views(draft).empty()},
      {"standardised",
       !model.prior.is_flat() && std::ranges::any_of(std::span(model.prior.terms).subspan(1), &TermPrior::is_scaled)},
      {"priors", prior_views(draft)},
      {"by_laplace", is_single && model.method == Method::laplace},
      {"widened", model.prior.widening > 1 ? rounded_text(model.prior.scale) : ""},
      {"by_correction", is_single && model.method == Method::corrected},
      {"by_ep", is_single && model.method == Method::ep},
      {"by_sampling", is_single && model.method == Method::sample},
      {"correlated", std::ranges::any_of(encoding.groups,
                                         [](const GroupTerm& term) { return term.correlated && term.effects() > 1; })},
      {"draws", effort.draws > 0 ? with_commas(effort.draws) : ""}};
  add_commands(draft, command, view);
  return view;
}

}  // namespace bayeslogit::html
