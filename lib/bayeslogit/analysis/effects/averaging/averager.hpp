#pragma once

#include <memory>
#include "bayeslogit/analysis/effects/average_risk.hpp"
#include "bayeslogit/analysis/effects/averaging/risk_sums.hpp"
#include "bayeslogit/analysis/effects/column_editor.hpp"
#include "bayeslogit/analysis/effects/row_sample.hpp"

namespace bayeslogit {

// The sums behind R(w) of average_risk.hpp, for some questions.
class Averager {
 public:
  Averager(const Dataset& data, const Subgroups& subgroups, const WeightDraws& draws, bool population,
           std::vector<const RiskQuestion*> questions);

  // A column for each of `count` draws from `start` on, and a row for each question, scenario, class and subgroup, the
  // last varying fastest. It is over all rows if `sample` is null.
  Matrix operator()(const RowSample* sample, Index start, Index count, const Context& context) const;

  // A survey's rows are a sample of the population that R is meant for. These are draws of the error which that leaves
  // in `centre`, the R of all rows at the mean of the weights.
  Matrix sampling_errors(const Vector& centre, Stream stream, const Context& context) const;

 private:
  struct Scratch;

  template <class Collect>
  Vector sum_blocks(const RowSample* sample, Index start, Index count, bool by_row, const Context& context,
                    const Collect& collect) const;
  void sum_block(Index first, Index draws, Scratch& scratch) const;
  void add_levels(GroupBlock& groups, Index first, double sign, BatchPredictors& predictors) const;

  const Dataset& data_;
  const Subgroups& subgroups_;
  Encoder encoder_;
  GroupEncoder group_encoder_;
  LinkTable table_;
  const WeightDraws& draws_;
  bool population_;
  std::vector<const RiskQuestion*> questions_;
  std::vector<std::unique_ptr<const ColumnEditor>> editors_;  // null for a question without edits
  Index scenarios_ = 0;
};

}  // namespace bayeslogit
