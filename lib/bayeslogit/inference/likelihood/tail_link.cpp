#include "bayeslogit/inference/likelihood/tail_link.hpp"

#include <boost/math/quadrature/gauss.hpp>
#include "bayeslogit/support/math/gauss_hermite.hpp"
#include "bayeslogit/support/math/normal.hpp"

namespace bayeslogit {

namespace {

// The tilted density about its mode, and sums over nodes x = b − mode.
class TiltedTail {
 public:
  TiltedTail(LogTail tail, double mean, double variance, double power)
      : tail_(tail), mean_(mean), variance_(variance), power_(power), mode_(mean), peak_(tail(mean)) {
    // Newton's method, kept within a bracket that shrinks.
    double low = mean;
    double high = mean + std::min(variance * power * peak_.score, 1e300);
    for (int iteration = 0; iteration < 2000; ++iteration) {
      const double slope = power * peak_.score - (mode_ - mean) / variance;
      const double step = slope / curvature(peak_);
      if (slope * step < 1e-4) break;
      (slope > 0 ? low : high) = mode_;
      mode_ = mode_ + step > low && mode_ + step <= high ? mode_ + step : (low + high) / 2;
      peak_ = tail(mode_);
    }
  }

  void add_hermite(const std::pair<Vector, Vector>& rule) {
    const double sd = 1 / std::sqrt(curvature(peak_));
    for (Index i = 0; i < rule.first.size(); ++i) {
      const double z = rule.first[i];
      add(sd * z, sd * rule.second[i], (z * z + log_two_pi) / 2);
    }
  }

  // Gauss-Legendre panels, outwards until the density has gone. They narrow where it curves or falls fast, and towards
  // the tail's bend.
  void add_panels(double direction) {
    using Rule = boost::math::quadrature::gauss<double, 10>;
    double x = 0;
    for (int panel = 0; panel < 200; ++panel) {
      const LogTerm here = tail_(mode_ + x);
      if (log_ratio(x, here) < -25) break;
      const double slope = std::abs(power_ * here.score - (mode_ + x - mean_) / variance_);
      const double half =
          std::min({1.25 / std::sqrt(curvature(here)), 4 / slope, std::max(0.75, std::abs(mode_ + x) / 4)});
      for (std::size_t i = 0; i < Rule::weights().size(); ++i) {
        for (const double side : {-half, half})
          add(x + direction * half + side * Rule::abscissa()[i], half * Rule::weights()[i], 0);
      }
      x += 2 * direction * half;
    }
  }

  // With f = power·tail: (ln Z)′ = E[f′], and (ln Z)″ = Cov[f′, b] / v.
  TiltedMoments moments() const {
    const double shift = first_ / mass_;
    const double score = score_ / mass_;
    const double log_peak =
        power_ * peak_.value - (std::pow(mode_ - mean_, 2) / variance_ + log_two_pi + std::log(variance_)) / 2;
    return {log_peak + std::log(mass_), power_ * score, power_ * (score * shift - score_first_ / mass_) / variance_,
            (second_ / mass_ - shift * shift) / variance_};
  }

 private:
  double curvature(const LogTerm& term) const { return power_ * term.weight + 1 / variance_; }

  double log_ratio(double x, const LogTerm& term) const {
    return power_ * (term.value - peak_.value) - x * (mode_ - mean_ + x / 2) / variance_;
  }

  void add(double x, double weight, double log_factor) {
    const LogTerm term = tail_(mode_ + x);
    weight *= std::exp(log_ratio(x, term) + log_factor);
    mass_ += weight;
    first_ += weight * x;
    second_ += weight * x * x;
    score_ += weight * term.score;
    score_first_ += weight * term.score * x;
  }

  LogTail tail_;
  double mean_;
  double variance_;
  double power_;
  double mode_;
  LogTerm peak_;
  double mass_ = 0;
  double first_ = 0;
  double second_ = 0;
  double score_ = 0;
  double score_first_ = 0;
};

}  // namespace

TiltedMoments tilted_by_quadrature(LogTail tail, double mean, double variance, double power) {
  if (!std::isfinite(mean + variance)) return {NAN, NAN, NAN, NAN};
  if (variance < 1e-14) {
    const LogTerm term = tail(mean);
    return {power * term.value, power * term.score, power * term.weight, 1 / (1 + variance * power * term.weight)};
  }
  static const std::array rules{gauss_hermite(5), gauss_hermite(12)};
  TiltedTail tilted(tail, mean, variance, power);
  if (variance <= 0.2) {
    tilted.add_hermite(rules[variance <= 0.01 ? 0 : 1]);
  } else {
    tilted.add_panels(-1);
    tilted.add_panels(1);
  }
  return tilted.moments();
}

}  // namespace bayeslogit
