#include "bayeslogit/inference/multilevel/leave_group_out.hpp"

#include <algorithm>
#include <cmath>
#include "bayeslogit/inference/diagnostics/leave_one_out.hpp"
#include "bayeslogit/inference/multilevel/levels/level_likelihood.hpp"
#include "bayeslogit/support/math/symmetric.hpp"
#include "bayeslogit/support/parallel/loops.hpp"

namespace bayeslogit {

namespace {

constexpr double most_exact_cycles = 4e8;
// Past this, one level moves the forecasts for another too little to change their order.
constexpr Index most_levels_for_pairs = 3000;
constexpr Index compared_sides = 600;

struct WithoutLevels {
  Vector means;  // of each row's linear predictor, without its own level
  Vector variances;
  Matrix fixed_shifts;  // a column for each level, if pairs need them
};

// Removes one level at a time.
class LevelRemover {
 public:
  LevelRemover(const MultilevelProblem& problem, const RowSites& sites, const ConditionalFit& fit, WithoutLevels& out)
      : rows_(problem.rows),
        sites_(sites),
        fit_(fit),
        out_(out),
        term_(rows_.order().front()),
        effects_(rows_.finest().effects),
        prior_precision_(precision_of(fit.covariances[term_])) {}

  void remove(Index level) {
    const std::size_t first = rows_.level_starts()[level];
    const std::size_t end = rows_.level_starts()[level + 1];
    if (first == end) return;
    gather(first, end);
    const Index size = std::ssize(others_);
    covariance_.resize(size, size);
    for (Index j = 0; j < size; ++j) {
      for (Index i = j; i < size; ++i)
        covariance_(i, j) = covariance_(j, i) = sites_.inverse().at(others_[i], others_[j]);
    }
    // M = Σ τφφᵀ − BᵀD⁻¹B, where D is the precision of the level's own effects and B joins them to the others.
    own_precision_ = prior_precision_;
    joint_.setZero(effects_, size);
    gradient_.setZero(size);
    for (Index n = 0; n < own_.cols(); ++n) {
      own_precision_ += precisions_[n] * own_.col(n).lazyProduct(own_.col(n).transpose());
      for (const auto& [place, value] : entries_of(n)) {
        joint_.col(place) += precisions_[n] * value * own_.col(n);
        gradient_[place] += scores_[n] * value;
      }
    }
    const bool is_exact =
        static_cast<double>(rows_.finest().levels) * (2e3 + 4 * std::pow(size, 3)) < most_exact_cycles;
    const Vector pull = is_exact ? remove_exactly() : remove_along_gradient();
    const Vector shift = -before_.lazyProduct(pull);
    const auto own_mean = fit_.mean.segment(rows_.finest().first_of(level), effects_);
    for (Index n = 0; n < own_.cols(); ++n) {
      const Index row = static_cast<Index>(first) + n;
      double mean = sites_.marginal(row).mean - own_.col(n).dot(own_mean);
      double variance = own_.col(n).dot(fit_.covariances[term_].lazyProduct(own_.col(n)));
      for (const auto& [place, value] : entries_of(n)) {
        mean += value * shift[place];
        for (const auto& [other, other_value] : entries_of(n))
          variance += value * other_value * covariance_(other, place);
      }
      out_.means[row] = mean;
      out_.variances[row] = std::max(variance, 0.0);
    }
    for (Index f = 0; f < out_.fixed_shifts.rows(); ++f) {
      for (Index i = 0; i < size; ++i)
        out_.fixed_shifts(f, level) -=
            sites_.inverse().at(fit_.mean.size() - rows_.fixed_size() + f, others_[i]) * pull[i];
    }
  }

 private:
  using Entry = std::pair<Index, double>;
  std::span<const Entry> entries_of(Index n) const { return std::span(entries_).subspan(n * width_, width_); }

