// The summary, the methods, and the page as a whole.
#include "bayeslogit/report/html/page.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "bayeslogit/base/fail.hpp"
#include "bayeslogit/base/file.hpp"
#include "bayeslogit/base/output_file.hpp"
#include "bayeslogit/base/shell.hpp"
#include "bayeslogit/base/text.hpp"
#include "bayeslogit/report/effects_report.hpp"
#include "bayeslogit/report/flags.hpp"
#include "bayeslogit/report/html/sections.hpp"
#include "bayeslogit/report/text_table.hpp"

namespace bayeslogit::html {
namespace {

constexpr std::size_t most_findings = 5;
constexpr std::size_t most_equation_parts = 40;

// For names.mustache: "a, b and c", or "a, b, c and 4 more".
View names_view(const std::vector<std::string>& names) {
  constexpr std::size_t most = 8;
  if (names.empty()) return {};
  const std::size_t shown = names.size() > most + 1 ? most : names.size();
  std::vector<View> items;
  for (std::size_t i = 0; i < shown; ++i)
    items.push_back({{"name", names[i]}, {"before", i == 0 ? "" : i + 1 == names.size() ? " and " : ", "}});
  return {{"names", items}, {"others", shown < names.size() ? with_commas(names.size() - shown) : ""}};
}

// In pieces, so that flags can be set as code and are not broken after their dashes.
View warning_view(const std::string& text) {
  std::vector<View> pieces;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t flag = std::min(text.find(" --", at), text.size() - 1) + 1;
    const std::size_t end = std::min(text.find_first_not_of("-abcdefghijklmnopqrstuvwxyz", flag), text.size());
    pieces.push_back({{"words", text.substr(at, flag - at)}, {"flag", text.substr(flag, end - flag)}});
    at = end;
  }
  return {{"pieces", pieces}};
}

bool is_clear(const Effect& effect) { return effect.change.lower > 1e-14 || effect.change.upper < -1e-14; }

View finding_view(const Encoding& encoding, const Effect& effect) {
  const bool higher = effect.change.mean > 0;
  const Risk& change = effect.change;
  auto texts = points_text(higher ? change : Risk{-change.mean, -change.upper, -change.lower});
  for (std::string& text : texts) std::erase(text, '+');
  return {{"points", texts[0]},
          {"bounds", range_text(texts[1], texts[2])},
          {"higher", higher},
          {"name", encoding.columns[effect.column].name},
          {"step", effect.from.empty() && effect.step ? rounded_text(*effect.step) : ""},
          {"from", effect.from},
          {"to", effect.to}};
}

void add_findings(const Findings& findings, View& view) {
  std::vector<Effect> clear;
  std::ranges::copy_if(findings.effects.effects, std::back_inserter(clear), is_clear);
  std::ranges::stable_sort(clear, std::greater(), [](const Effect& effect) { return std::abs(effect.change.mean); });
  std::vector<View> leading;
  std::vector<std::string> others;
  for (const Effect& effect : clear) {
    if (leading.size() < most_findings) {
      leading.push_back(finding_view(findings.study.model.encoding, effect));
    } else {
      others.push_back(effect.name);
    }
  }
  view.set("has_findings", !leading.empty()).set("findings", leading).set("more", names_view(others));
}

void add_verdicts(const Findings& findings, View& view) {
  const Model& model = findings.study.model;
  std::vector<std::string> included;
  for (std::size_t t = 1; t < model.inclusion.size(); ++t) {
    if (model.inclusion[t] > 0.5) included.push_back(model.encoding.terms[t].name);
  }
  view.set("included", names_view(included));
  if (!findings.evidence) return;
  std::vector<std::string> supported;
  std::vector<std::string> opposed;
  std::vector<std::string> undecided;
  for (const TermEvidence& term : findings.evidence->terms) {
    if (!term.factors) continue;
    const double log_bf = term.factors->log_bf;
    (bayes_factor_label(log_bf) == "inconclusive" ? undecided : log_bf > 0 ? supported : opposed).push_back(term.term);
  }
  view.set("supported", names_view(supported))
      .set("opposed", names_view(opposed))
      .set("undecided", names_view(undecided));
}

View summary_view(const Findings& findings) {
  std::vector<View> warnings;
  for (std::string text : render(findings.warnings, as_flag)) {
    const auto opens = [&](const ReportedModel& model) { return text.starts_with(model.name + " "); };
    if (text.front() >= 'a' && text.front() <= 'z' && std::ranges::none_of(findings.models, opens))
      text.front() += 'A' - 'a';
    warnings.push_back(warning_view(text));
  }
  View view{{"has_warnings", !warnings.empty()}, {"warnings", warnings}};
  if (const auto log_bf = findings.log_bayes_factor)
    view.set("factor", bayes_factor(*log_bf))
        .set("times", bayes_factor(std::abs(*log_bf)))
        .set("favoured", *log_bf > 0);
  add_findings(findings, view);
  add_verdicts(findings, view);
  return view;
}

// Enough digits that rounding moves no row's log-odds by much over a thousandth, however far a column is from 0.
int digits_for(const Encoding& encoding, const Estimate& estimate) {
  double reach = std::abs(estimate.mean);
  for (const std::size_t v : encoding.terms[estimate.term].variables) {
    const ColumnStats& spread = encoding.variables[v].spread;
    if (!encoding.is_categorical(v)) reach *= std::max(-spread.least, spread.greatest);
  }
  return 4 + static_cast<int>(std::clamp(std::floor(std::log10(reach)), 0.0, 12.0));
}

View equation_view(const Findings& findings) {
  const Model& model = findings.study.model;
  const Encoding& encoding = model.encoding;
  const std::size_t count = findings.coefficients.size();
  const std::size_t shown = count > most_equation_parts ? most_equation_parts / 2 : count;
  std::vector<View> parts;
  std::vector<View> all;
  for (const Estimate& estimate : findings.coefficients) {
    const int digits = digits_for(encoding, estimate);
    const std::string mean = rounded_text(estimate.mean, digits);
    if (shown < count) all.push_back({{"name", estimate.name}, {"mean", mean}, {"sd", rounded_text(estimate.sd)}});
    if (parts.empty()) {
      parts.push_back({{"number", mean}});
    } else if (parts.size() < shown) {
      parts.push_back({{"number", (estimate.mean < 0 ? "− " : "+ ") + rounded_text(std::abs(estimate.mean), digits)},
                       {"name", estimate.name}});
    }
  }
  std::vector<View> splines;
  for (std::size_t v = 0; v < encoding.variables.size(); ++v) {
    if (encoding.variables[v].transform != Transform::spline) continue;
    std::vector<std::string> knots;
    for (const double knot : encoding.variables[v].spline.knots) knots.push_back(rounded_text(knot, 6));
    splines.push_back({{"name", encoding.variable_name(v)}, {"knots", listed(knots)}});
  }
  const auto uses = [&](Transform transform) {
    return std::ranges::count(encoding.variables, transform, &Variable::transform) > 0;
  };
  return {{"parts", parts},
          {"rest", shown < count ? with_commas(count - shown) + " more" : ""},
          {"all", all},
          {"offset", model.response.offset.value_or("")},
          {"indicators",
           std::ranges::any_of(encoding.variables,
                               [&](const Variable& v) { return encoding.columns[v.column].is_categorical(); })},
          {"missing_indicators", uses(Transform::missing)},
          {"logs", uses(Transform::log)},
          {"splines", splines}};
}

void add_commands(const Findings& findings, const std::vector<std::string>& report_command, View& view) {
  std::vector<std::string> lines;
  std::vector<std::string> unrecorded;
  for (const auto& [name, model, curve] : findings.models) {
    const Provenance& training = model.training;
    if (training.command.empty() || model.is_average()) unrecorded.push_back(name);
    if (training.command.empty()) continue;
    // An average is saved beside the model that was searched, which it may not replace.
    const std::string output = shell_word(model.is_average() ? name + ".searched" : name);
    lines.push_back(shell_line(training.command) + " -o " + output);
    for (const Batch& batch : std::span(training.batches).subspan(1)) {
      lines.push_back(fmt::format("bayeslogit update {} -m {}{}{}", shell_line(batch.files), output,
                                  batch.flags.empty() ? "" : " ", shell_line(batch.flags)));
    }
    if (model.is_average())
      lines.push_back(fmt::format("bayeslogit evidence {} --search -o {}", output, shell_word(name)));
  }
  lines.push_back(shell_line(report_command));
  view.set("commands", lines).set("unrecorded", names_view(unrecorded));
}

View methods_view(const Findings& findings, const std::vector<std::string>& command) {
  const Model& model = findings.study.model;
  const std::vector<std::string> terms = model.encoding.term_names();
  const bool is_default =
      std::ranges::all_of(std::span(model.prior.terms).subspan(1), [](const TermPrior& p) { return p == TermPrior(); });
  RiskEffort effort = findings.effects.effort;
  effort += findings.risks.effort;
  View view{{"terms", terms.size() == 1 ? "" : listed(std::span(terms).subspan(1), 20)},
            {"default_scale", is_default ? rounded_text(model.prior.scale) : ""},
            {"by_laplace", model.method == Method::laplace},
            {"by_sampling", model.method == Method::sample},
            {"draws", with_commas(effort.draws)}};
  add_commands(findings, command, view);
  return view;
}

}  // namespace

