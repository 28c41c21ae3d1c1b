#include "bayeslogit/output/coefficient_table.hpp"

#include <fmt/core.h>
#include <algorithm>

#include <utility>
#include "bayeslogit/output/name_width.hpp"
#include "bayeslogit/output/odds_ratios.hpp"
#include "bayeslogit/output/text_table.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {

namespace {

constexpr std::size_t most_rows = 24;
constexpr std::size_t most_rows_of_small_terms = 60;

// `make` gives the cells for a width of names. Their fourth column holds intervals.
std::string widest_that_fits(std::string_view sides, const std::function<TextRows(std::size_t width)>& make) {
  return with_widest_names([&](std::size_t width) {
    TextRows cells = make(width);
    align_intervals(cells, 3);
    return lay_out(cells, sides);
  });
}

std::vector<std::size_t> rows_to_show(const Encoding& encoding, std::span<const Estimate> estimates, bool all) {
  return rows_of_long_table(encoding, estimates, all ? SIZE_MAX : most_rows, all ? SIZE_MAX : most_rows_of_small_terms);
}

std::string cut_line(std::size_t shown, std::size_t count) {
  if (shown == count) return "";
  return fmt::format("  These are {} of {} rows, with the clearest of many terms or levels; --all shows every one.\n",
                     with_commas(shown), with_commas(count));
}

std::vector<std::string> weight_cells(const Estimate& c, std::size_t width) {
  return {shortened(c.name, width), fmt::format("{:#.4g}", c.mean), fmt::format("{:#.4g}", c.sd),
          fmt::format("{:#.4g} to {:#.4g}", c.lower, c.upper), probability_text(c.p_positive)};
}

std::string threshold_table(const std::vector<Estimate>& coefficients, const std::string& interval) {
  const auto make = [&](std::size_t width) {
    TextRows cells{{"threshold", "mean", "sd", interval}};
    for (const Estimate& c : coefficients) {
      if (c.term == 0) cells.emplace_back(weight_cells(c, width)).pop_back();
    }
    return cells;
  };
  return widest_that_fits("lrrl", make) + "\n";
}

std::string log_odds_table(const Encoding& encoding, std::span<const Estimate> coefficients,
                           const std::string& interval, bool all) {
  const std::vector<std::size_t> shown = rows_to_show(encoding, coefficients, all);
  const auto make = [&](std::size_t width) {
    TextRows cells{{"coefficient", "mean", "sd", interval, "P(> 0)"}};
    for (const std::size_t row : shown) cells.push_back(weight_cells(coefficients[row], width));
    return cells;
  };
  std::string text = widest_that_fits("lrrlr", make) + cut_line(shown.size(), coefficients.size());
  if (encoding.terms.back().variables.size() > 1)
    text += "  A term that an interaction holds is shown with its partners at 0 or at their reference.\n";
  return text;
}

std::string ratio_table(const Model& model, std::span<const Contrast> contrasts, const std::string& interval,
                        bool all) {
  const Encoding& encoding = model.encoding;
  const Response& response = model.response;
  const std::string ratio(response.ratio_name());
  std::vector<Estimate> estimates(contrasts.size());
  std::ranges::transform(contrasts, estimates.begin(), &Contrast::estimate);
  const std::vector<std::size_t> shown = rows_to_show(encoding, estimates, all);
  const auto make = [&](std::size_t width) {
    const std::vector<OddsRatio> ratios = readable_odds_ratios(encoding, contrasts, width);
    TextRows cells{{"term", "", ratio, interval, response.link == &logit_likelihood() ? "P(OR > 1)" : "P(HR > 1)"}};
    std::size_t last_class = 0;
    std::size_t last_term = 0;
    for (const std::size_t row : shown) {
      const Estimate& c = estimates[row];
      const double step = ratios[row].step;
      if (std::exchange(last_class, c.class_index) != c.class_index) {
        cells.push_back(
            {shortened(response.classes[last_class], width) + " vs " + shortened(response.classes.front(), width), "",
             "", " ", ""});
        last_term = 0;
      }
      const std::string name =
          (last_class > 0 ? "  " : "") + shortened(ratios[row].name, std::max<std::size_t>(width, 28));
      cells.push_back({std::exchange(last_term, c.term) == c.term ? "" : name, ratios[row].change_and_where(),
                       ratio_text(c.mean * step), ratio_text(c.lower * step) + " to " + ratio_text(c.upper * step),
                       probability_text(c.p_positive)});
    }
    return cells;
  };
  std::string text = widest_that_fits("llrlr", make) + cut_line(shown.size(), contrasts.size());
  if (std::ranges::any_of(contrasts, [](const Contrast& contrast) { return !contrast.held.empty(); }))
    text += "  A row with \"at\" holds only there. An interaction's row is a ratio of " + ratio + "s.\n";
  return text;
}

}  // namespace

std::string coefficient_table(const Model& model, const std::vector<Estimate>& coefficients, double level,
                              const SummaryStyle& style) {
  const std::string interval = fmt::format("{:g}% {}", 100 * level, model.prior.is_flat() ? "confidence" : "credible");
  const Response& response = model.response;
  const bool is_bare = model.encoding.terms.size() == 1;
  const bool as_weights = style.log_odds || response.ratio_name().empty() ||
                          (is_bare && (response.has_classes() || response.link != &logit_likelihood()));
  if (is_bare && !as_weights)
    return coefficients.empty()
               ? "  No predictors.\n"
               : fmt::format("  No predictors: the odds are {}.\n", ratio_text(coefficients.front().mean));
  std::string text =
      as_weights
          ? log_odds_table(model.encoding, coefficients, interval, style.all_terms)
          : ratio_table(model, estimate_term_contrasts(model.encoding, model.posterior, level, Context::serial()),
                        interval, style.all_terms);
  if (response.family != Family::ordinal || is_bare) return text;
  return (as_weights ? "" : threshold_table(coefficients, interval)) + text +
         fmt::format("  {} moves {} to higher grades, towards {}.\n",
                     as_weights                             ? "A positive weight"
                     : response.link == &logit_likelihood() ? "An odds ratio above 1"
                                                            : "A ratio above 1",
                     shortened(response.target, 24), shortened(response.classes.back(), 24));
}

}  // namespace bayeslogit
