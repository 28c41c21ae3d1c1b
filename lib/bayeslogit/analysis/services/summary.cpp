#include "bayeslogit/analysis/services/summary.hpp"

#include "bayeslogit/data/design/coordinates.hpp"
#include "bayeslogit/data/design/groups/names.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"

#include "bayeslogit/analysis/predict/joint_draws.hpp"

namespace bayeslogit {

std::size_t find_group(const Model& model, const std::string& typed) {
  require_groups(model, option::levels);
  const std::vector<std::string> texts = group_term_texts(model.encoding);
  if (const auto found = find_name(texts, typed)) return *found;
  std::vector<std::string> names;
  for (const GroupTerm& term : model.encoding.groups) names.push_back(group_name(model.encoding, term));
  const auto found = find_name(names, typed);
  if (!found)
    fail(Fault::usage, "{}: the model has no group {}. It has {}.{}", option::levels, quote(typed), quoted_list(names),
         suggestion(names, typed));
  if (std::ranges::count(names, names[*found]) > 1)
    fail(Fault::usage, "{}: several terms have the group {}. Name one of {}.", option::levels, quote(typed),
         quoted_list(texts));
  return *found;
}

NamedDraws draw_coefficients(const Model& model, Index count, std::uint64_t seed) {
  const Layout layout(model.encoding);
  NamedDraws out;
  std::vector<Index> order;
  for (const Coefficient& coefficient : list_coefficients(model.encoding, layout)) {
    out.names.push_back(coefficient.name);
    order.push_back(coefficient.index);
  }
  const LinearMap reported = recentring(model.encoding, layout, Centre::zero);
  out.draws =
      JointDraws({model.posterior.gaussian, model.posterior.draws}, reported, count, seed, layout.shape.thresholds)
          .weights()(order, Eigen::seqN(0, count));
  return out;
}

}  // namespace bayeslogit
