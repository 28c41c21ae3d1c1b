#include "bayeslogit/services/predict_frame.hpp"

#include <algorithm>
#include <cmath>
#include <deque>

#include "bayeslogit/base/fail.hpp"
#include "bayeslogit/base/text.hpp"
#include "bayeslogit/parallel/loops.hpp"
#include "bayeslogit/predict/prediction_writer.hpp"

namespace bayeslogit {
namespace {

Table read_inputs(const ScoringModel& shared, const Frame& frame, const FramePredictOptions& options, Notes& notes,
                  const Context& context) {
  TableRequest request;
  request.options = options.reading;
  request.choose = [&](const FileLayout&) {
    std::vector<ColumnRequest> columns;
    for (std::size_t i = 0; i < shared.inputs.size(); ++i) {
      if (!shared.is_derived(i))
        columns.push_back({shared.inputs[i], shared.is_categorical(i) ? ColumnType::text : ColumnType::number});
    }
    return columns;
  };
  return read_frame(frame, request, notes, context);
}

}  // namespace

FramePredictions predict_frame(const Model& model, const Frame& frame, const FramePredictOptions& options, Notes& notes,
                               const Context& context) {
  require_binary(model, "predicting from columns in memory");
  ScoringModel shared(model, context);
  shared.refuses_new_levels = options.refuses_new_levels;
  const Table table = read_inputs(shared, frame, options, notes, context);
  const Scorer::File source{frame.name};
  const std::size_t blocks = table.blocks.size();
  std::deque<Scorer> scorers;
  while (scorers.size() < std::min<std::size_t>(context.workers(), blocks))
    scorers.emplace_back(shared, source, Predictive::exact, options.level);

  FramePredictions all;
  for (auto* values : {&all.complement, &all.p, &all.lower, &all.upper}) values->assign(frame.rows, NAN);
  const auto score = [&](std::size_t b, int worker) {
    if (worker == 0) context.report("predicting", static_cast<double>(b), static_cast<double>(blocks));
    scorers[worker].score(table, b);
    const BlockPredictions& part = scorers[worker].predictions();
    const Table::Block& block = table.blocks[b];
    for (std::size_t n = 0, row = block.first_row; n < block.rows; ++n, ++row) {
      if (std::isnan(part.p[n])) continue;
      all.complement[row] = part.complement[n];
      all.p[row] = part.p[n];
      all.lower[row] = part.lower[n];
      all.upper[row] = part.upper[n];
    }
  };
  RemarkCounts counts;
  const auto count_remarks = [&](std::size_t b, int worker) {
    for (const RowRemark& remark : scorers[worker].remarks()) {
      if (remark.kind == Remark::missing && options.refuse_missing) {
        fail(Fault::data, "{}, column {}: the value is missing (NaN). Fill it in, or train with {}.",
             table.place_of(b, remark.row), quote(shared.inputs[remark.input]), option::missing("impute"));
      }
      const bool is_scored = !std::isnan(scorers[worker].predictions().p[remark.row]);
      if (remark.kind == Remark::new_level || !is_scored) ++counts.rows[{remark.kind, remark.input}];
      if (remark.kind == Remark::new_level) counts.first_new_level.try_emplace(remark.input, remark.level);
    }
  };
  for_each_in_order(static_cast<int>(scorers.size()), blocks, score, count_remarks);
  counts.describe(shared, notes);
  return all;
}

}  // namespace bayeslogit
