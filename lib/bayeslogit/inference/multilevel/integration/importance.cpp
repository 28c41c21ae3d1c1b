#include "bayeslogit/inference/multilevel/integration/importance.hpp"

#include <boost/math/special_functions/gamma.hpp>
#include <numeric>

#include "bayeslogit/inference/multilevel/integration/cube_roots.hpp"
#include "bayeslogit/inference/multilevel/integration/regression.hpp"
#include "bayeslogit/inference/sampling/importance.hpp"
#include "bayeslogit/support/linalg/cholesky.hpp"
#include "bayeslogit/support/math/normal.hpp"
#include "bayeslogit/support/math/normal_points.hpp"
#include "bayeslogit/support/parallel/loops.hpp"

namespace bayeslogit {
namespace {

using Terms = ThetaRegression::Terms;
// Of each θ in a list.
using ThetaDensities = std::function<Vector(const std::vector<Vector>&)>;

ThetaDensities side_by_side(std::function<double(const Vector&)> log_density, const Context& context) {
  return [log_density = std::move(log_density), &context](const std::vector<Vector>& thetas) {
    Vector values(std::ssize(thetas));
    constexpr std::size_t per_job = 16;
    for_each_index(context.workers(), (thetas.size() + per_job - 1) / per_job, [&](std::size_t job, int worker) {
      if (worker == 0) context.report("integrating over the groups' sds", 0);
      for (std::size_t s = job * per_job; s < std::min((job + 1) * per_job, thetas.size()); ++s)
        values[static_cast<Index>(s)] = log_density(thetas[s]);
    });
    return values;
  };
}

struct WeightedThetas {
  Matrix thetas;
  Vector log_weights;
  std::vector<Index> inside{};  // the draws that are valid values of θ, and so were evaluated

  Vector shares() const {
    const Vector weights = relative_weights(log_weights);
    return weights / weights.sum();
  }
  double effective_count() const { return effective_size(relative_weights(log_weights)); }
  double log_mass() const { return log_weights.maxCoeff() + std::log(relative_weights(log_weights).mean()); }
  Matrix resampled(Index count, std::uint64_t seed) const {
    Random random({seed});
    return thetas(Eigen::indexing::all, resample(shares(), count, random));
  }
};

// A Student-t over the cube roots, which learns from its draws.
class AdaptiveProposal {
 public:
  AdaptiveProposal(const Hyperprior& hyperprior, const Vector& centre, const Matrix& covariance)
      : hyperprior_(hyperprior), mean_(cube_roots_of(hyperprior, centre)) {
    const Vector slopes = cube_root_slopes(hyperprior, centre);
    covariance_ = slopes.asDiagonal() * covariance * slopes.asDiagonal();
  }

  // Small rounds move it until it fits, and then it draws `count`.
  WeightedThetas sample(const ThetaDensities& log_density, Index count) {
    constexpr int most_rounds = 12;
    constexpr Index trial_count = 256;
    double last = 0;
    for (int round = 0; round < most_rounds; ++round) {
      const WeightedThetas trial = draw(log_density, trial_count);
      adapt(trial);
      const double share = trial.effective_count() / trial_count;
      if (share > 0.5 || (share > 0.15 && share < 1.2 * std::exchange(last, share))) break;
    }
    return draw(log_density, count);
  }

 private:
  static constexpr double degrees = 12;

  WeightedThetas draw(const ThetaDensities& log_density, Index count) const {
    const Index size = mean_.size();
    const auto dimension = static_cast<double>(size);
    const Cholesky root = Cholesky::of(covariance_).value_or(Cholesky(covariance_.diagonal().cwiseSqrt().asDiagonal()));
    const double log_constant = boost::math::lgamma((degrees + dimension) / 2) - boost::math::lgamma(degrees / 2) -
                                (dimension * std::log(degrees * std::numbers::pi) + root.log_determinant()) / 2;
    const Matrix& points = normal_points(count, size + 1);
    WeightedThetas out{Matrix::Zero(size, count), Vector::Constant(count, -HUGE_VAL)};
    std::vector<Vector> thetas;
    for (Index s = 0; s < count; ++s) {
      const double chi_squared = 2 * boost::math::gamma_p_inv(degrees / 2, normal_cdf(points(s, size)));
      const Vector x = points.row(s).head(size) * std::sqrt(degrees / chi_squared);
      const std::optional<Vector> theta = theta_of_cube_roots(hyperprior_, mean_ + root.times_lower(x));
      if (!theta) continue;
      out.thetas.col(s) = thetas.emplace_back(*theta);
      out.inside.push_back(s);
      out.log_weights[s] = (degrees + dimension) / 2 * std::log1p(x.squaredNorm() / degrees) - log_constant -
                           cube_root_slopes(hyperprior_, *theta).array().log().sum();
    }
    const Vector values = log_density(thetas);
    out.log_weights(out.inside) += values.array().isFinite().select(values, -HUGE_VAL);
    return out;
  }

