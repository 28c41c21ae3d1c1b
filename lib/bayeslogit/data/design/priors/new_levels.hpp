// A level not seen in training is one more level under the same prior. Its contrast is the mean of the K known
// ones, plus independent noise of variance (s²/2)(1 + 1/K). Under a normal prior it is a draw from that prior.
#pragma once

#include "bayeslogit/data/design/encoder.hpp"
#include "bayeslogit/data/design/priors/settings.hpp"
#include "bayeslogit/support/math/linear_map.hpp"

namespace bayeslogit {

class NewLevels {
 public:
  // `inclusion` is empty, or in a model average the probability that each term is there.
  NewLevels(const Encoding& encoding, PriorSettings prior, std::vector<double> inclusion = {});

  // The encoding with one more level, the unseen one, at the end of each categorical column.
  const Encoding& wider() const { return wider_; }
  // From the trained weights to the part of the wider encoding's that they determine.
  const LinearMap& extension() const { return extension_; }

  struct Noise {
    double mean = 0;
    double variance = 0;
    double scaled_variance = 0;  // the part of it from terms under the default prior or its kin
  };
  // The rest of a row's log-odds.
  Noise noise(const TableBlock& block, std::span<const Binding> bindings, std::size_t row) const;

  // The same remainder as a sum of independent standard normals, each named by a key, so that rows can share them.
  // `level_keys` names the row's unseen level in each column that has one.
  struct Source {
    std::uint64_t key = 0;
    double sd = 0;
  };
  std::vector<Source> noise_sources(const TableBlock& block, std::span<const Binding> bindings, std::size_t row,
                                    std::span<const std::uint64_t> level_keys) const;

 private:
  struct Features;
  // Of each of the term's variables. Empty unless the row has an unseen level in the term.
  std::vector<Features> features(std::size_t term, const TableBlock& block, std::span<const Binding> bindings,
                                 std::size_t row) const;
  double prior_sd(std::size_t term) const;
  double share(std::size_t term) const { return inclusion_.empty() ? 1 : inclusion_[term]; }

  Encoding wider_;
  PriorSettings prior_;
  std::vector<double> inclusion_;
  LinearMap extension_;
};

}  // namespace bayeslogit
