// New rows, read with the types that training fixed, and given their probabilities.
#pragma once

#include "bayeslogit/analysis/predict/block_scorer.hpp"
#include "bayeslogit/analysis/predict/stratum_predictor.hpp"
#include "bayeslogit/data/table/cells/dictionary.hpp"

namespace bayeslogit {

// A value in memory: a number, or else text that is read as a file's cell would be.
struct InputCell {
  double number = NAN;
  const std::string* text = nullptr;
};

// One thread's work on one file.
class Scorer {
 public:
  struct File {
    Origin origin;
    // For each of the inputs that are read.
    std::vector<std::size_t> positions;  // among the cells
    std::vector<NumberReader> readers;
    char decimal_mark = '.';
    bool mark_is_certain = true;
  };

  Scorer(const ScoringJob& job, const File& file);

  // Scores up to a block of rows. p is NaN where there is none.
  void score(const Cells& cells, std::size_t first_row, std::size_t rows);
  // A row of totals gets a remark and no prediction, whatever its cells hold.
  void pass_over_totals(const Cells& cells, std::size_t row);
  // For one row in memory. A scorer serves either these or the cells of one source.
  void score(std::span<const InputCell> row);
  std::size_t rows() const { return block_.rows; }
  const Predictions& predictions() const { return scorer_.predictions(); }
  // Of a matched model, whose predictions wait for the rest of the stratum. The offset is NaN where there can be none.
  StratumRow stratum_row(std::size_t row) const;
  // A row's probability under each joint draw, in a column. With classes, those of one class follow those of another.
  const Matrix& drawn() const { return drawn_; }
  std::span<const RowRemark> remarks_on(std::size_t row) const;
  const std::optional<std::string>& format_note() const { return format_note_; }

 private:
  struct Levels {
    Dictionary dictionary;
    std::vector<char> is_missing;       // by entry
    std::vector<CellValue> values{{}};  // at code + 1, if the model has derived columns
  };

  // Runs a check that fails if the cell is bad. Where bad rows are noted, the failure becomes a remark.
  template <class Check>
  void vet(std::size_t row, std::size_t input, const Check& check);
  bool notes_bad_rows() const { return job_.notes_bad_rows || is_at_totals_; }
  std::string place_of(std::size_t n) const { return cells_->place_of(first_row_ + n); }
  void read_numbers(std::size_t input, std::size_t read);
  void remark_on_numbers(std::size_t input, bool has_missing);
  void require_domains(std::size_t input, std::size_t n) const;
  void read_levels(std::size_t input, std::size_t read);
  std::int32_t level_of(std::size_t input, const std::string& text, bool is_missing) const;
  bool fills_gaps_of(std::size_t input) const;  // by multiple imputation
  Remark remark_on_gap(std::size_t input) const;
  void derive_column(std::size_t input);
  void remark_on_new_groups();
  void order_remarks();
  void vet_remarks();
  void remark_on_overflow();
  std::uint64_t key_of_new_level(const RowRemark& remark) const;
  void predict();
  void finish_draws();  // from the log-odds that the weights give
  void draw_classes();
  void draw_new_groups();
  std::vector<NewLevels::Source> noise_sources(std::size_t row) const;

  const ScoringJob& job_;
  const ScoringModel& shared_;
  const File& file_;
  const Cells* cells_ = nullptr;  // while they are scored
  std::size_t first_row_ = 0;
  std::vector<double> storage_;
  TableBlock block_;
  std::vector<Binding> bindings_;
  std::vector<Levels> levels_;
  BlockScorer scorer_;
  Matrix drawn_;
  std::vector<RowRemark> remarks_;
  bool is_at_totals_ = false;
  std::optional<std::string> format_note_;
};

}  // namespace bayeslogit