  // Where a few draws have all the weight, the weights are flattened, so that it moves part of the way.
  void adapt(WeightedThetas trial) {
    const auto dimension = static_cast<double>(mean_.size());
    for (int i = 0; i < 30 && trial.effective_count() < 20 + dimension; ++i) trial.log_weights *= 0.7;
    const Vector shares = trial.shares();
    Matrix roots = cube_roots_of(hyperprior_, trial.thetas);
    mean_ = roots.lazyProduct(shares);
    roots = (roots.colwise() - mean_) * shares.cwiseSqrt().asDiagonal();
    const Matrix found = product(roots, roots.transpose());
    // A small sample shows the sds better than the correlations, which therefore keep a part of their old values.
    const Vector growth = found.diagonal().cwiseQuotient(covariance_.diagonal()).cwiseSqrt();
    const double trust = trial.effective_count() / (trial.effective_count() + 4 * dimension);
    covariance_ = trust * found + (1 - trust) * growth.asDiagonal() * covariance_ * growth.asDiagonal();
  }

  const Hyperprior& hyperprior_;
  Vector mean_;
  Matrix covariance_;
};

class ImportanceIntegral {
 public:
  ImportanceIntegral(HyperDensity& density, const HyperSurrogate& surrogate, bool for_mass_only, const Context& context)
      : density_(density),
        surrogate_(surrogate),
        context_(context),
        for_mass_only_(for_mass_only),
        proposal_(density.hyperprior(), surrogate.centre, surrogate.covariance),
        count_(for_mass_only                                                   ? 512
               : surrogate.has_moments && density.cycles_per_surrogate() > 1e5 ? 2048
                                                                               : 4096),
        plain_(proposal_.sample(side_by_side(surrogate.log_density, context), count_)),
        sample_(plain_) {}

  HyperIntegral run() {
    const Hyperprior& hyperprior = density_.hyperprior();
    const Accuracy small = for_mass_only_ ? Accuracy{0.4, 0.2, 0.15} : Accuracy{0.06, 0.04, 0.1};
    const auto nodes_for = [&](Terms terms) {
      return 3 * ThetaRegression::term_count(terms, hyperprior.size()) / 2 + 7;
    };
    const double affordable = 2e10 / density_.cycles_per_node();
    const Terms richest =
        static_cast<double>(nodes_for(Terms::products)) < affordable ? Terms::products : Terms::squares;
    Terms terms = Terms::constant;
    std::optional<ThetaRegression> discrepancy;
    const double trusted_move = for_mass_only_ ? 2.5 : 1;  // of the sample from the nodes, in sds
    double moved = 0;                                      // as a multiple of that
    const bool fits_are_cheap = surrogate_.has_moments && density_.cycles_per_node() < 2e6;
    const AdaptiveProposal first_proposal = proposal_;
    for (int round = 0; round < 12; ++round) {
      const Index lacking = nodes_for(terms) - std::ssize(nodes_);
      if (moved >= 1) {
        follow_sample(nodes_for(terms));
      } else {
        fit_at_draws(lacking > 0 ? lacking : std::ssize(nodes_));
      }
      moved = reweight(discrepancy.emplace(regress(terms))) / trusted_move;
      const bool is_lost = sample_.effective_count() < 20;
      // A few loose coordinates have long tails, of which a regression sees too little.
      const bool needs_tails =
          !for_mass_only_ && hyperprior.size() <= 4 && discrepancy->errors().relative_to(small) >= 1;
      if (fits_are_cheap && (is_lost || needs_tails || (moved >= 1 && round >= 3)))
        return by_fits_alone(first_proposal);
      if (is_lost) {
        sample_ = plain_;
        discrepancy.emplace(regress(Terms::constant));
        moved = std::max(moved, 1.0);
        break;
      }
      if (moved >= 1) continue;
      const auto count = static_cast<double>(nodes_.size());
      const bool has_enough = terms == richest && (count > 60 || 2 * count > affordable);
      if (has_enough || discrepancy->errors().relative_to(small) < 1) break;
      terms = terms == Terms::constant && hyperprior.size() > 3 ? Terms::squares : richest;
    }

    HyperIntegral integral{sample_.log_mass(), sample_.resampled(hyper_draws, 0)};
    const double noise = 1 / std::sqrt(sample_.effective_count());
    const Accuracy& errors = discrepancy->errors();
    integral.errors = {errors.shift + noise + (moved < 1 ? 0 : moved), errors.sd_error + noise,
                       errors.evidence_error + noise};
    if (surrogate_.has_moments) add_nodes(*discrepancy, integral);
    return integral;
  }

 private:
  // Every draw is fitted, so the only error is the sample's noise.
  HyperIntegral by_fits_alone(AdaptiveProposal proposal) {
    const auto log_densities = [&](const std::vector<Vector>& thetas) {
      nodes_ = density_.at_each(thetas, false);
      Vector values(std::ssize(nodes_));
      std::ranges::transform(nodes_, values.begin(), &HyperNode::log_density);
      return values;
    };
    const WeightedThetas sample = proposal.sample(log_densities, for_mass_only_ ? 256 : 1024);
    const double noise = 1 / std::sqrt(sample.effective_count());
    return {sample.log_mass(),
            sample.resampled(hyper_draws, 0),
            std::move(nodes_),
            sample.log_weights(sample.inside),
            true,
            {noise, noise, noise}};
  }

