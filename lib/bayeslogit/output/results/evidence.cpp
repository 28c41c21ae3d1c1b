#include <fmt/format.h>

#include "bayeslogit/analysis/evidence/term_tests.hpp"
#include "bayeslogit/analysis/services/evidence.hpp"
#include "bayeslogit/inference/diagnostics/accuracy.hpp"
#include "bayeslogit/output/results/shared.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

constexpr std::size_t most_terms = 24;

std::string gain_text(double gain) { return fmt::format("{:+.1f}", gain); }

std::string tail_text(double p) { return p < 0.001 ? "<0.001" : fmt::format("{:.{}f}", p, p < 0.1 ? 3 : 2); }

ResultValue label_of(std::optional<double> log_bf) { return log_bf ? bayes_factor_label(*log_bf) : ResultValue(); }

View evidence_view(const Result& result, const ModelEvidence& evidence, bool all) {
  const std::vector<TermEvidence>& terms = evidence.terms;
  const std::vector<std::size_t> shown =
      all || terms.size() <= most_terms ? indices(0, terms.size()) : ranking(terms, support_for, most_terms);
  // A reader needs only the columns that the table of terms does not have.
  const std::vector<std::size_t> columns = filtered(indices(0, evidence.columns.size()), [&](std::size_t c) {
    return evidence.columns[c].terms > 1 && evidence.columns[c].log_bf;
  });
  const RefitSummary& summary = evidence.summary;
  return {{"bic_guess", -evidence.bic / 2},
          {"verdict", summary.method == Method::laplace ? name_of(summary.checks.laplace.verdict()) : ""},
          {"terms", shown.empty() ? "" : table_text(result.sheet.only(shown))},
          {"any_sensitive", std::ranges::any_of(shown, [&](std::size_t t) { return label_is_sensitive(terms[t]); })},
          {"cut", cut_view(shown.size(), terms.size())},
          {"columns", columns.empty() ? "" : table_text(result.table("columns")->only(columns))}};
}

}  // namespace

double support_for(const TermEvidence& term) { return term.factors ? term.factors->log_bf : -HUGE_VAL; }
bool label_is_sensitive(const TermEvidence& term) { return term.factors && term.factors->label_changes(); }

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
    columns.add({model.encoding.columns[column].name, log_bf, label_of(log_bf)});
  result.set("terms", result.sheet).set("columns", columns);
  result.summary = summary_text("evidence", result, model, evidence_view(result, evidence, display.all));
  return result;
}

ResultTable term_test_table(std::span<const TermTest> tests) {
  ResultTable table({{"term", "term", Holds::heading},
                     {"coefficients", "coefficients", Holds::count},
                     {"tail_probability", "tail probability", tail_text},
                     {"log_bf", "Bayes factor", factor_text},
                     {"label", "evidence", Holds::words}});
  for (const TermTest& test : tests) {
    const char* why_not = test.is_in_interaction ? "in an interaction" : "too few clusters";
    table.add({test.term, test.coefficients, test.tail_probability ? ResultValue(*test.tail_probability) : why_not,
               test.log_bf, label_of(test.log_bf)});
  }
  if (std::ranges::any_of(tests, [](const TermTest& test) { return test.log_bf.has_value(); })) return table;
  for (const char* key : {"log_bf", "label"}) table.hide(key);
  return table;
}

Result describe_term_tests(const Model& model, std::span<const TermTest> tests) {
  Result result;
  result.set("method", name_of(model.method)).set("log_evidence");
  set_study(result, model);
  result.sheet = term_test_table(tests);
  result.set("terms", result.sheet);
  result.summary =
      summary_text("term_tests", result, model, {{"terms", tests.empty() ? "" : table_text(result.sheet)}});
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
  result.summary = fill_template(Medium::terminal, "comparison",
                                 {{"count", comparison.models.size()},
                                  {"model", outcome_view(response)},
                                  {"totals", totals_view(comparison.models.front().summary.totals)},
                                  {"table", table_text(result.sheet)},
                                  {"conclusion", conclusion}});
  return result;
}

}  // namespace bayeslogit
