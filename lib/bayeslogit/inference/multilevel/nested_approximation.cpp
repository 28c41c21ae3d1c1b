#include "bayeslogit/inference/multilevel/nested_approximation.hpp"

#include "bayeslogit/inference/likelihood/row_terms.hpp"
#include "bayeslogit/inference/multilevel/integration/integral.hpp"
#include "bayeslogit/inference/multilevel/integration/regression.hpp"
#include "bayeslogit/inference/multilevel/marginal_posterior.hpp"
#include "bayeslogit/inference/sampling/importance.hpp"
#include "bayeslogit/support/math/symmetric.hpp"

namespace bayeslogit {
namespace {

// The nodes' fits, weighted by the density.
class Mixture {
 public:
  Mixture(const HyperIntegral& integral, const Hyperprior& hyperprior)
      : nodes_(integral.nodes), shares_(relative_weights(integral.log_weights)) {
    shares_ /= shares_.sum();
    for (Index k = 0; k < shares_.size(); ++k) {
      const Vector own = spreads_of(hyperprior.covariances(nodes_[k].theta));
      if (k == 0) spreads_.resize(own.size(), shares_.size());
      spreads_.col(k) = own;
    }
  }

  Vector spreads() const { return spreads_.lazyProduct(shares_); }

  Vector mean() const {
    Vector sum = Vector::Zero(nodes_.front().mean.size());
    for (Index k = 0; k < shares_.size(); ++k) sum += shares_[k] * nodes_[k].mean;
    return sum;
  }

  Matrix fixed_covariance(const Vector& fixed_mean) const {
    Matrix sum = Matrix::Zero(fixed_mean.size(), fixed_mean.size());
    for (Index k = 0; k < shares_.size(); ++k) {
      const Vector away = nodes_[k].mean.tail(fixed_mean.size()) - fixed_mean;
      sum += shares_[k] * (nodes_[k].fixed_covariance + away.lazyProduct(away.transpose()));
    }
    return sum;
  }

  // The regression of the means on the spreads.
  Matrix sensitivity() const {
    const Matrix away = spreads_.colwise() - spreads();
    const Matrix weighted = away * shares_.asDiagonal();
    const Matrix scatter = product(weighted, away.transpose());
    Matrix cross = Matrix::Zero(nodes_.front().mean.size(), away.rows());
    for (Index k = 0; k < shares_.size(); ++k) cross += nodes_[k].mean.lazyProduct(weighted.col(k).transpose());
    return regression_slopes(cross, scatter);
  }

 private:
  const std::vector<HyperNode>& nodes_;
  Vector shares_;
  Matrix spreads_;
};

// A loosely known variance σ² skews a row's linear predictor a, since both its mean and its variance move with σ²:
//
//   κ₃ = 3·Cov[a, σ²]·dVar[a]/dσ²,   where dVar[a]/dσ² = (Cov[a, u] / σ²)² for the effect u of the row's level
//
// Each level of a term with one effect gets the mean of that over its rows, or its effect's own if it has none.
Vector cumulants_from_spreads(const GroupedRows& rows, const GroupPosterior& posterior,
                              const SelectedInverse& inverse) {
  Vector sums = Vector::Zero(posterior.group_size());
  Vector counts = Vector::Constant(sums.size(), 1e-3);
  for (Index t = 0, spread = 0; t < std::ssize(rows.ranges()); spread += spread_count(rows.ranges()[t++].effects)) {
    const LevelRange& range = rows.ranges()[t];
    const double variance = posterior.covariances[t](0, 0);
    const Vector departures = posterior.spreads.row(spread).transpose().array().square() - variance;
    if (range.effects > 1 || departures.cwiseAbs().mean() < 0.08 * variance) continue;
    const Vector with_spreads = posterior.spreads.lazyProduct(departures) / static_cast<double>(departures.size());
    const Vector moves = posterior.sensitivity.lazyProduct(with_spreads);
    const auto cumulant = [&](double move, double covariance) { return 3 * move * std::pow(covariance / variance, 2); };
    for (Index i = range.start; i < range.end(); ++i) sums[i] = counts[i] * cumulant(moves[i], inverse.at(i, i));
    for (std::size_t n = 0; n < rows.row_count(); ++n) {
      const Index i = range.first_of(rows.level(t, n));
      double cube = 0;
      double move = 0;
      double covariance = 0;
      rows.for_each_feature(n, [&](Index weight, double value) {
        if (weight == i) cube = value * value * value;
        move += value * moves[weight];
        covariance += value * inverse.at(weight, i);
      });
      sums[i] += cube * cumulant(move, covariance);
      counts[i] += cube * cube;
    }
  }
  return sums.cwiseQuotient(counts);
}

class NestedFit {
 public:
  NestedFit(const MultilevelProblem& problem, const Hyperprior& hyperprior, const NestedRequest& request,
            const Context& context)
      : problem_(problem),
        hyperprior_(hyperprior),
        request_(request),
        context_(context),
        fixed_size_(problem.rows.fixed_size()),
        marginal_(problem, hyperprior, request.method, request.theta, request.weights, context),
        shift_(Vector::Zero(problem.pattern->size)) {}

