#include <fmt/format.h>

#include "bayeslogit/analysis/services/summary.hpp"
#include "bayeslogit/output/results/shared.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

// To about a hundredth of the interval's width, beyond which the draws' own noise would show.
std::string within_interval(double value, const FunctionEstimate& estimate) {
  const double width = estimate.upper - estimate.lower;
  if (!(width > 1e-6) || std::abs(value) >= 1e9) return fmt::format("{:.4g}", value);
  const double reach = estimate.lower > 0 ? std::min(width, 10 * estimate.lower) : width;
  const int decimals = static_cast<int>(std::clamp(2 - std::floor(std::log10(2 * reach)), 0.0, 8.0));
  return fmt::format("{:.{}f}", std::abs(value) < std::pow(0.1, decimals) / 2 ? 0.0 : value, decimals);
}

}  // namespace

Result describe_estimates(std::span<const FunctionEstimate> estimates, double level) {
  Result result;
  result.sheet = ResultTable({{"name", "estimate", Holds::heading},
                              {"median", "median"},
                              {"mean"},
                              {"sd"},
                              {"lower", interval_title(level)},
                              {"upper", Holds::upper},
                              {"p_positive", "P(> 0)", probability_text},
                              {"expression", Holds::name}});
  std::vector<std::size_t> numbers;
  std::string conditions;
  for (const FunctionEstimate& each : estimates) {
    const auto shown = [&](double value) { return shown_as(value, within_interval(value, each)); };
    if (each.is_condition) {
      conditions += fmt::format("P({}) {}{}\n", printable(each.name), std::abs(each.mean - 0.5) > 0.495 ? "is " : "= ",
                                probability_text(each.mean));
    } else {
      numbers.push_back(result.sheet.rows());
    }
    // Beside an odds ratio, which cannot be negative, ">0.99" would be read as the probability of an effect.
    const bool is_ratio = each.p_positive == 1 && each.expression.starts_with("exp(");
    result.sheet.add({each.name, shown(each.median), each.mean, each.sd, shown(each.lower), shown(each.upper),
                      shown_as(each.p_positive, is_ratio ? "" : probability_text(each.p_positive)), each.expression});
  }
  result.set("level", level).set("estimates", result.sheet);
  result.summary = (numbers.empty() ? "" : table_text(result.sheet.only(numbers)) + '\n') + conditions;
  return result;
}

}  // namespace bayeslogit
