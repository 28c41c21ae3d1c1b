#include "bayeslogit/output/html/page.hpp"

#include <filesystem>

#include "bayeslogit/output/html/sections.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/file.hpp"
#include "bayeslogit/support/base/output_file.hpp"

namespace bayeslogit::html {

Page report_page(const Findings& findings, const Labels& given, const PageOptions& options) {
  const Labels labels = given.with_defaults(findings.study.model.training.reading.codebook);
  Draft draft(findings, labels, options.paths);
  const Model& model = draft.model;
  const auto file_name = [](const std::string& path) { return std::filesystem::path(path).filename().string(); };
  const auto is_interaction = [](const Term& term) { return term.variables.size() > 1; };
  const std::string target = labels.column(model.response.target);
  View page = model_view(model);
  page.set({{"version", options.version},
            {"page_title", options.title},
            {"target", target},
            {"event", model.response.has_classes() ? target : draft.event_name()},
            {"regression", regression_name(model.response)},
            {"Ratios", draft.ratio_name.empty() ? "Coefficients" : capitalised(draft.ratio_name) + "s"},
            {"predictor", draft.predictor_name()},
            {"files", listed(mapped(findings.study.data.table.files, file_name))},
            {"model_file", draft.without_folders(findings.study.name)},
            {"model_files", draft.without_folders(listed(mapped(findings.models, &ReportedModel::name), 20))},
            {"level", draft.level_text()},
            {"interval", draft.interval_name()},
            {"method", title_of(model.method)},
            {"relies_on_laplace", model.relies_on_laplace()},
            {"study", model.is_study()},
            {"bare", model.encoding.terms.size() == 1},
            {"interactions", std::ranges::any_of(model.encoding.terms, is_interaction)}});
  page.set({{"summary", summary_view(draft)},
            {"contest", contest_view(draft)},
            {"comparison", comparison_view(draft)},
            {"data", data_view(draft)},
            {"term_tests", term_tests_view(draft)},
            {"prior", prior_view(draft)},
            {"odds", odds_view(draft)},
            {"risk", risk_view(draft)},
            {"groups", groups_view(draft)},
            {"evidence", evidence_view(draft)},
            {"inclusion", inclusion_view(draft)},
            {"prediction", prediction_view(draft)},
            {"laplace", laplace_view(draft)},
            {"equation", equation_view(draft)},
            {"methods", methods_view(draft, options.command)}});
  return {fill_template(Medium::html, "page", std::move(page)), draft.take_files()};
}

void require_report_destination(const std::string& path, bool force) {
  require_writable(path);
  std::error_code ignored;
  if (force || !std::filesystem::is_regular_file(path, ignored) || !is_replaceable(path)) return;
  std::string start(256, '\0');
  start.resize(File::open(path).read(start));
  if (start.empty() || start.find(R"(name="generator" content="bayeslogit )") != std::string::npos) return;
  fail(Fault::data, "{} exists and is not a bayeslogit report. Choose another name{}, or replace it with {}.",
       printable(path), if_offered(Option{"output"}, message(" with {}", Option{"output"})), Option{"force"});
}

}  // namespace bayeslogit::html