  NestedApproximation run() && {
    integral_ = hyperprior_.size() > 0
                    ? integrate_hyperparameters(marginal_, request_.theta, request_.for_evidence, context_)
                    : HyperIntegral{0, Matrix(0, 1)};
    result_.errors = integral_.errors;
    settle();
    if (hyperprior_.size() == 0) integral_.log_mass = typical_->log_evidence + hyperprior_.log_density({});
    if (request_.method.by_quadrature) {
      context_.report("checking", 0);
      add_next_terms();
      check_rule();
    }
    if (marginal_.has_failed()) result_.errors = unknown_accuracy;
    describe_weights();
    if (request_.method.by_quadrature && !request_.for_evidence) describe_skews();
    result_.log_evidence = integral_.log_mass;
    result_.iterations = marginal_.iterations();
    result_.typical = std::move(*typical_);
    result_.theta_draws = std::move(integral_.draws);
    return std::move(result_);
  }

 private:
  // Sets the draws of the spreads, and fits at the mean of the covariances.
  void settle() {
    GroupPosterior& posterior = result_.posterior;
    const Matrix& thetas = integral_.draws;
    const Covariances first = hyperprior_.covariances(thetas.col(0));
    posterior.spreads.resize(spreads_of(first).size(), thetas.cols());
    for (Index s = 0; s < thetas.cols(); ++s)
      posterior.spreads.col(s) = spreads_of(hyperprior_.covariances(thetas.col(s)));
    posterior.covariances = mean_covariances(posterior.spreads, first);
    typical_ = &marginal_.settle_at(posterior.covariances);
  }

  void add_errors(const Accuracy& more) {
    Accuracy& errors = result_.errors;
    errors = {errors.shift + more.shift, errors.sd_error + more.sd_error, errors.evidence_error + more.evidence_error};
  }

  // How far the terms that correct a coarser level are likely to move one of its term's sds, in posterior sds. A level
  // whose variance is h, out of σ², adds about h(1 − h/σ²)/12 to the log evidence, and that goes as the square of h.
  double likely_pull(Index coordinate, double correction, const SelectedInverse& inverse) const {
    const auto [term, effect, partner] = hyperprior_.coordinates()[coordinate];
    if (effect != partner) return 0;
    const double prior = typical_->covariances[term](effect, effect);
    const LevelRange& range = problem_.rows.ranges()[term];
    double slope = range.start == 0 ? 2 * std::abs(correction) : 0;
    for (Index i = range.start + effect; range.start > 0 && i < range.end(); i += range.effects) {
      const double share = inverse.at(i, i) / prior;
      slope += prior * share * share * (1 - share) / 3;
    }
    return slope * sd_of_sd(coordinate) / std::sqrt(prior);
  }

