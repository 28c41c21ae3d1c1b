// How well probabilities match outcomes. Every figure counts trials, so weights and repeated rows agree.
#pragma once

#include <array>
#include <optional>
#include <tuple>
#include <vector>

#include "bayeslogit/support/parallel/long_list.hpp"

namespace bayeslogit {

struct Scores {
  double elpd = 0;  // Σ ln p of what happened
  double elpd_se = 0;
  double brier = 0;  // summed over the classes, if there are any; not finite for strata
  double brier_se = 0;
  std::optional<double> auc;  // needs both outcomes
  double auc_se = 0;
  std::optional<double> calibration_slope;  // b of a logistic fit a + b logit(p), where that exists
  double calibration_slope_se = 0;
};

// Trials with one outcome and one prediction.
struct ScoredPrediction {
  double log_p = 0;
  double log_complement = 0;
  double miss = 0;  // |outcome − p|
  double weight = 0;
  bool event = false;
};

struct ValueWithError {
  double value = 0;
  double se = 0;
};

// Trials with neighbouring predictions.
struct CalibrationGroup {
  double least_p = 0;
  double greatest_p = 0;
  double trials = 0;
  double events = 0;
  double expected = 0;  // Σ p
};

class ScoreSums {
 public:
  // Past this many predictions, whatever needs their order comes from bins 0.001 wide on the log-odds scale.
  static constexpr std::size_t most_exact = 50'000;

  // Keeping each prediction's score, at 16 bytes apiece and mostly on disk, allows elpd_gain_over.
  enum class Keep { sums, each };
  ScoreSums() = default;
  explicit ScoreSums(Keep keep) : keep_(keep) {}

  void add(const ScoredPrediction& prediction);
  // Of an outcome that is no single event or non-event, and so has no AUC and no calibration. With two classes,
  // `is_event` says which the binary model would call it, so that the two models' scores can be paired.
  void add_outcome(double log_p, double squared_miss, double weight, bool is_event = false);
  void operator+=(const ScoreSums& other);
  // For sums across ranks, which keep sums only.
  auto parts() {
    return std::tie(trials_, log_score_, squared_log_score_, squared_miss_, fourth_miss_, exact_, histogram_);
  }

  double log_score() const { return log_score_; }
  Scores scores() const;
  // a of a logistic fit a + logit(p), where that exists.
  std::optional<ValueWithError> calibration_intercept() const;
  // At most `count`, in ascending order and of about equal trials. Equal predictions stay together.
  std::vector<CalibrationGroup> calibration_groups(int count) const;

  // Against predictions of the same trials in the same order. Pairing them cancels most of the noise.
  ValueWithError elpd_gain_over(const ScoreSums& other) const;
  // What was kept of the predictions of events, or of the others: the score and the weight of each in turn.
  const LongList& kept(bool events) const { return each_[events ? 1 : 0]; }

 private:
  struct Bin {
    double log_odds = 0;  // in a histogram, the sum of it over trials
    double events = 0;
    double trials = 0;
  };

  std::vector<Bin> ranked() const;
  // The slope of a + b logit(p), or a with b fixed at 1.
  static std::optional<ValueWithError> recalibrate(const std::vector<Bin>& bins, bool slope);

  Keep keep_ = Keep::sums;
  double trials_ = 0;
  double log_score_ = 0;
  double squared_log_score_ = 0;
  double squared_miss_ = 0;
  double fourth_miss_ = 0;
  std::vector<Bin> exact_;
  std::vector<Bin> histogram_;
  std::array<LongList, 2> each_;  // score, weight, …; by outcome, so that the order does not hang on block edges
};

}  // namespace bayeslogit
