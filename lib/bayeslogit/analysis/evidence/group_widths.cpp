#include "bayeslogit/analysis/evidence/group_widths.hpp"

#include "bayeslogit/analysis/evidence/prior_change.hpp"
#include "bayeslogit/inference/multilevel/group_posterior.hpp"
#include "bayeslogit/inference/sampling/importance.hpp"

namespace bayeslogit {
namespace {

Vector log_ratios_of_sds(const Matrix& spreads, const PriorSettings& own, const PriorSettings& other) {
  Vector ratios = Vector::Zero(spreads.cols());
  Index first = 0;
  for (std::size_t t = 0; t < own.groups.size(); ++t) {
    const std::vector<SdPrior>& sds = own.groups[t].sds;
    for (Index e = 0; e < std::ssize(sds); ++e) {
      for (Index s = 0; s < ratios.size() && !sds[e].is_fixed(); ++s) {
        const double log_sd = std::log(spreads(first + e, s));
        ratios[s] += other.groups[t].sds[e].log_density(log_sd) - sds[e].log_density(log_sd);
      }
    }
    first += spread_count(std::ssize(sds));
  }
  return ratios;
}

}  // namespace

std::optional<double> reweighted_log_evidence(const Fit& fit, const Encoding& encoding, const PriorSettings& own,
                                              const PriorSettings& other, const Context& context) {
  if (!fit.posterior.groups || !own.is_normal()) return std::nullopt;
  const GroupPosterior& groups = *fit.posterior.groups;
  const Gaussian& fixed = fit.posterior.gaussian;
  const Layout layout(encoding);
  const Prior before = make_prior(own, encoding, layout);
  const Prior after = make_prior(other, encoding, layout);
  const PriorChange change = prior_changes(fixed, Vector::Zero(fixed.size()), before, {&after, 1}, context).front();

  const Vector ratios = log_ratios_of_sds(groups.spreads, own, other);
  const Vector weights = relative_weights(ratios);
  Quadratic slope{0, Vector::Zero(fixed.size())};
  before.add_to(slope, fixed.mean);
  slope *= -1;
  after.add_to(slope, fixed.mean);
  const Vector moved = groups.spreads.lazyProduct(weights) / weights.sum() - groups.spreads.rowwise().mean();
  const double joint = slope.gradient.dot(
      groups.sensitivity.bottomRows(fixed.size()).lazyProduct(moved.head(groups.sensitivity.cols())));

  const bool is_near = change.squared_move < 1 && std::abs(change.stiffening) < 1.5 && std::abs(joint) < 0.3 &&
                       effective_size(weights) > static_cast<double>(weights.size()) / 5;
  if (!is_near) return std::nullopt;
  return fit.log_evidence + change.log_evidence_gain + ratios.maxCoeff() + std::log(weights.mean()) + joint;
}

}  // namespace bayeslogit
