#include "bayeslogit/inference/diagnostics/leave_pair_out.hpp"

#include <algorithm>
#include <cmath>

#include "bayeslogit/inference/diagnostics/pair_sample.hpp"
#include "bayeslogit/support/parallel/loops.hpp"

namespace bayeslogit {
namespace {

constexpr Index events_per_job = 64;

// L⁻¹φ for each event and then each non-event. Their inner products are the covariances of the log-odds.
Matrix whitened_features(const OutcomeSample& events, const OutcomeSample& others, const Gaussian& gaussian,
                         const Context& context) {
  std::vector<Eigen::Triplet<double, Index>> entries = events.features;
  for (const auto& entry : others.features)
    entries.emplace_back(std::ssize(events.sides) + entry.row(), entry.col(), entry.value());
  LinearMap features(std::ssize(events.sides) + std::ssize(others.sides), gaussian.size());
  features.setFromTriplets(entries.begin(), entries.end());
  if (8 * features.nonZeros() < features.size()) return gaussian.covariance->root_of(features, context);
  return gaussian.covariance->whiten_each_gradient(Matrix(features.transpose()), context);
}

// 1 if the event has the higher log-odds once both are out, 0 if it has the lower, and ½ if they tie.
double pair_order(const SampledSide& event, double event_variance, const SampledSide& other, double other_variance,
                  double covariance) {
  const double event_kept = 1 - event.site_precision * event_variance;
  const double other_kept = 1 - other.site_precision * other_variance;
  // Under a flat prior the pair may be all that fixes a weight, and then nothing is left.
  const double determinant =
      std::max(event_kept * other_kept - event.site_precision * other.site_precision * covariance * covariance, 1e-12);
  // (I − WH)⁻¹r, and the difference of the log-odds, both times the determinant.
  const double event_pull = other_kept * event.site_score + event.site_precision * covariance * other.site_score;
  const double other_pull = event_kept * other.site_score + other.site_precision * covariance * event.site_score;
  const double lead = determinant * (event.log_odds - other.log_odds) - (event_variance - covariance) * event_pull +
                      (other_variance - covariance) * other_pull;
  const double rounding = 1e-11 * (event_variance + other_variance) * (std::abs(event_pull) + std::abs(other_pull));
  return (static_cast<double>(lead > rounding) + static_cast<double>(lead >= -rounding)) / 2;
}

Vector trial_shares(const OutcomeSample& sample) {
  Vector shares(std::ssize(sample.sides));
  std::ranges::transform(sample.sides, shares.begin(), &SampledSide::weight);
  return shares / shares.sum();
}

struct ComparedPairs {
  std::vector<Placement> events;
  Vector others;  // for each non-event, the share of the events that rank above it
};

ComparedPairs compare_pairs(const OutcomeSample& events, const OutcomeSample& others, const Gaussian& gaussian,
                            const Context& context) {
  const Matrix features = whitened_features(events, others, gaussian, context);
  const auto event_features = features.leftCols(std::ssize(events.sides));
  const auto other_features = features.rightCols(std::ssize(others.sides));
  const Vector other_variances = other_features.colwise().squaredNorm();
  const Vector event_shares = trial_shares(events);
  const Vector other_shares = trial_shares(others);
  const Index jobs = (event_shares.size() + events_per_job - 1) / events_per_job;
  std::vector<Placement> placements(events.sides.size());
  Matrix wins = Matrix::Zero(other_shares.size(), jobs);
  // Waking a thread takes longer than a small table's pairs.
  for_each_index(
      event_shares.size() * other_shares.size() < 50'000 ? 1 : context.workers(), jobs, [&](std::size_t job, int) {
        const Index first = static_cast<Index>(job) * events_per_job;
        const Index count = std::min(events_per_job, event_shares.size() - first);
        const Matrix covariances = product(other_features.transpose(), event_features.middleCols(first, count));
        Vector orders(other_shares.size());
        for (Index i = first; i < first + count; ++i) {
          const SampledSide event = events.sides[i];
          const double variance = event_features.col(i).squaredNorm();
          for (Index j = 0; j < orders.size(); ++j)
            orders[j] = pair_order(event, variance, others.sides[j], other_variances[j], covariances(j, i - first));
          const double beaten = 1 - orders.dot(other_shares);
          const double half_tied = 2 * (orders.array() * (1 - orders.array()) * other_shares.array()).sum();
          placements[i] = {std::max(beaten - half_tied, 0.0), std::clamp(beaten + half_tied, 0.0, 1.0),
                           event_shares[i]};
          wins.col(static_cast<Index>(job)) += event_shares[i] * orders;
        }
      });
  return {std::move(placements), wins.rowwise().sum()};
}

double area_of(const std::vector<Placement>& placements) {
  double area = 1;
  for (const Placement& placement : placements) area -= placement.share * (placement.least + placement.most) / 2;
  return area;
}

// Under the control score, from the trials in each of its bins.
std::vector<Placement> placements_of_bins(const Vector& events, const Vector& others) {
  const Vector event_shares = events / events.sum();
  const Vector other_shares = others / others.sum();
  std::vector<Placement> placements;
  double above = 0;
  for (Index bin = events.size(); bin-- > 0; above += other_shares[bin]) {
    if (events[bin] > 0) placements.push_back({above, std::min(above + other_shares[bin], 1.0), event_shares[bin]});
  }
  return placements;
}

Vector bins_of_sample(const OutcomeSample& sample) {
  Vector bins = Vector::Zero(sample.bins.size());
  for (const SampledSide& side : sample.sides) bins[side.bin] += side.weight;
  return bins;
}

// Moves each placement p by a multiple of p(1 − p), which keeps their order and their range, to make up this area.
void bend_to_area(std::vector<Placement>& placements, double area) {
  for (int round = 0; round < 4; ++round) {
    double room = 0;
    for (const auto& [least, most, share] : placements) room += share * (least * (1 - least) + most * (1 - most)) / 2;
    if (!(room > 0)) return;
    const double bend = std::clamp((area_of(placements) - area) / room, -1.0, 1.0);
    for (Placement& placement : placements) {
      for (double* end : {&placement.least, &placement.most}) *end += bend * *end * (1 - *end);
    }
  }
}

// DeLong's: the AUC is a mean over the events, and also a mean over the non-events.
double auc_standard_error(const ComparedPairs& pairs, const OutcomeSample& events, const OutcomeSample& others) {
  const double auc = area_of(pairs.events);
  double event_variance = 0;
  for (const auto& [least, most, share] : pairs.events)
    event_variance += share * std::pow(1 - (least + most) / 2 - auc, 2);
  const double other_variance = trial_shares(others).dot((pairs.others.array() - auc).square().matrix());
  return std::sqrt(event_variance / std::max(events.bins.sum() - 1, 1.0) +
                   other_variance / std::max(others.bins.sum() - 1, 1.0));
}

}  // namespace

