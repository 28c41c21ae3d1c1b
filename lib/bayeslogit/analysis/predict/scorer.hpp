// New rows, read with the types that training fixed, and given their probabilities.
#pragma once

#include "bayeslogit/analysis/predict/scoring_model.hpp"
#include "bayeslogit/analysis/predict/stratum_predictor.hpp"
#include "bayeslogit/data/table/dictionary.hpp"

namespace bayeslogit {

// A value in memory: a number, or else text that is read as a file's cell would be.
struct InputCell {
  double number = NAN;
  const std::string* text = nullptr;
};

Message not_a_finite_number(const std::string& place, const std::string& column, const std::string* text);
Message not_utf8_text(const std::string& place, const std::string& column, std::string_view text);

// One thread's work on one file.
class Scorer {
 public:
  struct File {
    std::string name;
    // For each of the inputs that are read.
    std::vector<std::size_t> positions;
    std::vector<NumberReader> readers;
    char decimal_mark = '.';
    bool mark_is_certain = true;
  };

  Scorer(const ScoringJob& job, const File& file);

  // Scores up to a block of rows. p is NaN where there is none.
  void score(const Cells& cells, std::size_t first_row, std::size_t rows);
  // A row of totals gets a remark and no prediction, whatever its cells hold.
  void pass_over_totals(const Cells& cells, std::size_t row);
  // The same as the first for a block of a table whose columns are the inputs that are read. A scorer serves one table.
  // `unreadable` has the remarks on cells that could not be put into the table, by its rows.
  void score(const Table& table, std::size_t block, std::span<const RowRemark> unreadable);
  // The same for one row, with a cell for each input that is read. A scorer serves only one of these three.
  void score(std::span<const InputCell> row);
  std::size_t rows() const { return block_.rows; }
  const BlockPredictions& predictions() const { return predictions_; }
  const ClassPredictions& class_predictions() const { return class_predictions_; }
  // Of a matched model, whose predictions wait for the rest of the stratum. The offset is NaN where there can be none.
  StratumRow stratum_row(std::size_t row) const;
  const Matrix& drawn() const { return drawn_; }  // a row's probability under each joint draw, in a column
  std::span<const RowRemark> remarks_on(std::size_t row) const;
  const std::optional<std::string>& format_note() const { return format_note_; }

 private:
  struct Levels {
    Dictionary dictionary;
    std::vector<char> is_missing;       // by entry
    std::string text;                   // of a single row
    std::vector<CellValue> values{{}};  // at code + 1, if the model has derived columns
  };

  using PlaceOf = std::function<std::string(std::size_t row)>;

  // Runs a check that fails if the cell is bad. Where bad rows are noted, the failure becomes a remark.
  template <class Check>
  void vet(std::size_t row, std::size_t input, const Check& check);
  bool notes_bad_rows() const { return job_.notes_bad_rows || is_at_totals_; }
  void begin_block(std::size_t rows);
  void read_numbers(const Cells& cells, std::size_t first_row, std::size_t input, std::size_t read);
  void take_number(const InputCell& cell, std::size_t input, std::size_t read, const PlaceOf& place_of);
  void remark_on_numbers(std::size_t input, bool has_missing, const PlaceOf& place_of);
  void require_percent_signs(std::size_t input, const std::function<bool(std::size_t row)>& has_sign,
                             const PlaceOf& place_of);
  void require_domains(std::size_t input, std::size_t n, const PlaceOf& place_of) const;
  void read_levels(const Cells& cells, std::size_t first_row, std::size_t input);
  void add_code(std::size_t input, const std::string& text, bool is_missing);
  void bind_levels(const TableColumn& column, std::size_t input);
  void remark_on_level(std::size_t input, std::size_t n, bool is_missing, std::string_view text);
  std::int32_t level_of(std::size_t input, const std::string& text, bool is_missing) const;
  void derive_column(std::size_t input, const PlaceOf& place_of);
  void order_remarks();
  void vet_new_levels(const PlaceOf& place_of);
  void remark_on_overflow(const PlaceOf& place_of);
  void finish_block(const PlaceOf& place_of);
  std::uint64_t key_of_new_level(const RowRemark& remark) const;
  void encode_groups();
  void predict();
  void draw();
  void draw_new_groups();
  std::vector<NewLevels::Source> noise_sources(std::size_t row) const;

  const ScoringJob& job_;
  const ScoringModel& shared_;
  const File& file_;
  std::vector<double> storage_;
  std::vector<double> loaded_;
  TableBlock block_;
  std::size_t rows_so_far_ = SIZE_MAX;  // about, with the block's. Single rows are taken to go on for ever
  std::vector<Binding> bindings_;
  std::vector<Levels> levels_;
  BlockScratch scratch_;
  GroupBlock groups_;
  RowValues offset_{};
  BlockPredictions predictions_{};
  ClassPredictions class_predictions_;
  Matrix drawn_;
  std::vector<RowRemark> remarks_;
  bool is_at_totals_ = false;
  std::optional<std::string> format_note_;
};

}  // namespace bayeslogit
