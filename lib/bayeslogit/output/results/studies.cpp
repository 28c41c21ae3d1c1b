// What is said of a survey design and of imputation.
#include "bayeslogit/output/results/studies.hpp"

#include <fmt/core.h>

#include "bayeslogit/analysis/evidence/term_evidence.hpp"
#include "bayeslogit/analysis/evidence/term_tests.hpp"
#include "bayeslogit/inference/studies/pooling.hpp"
#include "bayeslogit/output/number_text.hpp"
#include "bayeslogit/output/render.hpp"
#include "bayeslogit/output/results/model_text.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

std::string tail_text(double p) { return p < 0.001 ? "<0.001" : fmt::format("{:.{}f}", p, p < 0.1 ? 3 : 2); }

std::string share_text(double share) { return fmt::format("{:.0f}%", 100 * share); }

}  // namespace

StudyColumns::StudyColumns(const Model& model, const Estimator& estimate)
    : is_pooled_(model.posterior.pooling != nullptr) {
  if (!model.simple_covariance) return;
  const Gaussian& own = model.posterior.gaussian;
  const std::vector<Estimate> simple = estimate({{own.mean, model.simple_covariance}});
  const std::vector<Estimate> designed =
      estimate({{own.mean, is_pooled_ ? model.posterior.pooling->within : own.covariance}});
  for (std::size_t row = 0; row < simple.size(); ++row)
    design_effects_.push_back(std::pow(designed[row].sd / simple[row].sd, 2));
}

void StudyColumns::add_fields(std::vector<ResultField>& fields) const {
  if (!design_effects_.empty()) fields.emplace_back("design_effect", "deff", with_decimals(2));
  if (is_pooled_) fields.emplace_back("missing_information", "FMI", share_text);
}

void StudyColumns::add_values(std::size_t row, const Estimate& estimate, std::vector<ResultValue>& values) const {
  if (!design_effects_.empty()) values.emplace_back(design_effects_[row]);
  if (is_pooled_) values.emplace_back(estimate.missing_information);
}

void set_study(Result& result, const Model& model) {
  if (model.response.study.is_survey()) {
    const DesignRecord& design = *model.record->design;
    result.set_all("design.",
                   {{"clusters", design.clusters}, {"strata", design.strata}, {"df", design.clusters - design.strata}});
  }
  if (model.posterior.pooling) result.set("imputation.count", model.posterior.pooling->count);
}

std::string study_lines(const Model& model, bool explains_columns) {
  const StudyDesign& study = model.response.study;
  std::string text;
  if (study.is_survey()) {
    const DesignRecord& design = *model.record->design;
    text += labelled(
        "Design",
        fmt::format("{}{}{}; {} of freedom",
                    study.sampling_weights ? "weighted by " + shortened(*study.sampling_weights, 24) + "; " : "",
                    counted(design.clusters, study.cluster ? "cluster" : "independent row"),
                    study.strata ? " in " + with_commas(design.strata) + " strata" : "",
                    counted(design.degrees_of_freedom(), "degree")));
    if (explains_columns)
      text += labelled("", "deff, the design effect, is the variance over that in a simple random sample");
  }
  if (const auto& pooling = model.posterior.pooling) {
    text += labelled("Imputation", fmt::format("{} {}, pooled by Rubin's rules", counted(pooling->count, "table"),
                                               study.imputations ? "from the file" : "imputed to suit the model"));
    if (explains_columns) text += labelled("", "FMI is the fraction of the information on a term that is missing");
  }
  return text;
}

ResultTable term_test_table(std::span<const TermTest> tests) {
  ResultTable table({{"term", "term", Holds::heading},
                     {"coefficients", "coefficients", Holds::count},
                     {"tail_probability", "tail probability", tail_text},
                     {"log_bf", "Bayes factor", factor_text},
                     {"label", "evidence", Holds::words}});
  for (const TermTest& test : tests) {
    table.add({test.term, test.coefficients,
               test.tail_probability ? ResultValue(*test.tail_probability)
                                     : shown_as({}, test.is_in_interaction ? "in an interaction" : "too few clusters"),
               test.log_bf, test.log_bf ? ResultValue(bayes_factor_label(*test.log_bf)) : ResultValue()});
  }
  if (std::ranges::any_of(tests, [](const TermTest& test) { return test.log_bf.has_value(); })) return table;
  for (const char* key : {"log_bf", "label"}) table.hide(key);
  return table;
}

std::string term_test_explanation(const Model& model) {
  std::string text =
      model.response.study.is_survey()
          ? "There is no evidence and no Bayes factor under a survey design, since a weighted likelihood of clustered "
            "rows is not the probability of the data."
          : "Pooled imputations have no evidence, since each completed table holds values that were never seen.";
  if (!model.response.study.is_survey() && !model.prior.is_flat())
    text +=
        " Each Bayes factor is the term's prior density at 0 over its pooled posterior density there (Savage-Dickey).";
  text +=
      " A term's tail probability is the posterior probability of all values that are less probable than no effect. It "
      "reads like the p-value of a joint Wald test: a small one says that the term matters.";
  return model.encoding.groups.empty() ? text : text + " Group terms are not tested.";
}

Result describe_term_tests(const Model& model, std::span<const TermTest> tests) {
  Result result;
  result.set("method", name_of(model.method)).set("log_evidence");
  set_study(result, model);
  result.sheet = term_test_table(tests);
  result.set("terms", result.sheet);
  result.summary = outcome_line(model) + prior_line(model) + "\n" + study_lines(model, false) + "\n" +
                   (tests.empty() ? "  There are no terms to test.\n" : table_text(result.sheet)) + "\n" +
                   wrapped(term_test_explanation(model));
  return result;
}

}  // namespace bayeslogit
