#include "bayeslogit/report/coefficient_csv.hpp"

#include <fmt/format.h>
#include <cmath>

namespace bayeslogit {

std::string coefficients_csv(std::span<const Estimate> coefficients, const TextGuards& guards) {
  std::string text = "name,mean,sd,lower,upper,p_positive,odds_ratio,odds_ratio_lower,odds_ratio_upper\n";
  for (const Estimate& c : coefficients) {
    append_text_cell(text, c.name, guards);
    text += fmt::format(",{},{},{},{},{},{},{},{}\n", c.mean, c.sd, c.lower, c.upper, c.p_positive, std::exp(c.mean),
                        std::exp(c.lower), std::exp(c.upper));
  }
  return text;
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
