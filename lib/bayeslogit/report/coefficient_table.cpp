#include "bayeslogit/report/coefficient_table.hpp"

#include <fmt/core.h>

#include <algorithm>

#include <utility>
#include "bayeslogit/base/text.hpp"
#include "bayeslogit/report/odds_ratios.hpp"
#include "bayeslogit/report/text_table.hpp"

namespace bayeslogit {
namespace {

constexpr std::size_t most_rows = 24;
constexpr std::size_t rows_of_long_table = 16;

std::vector<OddsRatio> list_rows(const Encoding& encoding, const std::vector<Estimate>& coefficients, bool log_odds) {
  if (!log_odds) return readable_odds_ratios(encoding, coefficients);
  std::vector<OddsRatio> rows(coefficients.size());
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i].estimate = &coefficients[i];
  return rows;
}

void keep_clearest(std::vector<OddsRatio>& rows) {
  std::ranges::stable_sort(rows, std::greater(),
                           [](const OddsRatio& row) { return std::abs(row.estimate->mean) / row.estimate->sd; });
  rows.resize(rows_of_long_table);
  std::ranges::sort(rows, {}, &OddsRatio::estimate);
}

std::vector<std::string> weight_cells(const Estimate& c) {
  return {shortened(c.name, 40), fmt::format("{:#.4g}", c.mean), fmt::format("{:#.4g}", c.sd),
          fmt::format("{:#.4g} to {:#.4g}", c.lower, c.upper), probability_text(c.p_positive)};
}

std::string threshold_table(const std::vector<Estimate>& coefficients, const std::string& interval) {
  TextRows cells{{"threshold", "mean", "sd", interval}};
  for (const Estimate& c : coefficients) {
    if (c.term == 0) cells.emplace_back(weight_cells(c)).pop_back();
  }
  align_intervals(cells, 3);
  return lay_out(cells, "lrrl") + "\n";
}

}  // namespace

std::string coefficient_table(const Model& model, const std::vector<Estimate>& coefficients, double level,
                              const SummaryStyle& style) {
  const Response& response = model.response;
  const std::string ratio(response.ratio_name());
  const bool as_weights =
      style.log_odds || ratio.empty() ||
      (model.encoding.terms.size() == 1 && (response.has_classes() || response.link != &logit_likelihood()));
  std::vector<OddsRatio> rows = list_rows(model.encoding, coefficients, as_weights);
  if (rows.empty()) return fmt::format("  No predictors: the odds are {}.\n", ratio_text(coefficients.front().mean));
  const std::size_t count = rows.size();
  if (count > most_rows && !style.all_terms) keep_clearest(rows);

  const std::string interval = fmt::format("{:g}% {}", 100 * level, model.prior.is_flat() ? "confidence" : "credible");
  TextRows cells{{"term", "", ratio, interval, response.link == &logit_likelihood() ? "P(OR > 1)" : "P(HR > 1)"}};
  if (as_weights) cells = {{"coefficient", "mean", "sd", interval, "P(> 0)"}};
  std::size_t last_term = 0;
  std::size_t last_class = 0;
  for (const auto& [c, change, step] : rows) {
    if (as_weights) {
      cells.push_back(weight_cells(*c));
    } else {
      if (std::exchange(last_class, c->class_index) != c->class_index) {
        cells.push_back({shortened(response.classes[last_class], 20) + " vs " + shortened(response.classes.front(), 20),
                         "", "", " ", ""});
        last_term = 0;
      }
      cells.push_back(
          {c->term == last_term ? "" : (last_class > 0 ? "  " : "") + shortened(model.encoding.terms[c->term].name, 28),
           change, ratio_text(c->mean * step), ratio_text(c->lower * step) + " to " + ratio_text(c->upper * step),
           probability_text(c->p_positive)});
    }
    last_term = c->term;
  }
  align_intervals(cells, 3);
  const bool is_ordinal = response.family == Family::ordinal;
  std::string text = (is_ordinal && !as_weights ? threshold_table(coefficients, interval) : "") +
                     lay_out(cells, as_weights ? "lrrlr" : "llrlr");
  if (is_ordinal && model.encoding.terms.size() > 1) {
    text += fmt::format("  {} moves {} to higher grades, towards {}.\n",
                        as_weights ? "A positive weight" : "An odds ratio above 1", shortened(response.target, 24),
                        shortened(response.classes.back(), 24));
  }
  if (rows.size() < count)
    text += fmt::format("  These are the {} clearest of {}; --all shows every one.\n", rows.size(), with_commas(count));
  if (model.encoding.terms.back().variables.size() > 1) {
    text += "  A term that an interaction holds is shown with its partners at 0 or at their reference.\n";
  }
  return text;
}

}  // namespace bayeslogit