  // Fits where the sample now is. Older nodes stay, to hold the regression down, unless their density is negligible.
  // If that is so of most, the fit behind the surrogate is out of place too.
  void follow_sample(Index count) {
    const std::vector<HyperNode> older = std::exchange(nodes_, {});
    fit_at_draws(count);
    const double least = std::ranges::max(nodes_, {}, &HyperNode::log_density).log_density - 5 -
                         static_cast<double>(density_.hyperprior().size());
    std::ranges::copy_if(older, std::back_inserter(nodes_), [&](const auto& node) { return node.log_density > least; });
    if (2 * (std::ssize(nodes_) - count) > std::ssize(older) || !surrogate_.has_moments) return;
    is_resampled_ = true;
    density_.move_to(sample_.thetas.lazyProduct(sample_.shares()), false);
  }

  void fit_at_draws(Index count) {
    const Matrix chosen = sample_.resampled(count, ++seed_);
    std::vector<Vector> thetas(chosen.colwise().begin(), chosen.colwise().end());
    std::ranges::move(density_.at_each(thetas, false), std::back_inserter(nodes_));
  }

  // Of the density's excess over the surrogate.
  ThetaRegression regress(Terms terms) const {
    std::vector<Index> all(density_.hyperprior().size());
    std::iota(all.begin(), all.end(), 0);
    Matrix thetas(std::ssize(all), std::ssize(nodes_));
    Vector excess(thetas.cols());
    for (Index k = 0; k < thetas.cols(); ++k) {
      thetas.col(k) = nodes_[k].theta;
      excess[k] = nodes_[k].log_density - surrogate_.log_density(nodes_[k].theta);
    }
    return {density_.hyperprior(), std::move(all), thetas, excess, terms};
  }

  // The mean and sd of each cube root.
  std::pair<Vector, Vector> moments() const {
    const Vector shares = sample_.shares();
    const Matrix roots = cube_roots_of(density_.hyperprior(), sample_.thetas);
    const Vector mean = roots.lazyProduct(shares);
    return {mean, (roots.colwise() - mean).cwiseAbs2().lazyProduct(shares).cwiseSqrt()};
  }

  // Returns how far that moved an end of a coordinate's interval of 2 sds each way, in its old sds.
  double reweight(const ThetaRegression& discrepancy) {
    const auto [means_before, sds_before] = moments();
    sample_ = plain_;
    for (Index s = 0; s < count_; ++s) sample_.log_weights[s] += discrepancy(sample_.thetas.col(s));
    if (is_resampled_ || sample_.effective_count() < 0.6 * plain_.effective_count()) {
      is_resampled_ = true;
      const auto log_density = [&](const Vector& theta) {
        return surrogate_.log_density(theta) + discrepancy(theta) + discrepancy.confinement(theta);
      };
      sample_ = proposal_.sample(side_by_side(log_density, context_), count_);
    }
    const auto [means, sds] = moments();
    return ((means - means_before).cwiseAbs() + 2 * (sds - sds_before).cwiseAbs()).cwiseQuotient(sds_before).maxCoeff();
  }

  // The surrogate's moments at many draws, with its means corrected as its density is.
  void add_nodes(const ThetaRegression& discrepancy, HyperIntegral& integral) const {
    Matrix misses(nodes_.front().mean.size(), std::ssize(nodes_));
    for (Index k = 0; k < misses.cols(); ++k)
      misses.col(k) = nodes_[k].mean - density_.surrogate_at(nodes_[k].theta, true).mean;
    integral.nodes.resize(for_mass_only_ ? 64 : 384);
    integral.log_weights = Vector::Zero(std::ssize(integral.nodes));
    for_each_index(context_.workers(), integral.nodes.size(), [&](std::size_t k, int) {
      HyperNode& node = integral.nodes[k] = density_.surrogate_at(integral.draws.col(static_cast<Index>(k)), true);
      node.mean += misses.lazyProduct(discrepancy.blend(node.theta));
    });
  }

  HyperDensity& density_;
  const HyperSurrogate& surrogate_;
  const Context& context_;
  bool for_mass_only_;
  AdaptiveProposal proposal_;
  Index count_;
  WeightedThetas plain_;       // by the surrogate alone
  WeightedThetas sample_;      // and by the discrepancy
  bool is_resampled_ = false;  // so that `plain_` no longer serves
  std::vector<HyperNode> nodes_;
  std::uint64_t seed_ = 0;
};

}  // namespace

HyperIntegral integrate_by_importance(HyperDensity& density, const HyperSurrogate& surrogate, bool for_mass_only,
                                      const Context& context) {
  return ImportanceIntegral(density, surrogate, for_mass_only, context).run();
}

}  // namespace bayeslogit
