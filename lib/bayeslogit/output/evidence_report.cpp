#include "bayeslogit/output/evidence_report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "bayeslogit/inference/diagnostics/accuracy.hpp"
#include "bayeslogit/output/json.hpp"
#include "bayeslogit/output/model_text.hpp"
#include "bayeslogit/output/text_table.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

constexpr std::size_t most_terms = 24;

std::string gain_text(const ValueWithError& gain) { return fmt::format("{:+.1f} ({:.1f})", gain.value, gain.se); }

std::vector<const TermEvidence*> terms_to_show(const std::vector<TermEvidence>& terms, bool all_terms) {
  std::vector<const TermEvidence*> shown(terms.size());
  std::ranges::transform(terms, shown.begin(), [](const TermEvidence& term) { return &term; });
  if (all_terms || shown.size() <= most_terms) return shown;
  std::ranges::stable_sort(shown, std::greater(),
                           [](const TermEvidence* term) { return term->factors ? term->factors->log_bf : -HUGE_VAL; });
  shown.resize(most_terms);
  return shown;
}

std::string bayes_factor_table(const ModelEvidence& evidence, bool all_terms) {
  const bool has_gains =
      std::ranges::any_of(evidence.terms, [](const TermEvidence& term) { return term.loo_gain.has_value(); });
  TextRows cells{{"term", "Bayes factor", "evidence", "at half scale", "at double", has_gains ? "elpd gain (se)" : ""}};
  bool any_changes = false;
  const std::vector<const TermEvidence*> shown = terms_to_show(evidence.terms, all_terms);
  for (const TermEvidence* term : shown) {
    if (!term->factors) {
      cells.push_back({shortened(term->term, 28), "", "in an interaction"});
      continue;
    }
    const std::string_view label = bayes_factor_label(term->factors->log_bf);
    const auto varied = [&](double log_bf) {
      return factor_text(log_bf) + (bayes_factor_label(log_bf) == label ? " " : "*");
    };
    any_changes = any_changes || term->factors->label_changes();
    cells.push_back({shortened(term->term, 28), factor_text(term->factors->log_bf), std::string(label),
                     varied(term->factors->half), varied(term->factors->twice),
                     term->loo_gain ? gain_text(*term->loo_gain) : ""});
  }
  std::string text =
      lay_out(cells, "lrlrrr") + "\n  Each Bayes factor is for keeping the term, given all the others.\n";
  if (any_changes) text += "  * The label changes at this prior scale.\n";
  if (shown.size() < evidence.terms.size()) {
    text += fmt::format("  These are the {} best supported of {}; --all shows every one.\n", shown.size(),
                        with_commas(evidence.terms.size()));
  }
  return text;
}

Json term_json(const TermEvidence& term) {
  const auto& factors = term.factors;
  return {{"term", term.term},
          {"log_bf", factors ? Json(factors->log_bf) : Json()},
          {"log_bf_half", factors ? Json(factors->half) : Json()},
          {"log_bf_double", factors ? Json(factors->twice) : Json()},
          {"label", factors ? Json(bayes_factor_label(factors->log_bf)) : Json()},
          {"loo_gain", term.loo_gain ? Json(term.loo_gain->value) : Json()},
          {"loo_gain_se", term.loo_gain ? Json(term.loo_gain->se) : Json()}};
}

}  // namespace

std::string evidence_summary(const Model& model, const ModelEvidence& evidence, bool all_terms) {
  const RefitSummary& summary = evidence.summary;
  std::string text = outcome_line(model) + prior_line(model) + "\n";
  text += labelled("Evidence", fmt::format("log p(data) {:.2f} = fit {:.2f} + Occam factor {:.2f}",
                                           summary.log_evidence, evidence.log_likelihood, evidence.log_occam_factor()));
  text += evidence_caveats(model);
  text += labelled(
      "BIC", fmt::format("{:.2f}, which would guess {:.2f} for the log evidence", evidence.bic, -evidence.bic / 2));
  text += labelled("Method", summary.method == Method::laplace
                                 ? fmt::format("laplace, whose check is {}", name_of(summary.checks.laplace.verdict()))
                                 : std::string(name_of(summary.method)));
  return text + "\n" +
         (evidence.terms.empty() ? "  There are no terms to test.\n" : bayes_factor_table(evidence, all_terms));
}

std::string evidence_json(const Model& model, const ModelEvidence& evidence, const Notes& notes) {
  Json terms = Json::array();
  for (const TermEvidence& term : evidence.terms) terms.push_back(term_json(term));
  return json_text({{"method", name_of(evidence.summary.method)},
                    {"log_evidence", evidence.summary.log_evidence},
                    {"prior_learned", model.prior.is_learned()},
                    {"log_likelihood", evidence.log_likelihood},
                    {"log_occam_factor", evidence.log_occam_factor()},
                    {"bic", evidence.bic},
                    {"refitted", evidence.refitted},
                    {"terms", terms},
                    {"notes", notes_json(notes)}});
}

std::string comparison_summary(const Response& response, const Comparison& comparison) {
  TextRows cells{{"model", "weights", "log evidence", "Bayes factor", "probability", "elpd", "difference (se)"}};
  for (const RankedModel& model : comparison.models) {
    const bool is_best = &model == &comparison.models.front();
    cells.push_back({shortened(model.summary.name, 40), with_commas(model.summary.size),
                     fmt::format("{:.2f}", model.summary.log_evidence), is_best ? "best" : factor_text(model.log_bf),
                     probability_text(model.probability), fmt::format("{:.1f}", model.elpd),
                     is_best ? "" : gain_text(model.elpd_diff)});
  }
  return fmt::format("Comparing {} models of {}, each under its own prior: {}.\n\n{}\n{}", comparison.models.size(),
                     shortened(response.target, 40), events_text(response, comparison.models.front().summary.totals),
                     lay_out(cells, "lrrrrrr"), wrapped(joined(render(comparison.conclusions, as_flag), " ")));
}

std::string comparison_json(const Comparison& comparison, const Notes& notes) {
  Json models = Json::array();
  for (const RankedModel& model : comparison.models) {
    models.push_back({{"model", model.summary.name},
                      {"method", name_of(model.summary.method)},
                      {"log_evidence", model.summary.log_evidence},
                      {"prior_learned", model.summary.prior_is_learned},
                      {"log_bf", model.log_bf},
                      {"probability", model.probability},
                      {"elpd", model.elpd},
                      {"elpd_diff", model.elpd_diff.value},
                      {"elpd_diff_se", model.elpd_diff.se}});
  }
  return json_text({{"models", models},
                    {"conclusion", joined(render(comparison.conclusions, as_flag), " ")},
                    {"notes", notes_json(notes)}});
}

}  // namespace bayeslogit
