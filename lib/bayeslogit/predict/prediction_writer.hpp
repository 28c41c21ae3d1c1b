// The CSV that predict gives: the kept columns, then p,p_lower,p_upper,note and perhaps class and draws.
#pragma once

#include <map>

#include "bayeslogit/base/message.hpp"
#include "bayeslogit/predict/scorer.hpp"
#include "bayeslogit/table/csv/writer.hpp"

namespace bayeslogit {

struct RemarkCounts {
  std::map<std::pair<Remark, std::size_t>, std::uint64_t> rows;  // by kind and input
  std::map<std::size_t, std::string> first_new_level;            // by input
  std::optional<std::string> format_note;
  std::uint64_t guarded_cells = 0;

  void operator+=(const RemarkCounts& other);
  void describe(const ScoringModel& shared, Notes& notes) const;
};

struct PredictionWriter {
  const ScoringModel& shared;
  std::vector<std::size_t> kept;  // positions in the file
  std::optional<double> threshold;
  TextGuards guards;
  Index draws = 0;

  std::string header(std::span<const std::string> kept_names, Notes& notes) const;

  // Appends row `n` of the scorer's block, which is `row` of the cells. `remarks` are that row's.
  void append_row(const Cells& cells, std::size_t row, const Scorer& scorer, std::size_t n,
                  std::span<const RowRemark> remarks, std::string& out, RemarkCounts& counts) const;
};

}  // namespace bayeslogit