std::optional<PairRanking> leave_pair_out(const RowSource& rows, const Gaussian& gaussian,
                                          const RowMarginals& marginals, const CavityRule& cavities,
                                          const Context& context) {
  const auto [events, others] = sample_for_pairs(rows, marginals, cavities, context);
  if (events.sides.empty() || others.sides.empty()) return std::nullopt;
  ComparedPairs pairs = compare_pairs(events, others, gaussian, context);
  PairRanking ranking{area_of(pairs.events), auc_standard_error(pairs, events, others), std::move(pairs.events)};
  if (!events.is_complete() || !others.is_complete()) {
    ranking.placements = placements_of_bins(events.bins, others.bins);
    ranking.auc +=
        area_of(ranking.placements) - area_of(placements_of_bins(bins_of_sample(events), bins_of_sample(others)));
    bend_to_area(ranking.placements, ranking.auc);
  }
  ranking.auc = std::clamp(ranking.auc, 0.0, 1.0);
  return ranking;
}

std::vector<RocPoint> PairRanking::roc_curve() const {
  std::vector<double> corners{0, 1};
  for (const Placement& placement : placements) corners.insert(corners.end(), {placement.least, placement.most});
  std::ranges::sort(corners);
  corners.erase(std::unique(corners.begin(), corners.end()), corners.end());

  std::vector<RocPoint> points;
  for (const double rate : corners) {
    double before = 0;
    double jump = 0;
    for (const auto& [least, most, share] : placements) {
      if (rate > least) before += rate >= most ? share : share * (rate - least) / (most - least);
      if (rate == least && rate >= most) jump += share;
    }
    points.insert(points.end(), {{rate, before}, {rate, before + jump}});
  }
  // A point is left out only if it is close to the last that was kept.
  std::vector<RocPoint> curve{{}};
  for (const RocPoint& point : points) {
    const RocPoint& last = curve.back();
    if (point.false_positive_rate - last.false_positive_rate + point.true_positive_rate - last.true_positive_rate >=
        0.002)
      curve.push_back(point);
  }
  curve.push_back({1, 1});
  return curve;
}

}  // namespace bayeslogit
