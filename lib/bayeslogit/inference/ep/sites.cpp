#include "bayeslogit/inference/ep/sites.hpp"

#include <algorithm>
#include <span>
#include "bayeslogit/inference/ep/site.hpp"

namespace bayeslogit {
namespace {

// ln of the factor that makes a site, scaled to 1 at the marginal mean, give the cavity the tilted mass.
double log_site_scale(const Normal& whole, const Normal& cavity, const Site& site, double log_mass) {
  const double score = site.score(whole.mean);
  const double x = site.tau * cavity.variance;
  const double log_widening = x < 1e-4 ? x * (1 - x * (0.5 - x / 3)) : std::log1p(x);
  return log_mass + (log_widening + cavity.variance * score * score) / 2;
}

void set_laplace_sites(const Tilting& likelihood, const RowBlock& block, std::span<const OutcomeSide> sides,
                       const Marginals& whole, double* sites) {
  TrialDerivatives event;
  TrialDerivatives non_event;
  likelihood.trial_derivatives(whole.mean.data(), block.rows, event, non_event);
  for (std::size_t i = 0; i < sides.size(); ++i) laplace_site(sides[i], whole, event, non_event).put(sites, i);
}

// For at most block_rows sides.
void update_run(const Tilting& likelihood, std::span<const OutcomeSide> sides, const Marginals& whole, double damping,
                double* sites, double* targets, RowTargets& out) {
  Marginals cavities{};
  RowValues last_residual;
  for (std::size_t i = 0; i < sides.size(); ++i) {
    const Site old = Site::at(sites, i);
    const Site target = Site::at(targets, i);
    last_residual[i] = target.tau - old.tau;
    const Site site{(1 - damping) * old.nu + damping * target.nu, (1 - damping) * old.tau + damping * target.tau};
    site.put(sites, i);
    const Normal without = cavity(marginal(whole, sides[i]), site);
    cavities.mean[i] = without.mean;
    cavities.variance[i] = without.variance;
  }
  std::array<TiltedMoments, block_rows> moments;
  likelihood.tilt(sides, cavities.mean.data(), cavities.variance.data(), moments.data());
  const double greatest_weight = likelihood.greatest_weight();

  SiteSums sums;
  for (std::size_t i = 0; i < sides.size(); ++i) {
    const OutcomeSide& side = sides[i];
    const Normal with = marginal(whole, side);
    const Normal without{cavities.mean[i], cavities.variance[i]};
    const TiltedMoments& tilted = moments[i];
    const Site site = Site::at(sites, i);
    const Site target = matching_site(without, tilted, side.power() * greatest_weight);
    target.put(targets, i);
    out.score[side.row] += side.sign * side.copies() * target.score(with.mean);
    out.precision[side.row] += side.copies() * target.tau;

    const double residual = target.tau - site.tau;
    const double score_residual = target.score(with.mean) - site.score(with.mean);
    const double scale = std::max({target.tau, site.tau, std::abs(last_residual[i]), 1e-200});
    const double metric = side.copies() * with.variance / (2 * scale);
    sums += {side.copies() * log_site_scale(with, without, site, tilted.log_mass),
             side.copies() * with.variance * score_residual * score_residual, metric * residual * residual,
             metric * residual * last_residual[i], metric * last_residual[i] * last_residual[i]};
  }
  out.sums += sums;
}

}  // namespace

double* SiteStore::open(std::size_t index, std::size_t sides, std::vector<double>& scratch) {
  BlockStore::Handle& handle = handles_[index];
  if (handle.size > 0) return store_.load(handle, scratch);
  handle = store_.allocate(2 * sides);
  return BlockStore::prepare(handle, scratch);
}

const double* SiteStore::load(std::size_t index, std::vector<double>& scratch) const {
  return store_.load(handles_[index], scratch);
}

SiteSums& SiteSums::operator+=(const SiteSums& other) {
  log_evidence += other.log_evidence;
  score_residual += other.score_residual;
  now_now += other.now_now;
  now_last += other.now_last;
  last_last += other.last_last;
  return *this;
}

RowTargets update_sites(const Tilting& likelihood, const RowBlock& block, std::size_t index, const Marginals& whole,
                        std::optional<double> damping, const SiteStore* first_sites, SiteStore& sites,
                        SiteStore& targets) {
  RowTargets out{};
  const std::span<const OutcomeSide> sides = sides_of(block);
  if (sides.empty()) return out;
  thread_local std::vector<double> site_scratch;
  thread_local std::vector<double> target_scratch;
  double* site_data = sites.open(index, sides.size(), site_scratch);
  double* target_data = targets.open(index, sides.size(), target_scratch);
  if (!damping) {
    thread_local std::vector<double> first_scratch;
    if (first_sites) std::copy_n(first_sites->load(index, first_scratch), 2 * sides.size(), site_data);
    if (!first_sites) set_laplace_sites(likelihood, block, sides, whole, site_data);
    std::copy_n(site_data, 2 * sides.size(), target_data);
  }
  for (std::size_t first = 0; first < sides.size(); first += block_rows) {
    update_run(likelihood, sides.subspan(first, std::min(block_rows, sides.size() - first)), whole, damping.value_or(0),
               site_data + 2 * first, target_data + 2 * first, out);
  }
  sites.save(index, site_data);
  targets.save(index, target_data);
  return out;
}

void remove_sites(const RowBlock& block, std::size_t index, const Marginals& whole, const SiteStore& sites,
                  Cavities& out) {
  out.without_event = out.without_non_event = whole;
  thread_local std::vector<double> scratch;
  const double* stored = sites.load(index, scratch);
  const std::span<const OutcomeSide> sides = sides_of(block);
  for (std::size_t i = 0; i < sides.size(); ++i) {
    const OutcomeSide& side = sides[i];
    const Normal without = cavity(marginal(whole, side), Site::at(stored, i));
    Marginals& place = side.sign > 0 ? out.without_event : out.without_non_event;
    place.mean[side.row] = side.sign * without.mean;
    place.variance[side.row] = without.variance;
  }
}

}  // namespace bayeslogit
