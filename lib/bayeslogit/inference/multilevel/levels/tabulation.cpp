#include "bayeslogit/inference/multilevel/levels/tabulation.hpp"

#include "bayeslogit/inference/multilevel/levels/level_likelihood.hpp"
#include "bayeslogit/inference/multilevel/levels/level_quadrature.hpp"
#include "bayeslogit/support/parallel/loops.hpp"

namespace bayeslogit {
namespace {

// A skew γ moves the ends of a 95% interval by 0.47γ sds. This much, in the linear predictor, is 5% of a small
// probability.
constexpr double harmless_move = 0.05;
constexpr double most_cells_in_all = 8e6;

void append_falls(const Vector& log_densities, std::vector<std::uint8_t>& falls) {
  const double peak = log_densities.maxCoeff();
  for (const double value : log_densities) {
    const double steps = std::round((peak - value) / LevelTables::nats_per_step);
    falls.push_back(steps < LevelTables::vanished ? static_cast<std::uint8_t>(steps) : LevelTables::vanished);
  }
}

// −½ sᵀ·precision·s, for each row s.
Vector log_normal_kernel(const Matrix& points, const Matrix& precision) {
  return points.lazyProduct(precision).cwiseProduct(points).rowwise().sum() / -2;
}

// What earlier batches said of each level, as a function of its effects with the other weights at their new means.
// Summary rows count as the level's own rows, so with them this is only the Gaussian rest.
class EarlierLikelihoods {
 public:
  EarlierLikelihoods(const EarlierBatches& earlier, const CarriedBatches& carried, const Vector& mean)
      : old_(earlier.posterior),
        kept_(earlier.kept),
        carried_(carried.likelihood),
        gradient_(carried_.gradient - carried_.negative_hessian * mean),
        offsets_(old_.table_offsets() * (mean(carried.places) - old_.mean)),
        prior_(precision_of(old_.covariances[old_.finest_term()])) {}

  bool has_table(Index level) const { return !carried_.summary && old_.table_of(level).has_value(); }

  void add_at(Index level, const Matrix& points, const Matrix& moves, Vector& log_densities) const {
    const Index effects = points.cols();
    const std::optional<Index> k = old_.table_of(level);
    if (!k || carried_.summary) {
      Matrix block(effects, effects);
      for (Index j = 0; j < effects; ++j) {
        for (Index i = j; i < effects; ++i)
          block(i, j) = block(j, i) = carried_.negative_hessian.at(level * effects + i, level * effects + j);
      }
      log_densities += moves.lazyProduct(gradient_.segment(level * effects, effects)) + log_normal_kernel(moves, block);
      return;
    }
    const LevelTable table = old_.table(*k);
    Vector log_likelihoods = -log_normal_kernel(table.middles(), prior_);
    for (Index cell = 0; cell < table.cells(); ++cell)
      log_likelihoods[cell] += LevelTable::log_density(table.typical[cell]);
    const Vector offset = offsets_.segment(*k * effects, effects);
    for (Index q = 0; q < points.rows(); ++q)
      log_densities[q] += kept_ * table.interpolate(log_likelihoods, points.row(q).transpose() + offset);
  }

 private:
  const GroupPosterior& old_;
  double kept_;
  const CarriedLikelihood& carried_;
  Vector gradient_;
  Vector offsets_;
  Matrix prior_;
};

class Tabulator {
 public:
  Tabulator(const MultilevelProblem& problem, const GroupPosterior& posterior, const EarlierLikelihoods* earlier,
            const Context& context)
      : problem_(problem),
        posterior_(posterior),
        earlier_(earlier),
        effects_(problem.rows.finest().effects),
        prior_(precision_of(posterior.covariances[posterior.finest_term()])),
        precisions_(level_precisions(*posterior.covariance, problem.rows.finest(),
                                     posterior.covariances[posterior.finest_term()])),
        predictors_(predictors_of(problem, posterior.mean, context)),
        most_cells_(std::clamp(most_cells_in_all / static_cast<double>(precisions_.cols()), 32.0, 4096.0)) {}

