// The models that a search chooses among, and the prior over them.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>

#include "bayeslogit/data/design/encoding.hpp"

namespace bayeslogit {

// Which of an encoding's terms a model has. The intercept is first, and always there.
using TermSet = std::vector<bool>;

bool includes(const TermSet& outer, const TermSet& inner);

// With k of the p terms that are free to leave, a model's prior weight is B(1 + k, 1 + p − k), or the same for all.
enum class ModelPrior { beta_binomial, uniform };
inline constexpr std::array<std::string_view, 2> model_prior_names{"beta-binomial", "uniform"};

// A subset is admissible if it has every term that must stay, and the margins of each of its interactions.
class SearchSpace {
 public:
  // The terms in `always` and their margins are not free to leave.
  SearchSpace(const Encoding& encoding, std::span<const std::size_t> always, ModelPrior prior);

  // The smallest admissible subset.
  const TermSet& required() const { return required_; }
  // The other terms.
  std::vector<std::size_t> open_terms() const;
  // But for the intercept.
  const std::vector<std::size_t>& margins(std::size_t term) const { return margins_[term]; }

  bool admits(const TermSet& terms) const;
  // Less a term and the interactions that hold it.
  TermSet without(TermSet terms, std::size_t term) const;

  // Not renormalised: these weights sum to 1 over all subsets, admissible or not.
  double log_prior(const TermSet& terms) const;

  // Keeps a term and its margins from now on. The prior still counts them as free.
  void require(std::size_t term);

  // Every admissible subset, unless there are more than `most`. They form a tree, listed depth first from the whole
  // model, in which a step drops one term. Most steps drop the terms of least `strength`.
  std::optional<std::vector<TermSet>> list(std::size_t most, std::span<const double> strength) const;

  struct PriorSums {
    double log_total = 0;           // of the weights of the admissible subsets
    std::vector<double> inclusion;  // by term
  };
  // Empty if that would take listing more than `most` subsets.
  std::optional<PriorSums> prior_sums(std::size_t most) const;

 private:
  std::vector<std::vector<std::size_t>> margins_;
  std::vector<std::vector<std::size_t>> interactions_of_;
  TermSet required_;
  std::vector<double> log_prior_;  // by the number of terms
};

}  // namespace bayeslogit