  void gather(std::size_t first, std::size_t end) {
    const RowBlock& all = rows_.all();
    const auto count = static_cast<Index>(end - first);
    own_.resize(effects_, count);
    scores_.setZero(count);
    precisions_.setZero(count);
    entries_.clear();
    for (std::size_t row = first; row < end; ++row) {
      const auto n = static_cast<Index>(row - first);
      for (Index f = 0; f < effects_; ++f) own_(f, n) = all.coded[f].value[row];
      rows_.for_each_feature(row, [&](Index weight, double value) {
        if (weight >= rows_.finest().size()) entries_.emplace_back(weight, value);
      });
      const Site* site = sites_.of_row(row).data();
      for (const OutcomeSide side :
           {OutcomeSide{row, 1, all.events[row]}, OutcomeSide{row, -1, all.trials[row] - all.events[row]}}) {
        if (side.weight <= 0) continue;
        scores_[n] += side.copies() * side.sign * site->score(side.sign * sites_.marginal(row).mean);
        precisions_[n] += side.copies() * site++->tau;
      }
    }
    width_ = std::ssize(entries_) / count;
    others_.clear();
    for (Entry& entry : entries_) {
      Index& place = places_[entry.first - rows_.finest().end()];
      if (place >= std::ssize(others_) || others_[place] != entry.first) {
        place = std::ssize(others_);
        others_.push_back(entry.first);
      }
      entry.first = place;
    }
  }

  // These two return (I − MC)⁻¹g, and leave the covariance without the level in covariance_.
  Vector remove_exactly() {
    Matrix message = -product(joint_.transpose(),
                              product(map_eigenvalues(own_precision_, [](double value) { return 1 / value; }), joint_));
    for (Index n = 0; n < own_.cols(); ++n) {
      for (const auto& [place, value] : entries_of(n)) {
        for (const auto& [other, other_value] : entries_of(n))
          message(other, place) += precisions_[n] * value * other_value;
      }
    }
    // With C = RRᵀ, the new covariance is R(I − RᵀMR)⁻¹Rᵀ.
    const std::optional<Cholesky> root = Cholesky::of(covariance_);
    if (!root) return remove_along_gradient();
    const Matrix& lower = root->lower();
    const std::optional<Cholesky> kept = Cholesky::of(Matrix::Identity(lower.rows(), lower.rows()) -
                                                      product(lower.transpose(), product(message, lower)));
    if (!kept) return remove_along_gradient();
    const Matrix half = product(kept->inverse_lower(), lower.transpose());
    before_ = std::exchange(covariance_, product(half.transpose(), half));
    return root->solve_upper(kept->solve(root->times_upper(gradient_)));
  }

  // For a level that is one of very many: C stays, and the mean moves along Cg.
  Vector remove_along_gradient() {
    before_ = covariance_;
    const Vector direction = covariance_.lazyProduct(gradient_);
    const Vector through_level = joint_.lazyProduct(direction);
    double curvature =
        -through_level.dot(Cholesky::of(own_precision_).value_or(Cholesky(prior_precision_)).solve(through_level));
    for (Index n = 0; n < own_.cols(); ++n) {
      double change = 0;
      for (const auto& [place, value] : entries_of(n)) change += value * direction[place];
      curvature += precisions_[n] * change * change;
    }
    return gradient_ / std::max(1 - curvature / (direction.dot(gradient_) + 1e-300), 0.01);
  }

