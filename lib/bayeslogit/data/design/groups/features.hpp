#pragma once

#include <unordered_map>
#include "bayeslogit/data/design/encoder.hpp"
#include "bayeslogit/inference/multilevel/hyperprior.hpp"
#include "bayeslogit/inference/multilevel/level_range.hpp"

namespace bayeslogit {

// The group terms' features for a block of rows.

struct GroupBlock {
  static constexpr std::int32_t unseen = -1;

  struct Term {
    std::array<std::int32_t, block_rows> level{};
    std::vector<RowValues> values;  // for each effect
  };
  std::size_t rows = 0;
  std::vector<Term> terms;

  // Appends a coded feature for each effect, with the coefficients of `ranges` moved up by `shift`. It is 0 at an
  // unseen level. The features point into this object.
  void append_features(std::span<const LevelRange> ranges, std::ptrdiff_t shift, FeatureBlock& block);
  // Adds the variance zᵀΣz that each unseen level brings.
  void add_unseen_variances(const Covariances& covariances, RowValues& variances) const;

 private:
  std::vector<std::pair<std::array<std::int32_t, block_rows>, RowValues>> features_;
};

// The levels of a row in each of a term's columns.
using GroupCell = std::u32string;
GroupCell group_cell(const GroupTerm& term, std::span<const Binding> bindings, const TableBlock& block,
                     std::size_t row);

class GroupEncoder {
 public:
  // With `all_unseen`, the grouping columns are not read. The encoding must outlive it.
  explicit GroupEncoder(const Encoding& encoding, bool all_unseen = false);

  void encode(const TableBlock& block, std::span<const Binding> bindings, GroupBlock& out) const;

 private:
  const Encoding& encoding_;
  bool all_unseen_;
  std::vector<std::unordered_map<GroupCell, std::int32_t>> level_of_cell_;
};

}  // namespace bayeslogit