  double sd_of_sd(Index coordinate) const {
    return std::sqrt(covariance_of_columns(integral_.draws.row(coordinate).array().exp())(0, 0));
  }

  std::optional<Expansion> expand(const ConditionalFit& fit, double gradients) const {
    const Vector sds = fixed_of(fit).covariance->sds(request_.quantities, context_);
    return expand_conditional(problem_, request_.method, fit, quantities_, {Vector::Zero(sds.size()), sds, 0},
                              gradients, context_);
  }

  // The expansion is made at the typical covariances, and also at draws of θ where it may change with some sds.
  void add_next_terms() {
    const double each = problem_.gradient_cycles() + problem_.quadrature_cycles();
    double gradients = std::clamp((request_.for_evidence ? 3e7 : 1e8) / each, 12.0, 192.0);
    std::optional<Expansion> typical = expand(*typical_, gradients);
    const Accuracy noisy{request_.for_evidence ? HUGE_VAL : 0.06, HUGE_VAL, 0.15};
    if (typical && typical->remainder.relative_to(noisy) > 1 && 8 * gradients * each < 2e10)
      typical = expand(*typical_, gradients *= 8);
    if (!typical) return add_errors(unknown_accuracy);

    const SelectedInverse inverse(typical_->covariance, context_);
    const double sd_error = (fixed_sds().array() / typical->moments.sds.array() - 1).abs().maxCoeff();
    const double correction = typical->moments.log_evidence;
    std::vector<Index> pulled;
    for (Index c = 0; c < hyperprior_.size(); ++c) {
      if (likely_pull(c, correction, inverse) > 0.08) pulled.push_back(c);
    }
    shift_ = std::move(typical->mean_shift);
    double skew = request_.for_evidence ? 0 : doubt_of_coarse_intervals();
    for (Index i = problem_.rows.finest().size(); i < shift_.size() - fixed_size_; ++i)
      skew = std::max(skew, std::abs(shift_[i]) / std::sqrt(inverse.at(i, i)));
    Accuracy remainder = typical->remainder;
    if (pulled.empty()) integral_.log_mass += correction;
    if (!pulled.empty()) remainder = add_varying_terms(pulled, gradients, correction, remainder);

    add_errors({std::max(remainder.shift, skew), sd_error, remainder.evidence_error});
  }

  // How far the ends of a coarser level's interval may be out, in sds. Its skewness γ is known only roughly, from the
  // shift γ/2 of its mean at the typical sd. But the ends come from where the term's sd is high, and all that γ gains
  // there is left out.
  double doubt_of_coarse_intervals() const {
    const Matrix& spreads = result_.posterior.spreads;
    const Vector highs = spreads.rowwise().mean() + 2 * covariance_of_columns(spreads).diagonal().cwiseSqrt();
    const ConditionalPosterior density(problem_, typical_->covariances);
    const Vector middle = density.at(typical_->mean, Derivatives::first).gradient;
    const double step = problem_.likelihood.row_term_model()->predictor_unit() / 2;
    double largest = 0;
    for (Index t = 0, first = 0; const LevelRange& range : problem_.rows.ranges()) {
      for (Index e = 0; range.start > 0 && e < range.effects; ++e) {
        // A term's levels share no rows, so one move of them all gives each its own derivatives.
        const auto levels = Eigen::seqN(range.start + e, range.levels, range.effects);
        const auto change = [&](double move) -> Eigen::ArrayXd {
          Vector w = typical_->mean;
          w(levels).array() += move;
          return (density.at(w, Derivatives::first).gradient - middle)(levels).eval() / step;
        };
        const Eigen::ArrayXd above = change(step);
        const Eigen::ArrayXd below = change(-step);
        const Eigen::ArrayXd precisions = (below - above) / 2;
        const double loosening = 1 / typical_->covariances[t](e, e) - std::pow(highs[first + e], -2);
        const Eigen::ArrayXd skews = (above + below).abs() / step * precisions.pow(-1.5);
        largest = std::max(largest, (skews * ((1 - loosening / precisions).pow(-1.5) - 0.5)).maxCoeff());
      }
      first += spread_count(problem_.rows.ranges()[t++].effects);
    }
    return largest;
  }

