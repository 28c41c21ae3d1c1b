#include "bayeslogit/analysis/predict/gap_scorer.hpp"

#include <algorithm>

#include "bayeslogit/support/math/logistic.hpp"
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
  return {sigmoid(quantile(draws, (1 - *level_) / 2)), sigmoid(quantile(draws, (1 + *level_) / 2))};
}

void GapScorer::average(std::size_t row, BlockPredictions& out) const {
  const BlockPredictions& each = scorer_.predictions();
  out.p[row] = mean_of(each.p.data());
  out.complement[row] = mean_of(each.complement.data());
  std::tie(out.lower[row], out.upper[row]) = interval_of(each.lower.data(), each.upper.data());
  const double mean = out.log_odds.mean[row] = mean_of(each.log_odds.mean.data());
  RowValues squares;
  for (const Index i : usable_) squares[i] = each.log_odds.variance[i] + std::pow(each.log_odds.mean[i] - mean, 2);
  out.log_odds.variance[row] = mean_of(squares.data());
}

void GapScorer::average(std::size_t row, ClassPredictions& out) const {
  const ClassPredictions& each = scorer_.class_predictions();
  const auto n = static_cast<Index>(row);
  for (Index k = 0; k < each.p.cols(); ++k) {
    out.p(n, k) = mean_of(each.p.col(k).data());
    if (level_)
      std::tie(out.lower(n, k), out.upper(n, k)) = interval_of(each.lower.col(k).data(), each.upper.col(k).data());
  }
  for (Index k = 0; k < each.moments.size(); ++k) out.moments.mean(n, k) = mean_of(each.moments.mean.col(k).data());
}

void GapScorer::draw(const JointDraws& draws, Eigen::Ref<Vector> log_odds) const {
  Matrix each;
  draws.log_odds(scorer_.features(), each);
  for (Index s = 0; s < log_odds.size(); ++s)
    log_odds[s] = usable_.empty() ? NAN : each(s, usable_[s % std::ssize(usable_)]);
}

}  // namespace bayeslogit
