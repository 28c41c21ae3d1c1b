// How well probabilities match outcomes. Every figure counts trials, so weights and written-out rows agree.
#pragma once

#include <optional>
#include <vector>

namespace bayeslogit {

struct Scores {
  double elpd = 0;  // Σ ln p of what happened
  double elpd_se = 0;
  double brier = 0;
  std::optional<double> auc;                // needs both outcomes
  std::optional<double> calibration_slope;  // b of a logistic fit a + b logit(p), where that exists
  // Leaving out an event lowers its forecast and leaving out a non-event raises it, so rows that are alike count
  // against the AUC. This says that over 1% of all pairs of trials share a forecast.
  bool many_ties = false;
};

// Trials with one outcome and one forecast.
struct Forecast {
  double log_p = 0;
  double log_complement = 0;
  double miss = 0;  // |outcome − p|
  double weight = 0;
  bool event = false;
};

class ScoreSheet {
 public:
  // Past this many forecasts, the AUC and the slope come from bins 0.001 wide on the log-odds scale.
  static constexpr std::size_t most_exact = 50'000;

  void add(const Forecast& forecast);
  void operator+=(const ScoreSheet& other);
  Scores scores() const;

 private:
  struct Bin {
    double log_odds = 0;  // in a histogram, the sum of it over trials
    double events = 0;
    double trials = 0;
  };

  std::vector<Bin> ranked() const;

  double trials_ = 0;
  double log_score_ = 0;
  double squared_log_score_ = 0;
  double squared_miss_ = 0;
  std::vector<Bin> exact_;
  std::vector<Bin> histogram_;
};

}  // namespace bayeslogit