  // The marginals are as yet the typical densities.
  LevelTables of_levels(Index first, Index end) const {
    LevelTables found;
    std::vector<double> frames;
    LevelLikelihood likelihood(problem_, posterior_.mean, predictors_);
    for (Index level = first; level < end; ++level) {
      likelihood.choose(level);
      const Matrix root = conditional_root(prior_, precisions_.col(level));
      const double width = typical_width(root) / problem_.likelihood.row_term_model()->predictor_unit();
      if (width > 0.4 || must_tabulate(level)) add_if_skewed(likelihood, level, root, width, found, frames);
    }
    found.frames = Matrix::Map(frames.data(), effects_ * (effects_ + 1), found.count());
    return found;
  }

 private:
  // An earlier table knows more of the earlier rows than the carried Gaussian does.
  bool must_tabulate(Index level) const { return earlier_ && earlier_->has_table(level); }

  void add_if_skewed(LevelLikelihood& likelihood, Index level, const Matrix& root, double width, LevelTables& found,
                     std::vector<double>& frames) const {
    const double reach = effects_ == 1 ? 6.5 : effects_ == 2 ? 5 : 4;
    const double most_a_side =
        std::max(std::floor(std::pow(most_cells_, 1.0 / static_cast<double>(effects_)) + 1e-9), 6.0);
    const double side = std::min(std::ceil(2 * reach / std::min(0.5, 0.5 / width)), most_a_side);
    const double spacing = 2 * reach / side;
    const Vector centre = posterior_.mean.segment(level * effects_, effects_);
    LevelTables one{{0}, {static_cast<std::int32_t>(side)}, Matrix(effects_ * (effects_ + 1), 1)};
    one.frames << centre, spacing * root.reshaped();
    one.starts.push_back(static_cast<Index>(std::pow(side, effects_)));
    one.typical.resize(one.starts.back());
    one.marginal = one.typical;
    const Matrix points = LevelTable(one, 0, effects_).middles();
    const Matrix moves = points.rowwise() - centre.transpose();
    Vector log_densities = log_normal_kernel(points, prior_);
    likelihood.add_at(moves, log_densities.data());
    if (earlier_) earlier_->add_at(level, points, moves, log_densities);
    if (!std::isfinite(log_densities.maxCoeff<Eigen::PropagateNaN>())) return;

    Vector shares = (log_densities.array() - log_densities.maxCoeff()).exp();
    shares /= shares.sum();
    Matrix standard = root.triangularView<Eigen::Lower>().solve(moves.transpose());
    standard.colwise() -= standard.lazyProduct(shares).eval();
    const double skew = standard.lazyProduct(shares.cwiseProduct(standard.colwise().squaredNorm().transpose())).norm();
    if (0.47 * skew * width < harmless_move && !must_tabulate(level)) return;

    // Spreading a cell's mass over it adds to the variance, which a slightly smaller grid takes back.
    one.frames.bottomRows(effects_ * effects_) /= std::sqrt(1 + spacing * spacing / 12);
    found.levels.push_back(static_cast<std::int32_t>(level));
    found.sides.push_back(one.sides.front());
    frames.insert(frames.end(), one.frames.data(), one.frames.data() + one.frames.size());
    append_falls(log_densities, found.typical);
  }

