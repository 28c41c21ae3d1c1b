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
           place(file, row.line), quote(row.stratum), quote(*model_.response.strata));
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
  std::vector<StratumRow> members;
  for (WaitingRow& row : waiting_) {
    if (!row.stratum.empty()) members.push_back(std::move(row.scored));
  }
  const Matrix p = counts_.predict(model_.posterior, members, method_, level_);
  Index next = 0;
  for (WaitingRow& row : waiting_) {
    const bool is_scored = p.size() > 0 && !row.stratum.empty();
    out += row.kept;
    for (Index part = 0; part < 3; ++part) {
      if (is_scored) append_probability(out, p(part, next));
      out += ',';
    }
    next += is_scored ? 1 : 0;
    counts_.homeless += row.stratum.empty() ? 1 : 0;
    if (!is_scored)
      row.note += fmt::format("{}{}:{}", row.note.empty() ? "" : ";", row.stratum.empty() ? "missing" : "incomplete",
                              *model_.response.strata);
    if (!row.note.empty()) writer.append_text(row.note, out, counts);
    out += '\n';
  }
  waiting_.clear();
}

}  // namespace bayeslogit