  const GroupedRows& rows_;
  const RowSites& sites_;
  const ConditionalFit& fit_;
  WithoutLevels& out_;
  std::size_t term_;
  Index effects_;
  Matrix prior_precision_;
  std::vector<Index> others_;  // the weights that the level's rows touch, apart from its own
  std::vector<Index> places_ = std::vector<Index>(fit_.mean.size() - rows_.finest().end());
  std::vector<Entry> entries_;  // of the rows' features, at places in others_
  Index width_ = 0;
  Matrix own_;
  Vector scores_;
  Vector precisions_;
  Matrix own_precision_;
  Matrix joint_;
  Vector gradient_;
  Matrix before_;
  Matrix covariance_;
};

// An evenly spread sample of the trials with one outcome.
struct SampledRows {
  SampledRows(const GroupedRows& rows, const Tilting& likelihood, const WithoutLevels& without, bool events) {
    const RowBlock& all = rows.all();
    const auto trials = [&](std::size_t n) { return events ? all.events[n] : all.trials[n] - all.events[n]; };
    double total = 0;
    Index sides = 0;
    for (std::size_t n = 0; n < all.rows; ++n) {
      total += trials(n);
      sides += trials(n) > 0 ? 1 : 0;
    }
    std::vector<std::size_t> chosen;
    double passed = 0.5;
    for (std::size_t n = 0; n < all.rows; ++n) {
      const double before = std::exchange(passed, passed + trials(n) * compared_sides / total);
      const double share =
          sides <= compared_sides ? trials(n) / total : (std::floor(passed) - std::floor(before)) / compared_sides;
      if (share == 0) continue;
      chosen.push_back(n);
      shares.push_back(share);
    }
    const Index first_fixed = rows.shape().size() - rows.fixed_size();
    features.setZero(rows.fixed_size(), std::ssize(chosen));
    shifts = features;
    for (Index i = 0; i < features.cols(); ++i) {
      const std::size_t n = chosen[i];
      rows.for_each_feature(n, [&](Index weight, double value) {
        if (weight >= first_fixed) features(weight - first_fixed, i) += value;
      });
      levels.push_back(rows.level(rows.order().front(), n));
      shifts.col(i) = without.fixed_shifts.col(levels.back());
      means.push_back(without.means[static_cast<Index>(n)]);
      log_p.push_back(
          likelihood.log_expected_probability(true, means.back(), without.variances[static_cast<Index>(n)]));
    }
  }

  std::vector<double> shares;
  std::vector<Index> levels;
  std::vector<double> means;
  std::vector<double> log_p;
  Matrix features;  // of the fixed effects
  Matrix shifts;
};

// How far the AUC moves if the other row's level is left out too.
double gain_from_pairs(const SampledRows& events, const SampledRows& others) {
  const Matrix cross =
      product(others.shifts.transpose(), events.features) - product(others.features.transpose(), events.shifts);
  const auto order = [](double lead) {
    return (static_cast<double>(lead > 1e-9) + static_cast<double>(lead >= -1e-9)) / 2;
  };
  double gain = 0;
  for (Index i = 0; i < cross.cols(); ++i) {
    for (Index j = 0; j < cross.rows(); ++j) {
      const double lead = events.means[i] - others.means[j] + (events.levels[i] == others.levels[j] ? 0 : cross(j, i));
      gain += events.shares[i] * others.shares[j] * (order(lead) - order(events.log_p[i] - others.log_p[j]));
    }
  }
  return gain;
}

}  // namespace

Scores leave_group_out(const MultilevelProblem& problem, const RowSites& sites, const ConditionalFit& fit,
                       const Context& context) {
  const GroupedRows& rows = problem.rows;
  const Index levels = rows.finest().levels;
  const bool compares_pairs = levels <= most_levels_for_pairs;
  WithoutLevels without{Vector(rows.row_count()), Vector(rows.row_count()),
                        Matrix::Zero(compares_pairs ? rows.fixed_size() : 0, levels)};
  const std::vector<Index> runs = level_runs(rows);
  for_each_index(context.workers(), runs.size() - 1, [&](std::size_t job, int) {
    LevelRemover remover(problem, sites, fit, without);
    for (Index level = runs[job]; level < runs[job + 1]; ++level) remover.remove(level);
  });
  const auto rule = [&](const RowBlock& block, std::size_t index, Cavities& out) {
    std::copy_n(without.means.data() + index * block_rows, block.rows, out.without_event.mean.begin());
    std::copy_n(without.variances.data() + index * block_rows, block.rows, out.without_event.variance.begin());
    out.without_non_event = out.without_event;
  };
  const Tilting& likelihood = *problem.likelihood.tilting();
  Scores scores = score_left_out(rows, likelihood, rule, context).scores();
  if (scores.auc && compares_pairs)
    scores.auc = std::clamp(
        *scores.auc + gain_from_pairs({rows, likelihood, without, true}, {rows, likelihood, without, false}), 0.0, 1.0);
  return scores;
}

}  // namespace bayeslogit
