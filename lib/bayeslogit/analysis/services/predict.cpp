#include "bayeslogit/analysis/services/predict.hpp"

#include <algorithm>
#include <deque>
#include <numeric>
#include <utility>

#include "bayeslogit/analysis/predict/csv/prediction_writer.hpp"
#include "bayeslogit/analysis/predict/csv/stratum_writer.hpp"
#include "bayeslogit/data/design/groups/ids.hpp"
#include "bayeslogit/data/table/csv/layout_advice.hpp"
#include "bayeslogit/data/table/exports/single_pass.hpp"
#include "bayeslogit/data/table/loading/unmatched_items.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

struct Worker {
  Worker(const ScoringJob& job, const Scorer::File& file) : scorer(job, file) {}

  Scorer scorer;
  const Cells* cells = nullptr;
  std::size_t rows = 0;  // of those, without the blank ones at their end
  std::uint64_t totals_line = 0;
  std::string text;
  RemarkCounts counts;
  std::vector<WaitingRow> waiting;  // of a matched model
  std::optional<ValueCollector> values;
};

// Scores rows of the worker's cells, and calls visit(row of the cells, row of the block, its remarks) for each.
template <class Visit>
void score_rows(Worker& worker, std::size_t begin, std::size_t end, const Visit& visit) {
  if (begin == end) return;
  for (std::size_t row = begin; worker.totals_line > 0 && row < end; ++row) {
    if (worker.cells->line(row) != worker.totals_line) continue;
    score_rows(worker, begin, row, visit);
    worker.scorer.pass_over_totals(*worker.cells, row);
    visit(row, 0, worker.scorer.remarks_on(0));
    return score_rows(worker, row + 1, end, visit);
  }
  const std::size_t blocks = (end - begin + block_rows - 1) / block_rows;
  const std::size_t step = padded((end - begin + blocks - 1) / blocks);
  for (std::size_t first = begin; first < end; first += step) {
    const std::size_t rows = std::min(step, end - first);
    worker.scorer.score(*worker.cells, first, rows);
    if (!worker.counts.format_note) worker.counts.format_note = worker.scorer.format_note();
    for (std::size_t n = 0; n < rows; ++n) visit(first + n, n, worker.scorer.remarks_on(n));
  }
}

bool is_blank_row(const Cells& cells, std::size_t row) { return cells.is_blank(row) && !cells.is_bad(row); }

std::size_t rows_before_blanks(const Cells& cells) {
  std::size_t filled = cells.rows();
  while (filled > 0 && is_blank_row(cells, filled - 1)) --filled;
  return filled;
}

// Where a file names the matched sets.
struct StratumColumn {
  std::vector<std::pair<std::size_t, NumberReader>> ids;  // each one's place among the cells, and what is missing there

  std::string at(const Cells& cells, std::size_t row) const {
    std::vector<std::string> keys;
    for (const auto& [position, reader] : ids) {
      const std::string name = nfc(cells.cell(row, position));
      // A damaged name must not start a stratum of its own in the midst of another.
      const bool is_damaged = cells.is_bad(row) && (name.starts_with('"') || name.find("\uFFFD") != std::string::npos);
      if (is_damaged || reader.is_missing(name)) return "";
      keys.push_back(id_key(name, reader.mark()));
    }
    return set_key(keys);
  }
};

// It works on a batch in parallel with others, and then commits it in order.
struct Scoring {
  std::function<void(Worker&)> work;
  std::function<void(Worker&)> commit;
};

void write_rows(Worker& worker, const PredictionWriter& writer) {
  worker.text.clear();
  worker.counts = {};
  score_rows(worker, 0, worker.rows, [&](std::size_t row, std::size_t n, std::span<const RowRemark> remarks) {
    writer.append_row(*worker.cells, row, worker.scorer, n, remarks, worker.text, worker.counts);
  });
}

