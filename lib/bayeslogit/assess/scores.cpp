#include "bayeslogit/assess/scores.hpp"

#include <algorithm>

#include "bayeslogit/design/matrix_rows.hpp"
#include "bayeslogit/inference/newton.hpp"
#include "bayeslogit/model/log_posterior.hpp"

namespace bayeslogit {
namespace {

constexpr double bins_per_unit = 1000;
constexpr double widest_log_odds = 32;

std::optional<double> calibration_slope(const Matrix& log_odds, const Vector& events, const Vector& trials) {
  Matrix features(events.size(), 2);
  features << Vector::Ones(events.size()), log_odds;
  const auto count = static_cast<std::size_t>(events.size());
  const MatrixRows rows({features.data(), count, 2, 1, count}, {events.data(), count}, {trials.data(), count});
  const Prior flat;
  const Context serial = Context::serial();
  const NewtonSummary fit = find_mode(LogPosterior(rows, flat, serial), Vector::Unit(2, 1),
                                      {.tolerance = 1e-7, .most_iterations = 40}, serial);
  return fit.termination == Termination::converged ? std::optional(fit.point[1]) : std::nullopt;
}

}  // namespace

void ScoreSheet::add(const Forecast& forecast) {
  const double score = forecast.event ? forecast.log_p : forecast.log_complement;
  trials_ += forecast.weight;
  log_score_ += forecast.weight * score;
  squared_log_score_ += forecast.weight * score * score;
  squared_miss_ += forecast.weight * forecast.miss * forecast.miss;
  exact_.push_back({forecast.log_p - forecast.log_complement, forecast.event ? forecast.weight : 0, forecast.weight});
}

void ScoreSheet::operator+=(const ScoreSheet& other) {
  trials_ += other.trials_;
  log_score_ += other.log_score_;
  squared_log_score_ += other.squared_log_score_;
  squared_miss_ += other.squared_miss_;
  exact_.insert(exact_.end(), other.exact_.begin(), other.exact_.end());
  if (exact_.size() <= most_exact && histogram_.empty()) return;
  histogram_.resize(static_cast<std::size_t>(2 * widest_log_odds * bins_per_unit) + 1);
  for (const Bin& entry : exact_) {
    const double bounded = std::fmin(std::fmax(entry.log_odds, -widest_log_odds), widest_log_odds);
    Bin& bin = histogram_[static_cast<std::size_t>((bounded + widest_log_odds) * bins_per_unit)];
    bin = {bin.log_odds + entry.trials * entry.log_odds, bin.events + entry.events, bin.trials + entry.trials};
  }
  exact_.clear();
}

// In ascending order, with ties pooled.
std::vector<ScoreSheet::Bin> ScoreSheet::ranked() const {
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

Scores ScoreSheet::scores() const {
  const double spread = std::max(squared_log_score_ - log_score_ * log_score_ / trials_, 0.0);
  Scores scores{log_score_, std::sqrt(trials_ > 1 ? spread * trials_ / (trials_ - 1) : 0), squared_miss_ / trials_};

  const std::vector<Bin> bins = ranked();
  Vector log_odds(bins.size());
  Vector events(bins.size());
  Vector trials(bins.size());
  double lower_non_events = 0;
  double ordered_pairs = 0;
  for (Index i = 0; i < log_odds.size(); ++i) {
    const Bin& bin = bins[i];
    log_odds[i] = bin.log_odds;
    events[i] = bin.events;
    trials[i] = bin.trials;
    ordered_pairs += bin.events * (lower_non_events + (bin.trials - bin.events) / 2);
    lower_non_events += bin.trials - bin.events;
  }
  scores.many_ties = trials.dot((trials.array() - 1).matrix()) > 0.01 * trials_ * (trials_ - 1);
  if (events.sum() == 0 || lower_non_events == 0) return scores;
  scores.auc = ordered_pairs / (events.sum() * lower_non_events);
  scores.calibration_slope = calibration_slope(log_odds, events, trials);
  return scores;
}

}  // namespace bayeslogit
