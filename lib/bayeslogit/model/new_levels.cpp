#include "bayeslogit/model/new_levels.hpp"

#include <algorithm>
#include <numbers>

#include "bayeslogit/design/coordinates.hpp"

namespace bayeslogit {
namespace {

// Of one variable's features in one row: their sum, the squared length of the part that the known levels span,
// and that of the part that is new. A term's features are a Kronecker product, so these multiply.
struct Features {
  double sum = 0;
  double known = 0;
  double novel = 0;
};

Features level_features(const InputColumn& column, std::size_t level, const TermPrior& prior) {
  const std::size_t count = column.levels.size() - 1;
  const bool unseen = level == count;
  Features features;
  if (prior.is_scaled()) {
    // On the prior's basis, (indicator − share)/√2, the unseen level is the even mixture of the others plus a new
    // direction.
    for (std::size_t k = 0; k < count; ++k) {
      features.known += std::pow((unseen ? 1.0 / count : k == level ? 1 : 0) - column.shares[k], 2) / 2;
    }
    features.novel = unseen ? (1 + 1.0 / count) / 2 : 0;
    return features;
  }
  for (std::size_t k = 1; k < count; ++k) {
    const double feature = (k == level ? 1 : 0) - (prior.kind == TermPrior::Kind::normal ? column.shares[k] : 0);
    features.sum += feature;
    features.known += feature * feature;
  }
  features.novel = unseen ? 1 : 0;
  return features;
}

Features number_features(const Encoding& encoding, std::size_t v, double x, const TermPrior& prior) {
  const Variable& variable = encoding.variables[v];
  const double centre = prior.kind == TermPrior::Kind::raw_normal ? 0 : variable.spread.mean;
  const double scale = !prior.is_scaled() ? 1 : encoding.width(v) > 1 ? std::numbers::sqrt2 : variable.spread.scale();
  Features features;
  for (int part = 0; part < encoding.width(v); ++part) {
    const double feature = (variable_value(encoding, variable, x, part) - centre) / scale;
    features.sum += feature;
    features.known += feature * feature;
  }
  return features;
}

}  // namespace

NewLevels::NewLevels(const Encoding& encoding, PriorSettings prior, std::vector<double> inclusion)
    : wider_(encoding), prior_(std::move(prior)), inclusion_(std::move(inclusion)) {
  for (InputColumn& column : wider_.columns) {
    if (!column.is_categorical()) continue;
    column.levels.emplace_back();
    column.shares.push_back(0);
  }
  // The prior is stated about its own centre, so that is where the new weights are filled in.
  std::vector<bool> averaged;
  for (const TermPrior& term : prior_.terms) averaged.push_back(term.is_scaled());
  const std::vector<Centre> centres = prior_centres(prior_);
  const LinearMap there = recentring(encoding, Layout(encoding), centres);
  const LinearMap back = inverse_of_recentring(recentring(wider_, Layout(wider_), centres));
  extension_ = back * (level_extension(encoding, wider_, averaged) * there);
}

NewLevels::Noise NewLevels::noise(const TableBlock& block, std::span<const Binding> bindings, std::size_t row) const {
  const auto level_of = [&](std::size_t v) -> std::size_t {
    const Binding& binding = bindings[wider_.variables[v].column];
    return binding.level(block.codes(binding.position)[row]);
  };
  const auto is_unseen = [&](std::size_t v) {
    return wider_.is_categorical(v) && level_of(v) + 1 == wider_.column_of(v).levels.size();
  };
  Noise noise;
  for (std::size_t t = 1; t < wider_.terms.size(); ++t) {
    if (std::ranges::none_of(wider_.terms[t].variables, is_unseen)) continue;
    const TermPrior& prior = prior_.terms[t];
    Features known{1, 1};
    Features all{1, 1};
    for (const std::size_t v : wider_.terms[t].variables) {
      const Features one =
          wider_.is_categorical(v)
              ? level_features(wider_.column_of(v), level_of(v), prior)
              : number_features(wider_, v, block.numbers(bindings[wider_.variables[v].column].position)[row], prior);
      known = {known.sum * one.sum, known.known * one.known};
      all = {all.sum * (one.sum + one.novel), all.known * (one.known + one.novel)};
    }
    noise.mean += (inclusion_.empty() ? 1 : inclusion_[t]) * prior.mean * (all.sum - known.sum);
    noise.variance +=
        (inclusion_.empty() ? 1 : inclusion_[t]) * std::pow(prior_.width(t), 2) * (all.known - known.known);
  }
  return noise;
}

}  // namespace bayeslogit
