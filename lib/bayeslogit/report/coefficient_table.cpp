#include "bayeslogit/report/coefficient_table.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "bayeslogit/core/text.hpp"
#include "bayeslogit/report/text_table.hpp"

namespace bayeslogit {
namespace {

constexpr std::size_t most_rows = 24;
constexpr std::size_t rows_of_long_table = 16;

struct Row {
  const Estimate* estimate;
  std::string change;  // "per 10", "b vs a"
  double step = 1;
};

// A power of ten at which the odds ratio is neither 1.00 nor astronomical.
double readable_step(const Estimate& estimate, const Spread& spread) {
  const double size = std::max(std::abs(estimate.mean), estimate.sd);
  const double range = spread.greatest - spread.least;
  int power = 0;
  const auto step = [&] { return std::pow(10.0, power); };
  while (size * step() < 0.01 && 10 * step() <= range) ++power;
  while (step() > range || (size * step() > 3 && step() > spread.sd)) --power;
  return step();
}

Row describe(const Encoding& encoding, const Estimate& estimate, std::size_t position) {
  const Term& term = encoding.terms[estimate.term];
  const std::size_t v = term.variables.front();
  if (term.variables.size() > 1) {
    std::vector<std::string> parts;
    for (std::size_t at = 0; (at = estimate.name.find('[', at)) != std::string::npos; ++at) {
      parts.push_back(estimate.name.substr(at + 1, estimate.name.find(']', at) - at - 1));
    }
    Row row{&estimate, shortened(joined(parts, ", "), 30)};
    const bool numeric =
        !std::ranges::all_of(term.variables, [&](std::size_t each) { return encoding.is_categorical(each); });
    while (numeric && std::max(std::abs(estimate.mean), estimate.sd) * row.step < 0.01) row.step *= 10;
    while (numeric && std::max(std::abs(estimate.mean), estimate.sd) * row.step > 5) row.step /= 10;
    if (numeric) row.change += fmt::format("{}per {}", parts.empty() ? "" : ", ", with_commas(row.step));
    return row;
  }
  if (encoding.is_categorical(v)) {
    const std::vector<std::string>& levels = encoding.column_of(v).levels;
    return {&estimate, shortened(levels[position + 1], 18) + " vs " + shortened(levels.front(), 12)};
  }
  const Spread& spread = encoding.variables[v].spread;
  if (encoding.width(v) > 1) return {&estimate, fmt::format("curve {}", position + 1)};
  if (spread.two_valued)
    return {&estimate, fmt::format("{:.10g} vs {:.10g}", spread.greatest, spread.least), spread.scale()};
  const double step = readable_step(estimate, spread);
  return {&estimate, "per " + with_commas(step), step};
}

std::vector<Row> list_rows(const Training& training, bool log_odds) {
  std::vector<Row> rows;
  std::size_t position = 0;
  for (const Estimate& estimate : training.coefficients) {
    position = !rows.empty() && rows.back().estimate->term == estimate.term ? position + 1 : 0;
    if (log_odds) {
      rows.push_back({&estimate});
    } else if (estimate.term > 0) {
      rows.push_back(describe(training.model.encoding, estimate, position));
    }
  }
  return rows;
}

void keep_clearest(std::vector<Row>& rows) {
  std::ranges::stable_sort(rows, std::greater(),
                           [](const Row& row) { return std::abs(row.estimate->mean) / row.estimate->sd; });
  rows.resize(rows_of_long_table);
  std::ranges::sort(rows, {}, &Row::estimate);
}

}  // namespace

std::string coefficient_table(const Training& training, const SummaryStyle& style) {
  std::vector<Row> rows = list_rows(training, style.log_odds);
  if (rows.empty())
    return fmt::format("  No predictors: the odds are {}.\n", ratio_text(training.coefficients.front().mean));
  const std::size_t count = rows.size();
  if (count > most_rows && !style.all_terms) keep_clearest(rows);

  const std::string interval = fmt::format("{:g}% credible", 100 * training.level);
  std::vector<std::vector<std::string>> cells{{"term", "", "odds ratio", interval, "P(OR > 1)"}};
  if (style.log_odds) cells = {{"coefficient", "mean", "sd", interval, "P(> 0)"}};
  std::size_t last_term = 0;
  for (const auto& [c, change, step] : rows) {
    if (style.log_odds) {
      cells.push_back({shortened(c->name, 40), fmt::format("{:#.4g}", c->mean), fmt::format("{:#.4g}", c->sd),
                       fmt::format("{:#.4g} to {:#.4g}", c->lower, c->upper), probability_text(c->p_positive)});
    } else {
      cells.push_back({c->term == last_term ? "" : shortened(training.model.encoding.terms[c->term].name, 28), change,
                       ratio_text(c->mean * step), ratio_text(c->lower * step) + " to " + ratio_text(c->upper * step),
                       probability_text(c->p_positive)});
    }
    last_term = c->term;
  }
  align_intervals(cells, 3);
  std::string text = lay_out(cells, style.log_odds ? "lrrlr" : "llrlr");
  if (rows.size() < count)
    text += fmt::format("  These are the {} clearest of {}; --all shows every one.\n", rows.size(), with_commas(count));
  if (training.model.encoding.terms.back().variables.size() > 1) {
    text += "  A term that an interaction holds is shown with its partners at 0 or at their reference.\n";
  }
  return text;
}

}  // namespace bayeslogit
