// The CSV that predict gives: the kept columns, then p,p_lower,p_upper,note and perhaps class, residuals and draws.
// With classes it has p[CLASS] for each, then each p_lower[CLASS] and each p_upper[CLASS], and then class,note.
#pragma once

#include "bayeslogit/analysis/predict/csv/row_residuals.hpp"
#include "bayeslogit/analysis/predict/remark_counts.hpp"
#include "bayeslogit/data/table/csv/writer.hpp"
#include "bayeslogit/support/base/message.hpp"

namespace bayeslogit {

struct PredictionWriter {
  const ScoringModel& shared;
  std::vector<std::size_t> kept;  // among the cells
  std::optional<double> threshold;
  TextGuards guards;
  Index draws = 0;
  const RowResiduals* residuals = nullptr;

  std::string header(std::span<const std::string> kept_names, Notes& notes) const;

  // Appends row `n` of the scorer's block, which is `row` of the cells. `remarks` are that row's.
  void append_row(const Cells& cells, std::size_t row, const Scorer& scorer, std::size_t n,
                  std::span<const RowRemark> remarks, std::string& out, RemarkCounts& counts) const;

  // The parts of a row that do not depend on its probabilities. The kept cells each end with a comma.
  void append_kept(const Cells& cells, std::size_t row, std::string& out, RemarkCounts& counts) const;
  std::string note_of(std::span<const RowRemark> remarks, RemarkCounts& counts) const;
  void append_text(std::string_view text, std::string& out, RemarkCounts& counts) const;
};

}  // namespace bayeslogit
