#include <limits>
#include "bayeslogit/inference/likelihood/links.hpp"
#include "bayeslogit/inference/likelihood/tail_link.hpp"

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
  term.third = term.score * (x - term.weight) - term.weight * excess;
  return term;
}

LogTerm log_cloglog_survival(double b) {
  const double x = hazard_at(-b);
  return {-x, x, x, -x};
}

class CloglogLikelihood : public TailLink<log_cloglog_event, log_cloglog_survival> {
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

  void row_terms(const RowBlock& rows, const double* a, const Eigen::Ref<const Vector>& /*distances*/,
                 Eigen::Ref<Matrix> terms) const override {
    kernels::cloglog_row_terms(a, rows.outcomes(), &terms(0, RowTerm::value), &terms(0, RowTerm::score),
                               &terms(0, RowTerm::weight));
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
    struct Part {
      RowValues trials;
      RowValues value;
      RowValues score;
      RowValues weight;
    };
    RowValues b;
    Part event;
    Part survival;
    const std::size_t rows = padded(intervals.rows);
    for (std::size_t n = 0; n < rows; ++n) {
      b[n] = intervals.upper[n] - by_grade[intervals.grades[n]].second;
      event.trials[n] = intervals.upper[n] < GradeIntervals::open / 2 ? intervals.trials[n] : 0;
      survival.trials[n] = intervals.lower[n] > -GradeIntervals::open / 2 ? intervals.trials[n] : 0;
    }
    static const RowValues none{};
    kernels::cloglog_row_terms(b.data(), {event.trials.data(), event.trials.data(), rows}, event.value.data(),
                               event.score.data(), event.weight.data());
    kernels::cloglog_row_terms(intervals.lower.data(), {none.data(), survival.trials.data(), rows},
                               survival.value.data(), survival.score.data(), survival.weight.data());
    double sum = 0;
    for (std::size_t n = 0; n < rows; ++n) {
      sum += event.value[n] + survival.value[n];
      if (!terms) continue;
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
    for (std::size_t n = 0; n < padded(rows); ++n) at_hazard(hazard_at(a[n]), p[n], complement[n]);
  }

  void expected_probabilities(const double* mean, const double* variance, std::size_t rows, double* p,
                              double* complement) const override {
    for (std::size_t n = 0; n < padded(rows); ++n) {
      const double x = hazard_at(mean[n]);
      const double v = n < rows ? variance[n] : 0;
      at_hazard(x, p[n], complement[n]);
      if (v == 0) continue;
      if (v * (1 + x) * (1 + x) < 0.02) {
        // Taylor's series to v². The next term is below 2e-7 of either probability.
        const double gain = complement[n] * x * v * ((x - 1) / 2 + v * (((x - 6) * x + 7) * x - 1) / 8);
        p[n] -= gain;
        complement[n] += gain;
        continue;
      }
      const bool event_is_rarer = p[n] < 0.5;
      const double rarer = std::exp(log_expected_probability(event_is_rarer, mean[n], v));
      p[n] = event_is_rarer ? rarer : 1 - rarer;
      complement[n] = event_is_rarer ? 1 - rarer : rarer;
    }
  }

 private:
  static void at_hazard(double x, double& p, double& complement) {
    complement = std::exp(-x);
    p = x < 0.5 ? -std::expm1(-x) : 1 - complement;
  }
};

}  // namespace

const BinomialLikelihood& cloglog_likelihood() {
  static const CloglogLikelihood cloglog;
  return cloglog;
}

}  // namespace bayeslogit
