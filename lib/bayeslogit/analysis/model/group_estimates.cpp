#include "bayeslogit/analysis/model/group_estimates.hpp"

#include <map>
#include "bayeslogit/data/design/groups/names.hpp"
#include "bayeslogit/inference/likelihood/binomial.hpp"
#include "bayeslogit/inference/multilevel/group_posterior.hpp"
#include "bayeslogit/inference/multilevel/levels/skewed_shift.hpp"
#include "bayeslogit/support/linalg/blocked/selected_inverse.hpp"
#include "bayeslogit/support/math/normal.hpp"

namespace bayeslogit {

namespace {

Interval interval_of_draws(Vector draws, double level) {
  const double mean = draws.mean();
  const double sd = draws.minCoeff() == draws.maxCoeff() ? 0 : std::sqrt((draws.array() - mean).square().mean());
  const std::span<double> values(draws.data(), draws.size());
  const auto [lower, upper] = central_interval(values, level);
  return {sd == 0 ? draws[0] : mean, sd, lower, upper};
}

// For each draw, the mean over the rows of zᵀΣz. `spreads` has the term's sds and then its correlations.
Eigen::ArrayXd mean_variance(const GroupTerm& term, const Matrix& spreads) {
  const auto row = [&](Index i) { return spreads.row(i).transpose().array(); };
  if (term.moments.empty()) return row(0).square() * (term.has_intercept ? 1.0 : 0.0);
  const Index effects = term.effects();
  Eigen::ArrayXd sum = Eigen::ArrayXd::Zero(spreads.cols());
  for (Index i = 0, correlation = effects; i < effects; ++i) {
    sum += term.moments[i * effects + i] * row(i).square();
    for (Index j = 0; j < i; ++j) sum += 2 * term.moments[i * effects + j] * row(correlation++) * row(i) * row(j);
  }
  return sum;
}

}  // namespace

std::vector<SpreadEstimate> estimate_spreads(const Model& model, double level) {
  std::vector<SpreadEstimate> estimates;
  if (!model.posterior.groups) return estimates;
  const Matrix& spreads = model.posterior.groups->spreads;
  Eigen::ArrayXd total = Eigen::ArrayXd::Constant(spreads.cols(), model.response.link->latent_variance());
  // For each grouping: the place of its first estimate, and its variance.
  std::map<std::vector<std::size_t>, std::pair<std::size_t, Eigen::ArrayXd>> groupings;
  Index row = 0;
  for (std::size_t t = 0; t < model.encoding.groups.size(); ++t) {
    const GroupTerm& term = model.encoding.groups[t];
    const std::vector<GroupEffect> effects = group_effects(model.encoding, term);
    const std::vector<std::string> names = spread_names(model.encoding, term);
    if (term.has_intercept || !term.moments.empty()) {
      const Eigen::ArrayXd variance = mean_variance(term, spreads.middleRows(row, std::ssize(names)));
      const auto [entry, is_new] = groupings.try_emplace(term.columns, estimates.size(), variance);
      if (!is_new) entry->second.second += variance;
      total += variance;
    }
    for (std::size_t i = 0; i < names.size(); ++i, ++row) {
      const bool is_sd = i < effects.size();
      const double unit = is_sd ? effects[i].unit : 1;
      if (is_sd || term.correlated)
        estimates.push_back({names[i], t, interval_of_draws(spreads.row(row) / unit, level), is_sd, unit});
    }
  }
  for (const auto& [columns, own] : groupings) estimates[own.first].icc = (own.second / total).mean();
  return estimates;
}

std::vector<Interval> estimate_levels(const Model& model, std::size_t term, double level, const Context& context) {
  const GroupPosterior& posterior = *model.posterior.groups;
  const LevelRange& range = posterior.ranges[term];
  const std::vector<GroupEffect> effects = group_effects(model.encoding, model.encoding.groups[term]);
  const SelectedInverse inverse(posterior.covariance, context);
  const Matrix root = posterior.root_of_spread_uncertainty();
  const double z = central_z(level);
  std::vector<Interval> estimates;
  for (Index i = range.start; i < range.end(); ++i) {
    const double unit = effects[(i - range.start) % range.effects].unit;
    const double mean = posterior.mean[i] / unit;
    const double sd = std::sqrt(inverse.at(i, i) + root.row(i).squaredNorm()) / unit;
    estimates.push_back(posterior.draws.cols() > 0 ? interval_of_draws(posterior.draws.row(i) / unit, level)
                                                   : Interval{mean, sd, mean - z * sd, mean + z * sd});
    estimates.back().mean = mean;
    const double skew = skew_of_quantile(z, posterior.third_cumulant(i) / std::pow(unit, 3), sd * sd);
    estimates.back().lower += skew;
    estimates.back().upper += skew;
    const std::optional<Index> table = range.start == 0 ? posterior.table_of(i / range.effects) : std::nullopt;
    if (!table) continue;
    // The table is of the effect plus an offset, so it gives the shape, and the Gaussian the sd.
    const SkewedShift shape(posterior.table(*table), Vector::Unit(range.effects, i % range.effects) / unit);
    const double scale = std::min(sd / std::sqrt(shape.variance()), 1.0);
    const double noise = std::sqrt(std::max(sd * sd - shape.variance(), 0.0));
    estimates.back() = {mean, sd, mean + scale * shape.quantile(-z, noise), mean + scale * shape.quantile(z, noise)};
  }
  return estimates;
}

}  // namespace bayeslogit
