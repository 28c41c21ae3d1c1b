#include "bayeslogit/inference/diagnostics/accuracy.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {

std::string_view name_of(Verdict verdict) {
  constexpr std::array names{"good", "fair", "poor"};
  return names[static_cast<std::size_t>(verdict)];
}

double Accuracy::relative_to(const Accuracy& limits) const {
  if (std::isnan(shift + sd_error + evidence_error)) return HUGE_VAL;
  return std::max({shift / limits.shift, sd_error / limits.sd_error, evidence_error / limits.evidence_error});
}

Verdict Accuracy::verdict() const {
  return relative_to(good_limits) < 1 ? Verdict::good : relative_to(fair_limits) < 1 ? Verdict::fair : Verdict::poor;
}

std::string Accuracy::faults(const Accuracy& limits) const {
  std::vector<std::string> parts;
  const auto is_fault = [](double error, double limit) { return std::isfinite(error) && error >= limit; };
  if (is_fault(shift, limits.shift)) parts.push_back(fmt::format("means off by up to about {:.2f} sd", shift));
  if (is_fault(sd_error, limits.sd_error))
    parts.push_back(fmt::format("sds off by up to about {:.0f}%", 100 * sd_error));
  if (is_fault(evidence_error, limits.evidence_error))
    parts.push_back(fmt::format("log evidence off by about {:.{}f}", evidence_error, evidence_error < 1 ? 2 : 1));
  if (!std::isfinite(shift + sd_error + evidence_error)) parts.emplace_back("errors that the check cannot measure");
  return joined(parts, ", ");
}

}  // namespace bayeslogit
