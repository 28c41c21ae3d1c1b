#include "bayeslogit/analysis/effects/averaging/risk_sums.hpp"

#include <algorithm>

namespace bayeslogit {

void BatchPredictors::set(const RowBlock& block, const Matrix& weights, const BatchPredictors* base, double sign) {
  values.resize(weights.cols());
  for (Index i = 0; i < weights.cols(); ++i) {
    linear_predictors(block, weights.col(i).data(), values[i]);
    auto own = Vector::Map(values[i].data(), static_cast<Index>(padded(block.rows)));
    if (base) own = Vector::Map(base->values[i].data(), own.size()) + sign * own;
  }
  has_grids = false;
}

RiskSums::RiskSums(const Response& response, Index subgroups, const WeightDraws& draws, const LinkTable& table,
                   bool population, bool by_row)
    : response_(response),
      draws_(draws),
      table_(table),
      subgroups_(subgroups),
      population_(population),
      by_row_(by_row),
      outcomes_(response.has_classes() ? std::ssize(response.classes) : 1),
      predictors_(std::max<Index>(outcomes_ - 1, 1)),
      sign_(response.is_ordered() ? -1 : 1),
      parts_(predictors_ + 1) {}

void RiskSums::begin(const AveragedRows& rows, Index scenarios, Index first, Index count) {
  rows_ = &rows;
  total_weight_ = Vector::Map(rows.weights.data(), static_cast<Index>(rows.count)).sum();
  first_draw_ = first;
  next_ = 0;
  sums_.setZero(scenarios * outcomes_ * (by_row_ ? static_cast<Index>(rows.count) : subgroups_), count);
}

void RiskSums::add(BatchPredictors& predictors, const Vector& shifts) {
  // A grid sums the link's own probabilities.
  const bool suits_grid =
      subgroups_ == 1 && !by_row_ && (response_.is_binary() || response_.likelihood().is_cumulative());
  if (suits_grid && !predictors.has_grids) make_grids(predictors);
  for (Index d = 0; d < sums_.cols(); ++d) {
    if (!suits_grid || !add_from_grid(predictors.grids[d], d, shifts[d])) add_each_row(predictors, d, shifts);
  }
  next_ += outcomes_ * (by_row_ ? static_cast<Index>(rows_->count) : subgroups_);
}

// An ordinal outcome's predictors are its thresholds less a. The first is 0, and the others are the last weights.
double RiskSums::threshold(Index draw, Index k) const {
  if (k == 0 || !response_.is_ordered()) return 0;
  return draws_.weights(draws_.weights.rows() - predictors_ + k, first_draw_ + draw);
}

RowValues RiskSums::new_level_variances(Index draw) const {
  RowValues variances{};
  rows_->groups.add_unseen_variances(draws_.covariances[first_draw_ + draw], variances);
  return variances;
}

// New levels with slopes give each row a variance of its own, which no grid holds.
void RiskSums::make_grids(BatchPredictors& predictors) const {
  predictors.grids.resize(predictors.values.size());
  for (Index d = 0; d < sums_.cols(); ++d) {
    double variance = 0;
    if (population_) {
      const RowValues variances = new_level_variances(d);
      const auto own = Eigen::ArrayXd::Map(variances.data(), static_cast<Index>(rows_->count));
      variance = (own == own[0]).all() ? own[0] : NAN;
    }
    predictors.grids[d].spread(table_, predictors.values[d], sign_, variance, rows_->weights, rows_->count);
  }
  predictors.has_grids = true;
}

// The sums at the thresholds cut the rows' weight into parts, of which an event is the first. A tiny part would keep
// too few of its digits, so it is left to the rows themselves.
bool RiskSums::add_from_grid(const PredictorGrid& grid, Index draw, double shift) {
  double below = 0;
  for (Index k = 0; k <= predictors_; ++k) {
    const double upto = k < predictors_ ? grid.sum(threshold(draw, k) + sign_ * shift) : total_weight_;
    parts_[k] = upto - below;
    below = upto;
    if (!(parts_[k] > 1e-6 * total_weight_)) return false;
  }
  sums_.col(draw).segment(next_, outcomes_) = parts_.head(outcomes_);
  return true;
}

void RiskSums::add_each_row(const BatchPredictors& predictors, Index draw, const Vector& shifts) {
  const ClassLikelihood& likelihood = *response_.likelihood().by_row();
  const auto rows = static_cast<Index>(rows_->count);
  Matrix& eta = moments_.mean;
  eta.resize(static_cast<Index>(padded(rows)), predictors_);
  for (Index k = 0; k < predictors_; ++k) {
    const Index i = response_.has_weights_by_class() ? draw * predictors_ + k : draw;
    eta.col(k) =
        sign_ * (Eigen::ArrayXd::Map(predictors.values[i].data(), eta.rows()) + shifts[i]) + threshold(draw, k);
  }
  if (population_) {
    const RowValues variances = new_level_variances(draw);
    moments_.covariance = Vector::Map(variances.data(), eta.rows()).replicate(1, predictors_ * (predictors_ + 1) / 2);
    likelihood.expected_probabilities(moments_, rows, Averaging::rough, probabilities_);
  } else {
    likelihood.probabilities(eta, probabilities_);
  }
  for (Index k = 0; k < outcomes_; ++k) {
    const double* const p = &probabilities_(0, response_.has_classes() ? k : 1);
    double* const sums = &sums_(next_ + k * (by_row_ ? rows : subgroups_), draw);
    if (by_row_) {
      std::copy_n(p, rows, sums);
    } else if (const kernels::Column column{p}; subgroups_ == 1) {
      kernels::add_dots({&column, 1}, rows_->weights.data(), rows, sums);
    } else {
      for (Index n = 0; n < rows; ++n) sums[rows_->subgroup[n]] += rows_->weights[n] * p[n];
    }
  }
}

}  // namespace bayeslogit
