#include "bayeslogit/inference/likelihood/links.hpp"
#include "bayeslogit/inference/likelihood/tail_link.hpp"
#include "bayeslogit/support/math/link_kernels.hpp"
#include "bayeslogit/support/math/normal.hpp"

namespace bayeslogit {

// The probit link, y = Φ(a).

namespace {

// ln Φ(b). Its score is λ = Φ′/Φ, and its weight λ(λ + b).
LogTerm log_normal_tail(double b) {
  if (b > -5) {
    const double smaller = normal_cdf(-std::abs(b));
    const double score = std::exp(-(b * b + log_two_pi) / 2) / (b > 0 ? 1 - smaller : smaller);
    return {b > 0 ? std::log1p(-smaller) : std::log(smaller), score, score * (score + b)};
  }
  // Laplace's continued fraction, λ = x + 1/(x + 2/(x + 3/…)), gives λ + b without a subtraction.
  const double x = -b;
  double excess = 0;
  for (int depth = 40; depth >= 1; --depth) excess = depth / (x + excess);
  const double score = x + excess;
  return {-(x * x + log_two_pi) / 2 - std::log(score), score, score * excess};
}

class ProbitLikelihood : public TailLink<log_normal_tail, log_normal_tail, kernels::probit_terms> {
 public:
  using BinomialLikelihood::expected_probabilities;
  using BinomialLikelihood::probabilities;

  std::string_view link_name() const override { return "probit"; }
  double predictor_at_odds(double odds) const override {
    return odds > 1 ? -normal_quantile(1 / (1 + odds)) : normal_quantile(odds / (1 + odds));
  }
  double probit_variance_factor() const override { return 1; }
  double latent_variance() const override { return 1; }
  double greatest_weight() const override { return 1; }
  LogTerm log_density(double a) const override { return {-(a * a + log_two_pi) / 2, -a, 1}; }

  double interval_log_likelihood(const GradeIntervals& in, IntervalTerms* terms) const override {
    if (!terms) return kernels::probit_interval_terms(in.upper.data(), in.lower.data(), in.trials, in.rows, {}, {}, {});
    return kernels::probit_interval_terms(in.upper.data(), in.lower.data(), in.trials, in.rows,
                                          {terms->values, terms->upper_score.data(), terms->upper_weight.data()},
                                          {nullptr, terms->lower_score.data(), terms->lower_weight.data()},
                                          terms->width_weight.data());
  }

  void probabilities(const double* a, std::size_t rows, double* p, double* complement) const override {
    kernels::normal_cdfs(a, padded(rows), p, complement);
  }

  // E[Φ(a)] = Φ(μ / √(1 + v))
  void expected_probabilities(const double* mean, const double* variance, std::size_t rows, double* p,
                              double* complement) const override {
    for (std::size_t n = 0; n < padded(rows); ++n) p[n] = n < rows ? mean[n] / std::sqrt(1 + variance[n]) : 0;
    probabilities(p, rows, p, complement);
  }

 private:
  TiltedMoments tilted(bool event, double mean, double variance, double power) const override {
    if (power != 1) return TailLink::tilted(event, mean, variance, power);
    const double widening = 1 + variance;
    const LogTerm term = log_normal_tail(mean / std::sqrt(widening));
    return {term.value, term.score / std::sqrt(widening), term.weight / widening,
            (1 + variance * (1 - term.weight)) / widening};
  }
};

}  // namespace

const BinomialLikelihood& probit_likelihood() {
  static const ProbitLikelihood probit;
  return probit;
}

}  // namespace bayeslogit
