#include "bayeslogit/inference/diagnostics/scores.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "bayeslogit/inference/laplace/irls.hpp"
#include "bayeslogit/inference/likelihood/binomial.hpp"
#include "bayeslogit/inference/likelihood/links.hpp"
#include "bayeslogit/inference/rows/matrix_rows.hpp"
#include "bayeslogit/support/math/logistic.hpp"

namespace bayeslogit {
namespace {

constexpr double bins_per_unit = 1000;
constexpr double widest_log_odds = 32;

// Of a sum of `count` independent terms.
double standard_error(double sum, double squares, double count) {
  return count > 1 ? std::sqrt(std::max(squares - sum * sum / count, 0.0) * count / (count - 1)) : 0;
}

}  // namespace

void ScoreSums::add_outcome(double log_p, double squared_miss, double weight, bool is_event) {
  trials_ += weight;
  log_score_ += weight * log_p;
  squared_log_score_ += weight * log_p * log_p;
  squared_miss_ += weight * squared_miss;
  fourth_miss_ += weight * squared_miss * squared_miss;
  if (keep_ == Keep::each) {
    for (const double value : {log_p, weight}) each_[is_event ? 1 : 0].push_back(value);
  }
}

void ScoreSums::add(const ScoredPrediction& prediction) {
  add_outcome(prediction.event ? prediction.log_p : prediction.log_complement, prediction.miss * prediction.miss,
              prediction.weight, prediction.event);
  exact_.push_back(
      {prediction.log_p - prediction.log_complement, prediction.event ? prediction.weight : 0, prediction.weight});
}

void ScoreSums::operator+=(const ScoreSums& other) {
  trials_ += other.trials_;
  log_score_ += other.log_score_;
  squared_log_score_ += other.squared_log_score_;
  squared_miss_ += other.squared_miss_;
  fourth_miss_ += other.fourth_miss_;
  for (const std::size_t side : {0, 1}) each_[side].append(other.each_[side]);
  exact_.insert(exact_.end(), other.exact_.begin(), other.exact_.end());
  if (exact_.size() <= most_exact && histogram_.empty() && other.histogram_.empty()) return;
  histogram_.resize(static_cast<std::size_t>(2 * widest_log_odds * bins_per_unit) + 1);
  for (std::size_t i = 0; i < other.histogram_.size(); ++i) {
    const Bin& more = other.histogram_[i];
    Bin& bin = histogram_[i];
    bin = {bin.log_odds + more.log_odds, bin.events + more.events, bin.trials + more.trials};
  }
  for (const Bin& entry : exact_) {
    const double bounded = std::fmin(std::fmax(entry.log_odds, -widest_log_odds), widest_log_odds);
    Bin& bin = histogram_[static_cast<std::size_t>((bounded + widest_log_odds) * bins_per_unit)];
    bin = {bin.log_odds + entry.trials * entry.log_odds, bin.events + entry.events, bin.trials + entry.trials};
  }
  exact_.clear();
}

// In ascending order, with ties pooled.
std::vector<ScoreSums::Bin> ScoreSums::ranked() const {
  std::vector<Bin> sorted = exact_;
  std::ranges::stable_sort(sorted, {}, &Bin::log_odds);
  std::vector<Bin> bins;
  for (const Bin& entry : sorted) {
    if (bins.empty() || bins.back().log_odds != entry.log_odds) bins.push_back({entry.log_odds});
    bins.back().events += entry.events;
    bins.back().trials += entry.trials;
  }
  for (const Bin& bin : histogram_) {
    if (bin.trials > 0) bins.push_back({bin.log_odds / bin.trials, bin.events, bin.trials});
  }
  return bins;
}

std::optional<ValueWithError> ScoreSums::recalibrate(const std::vector<Bin>& bins, bool slope) {
  const std::size_t count = bins.size();
  std::vector<double> features(2 * count, 1.0);
  const std::span log_odds = std::span(features).subspan(count);
  std::vector<double> events(count);
  std::vector<double> trials(count);
  std::ranges::transform(bins, log_odds.begin(), &Bin::log_odds);
  std::ranges::transform(bins, events.begin(), &Bin::events);
  std::ranges::transform(bins, trials.begin(), &Bin::trials);
  const MatrixRows rows({features.data(), count, slope ? 2U : 1U, 1, count}, events, trials,
                        log_odds.first(slope ? 0 : count));
  const Index last = slope ? 1 : 0;
  const Prior flat;
  const Context serial = Context::serial();
  const NewtonSummary fit = irls(LogPosterior({rows, logit_likelihood(), flat}, serial),
                                 Vector::Unit(2, 1).head(last + 1), {.tolerance = 1e-7, .most_iterations = 40}, serial);
  if (fit.termination != Termination::converged) return std::nullopt;
  return ValueWithError{fit.point[last], 1 / fit.local.covariance->dense().lower()(last, last)};
}

Scores ScoreSums::scores() const {
  Scores scores{log_score_, standard_error(log_score_, squared_log_score_, trials_), squared_miss_ / trials_,
                standard_error(squared_miss_, fourth_miss_, trials_) / trials_};
  const std::vector<Bin> bins = ranked();
  double events = 0;
  double others = 0;
  for (const Bin& bin : bins) {
    events += bin.events;
    others += bin.trials - bin.events;
  }

  if (events == 0 || others == 0) return scores;

  // DeLong: the AUC is the mean, over either outcome, of the share of the other outcome that a trial ranks rightly.
  double lower_events = 0;
  double lower_others = 0;
  double auc = 0;
  double event_squares = 0;
  double other_squares = 0;
  for (const Bin& bin : bins) {
    const double own_others = bin.trials - bin.events;
    const double below = (lower_others + own_others / 2) / others;
    const double above = 1 - (lower_events + bin.events / 2) / events;
    auc += bin.events * below / events;
    event_squares += bin.events * below * below;
    other_squares += own_others * above * above;
    lower_events += bin.events;
    lower_others += own_others;
  }
  scores.auc = std::min(auc, 1.0);
  scores.auc_se = std::hypot(standard_error(auc * events, event_squares, events) / events,
                             standard_error(auc * others, other_squares, others) / others);
  if (const std::optional<ValueWithError> slope = recalibrate(bins, true)) {
    scores.calibration_slope = slope->value;
    scores.calibration_slope_se = slope->se;
  }
  return scores;
}

std::optional<ValueWithError> ScoreSums::calibration_intercept() const { return recalibrate(ranked(), false); }

std::vector<CalibrationGroup> ScoreSums::calibration_groups(int count) const {
  std::vector<CalibrationGroup> groups;
  double passed = 0;
  double last_rank = -1;
  for (const Bin& bin : ranked()) {
    const double p = sigmoid(bin.log_odds);
    const double rank = std::floor((passed + bin.trials / 2) / trials_ * count);
    if (std::exchange(last_rank, rank) != rank) groups.push_back({p});
    CalibrationGroup& group = groups.back();
    group = {group.least_p, p, group.trials + bin.trials, group.events + bin.events, group.expected + p * bin.trials};
    passed += bin.trials;
  }
  return groups;
}

ValueWithError ScoreSums::elpd_gain_over(const ScoreSums& other) const {
  double squares = 0;
  std::array<std::vector<double>, 2> scratch;
  for (const std::size_t side : {0, 1}) {
    if (each_[side].size() != other.each_[side].size()) throw std::logic_error("the scores are of different trials.");
    for (std::size_t page = 0; page < each_[side].page_count(); ++page) {
      const std::span own = each_[side].page(page, scratch[0]);
      const std::span theirs = other.each_[side].page(page, scratch[1]);
      for (std::size_t i = 0; i < own.size(); i += 2) squares += own[i + 1] * std::pow(own[i] - theirs[i], 2);
    }
  }
  const double gain = log_score_ - other.log_score_;
  return {gain, standard_error(gain, squares, trials_)};
}

}  // namespace bayeslogit
