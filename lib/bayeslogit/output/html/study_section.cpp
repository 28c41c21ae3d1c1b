// What the report says of a survey design and of multiple imputation, in several of its sections.
#include "bayeslogit/inference/studies/pooling.hpp"
#include "bayeslogit/output/html/sections.hpp"
#include "bayeslogit/output/number_text.hpp"
#include "bayeslogit/output/results/studies.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit::html {
namespace {

View survey_view(const Findings& findings) {
  const auto& [name, model, data] = findings.study;
  const StudyDesign& study = model.response.study;
  if (!study.is_survey()) return {};
  const DesignRecord& design = *model.record->design;
  const bool has_rate = study.sampling_weights && !model.response.has_classes();
  return {{"sampling_weights", study.sampling_weights.value_or("")},
          {"weighted_rate", has_rate ? percent_text(data.totals.events / data.totals.trials) : ""},
          {"cluster", study.cluster.value_or("")},
          {"clusters", counted(design.clusters, "cluster")},
          {"design_strata", study.strata.value_or("")},
          {"strata_count", with_commas(design.strata)},
          {"degrees", counted(design.degrees_of_freedom(), "degree")}};
}

View pooling_view(const Findings& findings) {
  const Model& model = findings.study.model;
  if (!model.posterior.pooling) return {};
  const StudyDesign& study = model.response.study;
  const Estimate& worst = *std::ranges::max_element(findings.coefficients, {}, &Estimate::missing_information);
  return {{"tables", with_commas(model.posterior.pooling->count)},
          {"own", study.makes_imputations},
          {"auxiliary", study.auxiliary.empty() ? "" : listed(study.auxiliary, study.auxiliary.size())},
          {"most_missing", percent_text(worst.missing_information.value_or(0))},
          {"worst", worst.name}};
}

}  // namespace

View study_view(Draft& draft) {
  const Findings& findings = draft.findings;
  if (!draft.model.is_study()) return {};
  std::vector<TermTest> tests = findings.term_tests;
  for (TermTest& test : tests) test.term = draft.term_name(test.term);
  return {{"survey", survey_view(findings)},
          {"pooling", pooling_view(findings)},
          {"explanation", term_test_explanation(draft.model)},
          {"savage_dickey", std::ranges::any_of(tests, [](const TermTest& test) { return test.log_bf.has_value(); })},
          {"tests", tests.empty() ? View() : draft.table("term-tests", with_capitals(term_test_table(tests)))}};
}

}  // namespace bayeslogit::html
