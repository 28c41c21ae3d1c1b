
#include <fmt/core.h>
#include <algorithm>

#include <utility>
#include "bayeslogit/analysis/services/summary.hpp"
#include "bayeslogit/analysis/services/training.hpp"
#include "bayeslogit/output/number_text.hpp"
#include "bayeslogit/output/render.hpp"
#include "bayeslogit/output/results/odds_ratios.hpp"
#include "bayeslogit/output/results/shared.hpp"
#include "bayeslogit/output/results/studies.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {

namespace {

constexpr std::size_t most_rows = 24;
constexpr std::size_t most_rows_of_small_terms = 60;

std::vector<std::size_t> rows_to_show(const Encoding& encoding, std::span<const Estimate> estimates, bool all) {
  return rows_of_long_table(encoding, estimates, all ? SIZE_MAX : most_rows, all ? SIZE_MAX : most_rows_of_small_terms);
}

std::string cut_line(std::size_t shown, std::size_t count) {
  if (shown == count) return "";
  return fmt::format("  These are {} of {} rows, with the clearest of many terms or levels; --all shows every one.\n",
                     with_commas(shown), with_commas(count));
}

std::string interval_of(const Model& model, double level) {
  return interval_title(level, model.prior.is_flat() ? "confidence" : "credible");
}

std::string threshold_summary(const Training& training) {
  std::vector<Estimate> thresholds = training.coefficients;
  std::erase_if(thresholds, [](const Estimate& c) { return c.term != 0; });
  ResultTable table = coefficient_table(training.model, thresholds, training.level);
  table.column("name").field.title = "threshold";
  table.hide("p_positive");
  return table_text(table) + "\n";
}

std::string weight_summary(const Training& training, bool all) {
  const Encoding& encoding = training.model.encoding;
  const std::vector<std::size_t> shown = rows_to_show(encoding, training.coefficients, all);
  std::string text = table_text(coefficient_table(training.model, training.coefficients, training.level).only(shown)) +
                     cut_line(shown.size(), training.coefficients.size());
  if (encoding.terms.back().variables.size() > 1)
    text += "  A term that an interaction holds is shown with its partners at 0 or at their reference.\n";
  return text;
}

std::vector<Estimate> estimates_of(std::span<const Contrast> contrasts) {
  std::vector<Estimate> estimates(contrasts.size());
  std::ranges::transform(contrasts, estimates.begin(), &Contrast::estimate);
  return estimates;
}

std::string ratio_summary(const Model& model, double level, bool all) {
  const Encoding& encoding = model.encoding;
  const Response& response = model.response;
  const std::string ratio(response.ratio_name());
  const std::vector<Contrast> contrasts = estimate_term_contrasts(encoding, model.posterior, level, Context::serial());
  const std::vector<Estimate> estimates = estimates_of(contrasts);
  const StudyColumns study(model, [&](const Posterior& posterior) {
    return estimates_of(estimate_term_contrasts(encoding, posterior, level, Context::serial()));
  });
  const std::vector<std::size_t> shown = rows_to_show(encoding, estimates, all);
  const auto make = [&](std::size_t width) {
    const std::vector<OddsRatio> ratios = readable_odds_ratios(encoding, contrasts, width);
    std::vector<ResultField> fields{
        {"", "term", Holds::words},
        {"", "", Holds::words},
        {"", ratio, ratio_text},
        {"", interval_of(model, level), ratio_text},
        {"", Holds::upper},
        {"", response.link == &logit_likelihood() ? "P(OR > 1)" : "P(HR > 1)", probability_text}};
    study.add_fields(fields);
    ResultTable table(std::move(fields));
    std::size_t last_class = 0;
    std::size_t last_term = 0;
    for (const std::size_t row : shown) {
      const Estimate& c = estimates[row];
      const double step = ratios[row].step;
      if (std::exchange(last_class, c.class_index) != c.class_index) {
        table.add({shortened(response.classes[last_class], width) + " vs " + shortened(response.classes[0], width)});
        last_term = 0;
      }
      const std::string name =
          (last_class > 0 ? "  " : "") + shortened(ratios[row].name, std::max(width, least_heading_width));
      std::vector<ResultValue> values{std::exchange(last_term, c.term) == c.term ? "" : name,
                                      ratios[row].change_and_where(),
                                      c.mean * step,
                                      c.lower * step,
                                      c.upper * step,
                                      c.p_positive};
      study.add_values(row, c, values);
      table.add(std::move(values));
    }
    return table;
  };
  std::string text = table_text(make) + cut_line(shown.size(), contrasts.size());
  if (std::ranges::any_of(contrasts, [](const Contrast& contrast) { return !contrast.held.empty(); }))
    text += "  A row with \"at\" holds only there. An interaction's row is a ratio of " + ratio + "s.\n";
  return text;
}

}  // namespace