  // The typical θ, and then draws. Every other one is as far as can be from those before, so that the tails are seen.
  Matrix spread_out(const std::vector<Index>& coordinates, Index count) const {
    constexpr Index candidates = 128;
    Matrix thetas = integral_.draws.rightCols(count);
    thetas.col(0) = hyperprior_.theta_of(typical_->covariances);
    Eigen::ArrayXd nearest = Eigen::ArrayXd::Constant(candidates, HUGE_VAL);
    for (Index k = 1; k < count; ++k) {
      Eigen::ArrayXd distances = Eigen::ArrayXd::Zero(candidates);
      for (const Index c : coordinates) {
        const auto sds = integral_.draws.row(c).head(candidates).array().exp();
        distances += ((sds - std::exp(thetas(c, k - 1))) / sd_of_sd(c)).square().transpose();
      }
      nearest = nearest.min(distances);
      if (k % 2 == 1) thetas.col(k) = integral_.draws.col(std::ranges::max_element(nearest) - nearest.begin());
    }
    return thetas;
  }

  // Regresses the gain in evidence, and the shift of the mean, on the `pulled` sds. Returns the mean
  // remainder. One that varies with θ also moves it.
  Accuracy add_varying_terms(const std::vector<Index>& pulled, double gradients, double at_typical,
                             Accuracy remainder) {
    using Terms = ThetaRegression::Terms;
    const bool is_loose = std::ranges::any_of(
        pulled, [&](Index c) { return sd_of_sd(c) > 0.1 * integral_.draws.row(c).array().exp().mean(); });
    const Terms terms = !is_loose ? Terms::slopes : pulled.size() > 3 ? Terms::squares : Terms::products;
    const Index count = ThetaRegression::term_count(terms, std::ssize(pulled)) * (is_loose ? 2 : 1) + 2;
    const Matrix thetas = spread_out(pulled, count);
    Matrix shifts = shift_.replicate(1, count);
    Vector gains = Vector::Constant(count, at_typical);
    Eigen::ArrayXd doubts = Eigen::ArrayXd::Constant(count, remainder.evidence_error);
    for (Index k = 1; k < count; ++k) {
      const auto there =
          expand(marginal_.fit_near(hyperprior_.covariances(thetas.col(k)), request_.method, context_), gradients);
      if (!there) return unknown_accuracy;
      gains[k] = there->moments.log_evidence;
      doubts[k] = there->remainder.evidence_error;
      shifts.col(k) = there->mean_shift;
      remainder.shift += there->remainder.shift;
    }
    const ThetaRegression gain(hyperprior_, pulled, thetas, gains, terms);
    tilt(integral_, gain);
    add_errors(gain.errors());
    settle();
    constexpr Index some = 64;
    Vector blend = Vector::Zero(count);
    for (Index s = 0; s < some; ++s) blend += gain.blend(integral_.draws.col(s)) / some;
    shift_ = shifts.lazyProduct(blend);
    return {remainder.shift / static_cast<double>(count) + std::sqrt((doubts - doubts.mean()).square().mean()), 0,
            doubts.mean()};
  }

