#include "bayeslogit/inference/multilevel/group_posterior.hpp"

#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/math/random.hpp"
#include "bayeslogit/support/math/symmetric.hpp"
#include "bayeslogit/support/parallel/loops.hpp"

#include <Eigen/Cholesky>

#include "bayeslogit/inference/multilevel/problem.hpp"
#include "bayeslogit/support/linalg/blocked/selected_inverse.hpp"

namespace bayeslogit {
namespace {

// Draws a level's s given t and Σ, by Metropolis–Hastings steps that propose from its marginal density. That is the
// average of such conditionals, so most steps are accepted.
class TableSampler {
 public:
  TableSampler(const LevelTable& table, const Matrix& typical_precision, Stream stream)
      : table_(table), random_(stream), offsets_(typical_precision.rows()), cumulative_(table.cells()) {
    const Matrix middles = table.middles();
    log_ratios_ = middles.lazyProduct(typical_precision).cwiseProduct(middles).rowwise().sum() / 2;
    double total = 0;
    for (Index q = 0; q < table.cells(); ++q) {
      cumulative_[q] = total += LevelTable::density(table.marginal[q]);
      log_ratios_[q] += LevelTable::log_density(table.typical[q]) - LevelTable::log_density(table.marginal[q]);
    }
  }

  // Writes u = s − t.
  void draw(const Eigen::Ref<const Vector>& t, const Matrix& precision, int steps, Eigen::Ref<Vector> u) {
    double held = -HUGE_VAL;
    for (int step = 0; step < steps; ++step) {
      const Index cell =
          std::ranges::upper_bound(cumulative_, random_.uniform() * cumulative_.back()) - cumulative_.begin();
      for (double& offset : offsets_) offset = random_.uniform() - 0.5;
      table_.place(cell, offsets_, proposal_);
      proposal_ -= t;
      const double log_ratio = log_ratios_[cell] - proposal_.dot(precision.lazyProduct(proposal_)) / 2;
      if (log_ratio < held && random_.uniform() > std::exp(log_ratio - held)) continue;
      held = log_ratio;
      u = proposal_;
    }
  }

 private:
  const LevelTable& table_;
  Random random_;
  Vector offsets_;
  Vector proposal_;
  std::vector<double> cumulative_;
  Vector log_ratios_;  // of the likelihood to the marginal
};

}  // namespace

Index GroupPosterior::group_size() const {
  Index size = 0;
  for (const LevelRange& range : ranges) size += range.size();
  return size;
}

Matrix GroupPosterior::root_of_spread_uncertainty() const {
  if (sensitivity.cols() == 0) return sensitivity;
  return product(sensitivity, map_eigenvalues(covariance_of_columns(spreads),
                                              [](double value) { return std::sqrt(std::max(value, 0.0)); }));
}

void GroupPosterior::set_third_cumulants(const Vector& cumulants, const Vector& variances) {
  const Eigen::ArrayXd slight = (0.2 * variances.array().sqrt()).min(0.03) * variances.array();
  third_cumulants = (cumulants.array().abs() > slight).select(cumulants, 0);
  if (third_cumulants.isZero(0)) third_cumulants.resize(0);
}

// One draw is taken from the middle of each stratum of the total variance. Then the sds are scaled, and the
// correlations moved, to the means of all the draws.
void GroupPosterior::choose_new_level_spreads() {
  std::vector<Index> sds;
  Index first = 0;
  for (const LevelRange& range : ranges) {
    for (Index e = 0; e < range.effects; ++e) sds.push_back(first + e);
    first += spread_count(range.effects);
  }
  // An sd σ with the posterior sd s moves the logarithm of a small probability by about (sσ)², and the end of an
  // interval by about (s/σ)² of its width.
  const auto is_loose = [&](Index i) {
    const double sd = spreads.row(i).mean();
    return std::sqrt((spreads.row(i).array() - sd).square().mean()) * std::max(sd, 1 / sd) > 0.05;
  };
  if (std::ranges::none_of(sds, is_loose)) return;
  Vector totals = Vector::Zero(spreads.cols());
  for (const Index i : sds) totals += spreads.row(i).cwiseAbs2().transpose();
  std::vector<Index> order(spreads.cols());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Index s) { return totals[s]; });
  new_level_spreads.resize(spreads.rows(), new_level_draws);
  for (Index k = 0; k < new_level_draws; ++k)
    new_level_spreads.col(k) = spreads.col(order[(2 * k + 1) * spreads.cols() / (2 * new_level_draws)]);
  for (Index i = 0; i < spreads.rows(); ++i) {
    auto chosen = new_level_spreads.row(i);
    if (std::ranges::binary_search(sds, i)) {
      chosen *= std::sqrt(spreads.row(i).cwiseAbs2().mean() / chosen.cwiseAbs2().mean());
    } else {
      chosen.array() += spreads.row(i).mean() - chosen.mean();
    }
  }
}

std::optional<Index> GroupPosterior::table_of(Index level) const {
  const auto found = std::ranges::lower_bound(tables.levels, level);
  if (found == tables.levels.end() || *found != level) return std::nullopt;
  return found - tables.levels.begin();
}

LevelTable GroupPosterior::table(Index k) const {
  return {tables, k, std::ranges::find(ranges, 0, &LevelRange::start)->effects};
}