// For a matched model. It only encodes the rows, which wait for the rest of their stratum.
void hold_rows(Worker& worker, const PredictionWriter& writer, const StratumColumn& column) {
  worker.text.clear();
  worker.counts = {};
  worker.waiting.clear();
  const Cells& cells = *worker.cells;
  score_rows(worker, 0, worker.rows, [&](std::size_t row, std::size_t n, std::span<const RowRemark> remarks) {
    WaitingRow& own = worker.waiting.emplace_back(WaitingRow{column.at(cells, row), cells.line(row)});
    writer.append_kept(cells, row, own.kept, worker.counts);
    if (!is_blank_row(cells, row)) own.note = writer.note_of(remarks, worker.counts);
    own.scored = worker.scorer.stratum_row(n);
  });
}

std::vector<std::string> kept_names(const Schema& schema, const std::vector<std::string>& keep) {
  if (std::ranges::count(keep, "*") > 0) return schema.names;
  std::vector<std::string> names;
  for (const std::string& typed : keep) {
    const std::string& name = schema.names[require_column(schema, typed, Option{"keep"})];
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return names;
}

// Keeping every column of a text file needs no names, so those may repeat.
std::vector<std::size_t> select_kept(ColumnSource& source, const std::vector<std::string>& names) {
  std::vector<std::size_t> kept(names.size());
  std::iota(kept.begin(), kept.end(), 0);
  if (source.text() && names == source.schema().names) return kept;
  kept = locate_columns(source.schema(), names);
  for (std::size_t& column : kept) column = source.select(column, {.is_operand = true}).index;
  return kept;
}

Scorer::File select_inputs(ColumnSource& source, const ScoringModel& shared, const ColumnRules& rules) {
  const TableFile* const text = source.text();
  const char trained = shared.model.training.decimal_mark;
  const bool comma_separated = text && text->layout().delimiter == ',';
  std::optional<char> mark = source.schema().decimal_mark;
  if (!mark && !(comma_separated && trained == ',')) mark = text->evident_mark();
  Scorer::File file{source.schema().file, {}, {}, mark.value_or(comma_separated ? '.' : trained), mark.has_value()};
  const std::vector<std::size_t> positions = locate_columns(source.schema(), shared.read_inputs());
  for (std::size_t input = 0; input < shared.inputs.size(); ++input) {
    if (!shared.is_read(input)) continue;
    const std::size_t position = positions[file.positions.size()];
    const bool is_text = shared.is_categorical(input);
    if (!mark && !comma_separated && !is_text)
      require_unambiguous({.doubtful = text->doubtful_point(position)}, shared.inputs[input]);
    file.positions.push_back(source.select(position, {is_text ? ColumnType::text : ColumnType::number}).index);
    const NumberReader reader(file.decimal_mark, rules.at(position, shared.levels_of(input)));
    // A stream cannot be read again, so where the first rows show no mark, each cell must speak for itself.
    file.readers.push_back(mark ? reader : reader.with_either_mark());
  }
  return file;
}

// A source whose columns have been found.
struct ScoredTable {
  ColumnSource& source;
  Scorer::File description;
  std::optional<TotalsWatch> totals;  // of text
  std::optional<StratumColumn> strata;
  std::optional<RowResiduals> residuals;
};

// Every column may show that a row holds totals, and the outcome's counts must.
std::vector<SummedColumn> summed_columns(const Schema& schema, const Response& response, const ColumnRules& rules,
                                         char decimal_mark) {
  std::vector<SummedColumn> columns;
  for (std::size_t position = 0; position < schema.names.size(); ++position) {
    const std::string& name = schema.names[position];
    columns.push_back(
        {position, NumberReader(decimal_mark, rules.at(position)).with_either_mark(),
         name == response.trials || name == response.weights || (response.trials && name == response.target)});
  }
  return columns;
}

bool is_trained_level(const Encoding& encoding, const std::string& label) {
  return std::ranges::any_of(encoding.columns,
                             [&](const InputColumn& column) { return std::ranges::count(column.levels, label) > 0; });
}

void with_table(const ScoringJob& job, const InputTable& table, ReadOptions reading, Notes& notes,
                const std::function<void(ScoredTable&)>& use) {
  const Model& model = job.shared.model;
  reading.keeps_bad_rows = job.notes_bad_rows;
  if (job.draws > 0)
    reading.chunk_bytes = std::max<std::size_t>((1 << 19) / (job.draws + 1), 256);  // a chunk's output stays small
  const auto outcomes = job.residuals ? RowResiduals::inputs_of(model.response) : std::vector<std::string>();
  ExpectedColumns expected{job.shared.read_inputs(), !model.training.has_header};
  std::ranges::copy(model.response.strata_columns, std::back_inserter(expected.names));
  std::ranges::copy(outcomes, std::back_inserter(expected.names));
  TableOpener opener(table, Input::Passes::one);
  const std::unique_ptr<ColumnSource> source = opener.open(reading, expected);
  const Schema& schema = source->schema();
  TableFile* const text = source->text();
  notes.insert(notes.end(), schema.notes.begin(), schema.notes.end());
  if (text && schema.names.empty()) fail(Fault::data, "{} is empty.", printable(opener.name()));
  LayoutAdvice advice;
  if (text) advice.consider(text->layout());
  advice.around(notes, [&] {
    if (text) settle_date_orders(*text, locate_columns(schema, expected.names), reading);
    const ColumnRules rules(reading, schema);
    ScoredTable scored{*source};
    scored.description = select_inputs(*source, job.shared, rules);
    const char mark = scored.description.decimal_mark;
    if (text) scored.totals.emplace(*text, summed_columns(schema, model.response, rules, mark));
    const auto select_texts = [&](const std::vector<std::string>& names) {
      RowResiduals::Columns columns;
      for (const std::size_t position : locate_columns(schema, names))
        columns.emplace_back(source->select(position, {ColumnType::text}).index,
                             NumberReader(mark, rules.at(position)));
      return columns;
    };
    if (model.response.strata) scored.strata = StratumColumn{select_texts(model.response.strata_columns)};
    if (job.residuals) scored.residuals.emplace(model.response, select_texts(outcomes));
    use(scored);
  });
}

// Blank rows count only if something follows them, so those at the end of a batch are left until then.
void score_blank_rows(ScoredTable& scored, const Scoring& scoring, const ScoringJob& job, std::uint64_t first_line,
                      std::uint64_t count) {
  const FileLayout& layout = scored.source.text()->layout();
  Chunk blank{{}, first_line};
  blank.text.append(std::string(layout.names.size() - 1, layout.delimiter) + '\n');
  Cells cells;
  cells.split(blank, layout, {.keep_blank_rows = true});
  const auto worker = std::make_unique<Worker>(job, scored.description);
  worker->cells = &cells;
  worker->rows = 1;
  for (; count > 0; --count) {
    scoring.work(*worker);
    scoring.commit(*worker);
  }
}

void score_table(ScoredTable& scored, const Scoring& scoring, const ScoringJob& job, Notes& notes,
                 const Context& context) {
  // Each worker holds a few chunks' worth, which bounds the memory however many cores there are.
  constexpr int most_workers = 16;
  const int threads = scored.source.is_small() ? 1 : std::min(context.workers(), most_workers);
  const int slots_each = threads > 1 && threads <= most_workers / 2 ? 2 : 1;
  std::deque<Worker> workers;
  for (int w = 0; w < threads * slots_each; ++w) workers.emplace_back(job, scored.description);
  std::optional<TotalsRow> totals;
  if (scored.totals) {
    scored.source.text()->on_chunk = [&](const Chunk& chunk, int w) {
      totals = scored.totals->see(chunk);
      if (totals && is_trained_level(job.shared.model.encoding, totals->label)) totals.reset();
      workers[w].totals_line = totals && totals->adds_up ? totals->line : 0;
    };
  }
  const auto work = [&](const Cells& cells, int w) {
    workers[w].cells = &cells;
    workers[w].rows = rows_before_blanks(cells);
    scoring.work(workers[w]);
  };
  std::uint64_t blanks = 0;
  std::uint64_t first_blank = 0;
  const auto commit = [&](int w) {
    Worker& worker = workers[w];
    if (worker.rows > 0 && blanks > 0) score_blank_rows(scored, scoring, job, first_blank, std::exchange(blanks, 0));
    scoring.commit(worker);
    if (blanks == 0 && worker.rows < worker.cells->rows()) first_blank = worker.cells->line(worker.rows);
    blanks += worker.cells->rows() - worker.rows;
  };
  scored.source.scan({"predicting", threads, slots_each, true, work, commit}, context);
  if (!totals || totals->adds_up) return;
  notes.push_back(
      message("{}: the last row, {}, looks like totals, but was not shown to hold the sums of those above, so "
              "it has a prediction. If it holds totals, disregard that.",
              place(scored.description.origin, totals->line), quote(totals->label)));
}

}  // namespace

