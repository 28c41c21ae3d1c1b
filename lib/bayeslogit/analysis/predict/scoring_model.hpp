// A model made ready to score new rows, and what a request to score them holds.
#pragma once

#include "bayeslogit/analysis/model/model.hpp"
#include "bayeslogit/analysis/predict/joint_draws.hpp"
#include "bayeslogit/analysis/predict/predictor.hpp"
#include "bayeslogit/data/design/levels.hpp"
#include "bayeslogit/data/design/priors/new_levels.hpp"

namespace bayeslogit {

enum class Remark : std::uint8_t { missing, new_level, out_of_range, imputed, unreadable, totals };
inline constexpr std::array<std::string_view, 6> remark_names{"missing", "new_level",  "out_of_range",
                                                              "imputed", "unreadable", "totals"};

struct RowRemark {
  static constexpr std::size_t whole_row = SIZE_MAX;  // as an input

  std::size_t row;
  Remark kind;
  std::size_t input;                     // among ScoringModel::inputs
  std::string_view level;                // if new
  std::shared_ptr<const Message> fault;  // if unreadable
};

struct ScoringOptions {
  Predictive predictive = Predictive::exact;
  double level = 0.95;
  bool refuses_new_levels = false;
  bool refuses_missing = false;  // a row that has no prediction for want of a value is an error
  bool notes_bad_rows = false;   // a row that would be an error gets a remark, and no prediction
  bool residuals = false;
  Index draws = 0;  // of the weights, shared by all rows
  std::uint64_t seed = 1;
  bool draws_new_groups = true;  // or else the draws take a new level's effects as zero
};

// What all threads share.
struct ScoringModel {
  // With `population`, every row has new levels of the group terms, and the grouping columns are not read.
  ScoringModel(const Model& trained, const Context& context, bool population = false);

  bool is_categorical(std::size_t input) const { return input < level_index.size() && level_index[input]; }
  bool is_derived(std::size_t input) const {
    return input < model.encoding.columns.size() && model.encoding.columns[input].derivation;
  }
  // An offset has no coefficient that could be extrapolated, so its range in training does not matter.
  bool is_only_offset(std::size_t input) const {
    return input == offset && (input == model.encoding.columns.size() || model.encoding.columns[input].is_auxiliary);
  }
  bool is_read(std::size_t input) const {
    return !is_derived(input) &&
           !(for_population && input < level_index.size() && model.encoding.columns[input].is_grouping);
  }
  // From the posterior's weights to a row's coefficients.
  const LinearMap& extension() const { return groups ? groups->extension() : new_levels.extension(); }
  std::string_view name_of(std::size_t input) const {
    return input == RowRemark::whole_row ? "(row)" : std::string_view(inputs[input]);
  }
  // The inputs that a file must have.
  std::vector<std::string> read_inputs() const;
  // None for a numeric input.
  std::span<const std::string> levels_of(std::size_t input) const {
    return is_categorical(input) ? std::span(model.encoding.columns[input].levels) : std::span<const std::string>();
  }

  const Model& model;
  NewLevels new_levels;
  Encoder encoder;
  bool for_population;
  std::optional<GroupScoring> groups;
  std::optional<Predictor> predictor;  // unless the model is matched
  // For each class that is shown, its column of the Predictions, or −1 if no row had it. An event is column 0.
  std::vector<Index> shown_columns{0};
  std::vector<std::string> inputs;    // the encoding's columns, then the offset unless it is one of them
  std::optional<std::size_t> offset;  // among the inputs
  BlockLayout block_layout;
  std::vector<std::optional<LevelIndex>> level_index;  // for each column
};

// Fails, as bad usage, if that way to average does not serve the model's outcome.
void require_predictive(const Model& model, Predictive method);

// What the threads of one request share.
struct ScoringJob : ScoringOptions {
  // Fails, as bad usage, if the options do not suit the model.
  ScoringJob(const ScoringModel& scoring_model, const ScoringOptions& options);

  const ScoringModel& shared;
  std::optional<JointDraws> joint_draws;
};

}  // namespace bayeslogit
