#include "bayeslogit/data/design/priors/new_levels.hpp"

#include <algorithm>
#include <numbers>
#include <utility>

#include "bayeslogit/data/design/coordinates.hpp"
#include "bayeslogit/inference/likelihood/binomial.hpp"
#include "bayeslogit/support/base/hash.hpp"
#include "bayeslogit/support/base/lists.hpp"

namespace bayeslogit {

// One variable's features in one row, on the prior's basis. A term's features are the Kronecker product of these.
struct NewLevels::Features {
  Vector known;       // in the directions that training saw
  double own = 0;     // in an unseen level's own direction
  double shared = 0;  // in one that all unseen levels share: the doubt about the known levels' mean

  static Features of_level(const InputColumn& column, std::size_t level, const TermPrior& prior) {
    const auto count = std::ssize(column.levels) - 1;
    const bool unseen = std::cmp_equal(level, count);
    Features features{Vector::Zero(count)};
    if (!unseen) features.known[static_cast<Index>(level)] = 1;
    if (!prior.is_raw()) features.known -= Vector::Map(column.frequencies.data(), count);
    if (!prior.is_scaled()) return {features.known.tail(count - 1), unseen ? 1.0 : 0.0};
    // On the basis (indicator − share)/√2, an unseen level is the even mixture of the others plus new directions.
    if (unseen) features = {features.known.array() + 1.0 / count, std::sqrt(0.5), std::sqrt(0.5 / count)};
    features.known /= std::numbers::sqrt2;
    return features;
  }

  static Features of_number(const Encoding& encoding, std::size_t v, double x, const TermPrior& prior) {
    const Variable& variable = encoding.variables[v];
    const double centre = prior.is_raw() ? 0 : variable.spread.mean;
    const double scale = !prior.is_scaled() ? 1 : encoding.prior_unit(v);
    Features features{Vector(encoding.width(v))};
    for (int part = 0; part < encoding.width(v); ++part)
      features.known[part] = (variable_value(encoding, variable, x, part) - centre) / scale;
    return features;
  }
};

NewLevels::NewLevels(const Encoding& encoding, PriorSettings prior, std::vector<double> inclusion)
    : wider_(encoding), prior_(std::move(prior)), inclusion_(std::move(inclusion)) {
  for (InputColumn& column : wider_.columns) {
    if (!column.is_categorical()) continue;
    column.levels.emplace_back();
    column.frequencies.push_back(0);
  }
  // The prior is stated about its own centre, so that is where the new weights are filled in.
  const std::vector<Centre> centres = prior_centres(prior_);
  const LinearMap there = recentring(encoding, Layout(encoding), centres);
  const LinearMap back = unipotent_inverse(recentring(wider_, Layout(wider_), centres));
  extension_ = back * (level_extension(encoding, wider_, mapped(prior_.terms, &TermPrior::is_scaled)) * there);
}

std::vector<NewLevels::Features> NewLevels::features(std::size_t term, const TableBlock& block,
                                                     std::span<const Binding> bindings, std::size_t row) const {
  const auto level_of = [&](std::size_t v) -> std::size_t {
    const Binding& binding = bindings[wider_.variables[v].column];
    return binding.level(block.codes(binding.position)[row]);
  };
  const auto is_unseen = [&](std::size_t v) {
    return wider_.is_categorical(v) && level_of(v) + 1 == wider_.column_of(v).levels.size();
  };
  std::vector<Features> all;
  if (wider_.terms[term].is_absorbed || std::ranges::none_of(wider_.terms[term].variables, is_unseen)) return all;
  const TermPrior& prior = prior_.terms[term];
  for (const std::size_t v : wider_.terms[term].variables) {
    all.push_back(
        wider_.is_categorical(v)
            ? Features::of_level(wider_.column_of(v), level_of(v), prior)
            : Features::of_number(wider_, v, block.numbers(bindings[wider_.variables[v].column].position)[row], prior));
  }
  return all;
}

double NewLevels::prior_sd(std::size_t term) const {
  return prior_.width(term) * (prior_.terms[term].is_scaled() ? wider_.outcome.link->prior_factor() : 1);
}

NewLevels::Noise NewLevels::noise(const TableBlock& block, std::span<const Binding> bindings, std::size_t row) const {
  Noise noise;
  for (std::size_t t = 1; t < wider_.terms.size(); ++t) {
    // The sum and the squared length of a Kronecker product are the products of its factors'.
    Noise known{1, 1};
    Noise all{1, 1};
    for (const Features& one : features(t, block, bindings, row)) {
      const Noise old{one.known.sum(), one.known.squaredNorm()};
      known = {known.mean * old.mean, known.variance * old.variance};
      all = {all.mean * (old.mean + one.own),
             all.variance * (old.variance + one.own * one.own + one.shared * one.shared)};
    }
    noise.mean += share(t) * prior_.terms[t].mean * (all.mean - known.mean);
    const double variance = share(t) * std::pow(prior_sd(t), 2) * (all.variance - known.variance);
    noise.variance += variance;
    if (prior_.terms[t].is_scaled()) noise.scaled_variance += variance;
  }
  return noise;
}

std::vector<NewLevels::Source> NewLevels::noise_sources(const TableBlock& block, std::span<const Binding> bindings,
                                                        std::size_t row,
                                                        std::span<const std::uint64_t> level_keys) const {
  std::vector<Source> sources;
  for (std::size_t t = 1; t < wider_.terms.size(); ++t) {
    const std::vector<Features> factors = features(t, block, bindings, row);
    std::vector<Source> known{{mix(1, t), std::sqrt(share(t)) * prior_sd(t)}};
    std::vector<Source> novel;
    for (std::size_t i = 0; i < factors.size(); ++i) {
      const auto multiply = [](const std::vector<Source>& from, std::uint64_t key, double feature,
                               std::vector<Source>& to) {
        for (std::size_t s = 0; feature != 0 && s < from.size(); ++s)
          to.push_back({mix(from[s].key, key), from[s].sd * feature});
      };
      const std::array before{std::exchange(known, {}), std::exchange(novel, {})};
      for (Index k = 0; k < factors[i].known.size(); ++k) {
        multiply(before[0], k, factors[i].known[k], known);
        multiply(before[1], k, factors[i].known[k], novel);
      }
      for (const std::vector<Source>& from : before) {
        multiply(from, level_keys[wider_.variables[wider_.terms[t].variables[i]].column], factors[i].own, novel);
        multiply(from, factors[i].known.size(), factors[i].shared, novel);
      }
    }
    append(sources, novel);
  }
  return sources;
}

}  // namespace bayeslogit