void predict(const Model& model, const PredictOptions& options, const TextSink& sink, Notes& notes,
             const Context& context) {
  if (options.threshold) require_binary(model, message("{}", Option{"threshold"}));
  const ScoringModel shared(model, context, options.population);
  if (options.draws > 0) require_binary(model, message("{}", Option{"draws"}));
  const ScoringJob job(shared, options);
  std::optional<std::vector<std::string>> kept;
  RemarkCounts counts;
  StratumWriter strata(model, options.predictive, options.level);
  for (const InputTable& table : options.tables) {
    with_table(job, table, options.reading, notes, [&](ScoredTable& scored) {
      const Schema& schema = scored.source.schema();
      const bool first = !kept;
      if (first) kept = kept_names(schema, options.keep);
      if (first) note_unplaced_items(options.reading, schema, notes);
      PredictionWriter writer{shared, select_kept(scored.source, *kept), options.threshold, options.guards,
                              options.draws};
      if (scored.residuals) writer.residuals = &*scored.residuals;
      writer.guards.decimal_mark = scored.description.decimal_mark;
      if (first) sink(writer.header(*kept, notes));
      const auto work = [&](Worker& worker) {
        scored.strata ? hold_rows(worker, writer, *scored.strata) : write_rows(worker, writer);
      };
      const auto commit = [&](Worker& worker) {
        for (WaitingRow& row : worker.waiting)
          strata.add(std::move(row), worker.cells->origin(), writer, worker.text, counts);
        counts += worker.counts;
        if (!worker.text.empty()) sink(worker.text);
      };
      score_table(scored, {work, commit}, job, notes, context);
      if (!scored.strata) return;
      std::string rest;
      strata.end_file(writer, rest, counts);
      sink(rest);
    });
  }
  counts.describe(shared, notes);
  if (model.response.strata) strata.describe(notes);
}

PredictionValues predict_values(const ScoringJob& job, const InputTable& table, const ReadOptions& reading,
                                Notes& notes, const Context& context) {
  ValueCollector all(job);
  with_table(job, table, reading, notes, [&](ScoredTable& scored) {
    const auto work = [&](Worker& worker) {
      worker.values.emplace(job);
      score_rows(worker, 0, worker.rows, [&](std::size_t row, std::size_t n, std::span<const RowRemark>) {
        worker.values->add_row(worker.scorer, n, scored.strata ? scored.strata->at(*worker.cells, row) : "");
        if (scored.residuals) worker.values->add_residuals(scored.residuals->of(*worker.cells, row, worker.scorer, n));
      });
    };
    score_table(scored, {work, [&](Worker& worker) { all.append(std::move(*worker.values)); }}, job, notes, context);
  });
  return std::move(all).finish(notes);
}

}  // namespace bayeslogit
