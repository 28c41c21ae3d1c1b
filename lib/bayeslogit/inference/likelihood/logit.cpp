// The logit link, y = σ(a). A trial with outcome t has the score t − y and the weight y(1 − y).

#include <numbers>

#include "bayeslogit/inference/likelihood/links.hpp"
#include "bayeslogit/inference/likelihood/tail_link.hpp"
#include "bayeslogit/support/math/logistic.hpp"

namespace bayeslogit {
namespace {

// ln σ(b)
LogTerm log_logistic_tail(double b) {
  const double odds = std::exp(-std::abs(b));
  const double larger = 1 / (1 + odds);
  return {std::min(b, 0.0) - std::log1p(odds), b > 0 ? odds * larger : larger, odds * larger * larger};
}

class LogitLikelihood : public BinomialLikelihood {
 public:
  using BinomialLikelihood::expected_probabilities;
  using BinomialLikelihood::probabilities;

  std::string_view link_name() const override { return "logit"; }
  double predictor_at_odds(double odds) const override { return std::log(odds); }
  double probit_variance_factor() const override { return std::numbers::pi / 8; }
  double latent_variance() const override { return std::numbers::pi * std::numbers::pi / 3; }
  double greatest_weight() const override { return 0.25; }

  LogTerm log_density(double a) const override {
    const double slope = sigmoid(a) * sigmoid(-a);
    return {log_sigmoid(a) + log_sigmoid(-a), -std::tanh(a / 2), 2 * slope, -2 * slope * std::tanh(a / 2)};
  }

  // σ(u) − σ(l) = σ(u)·σ(−l)·(1 − exp(l − u)): an event, a non-event, and a factor that depends on the grade alone.
  double interval_log_likelihood(const GradeIntervals& intervals, IntervalTerms* terms) const override {
    static const RowValues none{};
    const kernels::Outcomes events{intervals.trials, intervals.trials, intervals.rows};
    const kernels::Outcomes non_events{none.data(), intervals.trials, intervals.rows};
    thread_local std::vector<LogTerm> by_grade;
    by_grade.clear();
    for (const double width : intervals.widths) {
      const double score = 1 / std::expm1(width);
      by_grade.push_back({-std::log1p(score), score, score * (1 + score)});
    }
    double sum = 0;
    for (std::size_t n = 0; n < intervals.rows; ++n) sum += intervals.trials[n] * by_grade[intervals.grades[n]].value;
    if (!terms)
      return sum + kernels::log_likelihood(intervals.upper.data(), events) +
             kernels::log_likelihood(intervals.lower.data(), non_events);

    if (terms->values) {
      RowValues of_lower;
      kernels::logistic_row_terms(intervals.upper.data(), events, terms->values, terms->upper_score.data(),
                                  terms->upper_weight.data());
      kernels::logistic_row_terms(intervals.lower.data(), non_events, of_lower.data(), terms->lower_score.data(),
                                  terms->lower_weight.data());
      for (std::size_t n = 0; n < intervals.rows; ++n) {
        sum += terms->values[n] += of_lower[n];
        terms->values[n] += intervals.trials[n] * by_grade[intervals.grades[n]].value;
      }
    } else {
      sum += kernels::logistic_terms(intervals.upper.data(), events, terms->upper_score.data(),
                                     terms->upper_weight.data());
      sum += kernels::logistic_terms(intervals.lower.data(), non_events, terms->lower_score.data(),
                                     terms->lower_weight.data());
    }
    for (std::size_t n = 0; n < intervals.rows; ++n) {
      const LogTerm& width = by_grade[intervals.grades[n]];
      terms->upper_score[n] += intervals.trials[n] * width.score;
      terms->lower_score[n] -= intervals.trials[n] * width.score;
      terms->width_weight[n] = intervals.trials[n] * width.weight;
    }
    return sum;
  }

  double log_likelihood(const double* a, const kernels::Outcomes& outcomes) const override {
    return kernels::log_likelihood(a, outcomes);
  }
  double log_likelihood(const double* a, const kernels::Outcomes& outcomes, double* scores,
                        double* weights) const override {
    return kernels::logistic_terms(a, outcomes, scores, weights);
  }

  void row_terms(const RowBlock& rows, const double* a, const Eigen::Ref<const Vector>& /*distances*/,
                 Eigen::Ref<Matrix> terms) const override {
    kernels::logistic_row_terms(a, rows.outcomes(), &terms(0, RowTerm::value), &terms(0, RowTerm::score),
                                &terms(0, RowTerm::weight));
  }

  void trial_derivatives(const double* a, std::size_t rows, TrialDerivatives& event,
                         TrialDerivatives& non_event) const override {
    RowValues y;
    RowValues complement;
    kernels::sigmoids(a, rows, y.data(), complement.data());
    for (std::size_t n = 0; n < padded(rows); ++n) {
      event.score[n] = complement[n];
      non_event.score[n] = -y[n];
      event.weight[n] = non_event.weight[n] = y[n] * complement[n];
      event.third[n] = non_event.third[n] = y[n] * complement[n] * (complement[n] - y[n]);
    }
  }

  void probabilities(const double* a, std::size_t rows, double* p, double* complement) const override {
    kernels::sigmoids(a, rows, p, complement);
  }
  void expected_probabilities(const double* mean, const double* variance, std::size_t rows, double* p,
                              double* complement) const override {
    expected_sigmoids(mean, variance, rows, p, complement);
  }
  double log_expected_probability(bool event, double mean, double variance) const override {
    return logistic_normal(event ? mean : -mean, variance).log_mass;
  }

  // Both outcomes have the likelihood σ(b). The quick integral is for a whole trial. It serves unless the tilted
  // variance is lost in its rounding, which grows with the square of the distance from the cavity to the tilted mean.
  void tilt(std::span<const OutcomeSide> sides, const double* mean, const double* variance,
            TiltedMoments* out) const override {
    std::array<LogisticNormal, block_rows> quick;
    logistic_normal(mean, variance, sides.size(), quick.data());
    for (std::size_t i = 0; i < sides.size(); ++i) {
      const auto [log_mass, gradient, negative_hessian] = quick[i];
      out[i] = {log_mass, gradient, negative_hessian, 1 - variance[i] * negative_hessian};
      if (sides[i].power() == 1 && out[i].shrinkage > 1e-4 * variance[i] * gradient * gradient) continue;
      out[i] = tilted_by_quadrature(log_logistic_tail, mean[i], variance[i], sides[i].power());
    }
  }
};

}  // namespace

const BinomialLikelihood& logit_likelihood() {
  static const LogitLikelihood logit;
  return logit;
}

}  // namespace bayeslogit
