#include "bayeslogit/analysis/services/predict.hpp"

#include <algorithm>
#include <deque>
#include <utility>

#include <numeric>
#include "bayeslogit/analysis/predict/prediction_writer.hpp"
#include "bayeslogit/analysis/predict/stratum_writer.hpp"
#include "bayeslogit/data/design/groups/ids.hpp"
#include "bayeslogit/data/table/csv/layout_advice.hpp"
#include "bayeslogit/data/table/exports/repeated_columns.hpp"
#include "bayeslogit/data/table/exports/single_pass.hpp"
#include "bayeslogit/data/table/reader.hpp"
#include "bayeslogit/data/table/unmatched_items.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"
#include "bayeslogit/support/parallel/loops.hpp"

namespace bayeslogit {
namespace {

struct Worker {
  explicit Worker(Scorer own) : scorer(std::move(own)) {}

  Scorer scorer;
  Chunk chunk;
  Cells cells;
  std::uint64_t totals_line = 0;
  std::string text;
  RemarkCounts counts;
  // Blank rows at the chunk's end count only if something follows them. They are all alike.
  std::uint64_t trailing_blanks = 0;
  std::string blank_text;
  RemarkCounts blank_counts;
  std::vector<WaitingRow> waiting;  // of a matched model
  std::optional<ValueCollector> values;
  std::optional<ValueCollector> blank_values;
};

// Scores rows of the worker's cells, and calls visit(row of the cells, row of the block, its remarks) for each.
template <class Visit>
void score_rows(Worker& worker, std::size_t begin, std::size_t end, RemarkCounts& counts, const Visit& visit) {
  if (begin == end) return;
  for (std::size_t row = begin; worker.totals_line > 0 && row < end; ++row) {
    if (worker.cells.line(row) != worker.totals_line) continue;
    score_rows(worker, begin, row, counts, visit);
    worker.scorer.pass_over_totals(worker.cells, row);
    visit(row, 0, worker.scorer.remarks_on(0));
    return score_rows(worker, row + 1, end, counts, visit);
  }
  const std::size_t blocks = (end - begin + block_rows - 1) / block_rows;
  const std::size_t step = padded((end - begin + blocks - 1) / blocks);
  for (std::size_t first = begin; first < end; first += step) {
    const std::size_t rows = std::min(step, end - first);
    worker.scorer.score(worker.cells, first, rows);
    if (!counts.format_note) counts.format_note = worker.scorer.format_note();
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
  std::vector<std::pair<std::size_t, NumberReader>> ids;  // each one's position, and what is missing there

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

// FileScoring for a matched model. The rows are encoded in parallel, and the strata are scored in order.
struct StratumScoring {
  const PredictionWriter& writer;
  const TextSink& sink;
  RemarkCounts& counts;
  StratumWriter& strata;
  std::string file;
  const StratumColumn& column;

  void work(Worker& worker) const {
    worker.counts = {};
    worker.waiting.clear();
    const Cells& cells = worker.cells;
    score_rows(worker, 0, cells.rows(), worker.counts,
               [&](std::size_t row, std::size_t n, std::span<const RowRemark> remarks) {
                 WaitingRow& own = worker.waiting.emplace_back(
                     WaitingRow{column.at(cells, row), cells.line(row), is_blank_row(cells, row)});

                 writer.append_kept(cells, row, own.kept, worker.counts);
                 if (!own.is_blank) own.note = writer.note_of(remarks, worker.counts);
                 own.scored = worker.scorer.stratum_row(n);
               });
  }

  void commit(Worker& worker) const {
    worker.text.clear();
    for (WaitingRow& row : worker.waiting) strata.add(std::move(row), file, writer, worker.text, counts);
    counts += worker.counts;
    if (!worker.text.empty()) sink(worker.text);
  }
};

class FileScoring {
 public:
  FileScoring(const PredictionWriter& writer, const TextSink& sink, RemarkCounts& counts)
      : writer_(writer), sink_(sink), counts_(counts) {}

  void work(Worker& worker) const {
    const Cells& cells = worker.cells;
    const std::size_t filled = rows_before_blanks(cells);
    worker.text.clear();
    worker.counts = {};
    score(worker, 0, filled, worker.text, worker.counts);
    worker.trailing_blanks = cells.rows() - filled;
    if (worker.trailing_blanks > 0 && worker.blank_text.empty())
      score(worker, filled, filled + 1, worker.blank_text, worker.blank_counts);
  }

  void commit(const Worker& worker) {
    if (!worker.text.empty()) {
      for (; held_blanks_ > 0; --held_blanks_) {
        sink_(blank_text_);
        counts_ += blank_counts_;
      }
      sink_(worker.text);
      counts_ += worker.counts;
    }
    if (worker.trailing_blanks == 0) return;
    held_blanks_ += worker.trailing_blanks;
    blank_text_ = worker.blank_text;
    blank_counts_ = worker.blank_counts;
  }

 private:
  void score(Worker& worker, std::size_t begin, std::size_t end, std::string& out, RemarkCounts& counts) const {
    score_rows(worker, begin, end, counts, [&](std::size_t row, std::size_t n, std::span<const RowRemark> remarks) {
      writer_.append_row(worker.cells, row, worker.scorer, n, remarks, out, counts);
    });
  }

  const PredictionWriter& writer_;
  const TextSink& sink_;
  RemarkCounts& counts_;
  std::uint64_t held_blanks_ = 0;
  std::string blank_text_;
  RemarkCounts blank_counts_;
};

// FileScoring for numbers in place of text.
struct ValueScoring {
  const ScoringJob& job;
  const std::optional<StratumColumn>& strata;
  ValueCollector& all;
  ValueCollector held_blanks{job};

  void work(Worker& worker) const {
    const std::size_t filled = rows_before_blanks(worker.cells);
    worker.trailing_blanks = worker.cells.rows() - filled;
    worker.values.emplace(job);
    worker.blank_values.emplace(job);
    score_rows(worker, 0, worker.cells.rows(), worker.counts,
               [&](std::size_t row, std::size_t n, std::span<const RowRemark>) {
                 (row < filled ? worker.values : worker.blank_values)
                     ->add_row(worker.scorer, n, strata ? strata->at(worker.cells, row) : "");
               });
  }

  void commit(Worker& worker) {
    if (worker.trailing_blanks < worker.cells.rows()) all.append(std::exchange(held_blanks, ValueCollector(job)));
    all.append(std::move(*worker.values));
    held_blanks.append(std::move(*worker.blank_values));
  }
};

std::vector<std::string> kept_names(const FileLayout& layout, const std::vector<std::string>& keep) {
  if (std::ranges::count(keep, "*") > 0) return layout.names;
  std::vector<std::string> names;
  for (const std::string& typed : keep) {
    const std::string& name = layout.names[require_column(layout, typed, option::keep)];
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return names;
}

// Keeping every column needs no names, so those may repeat.
std::vector<std::size_t> kept_positions(const FileLayout& layout, const std::vector<std::string>& names) {
  if (names != layout.names) return locate_columns(layout, names);
  std::vector<std::size_t> all(names.size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

Scorer::File describe_file(const TableFile& file, const ScoringModel& shared, const ReadOptions& reading) {
  const char trained = shared.model.training.decimal_mark;
  const bool comma_separated = file.layout().delimiter == ',';
  std::optional<char> mark = reading.decimal;
  if (!mark && !(comma_separated && trained == ',')) mark = file.evident_mark();
  const char likely = comma_separated ? '.' : trained;
  const std::vector<std::string> names = shared.read_inputs();
  Scorer::File description{
      file.layout().file, locate_columns(file.layout(), names), {}, mark.value_or(likely), mark.has_value()};
  const ColumnRules rules(reading, file.layout().names);
  for (std::size_t i = 0; i < names.size(); ++i) {
    const bool is_text = !shared.is_derived(i) && shared.is_categorical(i);
    if (!mark && !comma_separated && !is_text)
      require_unambiguous({.doubtful = file.doubtful_point(description.positions[i])}, names[i]);
    const NumberReader reader(description.decimal_mark, rules.at(description.positions[i]));
    // A stream cannot be read again, so where the first rows show no mark, each cell must speak for itself.
    description.readers.push_back(mark ? reader : reader.with_either_mark());
  }
  return description;
}

// A file whose columns have been found.
struct ScoredFile {
  Input& input;
  TableFile& file;
  Scorer::File description;
  std::vector<std::size_t> used;  // the positions of the columns that are read
  TotalsWatch totals;
  std::optional<StratumColumn> strata;
};

// Every column may show that a row holds totals, and the outcome's counts must.
std::vector<SummedColumn> summed_columns(const FileLayout& layout, const Response& response, const ReadOptions& reading,
                                         char decimal_mark) {
  const ColumnRules rules(reading, layout.names);
  std::vector<SummedColumn> columns;
  for (std::size_t position = 0; position < layout.names.size(); ++position) {
    const std::string& name = layout.names[position];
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

void with_file(const ScoringJob& job, const std::string& path, ReadOptions reading, Notes& notes,
               const std::function<void(ScoredFile&)>& use) {
  const Model& model = job.shared.model;
  reading.keeps_bad_rows = job.notes_bad_rows;
  if (job.draws > 0)
    reading.chunk_bytes = std::max<std::size_t>((1 << 19) / (job.draws + 1), 256);  // a chunk's output stays small
  std::vector<std::string> expected = job.shared.read_inputs();
  std::ranges::copy(model.response.strata_columns, std::back_inserter(expected));
  Input input(path, Input::Passes::one);
  const ExpectedColumns columns{expected, !model.training.has_header, input.is_pipe()};
  TableFile file(input, reading, columns);
  const auto search_file = [&](const std::vector<SummedColumn>& summed) {
    Input again(path, Input::Passes::one);
    TableFile whole(again, reading, columns);
    return find_totals_row(whole, summed);
  };
  notes.insert(notes.end(), file.notes().begin(), file.notes().end());
  if (file.is_empty()) fail(Fault::data, "{} is empty.", printable(input.name()));
  LayoutAdvice advice;
  advice.consider(file.layout());
  advice.around(notes, [&] {
    const FileLayout& layout = file.layout();
    const std::vector<std::size_t> used = locate_columns(layout, expected);
    settle_date_orders(file, input.is_pipe(), used, reading);
    const Scorer::File description = describe_file(file, job.shared, reading);
    ScoredFile scored{
        input,
        file,
        description,
        used,
        {input, layout, summed_columns(layout, model.response, reading, description.decimal_mark), search_file}};
    if (model.response.strata) {
      const ColumnRules rules(reading, file.layout().names);
      StratumColumn& strata = scored.strata.emplace();
      for (const std::size_t position : locate_columns(file.layout(), model.response.strata_columns))
        strata.ids.emplace_back(position, NumberReader(scored.description.decimal_mark, rules.at(position)));
    }
    use(scored);
  });
}

template <class Scoring>
void score_file(ScoredFile& scored, Scoring scoring, const ScoringJob& job, Notes& notes, const Context& context) {
  Input& input = scored.input;
  TableFile& file = scored.file;
  // Each worker holds a few chunks' worth, which bounds the memory however many cores there are.
  constexpr int most_workers = 16;
  const bool small = !input.is_pipe() && input.size() < (1 << 16);
  const int threads = small ? 1 : std::min(context.workers(), most_workers);
  const int slots_each = threads > 1 && threads <= most_workers / 2 ? 2 : 1;
  std::deque<Worker> workers;
  for (int w = 0; w < threads * slots_each; ++w) {
    workers.emplace_back(Scorer(job, scored.description));
  }
  // Another worker may be waiting on a silent pipe, and would keep a failure from being told.
  const auto or_abandon = [&](const auto& step) {
    try {
      step();
    } catch (...) {
      input.abandon();
      throw;
    }
  };
  std::optional<TotalsRow> totals;
  const auto take = [&](int w) {
    if (!file.next(workers[w].chunk)) return false;
    totals = scored.totals.see(workers[w].chunk);
    if (totals && is_trained_level(job.shared.model.encoding, totals->label)) totals.reset();
    workers[w].totals_line = totals && totals->adds_up ? totals->line : 0;
    return true;
  };
  const RepeatedColumns repeated(file.layout(), scored.used);
  const auto work = [&](int w) {
    if (w == 0 && !input.is_pipe()) context.report("predicting", input.position(), input.size());
    workers[w].cells.split(workers[w].chunk, file.layout(), {.keep_blank_rows = true});
    repeated.require_copies(workers[w].cells);
    scoring.work(workers[w]);
  };
  run_in_order(threads, {.take = take,
                         .work = [&](int w) { or_abandon([&] { work(w); }); },
                         .commit = [&](int w) { or_abandon([&] { scoring.commit(workers[w]); }); },
                         .slots_each = slots_each});
  if (!totals || totals->adds_up) return;
  notes.push_back(
      message("{}: the last row, {}, looks like totals, but was not shown to hold the sums of those above, so "
              "it has a prediction. If it holds totals, disregard that.",
              place(file.layout().file, totals->line), quote(totals->label)));
}

}  // namespace

void predict(const Model& model, const PredictOptions& options, const TextSink& sink, Notes& notes,
             const Context& context) {
  if (options.threshold) require_binary(model, message("{}", option::threshold));
  const ScoringModel shared(model, context, options.population);
  const ScoringJob job(shared, options);
  std::optional<std::vector<std::string>> kept;
  RemarkCounts counts;
  StratumWriter strata(model, options.predictive, options.level);
  for (const std::string& path : options.paths) {
    with_file(job, path, options.reading, notes, [&](ScoredFile& scored) {
      const FileLayout& layout = scored.file.layout();
      const bool first = !kept;
      if (first) kept = kept_names(layout, options.keep);
      if (first) note_unplaced_items(options.reading, layout, notes);
      PredictionWriter writer{shared, kept_positions(layout, *kept), options.threshold, options.guards, options.draws};
      if (*kept != layout.names) std::ranges::copy(writer.kept, std::back_inserter(scored.used));
      writer.guards.decimal_mark = scored.description.decimal_mark;
      if (first) sink(writer.header(*kept, notes));
      if (!scored.strata) return score_file(scored, FileScoring(writer, sink, counts), job, notes, context);
      score_file(scored, StratumScoring{writer, sink, counts, strata, layout.file, *scored.strata}, job, notes,
                 context);
      std::string rest;
      strata.end_file(writer, rest, counts);
      sink(rest);
    });
  }
  counts.describe(shared, notes);
  if (model.response.strata) strata.describe(notes);
}

PredictionValues predict_file(const ScoringJob& job, const std::string& path, const ReadOptions& reading, Notes& notes,
                              const Context& context) {
  ValueCollector all(job);
  with_file(job, path, reading, notes, [&](ScoredFile& scored) {
    score_file(scored, ValueScoring{job, scored.strata, all}, job, notes, context);
  });
  return std::move(all).finish(notes);
}

}  // namespace bayeslogit
