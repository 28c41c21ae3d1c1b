
#include <fmt/core.h>

#include <algorithm>

#include <numeric>
#include "bayeslogit/analysis/services/evidence.hpp"
#include "bayeslogit/inference/diagnostics/accuracy.hpp"
#include "bayeslogit/output/number_text.hpp"
#include "bayeslogit/output/render.hpp"
#include "bayeslogit/output/results/model_text.hpp"
#include "bayeslogit/output/results/shared.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

constexpr std::size_t most_terms = 24;

std::string gain_text(double gain) { return fmt::format("{:+.1f}", gain); }

// Past `most_terms` it shows those with the most evidence, unless `all`.
std::string term_summary(const ResultTable& table, std::span<const TermEvidence> terms, bool all) {
  if (terms.empty()) return "  There are no terms to test.\n";
  std::vector<std::size_t> shown(terms.size());
  std::iota(shown.begin(), shown.end(), 0);
  if (!all && shown.size() > most_terms) {
    std::ranges::stable_sort(shown, std::greater(),
                             [&](std::size_t t) { return terms[t].factors ? terms[t].factors->log_bf : -HUGE_VAL; });
    shown.resize(most_terms);
  }
  std::string text =
      table_text(table.only(shown)) + "\n  Each Bayes factor is for keeping the term, given all the others.\n";
  if (std::ranges::any_of(shown, [&](std::size_t t) { return terms[t].factors && terms[t].factors->label_changes(); }))
    text += "  * The label changes at this prior scale.\n";
  if (shown.size() < terms.size()) {
    text += fmt::format("  These are the {} best supported of {}; --all shows every one.\n", shown.size(),
                        with_commas(terms.size()));
  }
  return text;
}

// A reader needs only those that the table of terms does not have.
std::string column_summary(const ResultTable& table, std::span<const ColumnEvidence> columns) {
  std::vector<std::size_t> shown;
  for (std::size_t c = 0; c < columns.size(); ++c) {
    if (columns[c].terms > 1 && columns[c].log_bf) shown.push_back(c);
  }
  if (shown.empty()) return "";
  return "\n" + table_text(table.only(shown)) +
         "\n  Each of these is for keeping all the terms that hold the column.\n";
}

std::string evidence_lines(const Model& model, const ModelEvidence& evidence) {
  const RefitSummary& summary = evidence.summary;
  return labelled("Evidence", fmt::format("log p(data) {:.2f} = fit {:.2f} + Occam factor {:.2f}", summary.log_evidence,
                                          evidence.log_likelihood, evidence.log_occam_factor())) +
         evidence_caveats(model) +
         labelled("BIC", fmt::format("{:.2f}, which would guess {:.2f} for the log evidence", evidence.bic,
                                     -evidence.bic / 2)) +
         labelled("Method", summary.method == Method::laplace
                                ? fmt::format("laplace, whose check is {}", name_of(summary.checks.laplace.verdict()))
                                : std::string(name_of(summary.method)));
}

}  // namespace

ResultTable bayes_factor_table(std::span<const TermEvidence> terms) {
  ResultTable table({{"term", "term", Holds::heading},
                     {"log_bf", "Bayes factor", factor_text},
                     {"label", "evidence", Holds::words},
                     {"log_bf_half", "at half scale"},
                     {"log_bf_double", "at double"},
                     {"loo_gain", "elpd gain", gain_text},
                     {"loo_gain_se", "se", with_decimals(1), Holds::error}});
  for (const TermEvidence& term : terms) {
    if (!term.factors) {
      table.add({term.term, {}, shown_as({}, "in an interaction")});
      continue;
    }
    const std::string_view label = bayes_factor_label(term.factors->log_bf);
    const auto varied = [&](double log_bf) {
      return shown_as(log_bf, factor_text(log_bf) + (bayes_factor_label(log_bf) == label ? " " : "*"));
    };
    const ValueWithError gain = term.loo_gain.value_or(ValueWithError{NAN, NAN});
    table.add({term.term, term.factors->log_bf, label, varied(term.factors->half), varied(term.factors->twice),
               gain.value, gain.se});
  }
  if (std::ranges::none_of(terms, [](const TermEvidence& term) { return term.loo_gain.has_value(); }))
    table.hide("loo_gain");
  return table;
}

Result describe_evidence(const Model& model, const ModelEvidence& evidence, const Display& display) {
  Result result;
  result.set_all("", {{"method", name_of(evidence.summary.method)},
                      {"log_evidence", evidence.summary.log_evidence},
                      {"prior_learned", model.prior.is_learned()},
                      {"log_likelihood", evidence.log_likelihood},
                      {"log_occam_factor", evidence.log_occam_factor()},
                      {"bic", evidence.bic},
                      {"refitted", evidence.refitted}});
  result.sheet = bayes_factor_table(evidence.terms);
  ResultTable columns({{"name", "column", Holds::heading},
                       {"log_bf", "Bayes factor", factor_text},
                       {"label", "evidence", Holds::words}});
  for (const auto& [column, terms, log_bf] : evidence.columns)
    columns.add({model.encoding.columns[column].name, log_bf, log_bf ? bayes_factor_label(*log_bf) : ResultValue()});
  result.set("terms", result.sheet).set("columns", columns);
  result.summary = outcome_line(model) + prior_line(model) + "\n" + evidence_lines(model, evidence) + "\n" +
                   term_summary(result.sheet, evidence.terms, display.all) + column_summary(columns, evidence.columns);
  return result;
}

ResultTable ranking_table(const Comparison& comparison) {
  ResultTable table({{"model", "model", Holds::name},
                     {"method", Holds::words},
                     {"", "weights", Holds::count},
                     {"log_evidence", "log evidence", with_decimals(2)},
                     {"prior_learned", Holds::flag},
                     {"log_bf", "Bayes factor", factor_text},
                     {"probability", "probability", probability_text},
                     {"elpd", "elpd", with_decimals(1)},
                     {"elpd_diff", "difference", gain_text},
                     {"elpd_diff_se", "se", with_decimals(1), Holds::error}});
  for (const auto& [summary, log_bf, probability, elpd, difference] : comparison.models) {
    table.add({summary.name, name_of(summary.method), summary.size, summary.log_evidence, summary.prior_is_learned,
               log_bf, probability, elpd, difference.value, difference.se});
  }
  table.column("log_bf").show(0, "best");
  for (const char* key : {"elpd_diff", "elpd_diff_se"}) table.column(key).show(0, "");
  return table;
}

Result describe_comparison(const Response& response, const Comparison& comparison, const Display& display) {
  const std::string conclusion = joined(render(comparison.conclusions, display.wording), " ");
  Result result;
  result.sheet = ranking_table(comparison);
  result.set("models", result.sheet).set("conclusion", conclusion);
  result.summary =
      fmt::format("Comparing {} models of {}, each under its own prior: {}.\n\n{}\n{}", comparison.models.size(),
                  shortened(response.target, 40), events_text(response, comparison.models.front().summary.totals),
                  table_text(result.sheet), wrapped(conclusion));
  return result;
}

}  // namespace bayeslogit
