#include "bayeslogit/analysis/predict/gap_scorer.hpp"

#include <algorithm>

#include "bayeslogit/support/math/logistic.hpp"
#include "bayeslogit/support/math/normal.hpp"
#include "bayeslogit/support/math/normal_points.hpp"

namespace bayeslogit {

GapScorer::GapScorer(const ScoringModel& shared, Predictive method, std::optional<double> level)
    : imputer_(shared.model.encoding, shared.model.covariate_moments), scorer_(shared, method, level), level_(level) {}

void GapScorer::complete(const TableBlock& block, std::span<const Binding> bindings, std::size_t row,
                         const std::vector<std::size_t>& gaps, double offset) {
  scorer_.begin(imputer_.complete(block, bindings, row, gaps), imputer_.bindings());
  RowValues offsets{};
  std::fill_n(offsets.begin(), RowImputer::completions, offset);
  scorer_.score(offsets);
  usable_.clear();
  for (Index i = 0; i < RowImputer::completions; ++i) {
    if (imputer_.is_defined(i)) usable_.push_back(i);
  }
  scores_ = normal_points(RowImputer::completions, std::ssize(gaps) + 1).col(std::ssize(gaps)).data();
}

double GapScorer::mean_of(const double* values) const {
  double sum = 0;
  for (const Index i : usable_) sum += values[i];
  return usable_.empty() ? NAN : sum / static_cast<double>(usable_.size());
}

// Each completion gives one draw of the log-odds, from the normal that has its interval.
std::pair<double, double> GapScorer::interval_of(const double* lower, const double* upper) const {
  if (!level_ || std::isnan(mean_of(lower) + mean_of(upper))) return {NAN, NAN};
  const auto logit = [](double p) { return std::log(std::max(p, 1e-300) / std::max(1 - p, 1e-16)); };
  const double z = central_z(*level_);
  std::vector<double> draws;
  draws.reserve(usable_.size());
  for (const Index i : usable_) draws.push_back(std::lerp(logit(lower[i]), logit(upper[i]), (1 + scores_[i] / z) / 2));
  const auto [least, greatest] = central_interval(draws, *level_);
  return {sigmoid(least), sigmoid(greatest)};
}

void GapScorer::average(Index row, Predictions& out) const {
  const Predictions& each = scorer_.predictions();
  for (Index k = 0; k < each.p.cols(); ++k) {
    out.p(row, k) = mean_of(&each.p(0, k));
    std::tie(out.lower(row, k), out.upper(row, k)) = interval_of(&each.lower(0, k), &each.upper(0, k));
  }
  if (each.complement.size() > 0) out.complement[row] = mean_of(each.complement.data());
  for (Index k = 0; k < each.moments.size(); ++k) {
    const double mean = out.moments.mean(row, k) = mean_of(&each.moments.mean(0, k));
    const Vector squares = each.moments.between(k, k) + (each.moments.mean.col(k).array() - mean).square();
    out.moments.between(k, k)[row] = mean_of(squares.data());
  }
}

void GapScorer::draw(const JointDraws& draws, Eigen::Ref<Vector> log_odds) const {
  Matrix each;
  draws.log_odds(scorer_.features(), each);
  for (Index s = 0; s < log_odds.size(); ++s)
    log_odds[s] = usable_.empty() ? NAN : each(s, usable_[s % std::ssize(usable_)]);
}

}  // namespace bayeslogit
