// The equation, the methods paragraph, and the commands that make the report again.
#include <fmt/format.h>

#include "bayeslogit/inference/likelihood/binomial.hpp"
#include "bayeslogit/output/html/sections.hpp"
#include "bayeslogit/support/base/shell.hpp"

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
    const auto knots = mapped(encoding.variables[v].spline.knots(), [](double x) { return rounded_text(x, 6); });
    splines.push_back({{"name", encoding.variable_name(v)},
                       {"column", draft.column_name(encoding.variables[v].column)},
                       {"smooth", encoding.variables[v].spline.is_smooth()},
                       {"knots", listed_whole(knots)},
                       {"curves", encoding.width(v)}});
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
  std::vector<std::string> texts;
  std::map<std::string, std::vector<std::string>> terms;
  for (std::size_t t = 1; t < draft.encoding.terms.size() && !draft.model.prior.is_flat(); ++t) {
    const std::string text = term_prior_text(draft.model, t);
    add_once(texts, text);
    terms[text].push_back(draft.labels.term(draft.encoding, t));
  }
  return mapped(texts, [&](const std::string& text) {
    return View{{"text", text}, {"whose", texts.size() == 1 ? "" : listed_whole(terms[text])}};
  });
}

View commands_view(const Draft& draft, const std::vector<std::string>& report_command) {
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
  const auto shown = mapped(lines, [&](const std::string& line) { return draft.without_folders(line); });
  return {{"commands", shown}, {"shortened", shown != lines}, {"unrecorded", names_view(unrecorded)}};
}

}  // namespace

View equation_view(Draft& draft) {
  const Encoding& encoding = draft.encoding;
  const std::size_t count = draft.findings.coefficients.size();
  const std::size_t shown = count > most_equation_parts ? most_equation_parts / 2 : count;
  std::vector<View> parts;
  ResultTable all({{"", "Coefficient", Holds::heading}, {"", "Estimate"}, {"", "sd"}});
  for (const Estimate& estimate : draft.findings.coefficients) {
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
  const auto is_categorical = [&](const Variable& v) { return encoding.columns[v.column].is_categorical(); };
  return {{"parts", parts},
          {"rest", shown < count ? count - shown : View()},
          {"all", draft.table("coefficients", all, SIZE_MAX)},
          {"offset", draft.model.response.offset},
          {"indicators", std::ranges::any_of(encoding.variables, is_categorical)},
          {"missing_indicators", contains(encoding.variables, Transform::missing, &Variable::transform)},
          {"logs", contains(encoding.variables, Transform::log, &Variable::transform)},
          {"splines", spline_views(draft)}};
}

View methods_view(Draft& draft, const std::vector<std::string>& command) {
  const Model& model = draft.model;
  const Findings& findings = draft.findings;
  const auto effects = std::span(model.prior.terms).subspan(1);
  const auto is_correlated = [](const GroupTerm& term) { return term.correlated && term.effects() > 1; };
  RiskEffort effort = findings.effects.effort;
  effort += findings.risks.effort;
  View view = commands_view(draft, command);
  if (!model.is_average() && !model.prior.is_flat()) view.set(fmt::format("by_{}", name_of(model.method)), true);
  if (model.posterior.pooling) {
    const Estimate& worst = *std::ranges::max_element(findings.coefficients, {}, &Estimate::missing_information);
    view.set({{"auxiliary", listed_whole(model.response.study.auxiliary)},
              {"most_missing", worst.missing_information.value_or(0)},
              {"worst", worst.name}});
  }
  return view.set({{"terms", listed_whole(draft.term_names(draft.encoding))},
                   {"has_splines", !spline_views(draft).empty()},
                   {"standardised", !model.prior.is_flat() && std::ranges::any_of(effects, &TermPrior::is_scaled)},
                   {"priors", prior_views(draft)},
                   {"widened", model.prior.widening > 1 ? model.prior.scale : View()},
                   {"correlated", std::ranges::any_of(draft.encoding.groups, is_correlated)},
                   {"draws", effort.draws > 0 ? effort.draws : View()}});
}

}  // namespace bayeslogit::html