  const MultilevelProblem& problem_;
  const GroupPosterior& posterior_;
  const EarlierLikelihoods* earlier_;
  Index effects_;
  Matrix prior_;
  Matrix precisions_;
  Vector predictors_;
  double most_cells_;
};

// Averages each level's density over draws of t and Σ, which come in antithetic pairs. Many cells mean many levels, and
// then t and Σ hardly vary.
void integrate_tables(GroupPosterior& posterior, const Context& context) {
  LevelTables& tables = posterior.tables;
  const Index effects = posterior.ranges[posterior.finest_term()].effects;
  const auto pairs = static_cast<Index>(std::clamp(1e7 / static_cast<double>(tables.starts.back()), 2.0, 500.0));
  const GroupPosterior::Draws draws = posterior.gaussian_draws(pairs, 0, context);
  const LinearMap to_offsets = posterior.table_offsets();
  const Matrix by_spreads =
      to_offsets * posterior.sensitivity *
      Matrix(draws.spreads.colwise() - posterior.spreads.rowwise().mean()).topRows(posterior.sensitivity.cols());
  const Matrix by_chance = to_offsets * (draws.weights.colwise() - posterior.mean) - by_spreads;
  std::vector<Matrix> precisions;
  for (Index s = 0; s < pairs; ++s)
    precisions.push_back(
        precision_of(covariances_of(draws.spreads.col(s), posterior.covariances)[posterior.finest_term()]));
  const Matrix typical_precision = precision_of(posterior.covariances[posterior.finest_term()]);

  for_each_index(context.workers(), tables.count(), [&](std::size_t job, int) {
    const auto k = static_cast<Index>(job);
    const LevelTable table = posterior.table(k);
    const Matrix points = table.middles();
    Vector log_likelihoods = -log_normal_kernel(points, typical_precision);
    for (Index q = 0; q < points.rows(); ++q)
      log_likelihoods[q] +=
          table.typical[q] == LevelTables::vanished ? -1e9 : LevelTable::log_density(table.typical[q]);
    Vector sum = Vector::Zero(points.rows());
    Vector centred;
    Vector own;
    for (Index s = 0; s < pairs; ++s) {
      centred = log_likelihoods + log_normal_kernel(points, precisions[s]);
      for (const double sign : {-1.0, 1.0}) {
        const Vector offset = (by_spreads.col(s) + sign * by_chance.col(s)).segment(k * effects, effects);
        own = centred + points.lazyProduct(precisions[s].lazyProduct(offset).eval());
        own = (own.array() - own.maxCoeff()).max(-100).exp();
        sum += own / own.sum();
      }
    }
    std::vector<std::uint8_t> falls;
    append_falls(sum.array().log(), falls);
    std::ranges::copy(falls, tables.marginal.begin() + tables.starts[k]);
    posterior.mean.segment(tables.levels[k] * effects, effects) = points.transpose().lazyProduct(sum) / sum.sum();
  });
}

}  // namespace

void tabulate_levels(const MultilevelProblem& problem, const EarlierBatches* earlier, const CarriedBatches* carried,
                     GroupPosterior& posterior, const Context& context) {
  context.report("tabulating skewed levels", 0);
  std::optional<EarlierLikelihoods> before;
  if (earlier) before.emplace(*earlier, *carried, posterior.mean);
  const Tabulator tabulator(problem, posterior, before ? &*before : nullptr, context);
  const std::vector<Index> runs = level_runs(problem.rows);
  std::vector<LevelTables> parts(runs.size() - 1);
  for_each_index(context.workers(), parts.size(),
                 [&](std::size_t i, int) { parts[i] = tabulator.of_levels(runs[i], runs[i + 1]); });

  LevelTables tables;
  std::vector<double> frames;
  for (const LevelTables& part : parts) {
    tables.levels.insert(tables.levels.end(), part.levels.begin(), part.levels.end());
    tables.sides.insert(tables.sides.end(), part.sides.begin(), part.sides.end());
    tables.typical.insert(tables.typical.end(), part.typical.begin(), part.typical.end());
    frames.insert(frames.end(), part.frames.data(), part.frames.data() + part.frames.size());
  }
  const LevelRange& finest = problem.rows.finest();
  tables.frames = Matrix::Map(frames.data(), finest.effects * (finest.effects + 1), tables.count());
  tables.marginal = tables.typical;
  if (tables.count() == 0 || !tables.index(finest.levels, finest.effects)) return;
  posterior.tables = std::move(tables);
  integrate_tables(posterior, context);
  if (posterior.third_cumulants.size() == 0) return;
  for (const Index level : posterior.tables.levels)
    posterior.third_cumulants.segment(finest.first_of(level), finest.effects).setZero();
}

}  // namespace bayeslogit
