#include "bayeslogit/analysis/services/predict_frame.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <utility>
#include "bayeslogit/data/design/outcomes/set_ids.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"
#include "bayeslogit/support/parallel/loops.hpp"

namespace bayeslogit {

namespace {

// A frame whose columns for numeric inputs hold only finite numbers and NaN, and whose levels are all UTF-8. Each cell
// that was anything else gets a remark.
class ReadableFrame {
 public:
  ReadableFrame(const ScoringModel& shared, const Frame& source, const ReadOptions& reading)
      : shared_(shared), source_(source), rules_(reading, source.column_names) {}

  Frame frame() {
    Frame readable = source_;
    readable.column = [this](std::size_t position, std::optional<ColumnType> type) {
      FrameColumn column = source_.column(position, type);
      if (type == ColumnType::number) return FrameColumn{read(column, position)};
      if (column.codes) column.codes = valid_codes(column, position);
      return column;
    };
    return readable;
  }

  std::vector<RowRemark> unreadable;

 private:
  // The strata are no input.
  std::size_t input_named(const std::string& name) const {
    return find_name(shared_.inputs, name).value_or(RowRemark::whole_row);
  }

  const std::int32_t* valid_codes(const FrameColumn& column, std::size_t position) {
    const auto is_text = [](const std::string& level) { return first_invalid_byte(level) == std::string_view::npos; };
    if (std::ranges::all_of(column.levels, is_text)) return column.codes;
    const std::string name = as_cell(source_.column_names[position]);
    const std::size_t input = input_named(name);
    std::vector<std::int32_t>& codes = codes_.emplace_back(column.codes, column.codes + source_.rows);
    for (std::size_t row = 0; row < codes.size(); ++row) {
      if (codes[row] == missing_code || is_text(column.levels[codes[row]])) continue;
      const Message fault = not_utf8_text(place(source_.name, row, "row"), name, column.levels[codes[row]]);
      unreadable.push_back({row, Remark::unreadable, input, {}, std::make_shared<Message>(fault)});
      codes[row] = missing_code;
    }
    return codes.data();
  }

  const double* read(const FrameColumn& column, std::size_t position) {
    const std::string name = as_cell(source_.column_names[position]);
    const std::size_t input = input_named(name);
    const NumberReader reader('.', rules_.at(position));
    std::vector<double>& numbers = numbers_.emplace_back(source_.rows, NAN);
    for (std::size_t row = 0; row < source_.rows; ++row) {
      if (column.codes && column.codes[row] == missing_code) continue;
      Profile profile;
      numbers[row] = column.codes ? reader.read(trimmed(column.levels[column.codes[row]]), source_.name, row, profile)
                                  : column.numbers[static_cast<std::ptrdiff_t>(row) * column.stride];
      if (!column.codes && reader.is_missing(numbers[row])) continue;
      const bool is_serial = !column.codes && std::isfinite(numbers[row]) && reader.is_serial_date(numbers[row]);
      if (!std::isinf(numbers[row]) && !profile.has_unread() && !is_serial) continue;
      const double number = std::exchange(numbers[row], NAN);
      const std::string at = place(source_.name, row, "row");
      const std::string* const text = column.codes ? &column.levels[column.codes[row]] : nullptr;
      unreadable.push_back(
          {row,
           Remark::unreadable,
           input,
           {},
           std::make_shared<Message>(is_serial ? serial_date_fault(at + ", column " + quote(name), number_text(number))
                                               : not_a_finite_number(at, name, text))});
    }
    return numbers.data();
  }

  const ScoringModel& shared_;
  const Frame& source_;
  ColumnRules rules_;
  std::vector<std::vector<double>> numbers_;
  std::vector<std::vector<std::int32_t>> codes_;
};

// The inputs that are read, and then the strata if there are any.
Table read_inputs(const ScoringModel& shared, const Frame& frame, const ReadOptions& reading, Notes& notes,
                  const Context& context) {
  TableRequest request;
  request.options = reading;
  request.choose = [&](const FileLayout&) {
    std::vector<ColumnRequest> columns;
    for (std::size_t i = 0; i < shared.inputs.size(); ++i) {
      if (shared.is_read(i))
        columns.push_back({shared.inputs[i], shared.is_categorical(i) ? ColumnType::text : ColumnType::number});
    }
    for (const std::string& name : shared.model.response.strata_columns)
      columns.push_back({.name = name, .type = ColumnType::text, .is_grouping = true});
    return columns;
  };
  Table table = read_frame(frame, request, notes, context);
  identify_sets(table, shared.model.response);
  return table;
}

void require_no_missing(const ScoringModel& shared, const Scorer& scorer, const Table& table, std::size_t block) {
  for (std::size_t n = 0; n < scorer.rows(); ++n) {
    for (const RowRemark& remark : scorer.remarks_on(n)) {
      if (remark.kind != Remark::missing) continue;
      fail(Fault::data, "{}, column {}: the value is missing (NaN). Fill it in, or train with {}.",
           table.place_of(block, n), quote(shared.inputs[remark.input]), option::missing("impute"));
    }
  }
}

}  // namespace

PredictionValues predict_frame(const ScoringJob& job, const Frame& frame, const ReadOptions& reading, Notes& notes,
                               const Context& context, bool refuse_missing) {
  ReadableFrame readable(job.shared, frame, reading);
  const Table table = read_inputs(job.shared, job.notes_bad_rows ? readable.frame() : frame, reading, notes, context);
  std::ranges::stable_sort(readable.unreadable, {}, &RowRemark::row);
  const Scorer::File source{frame.name};
  const std::size_t blocks = table.blocks.size();
  std::deque<Scorer> scorers;
  while (scorers.size() < std::min<std::size_t>(context.workers(), blocks)) scorers.emplace_back(job, source);

  const std::size_t sets = table.columns.size() - job.shared.model.response.strata_columns.size();
  ValueCollector all(job);
  std::vector<double> scratch;
  const auto score = [&](std::size_t b, int worker) {
    if (worker == 0) context.report("predicting", static_cast<double>(b), static_cast<double>(blocks));
    scorers[worker].score(table, b, readable.unreadable);
  };
  const auto collect = [&](std::size_t b, int worker) {
    if (refuse_missing) require_no_missing(job.shared, scorers[worker], table, b);
    const std::int32_t* const strata = job.shared.model.response.strata ? table.load(b, scratch).codes(sets) : nullptr;
    for (std::size_t n = 0; n < scorers[worker].rows(); ++n)
      all.add_row(scorers[worker], n, strata && strata[n] != missing_code ? table.columns[sets].levels[strata[n]] : "");
  };
  for_each_in_order(static_cast<int>(scorers.size()), blocks, score, collect);
  return std::move(all).finish(notes);
}

}  // namespace bayeslogit
