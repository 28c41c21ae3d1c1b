#include "bayeslogit/output/coefficient_csv.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>

namespace bayeslogit {

std::string coefficients_csv(const OutcomeKind& outcome, std::span<const Estimate> coefficients,
                             const TextGuards& guards) {
  std::string ratio(outcome.ratio_name());
  std::ranges::replace(ratio, ' ', '_');
  std::string text = "name,mean,sd,lower,upper,p_positive";
  if (!ratio.empty()) text += fmt::format(",{0},{0}_lower,{0}_upper", ratio);
  for (const Estimate& c : coefficients) {
    text += '\n';
    append_text_cell(text, c.name, guards);
    text += fmt::format(",{},{},{},{},{}", c.mean, c.sd, c.lower, c.upper, c.p_positive);
    if (ratio.empty()) continue;
    const bool is_threshold = c.term == 0 && outcome.family == Family::ordinal;
    text += is_threshold ? ",,," : fmt::format(",{},{},{}", std::exp(c.mean), std::exp(c.lower), std::exp(c.upper));
  }
  return text + '\n';
}

std::string draws_csv(std::span<const std::string> names, const Matrix& draws, const TextGuards& guards) {
  std::string text;
  for (const std::string& name : names) {
    append_text_cell(text, name, guards);
    text += &name == &names.back() ? '\n' : ',';
  }
  for (Index i = 0; i < draws.size(); ++i)
    text += fmt::format("{:.10g}{}", draws(i), (i + 1) % draws.rows() == 0 ? '\n' : ',');
  return text;
}

}  // namespace bayeslogit