// With the level's block L of the factor and the rows M below it, A couples the level to the rest by LMᵀ. Its
// likelihood has the precision P = LLᵀ − Σ⁻¹, so t = P⁻¹LMᵀ·Δv, but for directions of which that likelihood says next
// to nothing.
LinearMap GroupPosterior::table_offsets() const {
  const Index effects = ranges[finest_term()].effects;
  const Matrix prior = precision_of(covariances[finest_term()]);
  const BlockedPattern& pattern = covariance->pattern();
  const Vector& values = covariance->values();
  LinearMap map(tables.count() * effects, mean.size());
  Matrix block = Matrix::Zero(effects, effects);
  Eigen::LDLT<Matrix> factor(effects);
  Matrix solved;
  for (Index k = 0; k < tables.count(); ++k) {
    const Index* const starts = &pattern.starts[tables.levels[k] * effects];
    for (Index j = 0; j < effects; ++j) block.col(j).tail(effects - j) = values.segment(starts[j], effects - j);
    solved = factor.compute(block.lazyProduct(block.transpose()) - 0.995 * prior).solve(block);
    for (Index i = 0; i < effects; ++i) {
      map.startVec(k * effects + i);
      for (Index from_end = starts[effects] - starts[effects - 1] - 1; from_end > 0; --from_end) {
        double& entry = map.insertBack(k * effects + i, pattern.rows[starts[effects] - from_end]) = 0;
        for (Index j = 0; j < effects; ++j) entry += solved(i, j) * values[starts[j + 1] - from_end];
      }
    }
  }
  map.finalize();
  return map;
}

GroupPosterior::Draws GroupPosterior::draw(Index count, std::uint64_t seed, const Context& context) const {
  Draws out = gaussian_draws(count, seed, context);
  if (third_cumulants.size() > 0) {
    const SelectedInverse inverse(covariance, context);
    const Matrix root = root_of_spread_uncertainty();
    for (Index i = 0; i < third_cumulants.size(); ++i) {
      if (third_cumulants[i] == 0) continue;
      const double variance = inverse.at(i, i) + root.row(i).squaredNorm();
      for (double& weight : out.weights.row(i))
        weight += skew_of_quantile((weight - mean[i]) / std::sqrt(variance), third_cumulants[i], variance);
    }
  }
  if (tables.count() == 0) return out;
  const std::size_t term = finest_term();
  const Index effects = ranges[term].effects;
  const LinearMap to_offsets = table_offsets();
  const Matrix offsets = Matrix(to_offsets * out.weights).colwise() - Vector(to_offsets * mean);
  std::vector<Matrix> precisions;
  for (Index s = 0; s < count; ++s)
    precisions.push_back(precision_of(covariances_of(out.spreads.col(s), covariances)[term]));
  const Matrix typical = precision_of(covariances[term]);
  // The fewer the levels, the less sure t and Σ are, and the further a conditional is from the marginal.
  const int steps = static_cast<int>(std::clamp<Index>(3000 / tables.count(), 4, 24));
  for_each_index(context.workers(), tables.count(), [&](std::size_t job, int) {
    const auto k = static_cast<Index>(job);
    const LevelTable own = table(k);
    TableSampler sampler(own, typical, Stream{seed} / 2 / job);
    for (Index s = 0; s < count; ++s) {
      sampler.draw(offsets.col(s).segment(k * effects, effects), precisions[s], steps,
                   out.weights.col(s).segment(tables.levels[k] * effects, effects));
    }
  });
  return out;
}

GroupPosterior::Draws GroupPosterior::gaussian_draws(Index count, std::uint64_t seed, const Context& context) const {
  Draws out{Matrix(mean.size(), count), Matrix(spreads.rows(), count)};
  const Vector typical = spreads.rowwise().mean();
  const Index available = draws.cols() > 0 ? draws.cols() : spreads.cols();
  const Index first = Random(Stream{seed} / 0).below(available);
  for_each_index(context.workers(), count, [&](std::size_t job, int) {
    const auto s = static_cast<Index>(job);
    const Index source = (first + s) % available;
    out.spreads.col(s) = (draws.cols() > 0 ? spreads_of_draws : spreads).col(source);
    if (draws.cols() > 0) {
      out.weights.col(s) = draws.col(source);
      return;
    }
    out.weights.col(s) = mean + covariance->colour(Random(Stream{seed} / 1 / job).normals(mean.size(), 1));
    for (Index j = 0; j < sensitivity.cols(); ++j)
      out.weights.col(s) += (spreads(j, source) - typical[j]) * sensitivity.col(j);
  });
  return out;
}

Matrix covariance_of_columns(const Matrix& columns) {
  const Matrix centred = columns.colwise() - columns.rowwise().mean();
  return product(centred, centred.transpose()) / static_cast<double>(columns.cols());
}

Covariances mean_covariances(const Matrix& spreads, const Covariances& like) {
  Covariances means = like;
  for (Matrix& mean : means) mean.setZero();
  for (Index s = 0; s < spreads.cols(); ++s) {
    const Covariances drawn = covariances_of(spreads.col(s), like);
    for (std::size_t t = 0; t < drawn.size(); ++t) means[t] += drawn[t] / static_cast<double>(spreads.cols());
  }
  return means;
}

Matrix regression_slopes(const Matrix& cross, const Matrix& scatter) {
  const double least = 1e-10 * scatter.trace();
  return product(cross, map_eigenvalues(scatter, [&](double value) { return value > least ? 1 / value : 0; }));
}

Gaussian gaussian_with(Vector mean, const Matrix& covariance, const Context& context) {
  const std::optional<Cholesky> root = Cholesky::of(covariance, context);
  SharedCovariance factor =
      root ? dense_covariance(Cholesky::of(lower_gram(root->inverse_lower(context), context), context)) : nullptr;
  if (!factor)
    fail(Fault::fit,
         "the fixed effects are collinear to working precision. Leave one of them out, or use the default prior.");
  return {std::move(mean), std::move(factor)};
}

}  // namespace bayeslogit
