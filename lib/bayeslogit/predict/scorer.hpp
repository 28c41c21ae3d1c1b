// New rows, read with the types that training fixed, and given their probabilities.
#pragma once

#include <unordered_map>

#include "bayeslogit/design/levels.hpp"
#include "bayeslogit/design/priors/new_levels.hpp"
#include "bayeslogit/model/model.hpp"
#include "bayeslogit/predict/class_predictor.hpp"
#include "bayeslogit/predict/group_scoring.hpp"
#include "bayeslogit/predict/joint_draws.hpp"
#include "bayeslogit/predict/predictive.hpp"
#include "bayeslogit/predict/stratum_predictor.hpp"
#include "bayeslogit/table/dictionary.hpp"

namespace bayeslogit {

enum class Remark : std::uint8_t { missing, new_level, out_of_range, imputed };
inline constexpr std::array<std::string_view, 4> remark_names{"missing", "new_level", "out_of_range", "imputed"};

struct RowRemark {
  std::size_t row;
  Remark kind;
  std::size_t input;       // among ScoringModel::inputs
  std::string_view level;  // if new
};

// What all threads share.
struct ScoringModel {
  // With `population`, every row has new levels of the group terms, and the grouping columns are not read.
  ScoringModel(const Model& trained, const Context& context, bool population = false);

  bool is_categorical(std::size_t input) const { return input < level_index.size() && level_index[input]; }
  bool is_derived(std::size_t input) const {
    return input < model.encoding.columns.size() && model.encoding.columns[input].derivation;
  }
  bool is_read(std::size_t input) const {
    return !is_derived(input) &&
           !(for_population && input < level_index.size() && model.encoding.columns[input].is_grouping);
  }
  // From the posterior's weights to a row's coefficients.
  const LinearMap& extension() const { return groups ? groups->extension() : new_levels.extension(); }
  // The inputs that a file must have.
  std::vector<std::string> read_inputs() const;

  // Adds to a row's offset the mean of what its unseen levels bring, and sets the variance of that.
  void add_unseen(const TableBlock& block, std::span<const Binding> bindings, std::size_t row, double& row_offset,
                  RowNoise& noise) const;

  const Model& model;
  NewLevels new_levels;
  Encoder encoder;
  bool for_population;
  std::optional<GroupScoring> groups;
  // One of the two, unless the model is matched.
  std::optional<Predictor> predictor;
  std::optional<ClassPredictor> class_predictor;
  std::vector<std::string> inputs;    // the encoding's columns, then the offset unless it is one of them
  std::optional<std::size_t> offset;  // among the inputs
  BlockLayout block_layout;
  std::vector<std::optional<LevelIndex>> level_index;  // for each column
  std::optional<JointDraws> draws;
  bool refuses_new_levels = false;
};

// Fails, as bad usage, if that way to average does not serve the model's outcome.
void require_predictive(const Model& model, Predictive method);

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

  Scorer(const ScoringModel& shared, const File& file, Predictive method, double level);

  // Scores up to a block of rows. p is NaN where there is none.
  void score(const Cells& cells, std::size_t first_row, std::size_t rows);
  // The same for a block of a table whose columns are the inputs that are read. A scorer serves one table.
  void score(const Table& table, std::size_t block);
  const BlockPredictions& predictions() const { return predictions_; }
  const ClassPredictions& class_predictions() const { return class_predictions_; }
  // Of a matched model, whose predictions wait for the rest of the stratum. The offset is NaN where there can be none.
  StratumRow stratum_row(std::size_t row) const;
  const Matrix& drawn() const { return drawn_; }  // a row's probability under each joint draw, in a column
  const std::vector<RowRemark>& remarks() const { return remarks_; }  // by row
  const std::optional<std::string>& format_note() const { return format_note_; }

 private:
  struct Levels {
    Dictionary dictionary;
    std::vector<char> is_missing;       // by entry
    std::vector<CellValue> values{{}};  // at code + 1, if the model has derived columns
  };

  using PlaceOf = std::function<std::string(std::size_t row)>;

  void begin_block(std::size_t rows);
  void read_numbers(const Cells& cells, std::size_t first_row, std::size_t input, std::size_t read);
  void remark_on_numbers(std::size_t input, bool has_missing, const PlaceOf& place_of);
  void require_percent_signs(std::size_t input, const std::function<bool(std::size_t row)>& has_sign,
                             const PlaceOf& place_of) const;
  void require_domains(std::size_t input, std::size_t n, const PlaceOf& place_of) const;
  void read_levels(const Cells& cells, std::size_t first_row, std::size_t input);
  void add_code(std::size_t input, const std::string& text, bool is_missing);
  void bind_levels(const TableColumn& column, std::size_t input);
  void remark_on_level(std::size_t input, std::size_t n, bool is_missing, std::string_view text);
  std::int32_t level_of(std::size_t input, const std::string& text, bool is_missing) const;
  void derive_column(std::size_t input, const PlaceOf& place_of);
  void finish_block(const PlaceOf& place_of);
  std::uint64_t key_of_new_level(const RowRemark& remark) const;
  void encode_groups();
  void predict();
  void draw();
  void draw_new_groups();
  std::vector<NewLevels::Source> noise_sources(std::size_t row) const;

  const ScoringModel& shared_;
  const File& file_;
  Predictive method_;
  double level_;
  std::vector<double> storage_;
  std::vector<double> loaded_;
  TableBlock block_;
  std::vector<Binding> bindings_;
  std::vector<Levels> levels_;
  BlockScratch scratch_;
  GroupBlock groups_;
  RowValues offset_{};
  BlockPredictions predictions_{};
  ClassPredictions class_predictions_;
  Matrix drawn_;
  std::vector<RowRemark> remarks_;
  std::optional<std::string> format_note_;
};

}  // namespace bayeslogit
