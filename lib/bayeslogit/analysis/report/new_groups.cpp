#include "bayeslogit/analysis/report/new_groups.hpp"

#include <numbers>

#include "bayeslogit/data/design/groups/names.hpp"
#include "bayeslogit/inference/multilevel/group_posterior.hpp"
#include "bayeslogit/support/math/normal.hpp"

namespace bayeslogit {
namespace {

// How much of each of a level's effects the change takes, in the units of the fit.
Vector effect_multiples(const Encoding& encoding, const GroupTerm& term, const Change& change) {
  const std::vector<GroupEffect> effects = group_effects(encoding, term);
  Vector multiples = Vector::Zero(term.effects());
  for (Index e = term.has_intercept ? 1 : 0; const GroupSlope& slope : term.slopes) {
    const GroupSlope::Part& part = slope.parts.front();
    if (slope.parts.size() == 1 && part.variable == change.variable) {
      const bool is_rise = change.kind == Change::Kind::unit || part.level == change.to;
      multiples[e] = (is_rise ? 1 : part.level == change.from ? -1 : 0) / effects[e].unit;
    }
    ++e;
  }
  return multiples;
}

}  // namespace

// For each draw of the sds it is normal, with the contrast's own variance plus aᵀΣa. The range is that mixture's.
std::optional<NewGroupRange> range_in_new_group(const Model& model, const Contrast& contrast, double level) {
  const Change& change = contrast.changes.front();
  if (!model.posterior.groups || contrast.changes.size() > 1 || change.kind == Change::Kind::interval) return {};
  const Matrix& spreads = model.posterior.groups->spreads;
  const auto spread = [&](Index row) { return Eigen::ArrayXd(spreads.row(row).transpose()); };
  Eigen::ArrayXd variance = Eigen::ArrayXd::Constant(spreads.cols(), contrast.estimate.sd * contrast.estimate.sd);
  NewGroupRange range;
  Index first = 0;
  for (std::size_t t = 0; t < model.encoding.groups.size(); ++t) {
    const GroupTerm& term = model.encoding.groups[t];
    const Vector a = effect_multiples(model.encoding, term, change);
    if (!a.isZero(0)) range.groups.push_back(t);
    for (Index i = 0, correlation = first + a.size(); i < a.size(); ++i) {
      variance += (a[i] * spread(first + i)).square();
      for (Index j = 0; j < i; ++j)
        variance += 2 * a[i] * a[j] * spread(correlation++) * spread(first + i) * spread(first + j);
    }
    first += std::ssize(spread_names(model.encoding, term));
  }
  if (range.groups.empty()) return {};
  const Eigen::ArrayXd sds = variance.sqrt();
  double least = central_z(level) * sds.minCoeff();
  double most = central_z(level) * sds.maxCoeff();
  for (int halving = 0; halving < 30; ++halving) {
    const double reach = (least + most) / 2;
    const double held = sds.unaryExpr([&](double sd) { return std::erf(reach / sd / std::numbers::sqrt2); }).mean();
    (held < level ? least : most) = reach;
  }
  range.lower = contrast.estimate.mean - most;
  range.upper = contrast.estimate.mean + most;
  return range;
}

}  // namespace bayeslogit
