#pragma once

#include "bayeslogit/analysis/model/model.hpp"
#include "bayeslogit/analysis/predict/row_noise.hpp"
#include "bayeslogit/analysis/predict/skewed_levels.hpp"
#include "bayeslogit/data/design/groups/features.hpp"
#include "bayeslogit/inference/multilevel/group_posterior.hpp"

namespace bayeslogit {

// The group terms' part in a prediction. A known level brings its posterior, and a new one its prior N(0, Σ).
// A row's coefficients are its coded fixed effects, then the groups' effects, and then its dense fixed effects.
class GroupScoring {
 public:
  // `fixed` maps the model's fixed effects to those of the rows, which have this `shape`.
  // With `population`, every row has a new level of every term.
  GroupScoring(const Model& model, const LinearMap& fixed, const Shape& shape, bool population);

  const GroupEncoder& encoder() const { return encoder_; }
  const Posterior& joint() const { return joint_; }          // of all the weights
  const LinearMap& extension() const { return extension_; }  // from those to a row's coefficients
  const SkewedLevels* skewed() const { return skewed_ ? &*skewed_ : nullptr; }

  // Adds the groups' features to a block of the fixed ones, and to `noise` what their levels bring beyond `joint`.
  void join(GroupBlock& groups, FeatureBlock& block, RowNoise& noise) const;
  // A row's coefficients also move with the groups' sds, along each of these columns independently.
  const Matrix& spread_root() const { return spread_root_; }

 private:
  const GroupPosterior& posterior_;
  GroupEncoder encoder_;
  Index first_effect_;
  Posterior joint_;
  LinearMap extension_;
  std::optional<SkewedLevels> skewed_;
  Matrix spread_root_;
  std::optional<SpreadComponents> components_;
};

}  // namespace bayeslogit