  // Against a finer rule: the evidence, the fixed effects, and the pull on θ.
  void check_rule() {
    const ConditionalFit finer =
        marginal_.fit_near(typical_->covariances, {true, request_.method.refinement + 1}, context_);
    Accuracy errors{(quantities_ * (finer.mean - typical_->mean)).cwiseQuotient(fixed_sds()).cwiseAbs().maxCoeff(), 0,
                    std::abs(finer.log_evidence - typical_->log_evidence)};
    if (hyperprior_.size() > 0 && errors.evidence_error > 1e-3) {
      const Vector theta = hyperprior_.theta_of(typical_->covariances);
      const auto gradient = [&](const ConditionalFit& fit) {
        return marginal_.gradient(theta, fit, SelectedInverse(fit.covariance, context_));
      };
      const Vector change = gradient(finer) - gradient(*typical_);
      errors.shift += std::sqrt(change.dot(covariance_of_columns(integral_.draws).lazyProduct(change)));
    }
    add_errors(errors);
    result_.needs_finer_rule = errors.relative_to({0.06, HUGE_VAL, 0.2}) > 1;
  }

  Gaussian fixed_of(const ConditionalFit& fit) const {
    return {fit.mean.tail(fixed_size_), dense_covariance(fit.covariance->marginal_of_last(fixed_size_))};
  }
  Vector fixed_sds() const { return fixed_of(*typical_).covariance->sds(request_.quantities, context_); }

  void describe_weights() {
    GroupPosterior& posterior = result_.posterior;
    posterior.ranges = problem_.rows.ranges();
    posterior.covariance = typical_->covariance;
    posterior.mean = typical_->mean + shift_;
    if (integral_.nodes.empty()) {
      posterior.sensitivity.resize(shift_.size(), 0);
      result_.fixed = {posterior.mean.tail(fixed_size_), fixed_of(*typical_).covariance};
      return;
    }
    const Mixture mixture(integral_, hyperprior_);
    posterior.sensitivity = mixture.sensitivity();
    Vector from = spreads_of(posterior.covariances);
    Matrix covariance;
    if (integral_.nodes_cover && integral_.nodes.front().fixed_covariance.size() > 0) {
      const Vector mean = mixture.mean();
      covariance = mixture.fixed_covariance(mean.tail(fixed_size_));
      posterior.mean = mean + shift_;
      from = mixture.spreads();
    } else {
      const Matrix root = posterior.root_of_spread_uncertainty().bottomRows(fixed_size_);
      covariance = fixed_of(*typical_).covariance->matrix(context_) + product(root, root.transpose());
    }
    posterior.mean += posterior.sensitivity.lazyProduct((posterior.spreads.rowwise().mean() - from).eval());
    result_.fixed = gaussian_with(posterior.mean.tail(fixed_size_), covariance, context_);
  }

  // To first order, a mean lies κ₃ / 2σ² from its mode. Quadrature has left the finest term no mode to compare with.
  void describe_skews() {
    GroupPosterior& posterior = result_.posterior;
    const SelectedInverse inverse(posterior.covariance, context_);
    Vector cumulants = cumulants_from_spreads(problem_.rows, posterior, inverse);
    Vector variances(cumulants.size());
    for (Index i = 0; i < cumulants.size(); ++i) {
      variances[i] = inverse.at(i, i);
      if (i >= problem_.rows.finest().size()) cumulants[i] += 2 * shift_[i] * variances[i];
    }
    posterior.set_third_cumulants(cumulants, variances);
  }

  const MultilevelProblem& problem_;
  const Hyperprior& hyperprior_;
  const NestedRequest& request_;
  const Context& context_;
  Index fixed_size_;
  LinearMap quantities_ =
      request_.quantities * LinearMap(identity_map(problem_.pattern->size).bottomRows(fixed_size_));  // of all weights
  MarginalPosterior marginal_;
  HyperIntegral integral_;
  ConditionalFit* typical_ = nullptr;
  Vector shift_;  // of the mean, by the expansion
  NestedApproximation result_;
};

}  // namespace

NestedApproximation approximate_nested(const MultilevelProblem& problem, const Hyperprior& hyperprior,
                                       const NestedRequest& request, const Context& context) {
  return NestedFit(problem, hyperprior, request, context).run();
}

}  // namespace bayeslogit