ResultTable coefficient_table(const Model& model, std::span<const Estimate> coefficients, double level,
                              bool with_ratios) {
  const auto four_digits = [](double x) { return fmt::format("{:#.4g}", x); };
  std::vector<ResultField> fields{{"name", "coefficient", Holds::name},
                                  {"mean", "mean", four_digits},
                                  {"sd", "sd", four_digits},
                                  {"lower", interval_of(model, level), four_digits},
                                  {"upper", Holds::upper},
                                  {"p_positive", "P(> 0)", probability_text}};
  const StudyColumns study(model, [&](const Posterior& posterior) {
    return estimate_coefficients(model.encoding, posterior, level, Context::serial());
  });
  study.add_fields(fields);
  std::string ratio(with_ratios ? model.response.ratio_name() : "");
  std::ranges::replace(ratio, ' ', '_');
  if (!ratio.empty()) fields.insert(fields.end(), {{ratio}, {ratio + "_lower"}, {ratio + "_upper"}});
  ResultTable table(std::move(fields));
  for (const Estimate& c : coefficients) {
    std::vector<ResultValue> row{c.name, c.mean, c.sd, c.lower, c.upper, c.p_positive};
    study.add_values(table.rows(), c, row);
    const bool is_threshold = c.term == 0 && model.response.is_ordered();
    if (!ratio.empty() && !is_threshold)
      row.insert(row.end(), {std::exp(c.mean), std::exp(c.lower), std::exp(c.upper)});
    table.add(std::move(row));
  }
  return table;
}

std::string coefficient_summary(const Training& training, const Display& display) {
  const Model& model = training.model;
  const Response& response = model.response;
  const bool is_bare = model.encoding.terms.size() == 1;
  const bool as_weights = display.log_odds || response.ratio_name().empty() ||
                          (is_bare && (response.has_classes() || response.link != &logit_likelihood()));
  if (is_bare && !as_weights)
    return training.coefficients.empty()
               ? "  No predictors.\n"
               : fmt::format("  No predictors: the odds are {}.\n", ratio_text(training.coefficients.front().mean));
  std::string text =
      as_weights ? weight_summary(training, display.all) : ratio_summary(model, training.level, display.all);
  if (!response.is_ordered() || is_bare) return text;
  return (as_weights ? "" : threshold_summary(training)) + text +
         fmt::format("  {} moves {} to higher grades, towards {}.\n",
                     as_weights                             ? "A positive weight"
                     : response.link == &logit_likelihood() ? "An odds ratio above 1"
                                                            : "A ratio above 1",
                     shortened(response.target, 24), shortened(response.classes.back(), 24));
}

Result describe_draws(const NamedDraws& drawn) {
  Result result;
  result.sheet.csv_digits = 10;
  for (Index j = 0; j < drawn.draws.rows(); ++j) {
    const auto draws = drawn.draws.row(j);
    result.sheet.columns.emplace_back(ResultColumn{drawn.names[j]}).values =
        ResultColumn::Numbers(draws.begin(), draws.end());
  }
  return result;
}

}  // namespace bayeslogit
