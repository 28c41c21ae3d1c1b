// From a block of typed rows to their probabilities. Every prediction of predict and evaluate is made here, whatever
// the rows came from. PlainRowScorer is a shortcut to the same numbers for one ordinary row.
#pragma once

#include "bayeslogit/analysis/predict/scoring_model.hpp"
#include "bayeslogit/data/design/studies/gaps.hpp"

namespace bayeslogit {

class GapScorer;

// One thread's.
class BlockScorer {
 public:
  // Without a level, there are no intervals.
  BlockScorer(const ScoringModel& shared, Predictive method, std::optional<double> level);

  // Takes the rows, which must last until they are scored, and finds their groups. The bindings give any level that
  // training did not see as the one after its column's last.
  void begin(const TableBlock& block, std::span<const Binding> bindings);
  // A row whose offset is NaN gets no prediction. `rows_so_far` is as for a Predictor.
  void score(const RowValues& offset, std::size_t rows_so_far = SIZE_MAX);
  // Then predicts these rows again, over their imputations. `drawn` gets their log-odds under any joint draws.
  void average_over_gaps(const RowGaps& gaps, const RowValues& offset, const JointDraws* draws = nullptr,
                         Matrix* drawn = nullptr);

  const GroupBlock& groups() const { return groups_; }
  // Their offsets include the mean of what unseen levels bring.
  const RowBlock& features() const { return scratch_.block; }
  const Predictions& predictions() const { return predictions_; }

 private:
  void add_unseen_levels(RowNoise& noise);

  const ScoringModel& shared_;
  Predictive method_;
  std::optional<double> level_;
  TableBlock block_;
  std::span<const Binding> bindings_;
  BlockScratch scratch_;
  GroupBlock groups_;
  RowValues offset_{};
  Predictions predictions_;
  std::shared_ptr<GapScorer> gap_scorer_;  // made at the first gap
};

}  // namespace bayeslogit
