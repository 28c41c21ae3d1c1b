#include <limits>
#include "bayeslogit/inference/likelihood/links.hpp"
#include "bayeslogit/inference/likelihood/tail_link.hpp"
#include "bayeslogit/support/math/link_kernels.hpp"

namespace bayeslogit {

// The complementary log-log link, y = 1 − exp(−x), where x = exp(a) is a hazard.

namespace {

// The bound keeps sums finite. A row beyond it has a log likelihood below −1e260.
double hazard_at(double a) { return std::exp(std::min(a, 600.0)); }

// ln(1 − exp(−x)). Its score is s = x / (exp(x) − 1), and its weight s(x + s − 1).
LogTerm log_cloglog_event(double a) {
  const double x = hazard_at(a);
  if (x > 700) return {};
  LogTerm term;
  double excess = 0;
  if (x < 0.05) {
    const double square = x * x;
    excess = x / 2 + square * (1.0 / 12 - square * (1.0 / 720 - square / 30240));
    term = {a - x / 2 + square * (1.0 / 24 - square * (1.0 / 2880 - square / 181440)), 1 + excess - x};
  } else {
    const double odds_against = 1 / std::expm1(x);
    term = {-std::log1p(odds_against), x * odds_against};
    excess = x + term.score - 1;
  }
  term.weight = term.score * excess;
  return term;
}

LogTerm log_cloglog_survival(double b) {
  const double x = hazard_at(-b);
  return {-x, x, x};
}

struct BlockTerms {
  RowValues value;
  RowValues score;
  RowValues weight;

  kernels::RowTerms all() { return {value.data(), score.data(), weight.data()}; }
};

class CloglogLikelihood : public TailLink<log_cloglog_event, log_cloglog_survival, kernels::cloglog_terms> {
 public:
  using BinomialLikelihood::expected_probabilities;
  using BinomialLikelihood::probabilities;

  std::string_view link_name() const override { return "cloglog"; }
  double predictor_at_odds(double odds) const override { return std::log(std::log1p(odds)); }
  double probit_variance_factor() const override { return 1 / latent_variance(); }
  double latent_variance() const override { return std::numbers::pi * std::numbers::pi / 6; }
  double greatest_weight() const override { return std::numeric_limits<double>::max(); }

  LogTerm log_density(double a) const override {
    const double x = hazard_at(a);
    return {a - x, 1 - x, x, x};
  }

  // A grade is survival to its lower end L, and then an event under the hazard exp(b) = exp(U) − exp(L). So two binary
  // rows give it. With α = ∂b/∂U = 1 / (1 − exp(L − U)), the Hessian of b is −α(α − 1)(ΔU − ΔL)².
  double interval_log_likelihood(const GradeIntervals& intervals, IntervalTerms* terms) const override {
    thread_local std::vector<std::pair<double, double>> by_grade;  // α and its logarithm
    by_grade.clear();
    for (const double width : intervals.widths) {
      const double alpha = -1 / std::expm1(-std::min(width, 50.0));
      by_grade.emplace_back(alpha, std::log(alpha));
    }
    RowValues b;
    RowValues events;
    RowValues survivals;
    const std::size_t rows = padded(intervals.rows);
    for (std::size_t n = 0; n < rows; ++n) {
      b[n] = intervals.upper[n] - by_grade[intervals.grades[n]].second;
      events[n] = intervals.upper[n] < GradeIntervals::open / 2 ? intervals.trials[n] : 0;
      survivals[n] = intervals.lower[n] > -GradeIntervals::open / 2 ? intervals.trials[n] : 0;
    }
    static const RowValues none{};
    BlockTerms event;
    BlockTerms survival;
    const double sum =
        kernels::cloglog_terms(b.data(), {events.data(), events.data(), rows}, event.all()) +
        kernels::cloglog_terms(intervals.lower.data(), {none.data(), survivals.data(), rows}, survival.all());
    for (std::size_t n = 0; terms && n < rows; ++n) {
      if (terms->values) terms->values[n] = event.value[n] + survival.value[n];
      const double alpha = by_grade[intervals.grades[n]].first;
      terms->upper_score[n] = alpha * event.score[n];
      terms->lower_score[n] = (1 - alpha) * event.score[n] + survival.score[n];
      terms->upper_weight[n] = alpha * event.weight[n];
      terms->lower_weight[n] = std::max((1 - alpha) * event.weight[n] + survival.weight[n], 0.0);
      terms->width_weight[n] = alpha * (alpha - 1) * (event.score[n] + event.weight[n]);
    }
    return sum;
  }

  void probabilities(const double* a, std::size_t rows, double* p, double* complement) const override {
    kernels::gumbel_cdfs(a, padded(rows), p, complement);
  }

  void expected_probabilities(const double* mean, const double* variance, std::size_t rows, double* p,
                              double* complement) const override {
    probabilities(mean, rows, p, complement);
    for (std::size_t n = 0; n < rows; ++n) {
      const double x = hazard_at(mean[n]);
      const double v = variance[n];
      if (v == 0) continue;
      if (v * (1 + x) * (1 + x) < 0.02) {
        // Taylor's series to v². The next term is below 2e-7 of either probability.
        const double gain = complement[n] * x * v * ((x - 1) / 2 + v * (((x - 6) * x + 7) * x - 1) / 8);
        p[n] -= gain;
        complement[n] += gain;
        continue;
      }
      const bool event_is_rarer = p[n] < 0.5;
      if (by_trapezoid(mean[n], std::sqrt(v), p[n], complement[n])) continue;
      const double rarer = std::exp(log_expected_probability(event_is_rarer, mean[n], v));
      p[n] = event_is_rarer ? rarer : 1 - rarer;
      complement[n] = event_is_rarer ? 1 - rarer : rarer;
    }
  }

 private:
  // The hazard moves the mass of events up by as many sds as the sd. The rule fails for a wide normal, which needs too
  // many nodes, and where survival is so rare that its mass lies beyond them.
  static bool by_trapezoid(double mean, double sd, double& p, double& complement) {
    if (!(sd < 7 && std::isfinite(mean))) return false;
    const double step = std::min(0.7, 0.35 / sd);
    const double below = std::ceil(6.5 / step);
    const std::size_t nodes = padded(static_cast<std::uint16_t>(2 * below + sd / step) + 1);
    RowValues events;
    RowValues survivals;
    for (std::size_t i = 0; i < nodes; ++i) events[i] = mean + sd * step * (static_cast<double>(i) - below);
    kernels::gumbel_cdfs(events.data(), nodes, events.data(), survivals.data());
    // Successive Gaussian weights follow by multiplication.
    const double ratio_ratio = std::exp(-step * step);
    double ratio = std::exp(step * step * (below - 0.5));
    double weight = 1;
    double of_events = 0;
    double of_survivals = 0;
    for (std::size_t i = 0; i < nodes; ++i, weight *= ratio, ratio *= ratio_ratio) {
      of_events += weight * events[i];
      of_survivals += weight * survivals[i];
    }
    p = of_events / (of_events + of_survivals);
    complement = of_survivals / (of_events + of_survivals);
    return complement > 1e-3;
  }
};

}  // namespace

const BinomialLikelihood& cloglog_likelihood() {
  static const CloglogLikelihood cloglog;
  return cloglog;
}

}  // namespace bayeslogit
