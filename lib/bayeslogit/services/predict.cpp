#include "bayeslogit/services/predict.hpp"

#include <algorithm>
#include <deque>
#include <utility>

#include <numeric>
#include "bayeslogit/base/fail.hpp"
#include "bayeslogit/base/text.hpp"
#include "bayeslogit/parallel/loops.hpp"
#include "bayeslogit/predict/prediction_writer.hpp"
#include "bayeslogit/predict/stratum_writer.hpp"
#include "bayeslogit/table/csv/layout_advice.hpp"
#include "bayeslogit/table/reader.hpp"
#include "bayeslogit/table/unmatched_items.hpp"

namespace bayeslogit {
namespace {

struct Worker {
  explicit Worker(Scorer own) : scorer(std::move(own)) {}

  Scorer scorer;
  Chunk chunk;
  Cells cells;
  std::string text;
  RemarkCounts counts;
  // Blank rows at the chunk's end count only if something follows them. They are all alike.
  std::uint64_t trailing_blanks = 0;
  std::string blank_text;
  RemarkCounts blank_counts;
  std::vector<WaitingRow> waiting;  // of a matched model
};

// Scores rows of the worker's cells, and calls visit(row of the cells, row of the block, its remarks) for each.
template <class Visit>
void score_rows(Worker& worker, std::size_t begin, std::size_t end, RemarkCounts& counts, const Visit& visit) {
  if (begin == end) return;
  const std::size_t blocks = (end - begin + block_rows - 1) / block_rows;
  const std::size_t step = padded((end - begin + blocks - 1) / blocks);
  for (std::size_t first = begin; first < end; first += step) {
    const std::size_t rows = std::min(step, end - first);
    worker.scorer.score(worker.cells, first, rows);
    if (!counts.format_note) counts.format_note = worker.scorer.format_note();
    std::span<const RowRemark> remarks = worker.scorer.remarks();
    for (std::size_t n = 0; n < rows; ++n) {
      std::size_t own = 0;
      while (own < remarks.size() && remarks[own].row == n) ++own;
      visit(first + n, n, remarks.first(own));
      remarks = remarks.subspan(own);
    }
  }
}

// FileScoring for a matched model. The rows are encoded in parallel, and the strata are scored in order.
struct StratumScoring {
  const PredictionWriter& writer;
  const TextSink& sink;
  RemarkCounts& counts;
  StratumWriter& strata;
  std::string file;
  std::size_t position;
  NumberReader reader;  // which knows what is missing there

  void work(Worker& worker, const FileLayout& layout) const {
    worker.cells.split(worker.chunk, layout, {.keep_blank_rows = true});
    worker.counts = {};
    worker.waiting.clear();
    const Cells& cells = worker.cells;
    score_rows(worker, 0, cells.rows(), worker.counts,
               [&](std::size_t row, std::size_t n, std::span<const RowRemark> remarks) {
                 WaitingRow& own = worker.waiting.emplace_back(
                     WaitingRow{nfc(cells.cell(row, position)), cells.line(row), cells.is_blank(row)});
                 if (reader.is_missing(own.stratum)) own.stratum.clear();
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

  void work(Worker& worker, const FileLayout& layout) const {
    const Cells& cells = worker.cells;
    worker.cells.split(worker.chunk, layout, {.keep_blank_rows = true});
    std::size_t filled = cells.rows();
    while (filled > 0 && cells.is_blank(filled - 1)) --filled;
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

template <class Scoring>
void score_file(Input& input, TableFile& file, const Scorer::File& description, Scoring scoring,
                const ScoringModel& shared, const PredictOptions& options, const Context& context) {
  // Each worker holds a few chunks' worth, which bounds the memory however many cores there are.
  constexpr int most_workers = 16;
  const bool small = !input.is_pipe() && input.size() < (1 << 16);
  std::deque<Worker> workers;
  for (int w = 0; w < (small ? 1 : std::min(context.workers(), most_workers)); ++w) {
    workers.emplace_back(Scorer(shared, description, options.predictive, options.level));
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
  const auto work = [&](int w) {
    if (w == 0 && !input.is_pipe()) context.report("predicting", input.position(), input.size());
    scoring.work(workers[w], file.layout());
  };
  run_in_order(static_cast<int>(workers.size()),
               {.take = [&](int w) { return file.next(workers[w].chunk); },
                .work = [&](int w) { or_abandon([&] { work(w); }); },
                .commit = [&](int w) { or_abandon([&] { scoring.commit(workers[w]); }); }});
}

}  // namespace

void predict(const Model& model, const PredictOptions& options, const TextSink& sink, Notes& notes,
             const Context& context) {
  if (options.population) require_groups(model, option::population);
  require_predictive(model, options.predictive);
  if (options.draws > 0) require_binary(model, message("{}", option::draws));
  if (options.threshold) require_binary(model, message("{}", option::threshold));
  ScoringModel shared(model, context, options.population);
  shared.refuses_new_levels = options.refuses_new_levels;
  ReadOptions reading = options.reading;
  if (options.draws > 0) {
    shared.draws.emplace(model.posterior, shared.extension(), options.draws, options.seed);
    reading.chunk_bytes = std::max<std::size_t>((1 << 19) / (options.draws + 1), 256);  // a chunk's output stays small
  }
  std::optional<std::vector<std::string>> kept;
  RemarkCounts counts;
  StratumWriter strata(model, options.predictive, options.level);
  std::vector<std::string> expected = shared.read_inputs();
  if (model.response.strata) expected.push_back(*model.response.strata);
  for (const std::string& path : options.paths) {
    Input input(path, Input::Passes::one);
    TableFile file(input, reading, {expected, !model.training.has_header, input.is_pipe()});
    notes.insert(notes.end(), file.notes().begin(), file.notes().end());
    if (file.is_empty()) fail(Fault::data, "{} is empty.", printable(input.name()));
    LayoutAdvice advice;
    advice.consider(file.layout());
    advice.around(notes, [&] {
      const Scorer::File description = describe_file(file, shared, options.reading);
      const bool first = !kept;
      if (first) kept = kept_names(file.layout(), options.keep);
      if (first) note_unplaced_items(reading, file.layout(), notes);
      PredictionWriter writer{shared, kept_positions(file.layout(), *kept), options.threshold, options.guards,
                              options.draws};
      writer.guards.decimal_mark = description.decimal_mark;
      if (first) sink(writer.header(*kept, notes));
      if (!model.response.strata)
        return score_file(input, file, description, FileScoring(writer, sink, counts), shared, options, context);
      const std::size_t position = locate_columns(file.layout(), expected).back();
      const NumberReader reader(description.decimal_mark,
                                ColumnRules(options.reading, file.layout().names).at(position));
      score_file(input, file, description,
                 StratumScoring{writer, sink, counts, strata, description.name, position, reader}, shared, options,
                 context);
      std::string rest;
      strata.end_file(writer, rest, counts);
      sink(rest);
    });
  }
  counts.describe(shared, notes);
  if (model.response.strata) strata.describe(notes);
}

}  // namespace bayeslogit
