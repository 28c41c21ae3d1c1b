#include "bayeslogit/analysis/services/summary.hpp"

#include "bayeslogit/analysis/predict/joint_draws.hpp"
#include "bayeslogit/data/design/coordinates.hpp"
#include "bayeslogit/data/design/groups/names.hpp"
#include "bayeslogit/inference/likelihood/threshold_order.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

// The fixed effects with the spreads that go with them. It spares the levels' effects, which may be millions.
GroupPosterior::Draws draw_without_levels(const Posterior& posterior, Index count, Stream stream, Index thresholds,
                                          Spacing spacing, const Context& context) {
  const GroupPosterior* groups = posterior.groups.get();
  if (!groups || groups->draws.cols() > 0) {
    GroupPosterior::Draws drawn = draw_from(posterior, count, stream, thresholds, spacing, context);
    drawn.weights = drawn.weights.bottomRows(posterior.gaussian.size()).eval();
    return drawn;
  }
  const Index size = groups->fixed_size();
  const Gaussian given_spreads{groups->mean.tail(size), dense_covariance(groups->covariance->marginal_of_last(size))};
  GroupPosterior::Draws drawn = draw_from({given_spreads}, count, stream, 0, spacing, context);
  drawn.spreads.resize(groups->spreads.rows(), count);
  const Index first = Random(stream / 1).below(groups->spreads.cols());
  for (Index s = 0; s < count; ++s) drawn.spreads.col(s) = groups->spreads.col((first + s) % groups->spreads.cols());
  const Matrix departures = drawn.spreads.colwise() - groups->spreads.rowwise().mean();
  if (groups->sensitivity.cols() > 0) add_product(drawn.weights, 1, groups->sensitivity.bottomRows(size), departures);
  keep_thresholds_in_order(drawn.weights, given_spreads.mean, thresholds);
  return drawn;
}

}  // namespace

std::size_t find_group(const Model& model, const std::string& typed) {
  require_groups(model, Option{"levels"});
  const std::vector<std::string> texts = group_term_texts(model.encoding);
  if (const auto found = find_name(texts, typed)) return *found;
  std::vector<std::string> names;
  for (const GroupTerm& term : model.encoding.groups) names.push_back(group_name(model.encoding, term));
  const auto found = find_name(names, typed);
  if (!found)
    fail(Fault::usage, "{}: the model has no group {}. It has {}.{}", Option{"levels"}, quote(typed),
         quoted_list(names), suggestion(names, typed));
  if (std::ranges::count(names, names[*found]) > 1)
    fail(Fault::usage, "{}: several terms have the group {}. Name one of {}.", Option{"levels"}, quote(typed),
         quoted_list(texts));
  return *found;
}

NamedDraws draw_parameters(const Model& model, Index count, std::uint64_t seed, Spacing spacing,
                           const Context& context) {
  const Layout layout(model.encoding);
  require_room_for_draws(layout.shape.size(), count);
  NamedDraws out;
  std::vector<Index> order;
  for (const Coefficient& coefficient : list_coefficients(model.encoding, layout)) {
    out.names.push_back(coefficient.name);
    order.push_back(coefficient.index);
  }
  const Index thresholds = model.response.likelihood().ordered_thresholds(layout.shape);
  const auto [weights, spreads] = draw_without_levels(model.posterior, count, {seed}, thresholds, spacing, context);
  const Matrix reported = recentring(model.encoding, layout, Centre::zero) * weights;
  out.draws.resize(std::ssize(order) + spreads.rows(), weights.cols());
  out.draws.topRows(std::ssize(order)) = reported(order, Eigen::seqN(0, weights.cols()));
  Index row = 0;
  for (const GroupTerm& term : model.encoding.groups) {
    const std::vector<GroupEffect> effects = group_effects(model.encoding, term);
    const std::vector<std::string> names = spread_names(model.encoding, term);
    for (std::size_t i = 0; i < names.size(); ++i, ++row) {
      if (i >= effects.size() && !term.correlated) continue;
      out.draws.row(std::ssize(out.names)) = spreads.row(row) / (i < effects.size() ? effects[i].unit : 1);
      out.names.push_back(names[i]);
    }
  }
  out.draws.conservativeResize(std::ssize(out.names), weights.cols());
  return out;
}

}  // namespace bayeslogit
