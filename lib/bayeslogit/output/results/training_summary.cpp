// The values of templates/training.mustache that the result itself does not hold.
#include <fmt/format.h>

#include "bayeslogit/analysis/services/training.hpp"
#include "bayeslogit/inference/diagnostics/accuracy.hpp"
#include "bayeslogit/inference/multilevel/sampling/chains.hpp"
#include "bayeslogit/output/results/shared.hpp"

namespace bayeslogit {
namespace {

// What was used, and why if the program chose it.
std::string method_text(const Training& training) {
  const Model& model = training.model;
  if (model.response.study.is_survey()) return "IRLS, and a t whose scale is the design-based (sandwich) covariance";
  if (model.method == Method::laplace) return "IRLS and the Laplace approximation";
  constexpr std::array steps{"", "a correction", "expectation propagation", "sampling"};
  const bool by_quadrature = model.method == Method::corrected && model.posterior.groups;
  std::string text = fmt::format("IRLS and Laplace, then {}",
                                 by_quadrature ? "quadrature" : steps[static_cast<std::size_t>(model.method)]);
  if (!model.method_was_chosen() || !training.check) return text;
  if (training.check->is_good()) return text + " for more accuracy";
  return fmt::format("{}, since Laplace's check is {}", text, name_of(training.check->verdict()));
}

std::string verdict_text(Verdict verdict, bool colour) {
  constexpr std::array hues{32, 33, 31};
  if (!colour) return std::string(name_of(verdict));
  return fmt::format("\033[{}m{}\033[0m", hues[static_cast<std::size_t>(verdict)], name_of(verdict));
}

View spreads_view(const ResultTable& table, std::span<const GroupTerm> terms) {
  const auto is_centred = [](const GroupTerm& term) { return term.is_centred && !term.slopes.empty(); };
  return {{"table", table_text(table)},
          {"is_centred", std::ranges::any_of(terms, is_centred)},
          {"counts_slopes", std::ranges::any_of(terms, [](const GroupTerm& term) { return !term.moments.empty(); })}};
}

}  // namespace

std::string training_summary(const Result& result, const Training& training, const Display& display, View batch) {
  const Model& model = training.model;
  View view{{"batch", std::move(batch)},
            {"estimates", estimates_view(training, *result.table("coefficients"), display)},
            {"has_terms", !model.encoding.is_bare()},
            {"steps", method_text(training)},
            {"scope", model.training.is_updated() ? ", for the new rows" : ""},
            {"by_ep", model.method == Method::ep},
            {"by_laplace", model.method == Method::laplace}};
  if (!training.spreads.empty()) view.set("spreads", spreads_view(*result.table("groups"), model.encoding.groups));
  if (const auto& check = training.refined_check)
    view.set("refined", accuracy_view(*check, tolerated_errors(model.method)));
  if (const auto& check = training.check; check && (model.method == Method::laplace || !model.method_was_chosen()))
    view.set("laplace_check", accuracy_view(*check, good_limits))
        .set("coloured", verdict_text(check->verdict(), display.colour));
  if (const auto& sampling = training.sampling)
    view.set({{"whole_ess", std::round(sampling->ess)},
              {"has_useful_se", !sampling->chains || sampling->log_evidence_se < largest_useful_se}});
  return summary_text("training", result, model, std::move(view));
}

}  // namespace bayeslogit
