#include "bayeslogit/analysis/predict/csv/stratum_writer.hpp"

#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {

void StratumWriter::add(WaitingRow row, const Origin& file, const PredictionWriter& writer, std::string& out,
                        RemarkCounts& counts) {
  if (!row.stratum.empty() && row.stratum != current_) {
    if (!seen_.insert(row.stratum).second) {
      fail(Fault::data,
           "{}: the stratum {} of {} comes again after other rows. To predict, a stratum's rows must be adjacent, so "
           "sort the file by that column.",
           place(file, row.line), quote(row.stratum), quote(*column_));
    }
    flush(writer, out, counts);
    current_ = row.stratum;
  }
  waiting_.push_back(std::move(row));
}

void StratumWriter::end_file(const PredictionWriter& writer, std::string& out, RemarkCounts& counts) {
  flush(writer, out, counts);
  current_.clear();
}

void StratumWriter::flush(const PredictionWriter& writer, std::string& out, RemarkCounts& counts) {
  std::vector<MatchedRow> rows;
  rows.reserve(waiting_.size());
  for (WaitingRow& row : waiting_) rows.emplace_back(std::move(row.stratum), std::move(row.scored));
  const std::vector<MatchedPrediction> predictions = predictor_.predict(std::move(rows));
  for (std::size_t n = 0; n < waiting_.size(); ++n) {
    WaitingRow& row = waiting_[n];
    const auto& [values, remark] = predictions[n];
    out += row.kept;
    for (const double value : values) {
      if (remark.empty()) append_probability(out, value);
      out += ',';
    }
    if (!remark.empty()) row.note += fmt::format("{}{}:{}", row.note.empty() ? "" : ";", remark, *column_);
    if (!row.note.empty()) writer.append_text(row.note, out, counts);
    out += '\n';
  }
  waiting_.clear();
}

}  // namespace bayeslogit
