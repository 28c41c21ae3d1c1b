#include "bayeslogit/output/html/page.hpp"

#include <filesystem>
#include "bayeslogit/output/html/sections.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/file.hpp"
#include "bayeslogit/support/base/output_file.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit::html {

Page report_page(const Findings& findings, const Labels& given, const PageOptions& options) {
  const Labels labels = given.with_defaults(findings.study.model.training.reading.codebook);
  Draft draft(findings, labels, options.paths);
  const Model& model = draft.model;
  std::vector<std::string> files;
  for (const std::string& file : findings.study.data.table.files)
    files.push_back(std::filesystem::path(file).filename());
  std::vector<std::string> names(findings.models.size());
  std::ranges::transform(findings.models, names.begin(), &ReportedModel::name);
  const auto is_interaction = [](const Term& term) { return term.variables.size() > 1; };
  const OutcomeWords words = outcome_words(model.response);
  const std::string target = labels.column(model.response.target);
  const std::string question = model.response.is_matched()
                                   ? "Within a matched set, what does " + draft.event_name() + " go with?"
                                   : "What does " + target + " depend on?";

  View page{{"version", options.version},
            {"page_title", options.title.empty() ? question : options.title},
            {"question", options.title.empty() ? "" : question},
            {"target", target},
            {"event", model.response.has_classes() ? target : draft.event_name()},
            {"positive", model.response.trials ? "" : model.response.positive},
            {"regression", words.model},

            {"ratio_name", words.ratio},
            {"by_odds", words.ratio == "odds ratio"},
            {"Ratios", words.ratio.empty() ? "Coefficients" : capitalised(words.ratio) + "s"},
            {"predictor", words.predictor},
            {"link", std::string(model.response.link->link_name())},
            {"classes", model.response.has_classes()},
            {"ordinal", model.response.is_ordered()},
            {"multinomial", model.response.has_classes() && !model.response.is_ordered()},
            {"matched", model.response.is_matched()},
            {"sets", counted(static_cast<double>(model.training.totals().strata), "matched set")},
            {"strata", model.response.strata.value_or("")},
            {"files", listed(files)},
            {"model_file", draft.without_folders(findings.study.name)},
            {"model_files", draft.without_folders(listed(names, 20))},
            {"level", draft.level_text()},
            {"interval", draft.interval_name()},
            {"flat", model.prior.is_flat()},
            {"learned", model.prior.is_learned()},
            {"average", model.is_average()},
            {"updated", model.training.is_updated()},
            {"forgotten", model.training.has_forgotten()},
            {"method", std::string(title_of(model.method))},
            {"bare", model.encoding.terms.size() == 1},
            {"interactions", std::ranges::any_of(model.encoding.terms, is_interaction)}};
  using Section = std::pair<const char*, View (*)(Draft&)>;
  for (const auto& [name, section] : {Section{"summary", summary_view},
                                      {"comparison", comparison_view},
                                      {"data", data_view},
                                      {"study", study_view},
                                      {"prior", prior_view},
                                      {"odds", odds_view},
                                      {"risk", risk_view},
                                      {"groups", groups_view},
                                      {"evidence", evidence_view},
                                      {"inclusion", inclusion_view},
                                      {"prediction", prediction_view},
                                      {"laplace", laplace_view},
                                      {"equation", equation_view}})
    page.set(name, section(draft));
  page.set("methods", methods_view(draft, options.command));
  return {render_page(page), draft.take_files()};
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
