#include "bayeslogit/inference/likelihood/stratum.hpp"

#include <utility>
#include "bayeslogit/support/math/logistic.hpp"

namespace bayeslogit {

double Stratum::set(const Eigen::Ref<const Vector>& log_odds, const Eigen::Ref<const Vector>& events) {
  events_ = events;
  const double least = log_odds.minCoeff();
  const double greatest = log_odds.maxCoeff();
  in_logs_ = !(greatest - least < 500);
  odds_ = log_odds.array() - (least + greatest) / 2;
  if (!in_logs_) odds_ = odds_.array().exp();
  auto r = static_cast<Index>(events.sum());
  Index s = events.size() - r;
  ratios_.resize(s + 1, r);
  fill_ratios();

  double sum = 0;
  double product = 1;
  while (r > 0 && s > 0) {
    const bool is_event = events[row(r, s)] > 0;
    if (in_logs_) {
      sum += log_sigmoid((is_event ? 1 : -1) * (odds_[row(r, s)] - ratios_(s - 1, r - 1)));
    } else {
      product *= is_event ? chances(r, s).event : chances(r, s).non_event;
      if (product < 1e-50) sum += std::log(std::exchange(product, 1));
    }
    --(is_event ? r : s);
  }
  return sum + std::log(product);
}

void Stratum::fill_ratios() {
  for (Index r = 1; r <= ratios_.cols(); ++r) {
    double last = in_logs_ ? -HUGE_VAL : 0;
    for (Index s = 0; s < ratios_.rows(); ++s) {
      const double e = odds_[row(r, s)];
      if (in_logs_) {
        last = std::max(last, e) + std::log1p(std::exp(-std::abs(last - e))) +
               (r > 1 ? log_sigmoid(ratios_(s, r - 2) - e) : 0);
      } else {
        last = (last + e) * (r > 1 ? ratios_(s, r - 2) / (ratios_(s, r - 2) + e) : 1);
      }
      ratios_(s, r - 1) = last;
    }
  }
}

Stratum::Chances Stratum::chances(Index r, Index s) const {
  if (r == 0 || s == 0) return {r > 0 ? 1.0 : 0.0, s > 0 ? 1.0 : 0.0};
  const double e = odds_[row(r, s)];
  const double ratio = ratios_(s - 1, r - 1);
  if (in_logs_) return {sigmoid(e - ratio), sigmoid(ratio - e)};
  const double scale = 1 / (e + ratio);
  return {e * scale, ratio * scale};
}

const Vector& Stratum::residuals() {
  residuals_.setZero(events_.size());
  reached_.setZero(ratios_.rows(), ratios_.cols() + 1);
  reached_(reached_.rows() - 1, reached_.cols() - 1) = 1;
  for (Index r = reached_.cols(); r-- > 0;) {
    for (Index s = reached_.rows(); s-- > (r == 0 ? 1 : 0);) {
      const double here = reached_(s, r);
      if (here < 1e-150) continue;
      const auto [event, non_event] = chances(r, s);
      if (r > 0) reached_(s, r - 1) += here * event;
      if (s > 0) reached_(s - 1, r) += here * non_event;
      residuals_[row(r, s)] += here * (events_[row(r, s)] > 0 ? non_event : -event);
    }
  }
  return residuals_;
}

// With m(r, s) the expected sum over the events still to come, the next row's outcome decides between two expectations
// that differ by δ = φ + m(r − 1, s) − m(r, s − 1). Such steps are uncorrelated, so their variances add.
void Stratum::curvature(const Eigen::Ref<const Matrix>& features,
                        const std::function<void(const Vector& delta, double weight)>& add) {
  expected_.setZero(features.cols(), reached_.rows());
  for (Index r = 1; r < reached_.cols(); ++r) {
    expected_.col(0) += features.row(row(r, 0)).transpose();
    for (Index s = 1; s < reached_.rows(); ++s) {
      const auto [event, non_event] = chances(r, s);
      delta_ = features.row(row(r, s)).transpose() + expected_.col(s) - expected_.col(s - 1);
      expected_.col(s) = expected_.col(s - 1) + event * delta_;
      if (reached_(s, r) > 1e-30) add(delta_, reached_(s, r) * event * non_event);
    }
  }
}

}  // namespace bayeslogit
