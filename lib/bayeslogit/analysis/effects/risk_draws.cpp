#include "bayeslogit/analysis/effects/risk_draws.hpp"

#include <algorithm>
#include <cmath>
#include "bayeslogit/support/math/normal.hpp"

namespace bayeslogit {

namespace {

template <class Comparison>
RiskDraws within_draws(const RiskDraws& a, const RiskDraws& b, const Comparison& compare) {
  RiskDraws result = a;
  for (const auto half : {&RiskDraws::values, &RiskDraws::by_other_half}) {
    for (Index d = 0; d < (a.*half).size(); ++d) (result.*half)[d] = compare((a.*half)[d], (b.*half)[d]);
  }
  return result;
}

// A risk that has rounded to 0 or 1 still gives a finite ratio.
double inside(double risk) { return std::clamp(risk, 1e-75, 1 - 1e-16); }
double odds_of(double risk) { return inside(risk) / (1 - inside(risk)); }

double scatter(const Vector& x) { return (x.array() - x.mean()).square().sum(); }

// The mean of the two halves, drawn towards its own mean by as much as their noise has spread it.
Vector without_noise(const Vector& a, const Vector& b) {
  Vector x = (a + b) / 2;
  if (!(scatter(x) > 0)) return x;
  const double mean = x.mean();
  const Vector noise = (a - b) / 2;
  // The noise's mean is an error that all draws share, so that part is added to the interval.
  const double excess = scatter(noise) - static_cast<double>(noise.size()) * noise.mean() * noise.mean();
  // If nearly all is noise, what is left cannot be measured; the interval then errs on the wide side.
  const double signal = std::max(1 - excess / scatter(x), 0.1);
  for (double& each : x) each += (std::sqrt(signal) - 1) * (each - mean);
  return x;
}

}  // namespace

RiskDraws compare_risks(const RiskDraws& risk, const RiskDraws& baseline, Scale scale) {
  return within_draws(risk, baseline, [scale](double a, double b) {
    return scale == Scale::difference ? a - b : scale == Scale::ratio ? inside(a) / inside(b) : odds_of(a) / odds_of(b);
  });
}

RiskDraws compare_effects(const RiskDraws& effect, const RiskDraws& baseline, Scale scale) {
  return within_draws(effect, baseline,
                      [scale](double a, double b) { return scale == Scale::difference ? a - b : a / b; });
}

Risk summarise(const RiskDraws& draws, std::optional<Scale> scale, double level, std::optional<double> above) {
  const bool is_ratio = scale && *scale != Scale::difference;
  Vector x = draws.values;
  if (draws.by_other_half.size() > 0 && is_ratio) {
    x = without_noise(x.array().log(), draws.by_other_half.array().log()).array().exp();
  } else if (draws.by_other_half.size() > 0) {
    x = without_noise(x, draws.by_other_half);
    if (!scale) x = x.cwiseMax(0).cwiseMin(1);
  }
  const double mean = x.mean();
  const std::span<double> values(x.data(), x.size());
  // Rounding must not decide for a draw in which a term is absent.
  const auto share_above = [&](double limit) {
    const double margin = scale ? 1e-14 : 0;
    return static_cast<double>(std::ranges::count_if(values, [&](double each) { return each > limit + margin; })) /
           static_cast<double>(values.size());
  };
  const auto [lower, upper] = central_interval(values, level);
  Risk risk{mean, lower, upper, share_above(is_ratio ? 1 : 0),
            above ? std::optional(share_above(*above)) : std::nullopt};
  if (is_ratio) x = x.array().log();  // so that the middle of two draws is reciprocal too
  risk.median = is_ratio ? std::exp(quantile(values, 0.5)) : quantile(values, 0.5);
  return risk;
}

}  // namespace bayeslogit