std::string fixed(double value, int decimals) { return typeset(fmt::format("{:.{}f}", value, decimals)); }

std::string bayes_factor(double log_bf) { return typeset(factor_text(log_bf)); }

std::string percent_text(double share) {
  const double percent = 100 * share;
  if (percent > 0 && percent < 0.95) return typeset(fmt::format("{:#.2g}%", percent));
  if (percent < 100 && percent > 99.95) return ">99.9%";
  return fmt::format("{:.{}f}%", percent, (percent > 0 && percent < 9.95) || (percent > 99 && percent < 100) ? 1 : 0);
}

std::string total_if_cut(std::size_t shown, std::size_t total) { return shown < total ? with_commas(total) : ""; }

std::string report_page(const Findings& findings, const std::string& version, const std::vector<std::string>& command) {
  const Model& model = findings.study.model;
  // A report is passed on, so its heading names files without their folders.
  std::vector<std::string> files;
  for (const std::string& file : findings.study.data.table.files)
    files.push_back(std::filesystem::path(file).filename());
  std::vector<std::string> names(findings.models.size());
  std::ranges::transform(findings.models, names.begin(), &ReportedModel::name);
  const auto is_interaction = [](const Term& term) { return term.variables.size() > 1; };

  View page{{"version", version},
            {"target", model.response.target},
            {"positive", model.response.trials ? "" : model.response.positive},
            {"files", listed(files)},
            {"model_file", findings.study.name},
            {"model_files", listed(names, 20)},
            {"level", rounded_text(100 * findings.level, 10) + "%"},
            {"interval", model.prior.is_flat() ? "confidence interval" : "credible interval"},
            {"flat", model.prior.is_flat()},
            {"learned", model.prior.is_learned()},
            {"average", model.is_average()},
            {"updated", model.training.is_updated()},
            {"forgotten", model.training.has_forgotten()},
            {"ep", model.method == Method::ep},
            {"bare", model.encoding.terms.size() == 1},
            {"interactions", std::ranges::any_of(model.encoding.terms, is_interaction)}};
  page.set("summary", summary_view(findings))
      .set("comparison", comparison_view(findings))
      .set("data", data_view(findings))
      .set("prior", prior_view(findings))
      .set("odds", odds_view(findings))
      .set("risk", risk_view(findings))
      .set("groups", groups_view(findings))
      .set("evidence", evidence_view(findings))
      .set("inclusion", inclusion_view(model))
      .set("prediction", prediction_view(findings))
      .set("laplace", laplace_view(findings))
      .set("equation", equation_view(findings))
      .set("methods", methods_view(findings, command));
  return render_page(page);
}

void require_report_destination(const std::string& path, bool force) {
  require_writable(path);
  std::error_code ignored;
  if (force || !std::filesystem::is_regular_file(path, ignored)) return;
  std::string start(256, '\0');
  start.resize(File::open(path).read(start));
  if (start.empty() || start.find(R"(name="generator" content="bayeslogit )") != std::string::npos) return;
  fail(Fault::data,
       "{} exists and is not a bayeslogit report. Choose another name with -o, or replace it with --force.",
       printable(path));
}

}  // namespace bayeslogit::html
